package account

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"postern/internal/audit"
	"postern/internal/db"
)

const maxName = 64

type userRow struct {
	ID, Name, Sites, Password string
	DisplayName               string `db:"display_name"` // as chosen
	Role                      Role
	Secret                    string `db:"totp_secret"`
	Step                      int64  `db:"totp_step"`
	Created                   db.Time
}

const selectUsers = `SELECT id, name, display_name, role, sites, password, totp_secret, totp_step, created FROM users`

func (r userRow) user() User {
	return User{
		ID: r.ID, Name: r.Name, DisplayName: r.displayName(),
		Role: r.Role, Sites: strings.Fields(r.Sites), TOTP: r.Secret != "", Created: r.Created.Time(),
	}
}

// cleanName returns a name as it is stored, or "" if it cannot be one.
func cleanName(name string) string {
	name = strings.Join(strings.Fields(norm.NFKC.String(name)), " ")
	odd := func(r rune) bool {
		return !unicode.In(r, unicode.L, unicode.M, unicode.N) && !strings.ContainsRune(" ._-+@'", r) ||
			unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
	}
	if utf8.RuneCountInString(name) > maxName || strings.ContainsFunc(name, odd) {
		return ""
	}
	return name
}

// nameKey is the same for every way of typing one name.
func nameKey(name string) string { return foldCase(cleanName(name)) }

func foldCase(name string) string { return strings.ToLower(strings.ToUpper(name)) }

func find(ctx context.Context, q db.Querier, missing error, condition string, args ...any) (userRow, error) {
	var row userRow
	err := q.Get(ctx, &row, selectUsers+" WHERE "+condition, args...)
	if errors.Is(err, sql.ErrNoRows) {
		return row, missing
	}
	return row, err
}

func findByName(ctx context.Context, q db.Querier, name string) (userRow, error) {
	return find(ctx, q, ErrNoUser, `name_key = $1`, nameKey(name))
}

func findByID(ctx context.Context, q db.Querier, id string) (userRow, error) {
	return find(ctx, q, ErrNoUser, `id = $1`, id)
}

// Find returns the user of that name, in any letter case.
func (s *Store) Find(ctx context.Context, name string) (User, error) {
	row, err := findByName(ctx, s.db, name)
	return row.user(), err
}

// List returns every user, by name.
func (s *Store) List(ctx context.Context) ([]User, error) {
	var rows []userRow
	err := s.db.Select(ctx, &rows, selectUsers+` ORDER BY name_key`)
	users := make([]User, len(rows))
	for i, row := range rows {
		users[i] = row.user()
	}
	return users, err
}

// Names returns the names that a visitor might imitate: those for signing in, and the chosen display names.
func (s *Store) Names(ctx context.Context) ([]string, error) {
	var names []string
	err := s.db.Select(ctx, &names, `SELECT name FROM users UNION SELECT display_name FROM users WHERE display_name <> '' ORDER BY name`)
	return names, err
}

// HasAdmin reports whether the first admin has been made.
func (s *Store) HasAdmin(ctx context.Context) (bool, error) {
	admins, err := countAdmins(ctx, s.db)
	return admins > 0, err
}

func countAdmins(ctx context.Context, q db.Querier) (int, error) {
	var admins int
	err := q.Get(ctx, &admins, `SELECT count(*) FROM users WHERE role = 'admin'`)
	return admins, err
}

// Signup is what a new user chooses. DisplayName may be empty.
type Signup struct{ Name, DisplayName, Password string }

// Add creates a user. The actor, here and below, is who the audit log names.
func (s *Store) Add(ctx context.Context, actor string, signup Signup, rights Rights) (User, error) {
	row, err := s.newUser(ctx, signup, rights)
	if err != nil {
		return User{}, err
	}
	entry := &audit.Entry{Actor: actor, Action: "user.add", Subject: row.Name, Detail: rights.String()}
	return row.user(), s.write(ctx, entry, func(tx *db.Tx) error { return insertUser(ctx, tx, row) })
}

// CheckNew returns the refusal that Add would give in any store.
func CheckNew(signup Signup, rights Rights) error {
	switch nameKey(signup.Name) {
	case "":
		return ErrName
	case audit.Shell, audit.System:
		return ErrNameTaken
	}
	if _, err := cleanDisplayName(signup.DisplayName); err != nil {
		return err
	}
	if err := rights.check(); err != nil {
		return err
	}
	return checkPassword(signup.Password)
}

func (s *Store) newUser(ctx context.Context, signup Signup, rights Rights) (userRow, error) {
	if err := CheckNew(signup, rights); err != nil {
		return userRow{}, err
	}
	displayName, _ := cleanDisplayName(signup.DisplayName) // checked above
	hash, err := s.staff.hash(ctx, signup.Password)
	return userRow{
		ID: rand.Text(), Name: cleanName(signup.Name), DisplayName: displayName,
		Role: rights.Role, Sites: rights.sites(), Password: hash, Created: db.At(s.now()),
	}, err
}

const addUser = `
	INSERT INTO users (id, name, name_key, display_name, role, sites, password, totp_secret, totp_step, created)
	VALUES ($1, $2, $3, $4, $5, $6, $7, '', 0, $8) ON CONFLICT DO NOTHING`

func insertUser(ctx context.Context, tx *db.Tx, r userRow) error {
	added, err := tx.Exec(ctx, addUser, r.ID, r.Name, nameKey(r.Name), r.DisplayName, string(r.Role), r.Sites, r.Password, int64(r.Created))
	if err != nil {
		return err
	}
	if added == 0 {
		return ErrNameTaken
	}
	if err := checkDisplayNameFree(ctx, tx, r); err != nil {
		return err
	}
	return dropVoidInvitations(ctx, tx)
}

// change is write for an action on one existing user, who becomes the entry's subject.
func (s *Store) change(ctx context.Context, entry audit.Entry, name string, apply func(*db.Tx, userRow) error) error {
	return s.write(ctx, &entry, func(tx *db.Tx) error {
		user, err := findByName(ctx, tx, name)
		if err != nil {
			return err
		}
		entry.Subject = user.Name
		return apply(tx, user)
	})
}

// SetRights changes a user's role and sites, from their next request on.
func (s *Store) SetRights(ctx context.Context, actor, name string, rights Rights) error {
	if err := rights.check(); err != nil {
		return err
	}
	return s.change(ctx, audit.Entry{Actor: actor, Action: "user.rights", Detail: rights.String()}, name, func(tx *db.Tx, user userRow) error {
		if _, err := tx.Exec(ctx, `UPDATE users SET role = $1, sites = $2 WHERE id = $3`, string(rights.Role), rights.sites(), user.ID); err != nil {
			return err
		}
		return settleAdmins(ctx, tx, user)
	})
}

// Remove deletes a user with their sessions and open invitations. Their name
// stays in the audit log.
func (s *Store) Remove(ctx context.Context, actor, name string) error {
	return s.change(ctx, audit.Entry{Actor: actor, Action: "user.remove"}, name, func(tx *db.Tx, user userRow) error {
		if _, err := tx.Exec(ctx, `DELETE FROM users WHERE id = $1`, user.ID); err != nil {
			return err
		}
		return settleAdmins(ctx, tx, user)
	})
}

// settleAdmins follows a change to a user, given as they were, and refuses it if
// it took away the last admin.
func settleAdmins(ctx context.Context, tx *db.Tx, was userRow) error {
	admins, err := countAdmins(ctx, tx)
	if err != nil {
		return err
	}
	if was.Role == Admin && admins == 0 {
		return ErrLastAdmin
	}
	return dropVoidInvitations(ctx, tx)
}
