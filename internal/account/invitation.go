package account

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"strings"
	"time"

	"postern/internal/audit"
	"postern/internal/db"
)

// InvitationLifetime is how long a link can be used.
const InvitationLifetime = 7 * 24 * time.Hour

// Invitation lets whoever holds its token create one user.
type Invitation struct {
	ID      string
	Inviter string // empty for the link that makes the first admin
	Rights
	Expires time.Time
}

type invitationRow struct {
	ID, Inviter, Sites string
	Role               Role
	Expires            db.Time
}

func (r invitationRow) invitation() Invitation {
	return Invitation{ID: r.ID, Inviter: r.Inviter, Rights: Rights{r.Role, strings.Fields(r.Sites)}, Expires: r.Expires.Time()}
}

const (
	selectInvitations = `SELECT id, inviter, role, sites, expires FROM invitations WHERE expires > $1`
	insertInvitation  = `INSERT INTO invitations (id, token, inviter, role, sites, expires) VALUES ($1, $2, $3, $4, $5, $6)`

	// Once an admin exists, an invitation stands only while its inviter is one.
	deleteVoidInvitations = `
		DELETE FROM invitations
		WHERE inviter NOT IN (SELECT name FROM users WHERE role = 'admin') AND EXISTS (SELECT 1 FROM users WHERE role = 'admin')`
)

func dropVoidInvitations(ctx context.Context, tx *db.Tx) error {
	_, err := tx.Exec(ctx, deleteVoidInvitations)
	return err
}

// Invite returns the token of a new invitation. It cannot be shown again.
func (s *Store) Invite(ctx context.Context, inviter User, rights Rights) (string, error) {
	if err := rights.check(); err != nil {
		return "", err
	}
	id, token := rand.Text(), rand.Text()
	entry := &audit.Entry{Actor: inviter.Name, Action: "invitation.create", Subject: id, Detail: rights.String()}
	return token, s.write(ctx, entry, func(tx *db.Tx) error {
		if _, err := tx.Exec(ctx, insertInvitation, id, digest(token), inviter.Name, string(rights.Role), rights.sites(), s.after(InvitationLifetime)); err != nil {
			return err
		}
		return dropVoidInvitations(ctx, tx)
	})
}

// InviteFirstAdmin returns a token that makes an admin, or "" if there is one.
// The tokens of all calls work until the first admin exists, however they came.
func (s *Store) InviteFirstAdmin(ctx context.Context) (token string, err error) {
	err = s.write(ctx, &audit.Entry{}, func(tx *db.Tx) error {
		if admins, err := countAdmins(ctx, tx); err != nil || admins > 0 {
			return err
		}
		token = rand.Text()
		_, err := tx.Exec(ctx, insertInvitation, rand.Text(), digest(token), "", string(Admin), "", s.after(InvitationLifetime))
		return err
	})
	return token, err
}

// Invitation looks a token up without spending it, or returns ErrInvitation.
func (s *Store) Invitation(ctx context.Context, token string) (Invitation, error) {
	var row invitationRow
	err := s.db.Get(ctx, &row, selectInvitations+` AND token = $2`, s.after(0), digest(token))
	if errors.Is(err, sql.ErrNoRows) {
		err = ErrInvitation
	}
	return row.invitation(), err
}

// Invitations returns those that are open, oldest first.
func (s *Store) Invitations(ctx context.Context) ([]Invitation, error) {
	var rows []invitationRow
	err := s.db.Select(ctx, &rows, selectInvitations+` ORDER BY expires`, s.after(0))
	open := make([]Invitation, len(rows))
	for i, row := range rows {
		open[i] = row.invitation()
	}
	return open, err
}

// Withdraw voids an invitation.
func (s *Store) Withdraw(ctx context.Context, actor, id string) error {
	if cleanName(id) != id {
		return ErrInvitation
	}
	entry := &audit.Entry{Actor: actor, Action: "invitation.withdraw", Subject: id}
	return s.write(ctx, entry, func(tx *db.Tx) error { return spendInvitation(ctx, tx, id) })
}

func spendInvitation(ctx context.Context, tx *db.Tx, id string) error {
	spent, err := tx.Exec(ctx, `DELETE FROM invitations WHERE id = $1`, id)
	if err == nil && spent == 0 {
		return ErrInvitation
	}
	return err
}

// Join spends an invitation on a new user, and signs them in. A refused name or
// password leaves the invitation open.
func (s *Store) Join(ctx context.Context, token string, signup Signup) (Login, error) {
	invitation, err := s.Invitation(ctx, token)
	if err != nil {
		return Login{}, err
	}
	user, err := s.newUser(ctx, signup, invitation.Rights)
	if err != nil {
		return Login{}, err
	}
	login, err := s.newLogin(ctx, user, false)
	if err != nil {
		return Login{}, err
	}
	entry := &audit.Entry{Actor: user.Name, Action: "user.join", Subject: invitation.ID, Detail: invitation.String()}
	return login, s.write(ctx, entry, func(tx *db.Tx) error {
		if err := spendInvitation(ctx, tx, invitation.ID); err != nil {
			return err
		}
		if err := insertUser(ctx, tx, user); err != nil {
			return err
		}
		return s.insertSession(ctx, tx, user.ID, login)
	})
}
