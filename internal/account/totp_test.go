package account

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/pquerna/otp/totp"
)

// code is what an app shows whose clock is that far ahead.
func (f *fixture) code(secret string, ahead time.Duration) string {
	code, err := totp.GenerateCode(secret, f.clock.Add(ahead))
	want(f.t, err, nil)
	return code
}

func (f *fixture) enrol(session string) (secret string, codes []string) {
	f.t.Helper()
	secret = NewTOTPSecret()
	codes, err := f.EnableTOTP(f.t.Context(), f.ada, secret, f.code(secret, 0), session)
	want(f.t, err, nil)
	return secret, codes
}

func (f *fixture) tryCode(code string) error {
	_, err := f.SecondFactor(f.t.Context(), f.signIn("ada").Token, code)
	return err
}

func TestPasswordAloneIsNoSession(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		_, err := f.EnableTOTP(t.Context(), f.ada, NewTOTPSecret(), f.code(NewTOTPSecret(), 0), "")
		want(t, err, ErrWrongCode)
		before := f.signIn("ada")
		secret, codes := f.enrol("")
		half, late := f.signIn("ada"), f.signIn("ada")
		if !half.NeedsCode || half.Browser != "" || f.signedIn(half) || f.signedIn(before) {
			t.Fatalf("a password was enough: %+v", half)
		}
		code := f.code(secret, 30*time.Second)
		whole, err := f.SecondFactor(t.Context(), half.Token, code[:3]+" "+code[3:])
		if err != nil || !f.signedIn(whole) || f.signedIn(half) {
			t.Fatalf("the code must trade the token for a new one: %v", err)
		}
		_, err = f.SecondFactor(t.Context(), half.Token, codes[0])
		want(t, err, ErrNoSession)
		f.clock = f.clock.Add(CodeWait)
		_, err = f.SecondFactor(t.Context(), late.Token, codes[0])
		want(t, err, ErrNoSession)

		want(t, f.DisableTOTP(t.Context(), "Ada", "Ada", ""), nil)
		if left, _ := f.RecoveryCodesLeft(t.Context(), f.ada); left != 0 || !f.signedIn(f.signIn("ada")) {
			t.Errorf("the reset left the second factor on, or %d codes", left)
		}
	})
}

func TestNoCodeWorksTwice(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		secret, codes := f.enrol("")
		want(t, f.tryCode(f.code(secret, 0)), ErrWrongCode) // enrolling spent it
		f.clock = f.clock.Add(time.Hour)
		want(t, f.tryCode(f.code(secret, -time.Minute)), ErrWrongCode)
		want(t, f.tryCode(f.code(secret, -30*time.Second)), nil)

		for _, code := range []string{f.code(secret, 0), " " + strings.ToUpper(codes[0])} {
			tokens := []string{f.signIn("ada").Token, f.signIn("ada").Token, f.signIn("ada").Token}
			won := race(len(tokens), func(i int) error {
				_, err := New(f.db, f.now).SecondFactor(t.Context(), tokens[i], code)
				return err
			})
			if won != 1 {
				t.Errorf("%q signed in %d times", code, won)
			}
		}
		renewed, err := f.RenewRecoveryCodes(t.Context(), f.ada)
		want(t, err, nil)
		want(t, f.tryCode(codes[1]), ErrWrongCode)
		want(t, f.tryCode(strings.ReplaceAll(renewed[1], "-", "")), nil)
	})
}

func TestCodesCannotBeGuessedThroughFreshSignIns(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		_, codes := f.enrol("")
		for range 10 {
			want(t, f.tryCode("wrong"), ErrWrongCode)
		}
		if err := f.tryCode(codes[0]); err == nil || errors.Is(err, ErrWrongCode) {
			t.Errorf("the eleventh code was checked: %v", err)
		}
	})
}
