package account

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"postern/internal/audit"
	"postern/internal/db"
	"postern/internal/web"
)

const (
	// SessionLifetime is how long a sign-in lasts. Use does not extend it.
	SessionLifetime = 14 * 24 * time.Hour
	// CodeWait is how long a right password waits for its second factor.
	CodeWait = 10 * time.Minute
)

// Attempt is a try at signing in.
type Attempt struct {
	Name, Password string
	From           web.Client
	Browser        string // from an earlier Login, if the browser kept it
}

// Login is what a browser is given for a right password.
type Login struct {
	Token string
	// NeedsCode means that Token is good only for SecondFactor.
	NeedsCode bool
	// Recovered means that a recovery code was spent on it.
	Recovered bool
	// Browser gives later attempts under this name an allowance of their own,
	// which strangers on the same address cannot use up. It grants nothing else.
	Browser string
}

// SignIn checks a name and a password. It answers ErrSignIn, in the same time,
// whichever of them is wrong.
func (s *Store) SignIn(ctx context.Context, a Attempt) (Login, error) {
	hasher, refund, err := s.admit(ctx, a)
	if err != nil {
		return Login{}, err
	}
	user, err := findByName(ctx, s.db, a.Name)
	if err != nil && !errors.Is(err, ErrNoUser) {
		refund()
		return Login{}, err
	}
	right, err := hasher.matches(ctx, user.Password, a.Password)
	if err != nil {
		return Login{}, err
	}
	if !right {
		return Login{}, ErrSignIn
	}
	refund()

	login, err := s.newLogin(ctx, user, user.Secret != "")
	if err != nil {
		return Login{}, err
	}
	entry := &audit.Entry{}
	if !login.NeedsCode {
		entry = &audit.Entry{Actor: user.Name, Action: "user.sign_in", Subject: user.Name}
	}
	return login, s.write(ctx, entry, func(tx *db.Tx) error {
		// What was checked may have been replaced while it was being hashed.
		if _, err := find(ctx, tx, ErrSignIn, `id = $1 AND password = $2 AND totp_secret = $3`, user.ID, user.Password, user.Secret); err != nil {
			return err
		}
		return s.insertSession(ctx, tx, user.ID, login)
	})
}

func (s *Store) newLogin(ctx context.Context, user userRow, needsCode bool) (Login, error) {
	if needsCode {
		return Login{Token: rand.Text(), NeedsCode: true}, nil
	}
	mark, err := s.browserMark(ctx, user.Name)
	return Login{Token: rand.Text(), Browser: mark}, err
}

func (s *Store) insertSession(ctx context.Context, tx *db.Tx, userID string, login Login) error {
	lifetime := SessionLifetime
	if login.NeedsCode {
		lifetime = CodeWait
	}
	_, err := tx.Exec(ctx, `INSERT INTO sessions (token, user_id, waiting, expires) VALUES ($1, $2, $3, $4)`,
		digest(login.Token), userID, login.NeedsCode, s.after(lifetime))
	return err
}

// Session returns who a token signs in, with the rights that they have now, or
// ErrNoSession. It only reads.
func (s *Store) Session(ctx context.Context, token string) (User, error) {
	row, err := s.holder(ctx, s.db, token, false)
	return row.user(), err
}

func (s *Store) holder(ctx context.Context, q db.Querier, token string, waiting bool) (userRow, error) {
	if token == "" {
		return userRow{}, ErrNoSession
	}
	return find(ctx, q, ErrNoSession, `id = (SELECT user_id FROM sessions WHERE token = $1 AND waiting = $2 AND expires > $3)`,
		digest(token), waiting, s.after(0))
}

// Sessions returns in how many browsers the user is signed in.
func (s *Store) Sessions(ctx context.Context, user User) (int, error) {
	var open int
	err := s.db.Get(ctx, &open, `SELECT count(*) FROM sessions WHERE user_id = $1 AND NOT waiting AND expires > $2`, user.ID, s.after(0))
	return open, err
}

const deleteSession = `DELETE FROM sessions WHERE token = $1`

// SignOut ends one session.
func (s *Store) SignOut(ctx context.Context, token string) error {
	return s.db.Write(ctx, func(tx *db.Tx) error {
		_, err := tx.Exec(ctx, deleteSession, digest(token))
		return err
	})
}

// SignOutEverywhere ends all of a user's sessions.
func (s *Store) SignOutEverywhere(ctx context.Context, actor, name string) error {
	return s.change(ctx, audit.Entry{Actor: actor, Action: "user.sign_out"}, name, func(tx *db.Tx, user userRow) error {
		return endSessions(ctx, tx, user.ID, "")
	})
}

func endSessions(ctx context.Context, tx *db.Tx, userID, keep string) error {
	_, err := tx.Exec(ctx, `DELETE FROM sessions WHERE user_id = $1 AND token <> $2`, userID, digest(keep))
	return err
}

// Sweep deletes the sessions and invitations that have expired.
func (s *Store) Sweep(ctx context.Context) error {
	return s.write(ctx, &audit.Entry{}, func(tx *db.Tx) error {
		if _, err := tx.Exec(ctx, `DELETE FROM sessions WHERE expires <= $1`, s.after(0)); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, `DELETE FROM invitations WHERE expires <= $1`, s.after(0))
		return err
	})
}
