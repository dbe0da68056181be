package account

import (
	"context"
	"crypto/rand"
	"encoding/base32"
	"errors"
	"strings"

	"github.com/pquerna/otp/hotp"
	"golang.org/x/text/unicode/norm"

	"postern/internal/audit"
	"postern/internal/db"
)

const (
	stepSeconds   = 30
	secretBytes   = 20
	recoveryCodes = 10
)

// NewTOTPSecret returns a secret for an authenticator app, in base32.
func NewTOTPSecret() string {
	secret := make([]byte, secretBytes)
	rand.Read(secret)
	return base32.StdEncoding.EncodeToString(secret)
}

// ValidTOTPSecret reports whether secret has the form that NewTOTPSecret gives.
func ValidTOTPSecret(secret string) bool {
	raw, err := base32.StdEncoding.DecodeString(secret)
	return err == nil && len(raw) == secretBytes
}

// plainCode drops the case, width, spaces and hyphens with which a code was typed.
func plainCode(code string) string {
	return strings.ToUpper(strings.Join(strings.Fields(strings.ReplaceAll(norm.NFKC.String(code), "-", " ")), ""))
}

// matchStep returns the time step, later than spent, at which the secret gives
// that code. It allows the app's clock to be one step off.
func (s *Store) matchStep(secret, code string, spent int64) (int64, bool) {
	now := s.now().Unix() / stepSeconds
	for step := now + 1; step >= now-1 && step > spent; step-- {
		if hotp.Validate(plainCode(code), uint64(step), secret) {
			return step, true
		}
	}
	return 0, false
}

// EnableTOTP turns the second factor on, once a code shows that the app has the
// secret. It ends the user's sessions except keep, and returns recovery codes.
func (s *Store) EnableTOTP(ctx context.Context, user User, secret, code, keep string) (codes []string, err error) {
	step, right := s.matchStep(secret, code, 0)
	if !right || !ValidTOTPSecret(secret) {
		return nil, ErrWrongCode
	}
	err = s.change(ctx, audit.Entry{Actor: user.Name, Action: "user.totp_on"}, user.Name, func(tx *db.Tx, user userRow) error {
		if user.Secret == secret && step <= user.Step { // the form was sent again
			return ErrWrongCode
		}
		if _, err := tx.Exec(ctx, setTOTP, secret, step, user.ID); err != nil {
			return err
		}
		if codes, err = replaceRecoveryCodes(ctx, tx, user.ID, recoveryCodes); err != nil {
			return err
		}
		return endSessions(ctx, tx, user.ID, keep)
	})
	return codes, err
}

const setTOTP = `UPDATE users SET totp_secret = $1, totp_step = $2 WHERE id = $3`

// DisableTOTP turns the second factor off, voids the recovery codes and ends the
// user's sessions except keep.
func (s *Store) DisableTOTP(ctx context.Context, actor, name, keep string) error {
	return s.change(ctx, audit.Entry{Actor: actor, Action: "user.totp_off"}, name, func(tx *db.Tx, user userRow) error {
		if _, err := tx.Exec(ctx, setTOTP, "", 0, user.ID); err != nil {
			return err
		}
		if _, err := replaceRecoveryCodes(ctx, tx, user.ID, 0); err != nil {
			return err
		}
		return endSessions(ctx, tx, user.ID, keep)
	})
}

// RenewRecoveryCodes returns new codes, and voids the old ones.
func (s *Store) RenewRecoveryCodes(ctx context.Context, user User) (codes []string, err error) {
	err = s.change(ctx, audit.Entry{Actor: user.Name, Action: "user.recovery_codes"}, user.Name, func(tx *db.Tx, user userRow) error {
		if user.Secret == "" {
			return ErrNoTOTP
		}
		codes, err = replaceRecoveryCodes(ctx, tx, user.ID, recoveryCodes)
		return err
	})
	return codes, err
}

// RecoveryCodesLeft returns how many of the user's codes are unused.
func (s *Store) RecoveryCodesLeft(ctx context.Context, user User) (int, error) {
	var left int
	err := s.db.Get(ctx, &left, `SELECT count(*) FROM recovery_codes WHERE user_id = $1`, user.ID)
	return left, err
}

// replaceRecoveryCodes makes codes of 80 random bits, too many to be found from
// their fast hash.
func replaceRecoveryCodes(ctx context.Context, tx *db.Tx, userID string, n int) ([]string, error) {
	if _, err := tx.Exec(ctx, `DELETE FROM recovery_codes WHERE user_id = $1`, userID); err != nil {
		return nil, err
	}
	codes, rows := make([]string, n), make([][]any, n)
	for i := range codes {
		text := strings.ToLower(rand.Text())
		codes[i] = text[:4] + "-" + text[4:8] + "-" + text[8:12] + "-" + text[12:16]
		rows[i] = []any{userID, digest(plainCode(codes[i]))}
	}
	_, err := tx.Insert(ctx, `INSERT INTO recovery_codes (user_id, code) VALUES ...`, rows)
	return codes, err
}

// SecondFactor trades the token of a Login that needs a code, and a code from the
// app or a recovery code, for a session. No code is accepted twice.
func (s *Store) SecondFactor(ctx context.Context, token, code string) (Login, error) {
	user, err := s.holder(ctx, s.db, token, true)
	if err != nil {
		return Login{}, err
	}
	if err := s.throttle.codes.Allow(user.ID); err != nil {
		return Login{}, err
	}
	login, err := s.newLogin(ctx, user, false)
	if err != nil {
		return Login{}, err
	}
	entry := &audit.Entry{Actor: user.Name, Action: "user.sign_in", Subject: user.Name}
	err = s.write(ctx, entry, func(tx *db.Tx) error {
		user, err := s.holder(ctx, tx, token, true)
		if err != nil {
			return err
		}
		if login.Recovered, err = s.spendCode(ctx, tx, user, code); err != nil {
			return err
		}
		if login.Recovered {
			entry.Detail = "with a recovery code"
		}
		if _, err := tx.Exec(ctx, deleteSession, digest(token)); err != nil {
			return err
		}
		return s.insertSession(ctx, tx, user.ID, login)
	})
	if !errors.Is(err, ErrWrongCode) {
		s.throttle.codes.Refund(user.ID)
	}
	return login, err
}

// spendCode uses up a code, and reports whether it was a recovery code.
func (s *Store) spendCode(ctx context.Context, tx *db.Tx, user userRow, code string) (bool, error) {
	if step, right := s.matchStep(user.Secret, code, user.Step); right {
		_, err := tx.Exec(ctx, setTOTP, user.Secret, step, user.ID)
		return false, err
	}
	spent, err := tx.Exec(ctx, `DELETE FROM recovery_codes WHERE user_id = $1 AND code = $2`, user.ID, digest(plainCode(code)))
	if err == nil && spent == 0 {
		err = ErrWrongCode
	}
	return true, err
}
