// Package account owns the staff: users, passwords, second factors, sessions and
// invitations. Every change commits with its audit row. It knows nothing of
// submissions, and never keeps or repeats a name that failed to sign in.
//
// Its refusals are *web.Problem values, whose sentences suit a page and a shell.
package account

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"slices"
	"strings"
	"time"

	"postern/internal/audit"
	"postern/internal/db"
	"postern/internal/web"
)

// Role says what a user may do.
type Role string

// A moderator decides submissions. An admin also runs the installation.
const (
	Admin     Role = "admin"
	Moderator Role = "moderator"
)

// User is an admin or a moderator.
type User struct {
	ID   string
	Name string // for signing in and for the audit log; it may be an e-mail address, so never publish it
	// DisplayName is what visitors see. It is never empty, and never an e-mail address.
	DisplayName string
	Role        Role
	Sites       []string // empty: all
	TOTP        bool     // signs in with a second factor
	Created     time.Time
}

// Admin reports whether the user is an admin.
func (u User) Admin() bool { return u.Role == Admin }

// Rights returns the user's role and sites.
func (u User) Rights() Rights { return Rights{u.Role, u.Sites} }

// May reports whether the user works on that site. The zero User works on none.
func (u User) May(site string) bool {
	return u.Role != "" && (len(u.Sites) == 0 || slices.Contains(u.Sites, site))
}

// Rights are a role and the sites on which it holds.
type Rights struct {
	Role  Role
	Sites []string // empty: all
}

func (r Rights) check() error {
	if r.Role != Admin && r.Role != Moderator {
		return ErrRole
	}
	if r.Role == Admin && len(r.Sites) > 0 {
		return ErrAdminSites
	}
	return nil
}

// sites is the stored form of r.Sites.
func (r Rights) sites() string {
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(r.Sites))), " ")
}

func (r Rights) String() string {
	if len(r.Sites) == 0 {
		return string(r.Role)
	}
	return string(r.Role) + " of " + strings.ReplaceAll(r.sites(), " ", ", ")
}

// Refusals.
var (
	ErrName           = invalid("invalid_name", "A name has 1 to 64 characters: letters, digits, spaces and . _ - + @ '")
	ErrNameTaken      = invalid("name_taken", "That name is taken.")
	ErrDisplayName    = invalid("invalid_display_name", "A display name has up to 40 characters, with at least one letter and none that is invisible.")
	ErrDisplayAddress = invalid("address_as_display_name", "A display name is published, so it cannot be an e-mail address or hold an @.")
	ErrDisplayTaken   = invalid("display_name_taken", "Replies would be signed with the name of a colleague or of the assistant. Choose another display name.")
	ErrShortPassword  = invalid("short_password", "A password needs at least 8 characters.")
	ErrRole           = invalid("invalid_role", "The role must be admin or moderator.")
	ErrAdminSites     = invalid("admin_sites", "An admin works on every site, so choose no sites, or choose the role of moderator.")
	ErrLastAdmin      = web.Refuse(http.StatusConflict, "last_admin", "This is the only admin. Make another one first.")
	ErrNoUser         = web.Refuse(http.StatusNotFound, "unknown_user", "There is no user of that name.")
	ErrNoSession      = web.Refuse(http.StatusUnauthorized, "signed_out", "Sign in to go on.")
	ErrSignIn         = web.Refuse(http.StatusUnauthorized, "wrong_credentials", "The name or the password is wrong.")
	ErrWrongPassword  = web.Refuse(http.StatusForbidden, "wrong_password", "That is not your password.")
	ErrWrongCode      = web.Refuse(http.StatusForbidden, "wrong_code", "That code is wrong, or has been used already.")
	ErrNoTOTP         = web.Refuse(http.StatusConflict, "no_second_factor", "Two-step sign-in is off for this account.")
	ErrInvitation     = web.Refuse(http.StatusGone, "invalid_link", "This link has been used, has expired or was withdrawn.")
)

func invalid(code, detail string) *web.Problem {
	return web.Refuse(http.StatusUnprocessableEntity, code, detail)
}

// Store keeps accounts in the database, so a change holds at once in every process.
type Store struct {
	db       *db.DB
	now      func() time.Time
	throttle throttle
	// Strangers take turns of their own at hashing, so they cannot crowd out the staff.
	strangers, staff hasher
}

// New returns the store of an open database.
func New(d *db.DB, now func() time.Time) *Store {
	return &Store{db: d, now: now, throttle: newThrottle(), strangers: newHasher(), staff: newHasher()}
}

// write runs one change at a time across all processes, and audits it. A change
// that leaves the entry without an action is not recorded.
func (s *Store) write(ctx context.Context, entry *audit.Entry, change func(*db.Tx) error) error {
	return s.db.Write(ctx, func(tx *db.Tx) error {
		if err := tx.Lock(ctx, db.LockKey("accounts")); err != nil {
			return err
		}
		if err := change(tx); err != nil || entry.Action == "" {
			return err
		}
		entry.At = s.now()
		return audit.Append(ctx, tx, *entry)
	})
}

// after returns the stored form of the moment d from now.
func (s *Store) after(d time.Duration) int64 { return int64(db.At(s.now().Add(d))) }

// digest is the stored form of a random token.
func digest(token string) string {
	sum := sha256.Sum256([]byte(token))
	return hex.EncodeToString(sum[:])
}
