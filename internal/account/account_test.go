package account

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jmoiron/sqlx"
	"pgregory.net/rapid"

	"postern/internal/audit"
	"postern/internal/db"
	"postern/internal/db/dbtest"
	"postern/internal/web"
)

const password = "correct horse"

// fixture is a store whose clock the test moves, with the admin Ada.
type fixture struct {
	*Store
	t     *testing.T
	clock time.Time
	ada   User
}

func each(t *testing.T, test func(t *testing.T, f *fixture)) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, d *db.DB) {
		f := &fixture{t: t, clock: time.Unix(1_800_000_000, 0)}
		f.Store = New(d, func() time.Time { return f.clock })
		f.ada = f.add("Ada", Admin)
		test(t, f)
	})
}

func want(t *testing.T, got, wanted error) {
	t.Helper()
	if !errors.Is(got, wanted) {
		t.Fatalf("got %v, want %v", got, wanted)
	}
}

func (f *fixture) add(name string, role Role) User {
	f.t.Helper()
	user, err := f.Add(f.t.Context(), audit.Shell, Signup{Name: name, Password: password}, Rights{Role: role})
	want(f.t, err, nil)
	return user
}

func from(address string) web.Client { return web.Client{Address: netip.MustParseAddr(address)} }

func (f *fixture) signIn(name string) Login {
	f.t.Helper()
	login, err := f.SignIn(f.t.Context(), Attempt{Name: name, Password: password, From: from("192.0.2.1")})
	want(f.t, err, nil)
	return login
}

func (f *fixture) signedIn(login Login) bool {
	f.t.Helper()
	_, err := f.Session(f.t.Context(), login.Token)
	if err != nil {
		want(f.t, err, ErrNoSession)
	}
	return err == nil
}

// race runs n calls at once, and returns how many succeeded.
func race(n int, call func(i int) error) int {
	var calls sync.WaitGroup
	var won atomic.Int32
	for i := range n {
		calls.Go(func() {
			if call(i) == nil {
				won.Add(1)
			}
		})
	}
	calls.Wait()
	return int(won.Load())
}

func TestAddRefuses(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		for name, refusal := range map[string]error{
			" ada ": ErrNameTaken, "ＡＤＡ": ErrNameTaken, "CLI": ErrNameTaken, "": ErrName, "grant:1": ErrName, "a\x00": ErrName,
			"\xff": ErrName, "a\u202eb": ErrName, "Ada\u3164": ErrName, "\x1b[2J": ErrName, strings.Repeat("a", 65): ErrName,
			"Zoë O'Neil": nil, "me+blog@example.com": nil, "अनुष्का": nil,
		} {
			if _, err := f.Add(t.Context(), audit.Shell, Signup{Name: name, Password: "12345678"}, Rights{Role: Moderator}); !errors.Is(err, refusal) {
				t.Errorf("%q: got %v, want %v", name, err, refusal)
			}
		}
		_, err := f.Add(t.Context(), audit.Shell, Signup{Name: "bo", Password: "sévèn77"}, Rights{Role: Moderator})
		want(t, err, ErrShortPassword)
		_, err = f.Add(t.Context(), audit.Shell, Signup{Name: "bo", Password: password}, Rights{Role: "owner"})
		want(t, err, ErrRole)
		_, err = f.Add(t.Context(), audit.Shell, Signup{Name: "bo", Password: password}, Rights{Admin, []string{"blog"}})
		want(t, err, ErrAdminSites)
	})
}

func TestStoredNameFindsItsUser(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		typed := rapid.OneOf(rapid.String(), rapid.StringMatching(`[\pL\pM\pN ¨ǅ]{1,8}`)).Draw(t, "name")
		if stored := cleanName(typed); nameKey(stored) != nameKey(typed) || cleanName(stored) != stored {
			t.Fatalf("%+q is stored as %+q, which is another name", typed, stored)
		}
	})
}

func TestPasswordMatchesHoweverItsAccentsAreComposed(t *testing.T) {
	t.Parallel()
	l := newHasher()
	hash, err := l.hash(t.Context(), "caf\u00e9 noir")
	want(t, err, nil)
	for typed, right := range map[string]bool{"cafe\u0301 noir": true, "cafe noir": false, "caf\u00e9 noir ": false} {
		if got, _ := l.matches(t.Context(), hash, typed); got != right {
			t.Errorf("%+q: matches is %v", typed, got)
		}
	}
}

func TestSessionsEnd(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		f.add("bo", Moderator)
		for how, end := range map[string]func(Login) error{
			"signing out":    func(l Login) error { return f.SignOut(ctx, l.Token) },
			"everywhere":     func(Login) error { return f.SignOutEverywhere(ctx, "Ada", "bo") },
			"a new password": func(Login) error { return f.SetPassword(ctx, "Ada", "BO", password, "") },
			"a TOTP reset":   func(Login) error { return f.DisableTOTP(ctx, "Ada", "bo", "") },
			"removal": func(Login) error {
				defer f.add("bo", Moderator)
				return f.Remove(ctx, "Ada", "bo")
			},
		} {
			other, login := f.signIn("ada"), f.signIn("bo")
			want(t, end(login), nil)
			if f.signedIn(login) || !f.signedIn(other) {
				t.Errorf("%s ended the wrong sessions", how)
			}
		}

		kept, dropped := f.signIn("bo"), f.signIn("bo")
		want(t, f.SetPassword(ctx, "bo", "bo", "another one", kept.Token), nil)
		f.clock = f.clock.Add(SessionLifetime - time.Second)
		want(t, f.Sweep(ctx), nil)
		if !f.signedIn(kept) || f.signedIn(dropped) {
			t.Error("changing one's password must end the other sessions only")
		}
		if f.clock = f.clock.Add(time.Second); f.signedIn(kept) {
			t.Error("the session outlived its time")
		}
	})
}

func TestRightsApplyToOpenSessions(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		f.add("bo", Admin)
		login := f.signIn("bo")
		want(t, f.SetRights(t.Context(), "Ada", "bo", Rights{Moderator, []string{"shop", "blog", "shop"}}), nil)
		bo, err := f.Session(t.Context(), login.Token)
		if err != nil || bo.Admin() || !slices.Equal(bo.Sites, []string{"blog", "shop"}) || !bo.May("blog") || bo.May("default") {
			t.Errorf("got %+v, %v", bo, err)
		}
		if !f.ada.May("default") || (User{}).May("default") {
			t.Error("an admin works on every site, and nobody on none")
		}
	})
}

func TestOneAdminAlwaysRemains(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		want(t, f.Remove(t.Context(), "Ada", "Ada"), ErrLastAdmin)
		want(t, f.SetRights(t.Context(), "Ada", "Ada", Rights{Role: Moderator}), ErrLastAdmin)
		names := []string{"Ada", f.add("b", Admin).Name, f.add("c", Admin).Name, f.add("d", Admin).Name}
		gone := race(len(names), func(i int) error {
			if i%2 == 0 {
				return f.SetRights(t.Context(), audit.Shell, names[i], Rights{Role: Moderator})
			}
			return f.Remove(t.Context(), audit.Shell, names[i])
		})
		if gone != len(names)-1 {
			t.Errorf("%d of %d admins went", gone, len(names))
		}
	})
}

func TestFirstAdminLinksMakeOneAdminBetweenThem(t *testing.T) {
	t.Parallel()
	dbtest.EachStore(t, func(t *testing.T, store db.Options) {
		var replicas [3]*Store
		var tokens [3]string
		for i := range replicas {
			replicas[i] = New(dbtest.Open(t, store), time.Now)
			tokens[i], _ = replicas[i].InviteFirstAdmin(t.Context())
		}
		_, err := replicas[2].Add(t.Context(), audit.Shell, Signup{Name: "mod", Password: password}, Rights{Role: Moderator})
		want(t, err, nil)
		_, err = replicas[2].Invitation(t.Context(), tokens[0])
		want(t, err, nil)
		made := race(6, func(i int) error {
			_, err := replicas[i/2].Join(t.Context(), tokens[i%3], Signup{Name: fmt.Sprint("admin", i), Password: password})
			return err
		})
		if again, err := replicas[0].InviteFirstAdmin(t.Context()); made != 1 || again != "" || err != nil {
			t.Errorf("%d admins were made, and a further link is %q, %v", made, again, err)
		}
	})
}

func TestInvitations(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		invite := func(by User) string {
			token, err := f.Invite(ctx, by, Rights{Moderator, []string{"blog"}})
			want(t, err, nil)
			return token
		}
		void := func(token string) {
			t.Helper()
			_, err := f.Join(ctx, token, Signup{Name: "late", Password: password})
			want(t, err, ErrInvitation)
		}
		token := invite(f.ada)
		_, err := f.Join(ctx, token, Signup{Name: "ada", Password: password})
		want(t, err, ErrNameTaken)
		login, err := f.Join(ctx, token, Signup{Name: "bo", Password: password})
		want(t, err, nil)
		if bo, _ := f.Session(ctx, login.Token); bo.Rights().String() != "moderator of blog" {
			t.Errorf("joined as %+v", bo)
		}
		void(token)

		token = invite(f.ada)
		open, _ := f.Invitations(ctx)
		want(t, f.Withdraw(ctx, "Ada", open[0].ID), nil)
		want(t, f.Withdraw(ctx, "Ada", "\x00"), ErrInvitation)
		void(token)

		token = invite(f.add("cy", Admin))
		want(t, f.SetRights(ctx, "Ada", "cy", Rights{Role: Moderator}), nil)
		void(token)

		token = invite(f.ada)
		f.clock = f.clock.Add(InvitationLifetime)
		void(token)
	})
}

func TestGuessersAreThrottledAndLockNobodyOut(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		try := func(address, name, password, browser string) string {
			_, err := f.SignIn(t.Context(), Attempt{name, password, from(address), browser})
			if problem, ok := errors.AsType[*web.Problem](err); ok {
				if problem == web.ErrBusy {
					return "admitted, but the machine was too slow to hash it"
				}
				return problem.Code
			}
			return fmt.Sprint(err)
		}
		f.add("bo", Moderator)
		var known Login
		for range 11 { // right passwords are not counted
			known = f.signIn("ada")
		}
		checked := race(30, func(i int) error {
			if try(fmt.Sprintf("2001:db8::%d", i), "ada", "a wrong guess", "") == "rate_limited" {
				return web.ErrRateLimited
			}
			return nil
		})
		if checked != 10 {
			t.Errorf("%d racing guesses from one /64 were checked, want 10", checked)
		}
		for _, test := range []struct{ why, address, browser, want string }{
			{"the guesser's network", "2001:db8::1", "", "rate_limited"},
			{"a browser known under another name", "2001:db8::1", f.signIn("bo").Browser, "rate_limited"},
			{"her own browser on that network", "2001:db8::1", known.Browser, "<nil>"},
			{"any other network", "192.0.2.2", "", "<nil>"},
		} {
			if got := try(test.address, "Ada", password, test.browser); got != test.want {
				t.Errorf("%s: got %s, want %s", test.why, got, test.want)
			}
		}
		for i := range 26 {
			got := try(fmt.Sprintf("2001:db8:1:%d::", i), fmt.Sprint("nobody", i), password, "")
			if (got == "wrong_credentials") != (i < 25) {
				t.Errorf("guess %d from one /48: %s", i+1, got)
			}
		}
	})
}

func TestBusyStrangersDoNotHoldUpStaff(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		known := f.signIn("ada")
		want(t, f.strangers.turns.Run(t.Context(), web.Client{}, func() error {
			_, err := f.SignIn(t.Context(), Attempt{"ada", password, from("192.0.2.1"), known.Browser})
			return errors.Join(err, f.Confirm(t.Context(), f.ada, password))
		}), nil)
		for range 10 {
			want(t, f.Confirm(t.Context(), f.ada, "a wrong guess"), ErrWrongPassword)
		}
		if f.Confirm(t.Context(), f.ada, password) == nil {
			t.Error("a session may guess its password without end")
		}
	})
}

func TestStoreHoldsNoSecretThatSignsIn(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		session := f.signIn("ada").Token
		invitation, err := f.Invite(t.Context(), f.ada, Rights{Role: Admin})
		want(t, err, nil)
		_, codes := f.enrol(session)
		_, err = f.SignIn(t.Context(), Attempt{Name: "mistyped name", From: from("192.0.2.1")})
		want(t, err, ErrSignIn)

		var dump strings.Builder
		for _, table := range []string{"users", "sessions", "invitations", "recovery_codes", "audit"} {
			want(t, f.db.Each(t.Context(), func(rows *sqlx.Rows) error {
				row, err := rows.SliceScan()
				fmt.Fprintf(&dump, "%s", row)
				return err
			}, "SELECT * FROM "+table), nil)
		}
		if !strings.Contains(dump.String(), digest(session)) || !strings.Contains(dump.String(), "user.totp_on") {
			t.Fatal("the dump misses rows")
		}
		for _, secret := range []string{password, session, invitation, codes[0], plainCode(codes[0]), "mistyped name"} {
			if strings.Contains(dump.String(), secret) {
				t.Errorf("the store holds %q", secret)
			}
		}
	})
}

func BenchmarkPasswordHash(b *testing.B) {
	b.ReportAllocs()
	for l := newHasher(); b.Loop(); {
		if _, err := l.hash(b.Context(), password); err != nil {
			b.Fatal(err)
		}
	}
}
