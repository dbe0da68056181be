package account

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/crypto/argon2"
	"golang.org/x/text/unicode/norm"

	"postern/internal/audit"
	"postern/internal/db"
	"postern/internal/web"
)

// MinPassword is the fewest characters in a password, and the only rule for one.
const MinPassword = 8

const (
	// One of OWASP's equally strong Argon2id settings, chosen for its small memory.
	argonKiB, argonPasses = 9216, 4
	argonCost             = "m=%d,t=%d,p=1"
)

// hasher computes one hash at a time, which bounds their memory.
type hasher struct{ turns *web.Turns }

func newHasher() hasher { return hasher{web.NewTurns(1)} }

// derive returns a hash in PHC form. The password is normalised, because
// keyboards differ in how they compose accents.
func (h hasher) derive(ctx context.Context, password string, salt []byte, kib, passes uint32) (string, error) {
	var key []byte
	err := h.turns.Run(ctx, web.Client{}, func() error { // in order, as the throttle leaves each network few
		key = argon2.IDKey([]byte(norm.NFKC.String(password)), salt, passes, kib, 1, 32)
		return nil
	})
	if err != nil {
		return "", err
	}
	encode := base64.RawStdEncoding.EncodeToString
	return fmt.Sprintf("$argon2id$v=%d$"+argonCost+"$%s$%s", argon2.Version, kib, passes, encode(salt), encode(key)), nil
}

func checkPassword(password string) error {
	if utf8.RuneCountInString(password) < MinPassword {
		return ErrShortPassword
	}
	return nil
}

func (h hasher) hash(ctx context.Context, password string) (string, error) {
	if err := checkPassword(password); err != nil {
		return "", err
	}
	salt := make([]byte, 16)
	rand.Read(salt)
	return h.derive(ctx, password, salt, argonKiB, argonPasses)
}

// matches takes as long for the empty hash of an unknown user as for a real one.
func (h hasher) matches(ctx context.Context, stored, password string) (bool, error) {
	var salt []byte
	var kib, passes uint32 = argonKiB, argonPasses
	if parts := strings.Split(stored, "$"); len(parts) == 6 {
		// A damaged hash matches no password, whatever is read from it.
		_, _ = fmt.Sscanf(parts[3], argonCost, &kib, &passes)
		salt, _ = base64.RawStdEncoding.DecodeString(parts[4])
	}
	derived, err := h.derive(ctx, password, salt, kib, passes)
	return err == nil && subtle.ConstantTimeCompare([]byte(derived), []byte(stored)) == 1, err
}

// Confirm checks the password of a signed-in user before a weighty action. It
// returns ErrWrongPassword, or a rate limit after too many of those.
func (s *Store) Confirm(ctx context.Context, user User, password string) error {
	if err := s.throttle.confirmations.Allow(user.ID); err != nil {
		return err
	}
	row, err := findByID(ctx, s.db, user.ID)
	if err != nil {
		return err
	}
	right, err := s.staff.matches(ctx, row.Password, password)
	if err != nil {
		return err
	}
	if !right {
		return ErrWrongPassword
	}
	s.throttle.confirmations.Refund(user.ID)
	return nil
}

// SetPassword replaces a user's password and ends all their sessions, except the
// one whose token is keep.
func (s *Store) SetPassword(ctx context.Context, actor, name, password, keep string) error {
	hash, err := s.staff.hash(ctx, password)
	if err != nil {
		return err
	}
	return s.change(ctx, audit.Entry{Actor: actor, Action: "user.password"}, name, func(tx *db.Tx, user userRow) error {
		if _, err := tx.Exec(ctx, `UPDATE users SET password = $1 WHERE id = $2`, hash, user.ID); err != nil {
			return err
		}
		return endSessions(ctx, tx, user.ID, keep)
	})
}
