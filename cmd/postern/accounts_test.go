package main

import (
	"fmt"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pquerna/otp/totp"

	"postern/internal/account"
	"postern/internal/audit"
	"postern/internal/db"
	"postern/internal/db/dbtest"
	"postern/internal/reader"
	"postern/ui/console"
)

// formUser uses the console as a browser without JavaScript does, from one address.
type formUser struct {
	g       *gateway
	address string
	cookies map[string]*http.Cookie
	at      string // the path of the page
	reply
	// sends, if set, takes the place of send for the forms.
	sends func(action, body string) reply
}

func (g *gateway) formUser() *formUser {
	return &formUser{g: g, address: stranger(), cookies: map[string]*http.Cookie{}}
}

// headers are those of a request for a path.
func (u *formUser) headers(path string) []string {
	var jar []string
	for _, cookie := range u.cookies {
		if cookie.MaxAge >= 0 && strings.HasPrefix(path, cookie.Path) {
			jar = append(jar, cookie.Name+"="+cookie.Value)
		}
	}
	return []string{"Cookie", strings.Join(jar, "; "), "X-Forwarded-For", u.address, "Content-Type", "application/x-www-form-urlencoded"}
}

// send makes one request, and keeps the cookies of its answer.
func (u *formUser) send(method, path, body string) reply {
	u.g.t.Helper()
	r := u.g.do(method, path, body, u.headers(path)...)
	for _, line := range r.header.Values("Set-Cookie") {
		cookie, err := http.ParseSetCookie(line)
		must(u.g.t, err)
		u.cookies[cookie.Name] = cookie
	}
	return r
}

func (u *formUser) request(method, path, body string) *formUser {
	u.g.t.Helper()
	if u.at = path; method == http.MethodPost && u.sends != nil {
		u.reply = u.sends(path, body)
	} else {
		u.reply = u.send(method, path, body)
	}
	if u.status == http.StatusSeeOther {
		return u.request(http.MethodGet, u.header.Get("Location"), "")
	}
	return u
}

// visit opens a console path, or a whole link.
func (u *formUser) visit(link string) *formUser {
	u.g.t.Helper()
	path, whole := strings.CutPrefix(link, u.g.settings.Base.Origin())
	if !whole {
		path = u.g.console.Path(link)
	}
	return u.request(http.MethodGet, path, "")
}

// fill sends the page's form for a console path, with its hidden fields and those typed.
func (u *formUser) fill(path string, typed ...string) *formUser {
	u.g.t.Helper()
	action, values := u.g.console.Path(path), url.Values{}
	for _, form := range regexp.MustCompile(`(?s)<form[^>]*method="post".*?</form>`).FindAllString(u.body, -1) {
		if !strings.Contains(form, `action="`+action+`"`) {
			continue
		}
		for _, field := range regexp.MustCompile(`type="hidden" name="(.*?)" value="(.*?)"`).FindAllStringSubmatch(form, -1) {
			values.Add(field[1], html.UnescapeString(field[2]))
		}
		for i := 0; i < len(typed); i += 2 {
			values.Add(typed[i], typed[i+1])
		}
		return u.request(http.MethodPost, action, values.Encode())
	}
	u.g.t.Fatalf("%s has no form for %s: %s", u.at, path, u.body)
	return nil
}

func (u *formUser) signIn(name, password string) *formUser {
	u.g.t.Helper()
	return u.visit("/sign-in").fill("/sign-in", "name", name, "password", password)
}

func (u *formUser) signedIn() bool { return !strings.Contains(u.visit("/account").at, "sign-in") }

// sees returns the first match of a pattern that the page must hold.
func (u *formUser) sees(pattern string) string {
	u.g.t.Helper()
	found := regexp.MustCompile(pattern).FindString(html.UnescapeString(u.body))
	if found == "" {
		u.g.t.Fatalf("%s (%d) lacks %q: %s", u.at, u.status, pattern, u.body)
	}
	return found
}

func (g *gateway) setupLink() string {
	return regexp.MustCompile(`http\S+`).FindString(strings.Join(g.welcome, "\n"))
}

func TestFirstAdminLinkSurvivesARestartAndWorksOnce(t *testing.T) {
	t.Parallel()
	dbtest.EachStore(t, func(t *testing.T, store db.Options) {
		flags := []string{"--public-url", "https://example.com/comments/"}
		stopped := startGateway(t, store, nil, flags...)
		stopped.stop()
		g, replica := startGateway(t, store, nil, flags...), startGateway(t, store, nil, flags...)
		link := stopped.setupLink()
		if !strings.HasPrefix(link, "https://example.com/comments/console/setup?token=") {
			t.Fatalf("the link is %q", link)
		}
		g.formUser().visit("/").sees("no admin yet")
		g.formUser().visit(link).sees("Create the first admin") // as a mail scanner would

		ada := g.formUser().visit(link)
		ada.fill("/setup", "name", "Ada", "password", "short").sees(`(?s)at least 8.*value="Ada"`)
		ada.fill("/setup", "name", "Ada", "password", staffPassword, "again", "another").sees("differ")
		ada.fill("/setup", "name", "Ada", "password", staffPassword, "again", staffPassword).sees("Your account is ready")
		for _, cookie := range ada.cookies {
			if !cookie.Secure || !cookie.HttpOnly || !strings.HasPrefix(cookie.Path, "/comments/console") {
				t.Errorf("cookie %s", cookie)
			}
		}
		ada.g = replica
		ada.visit("/users").sees("Admin")
		for _, spent := range []string{link, replica.setupLink()} {
			g.formUser().visit(spent).sees("has been used")
		}
		if later := startGateway(t, store, nil, flags...); later.setupLink() != "" {
			t.Errorf("a later start offers %s", later.setupLink())
		}
	})
}

func TestSignInAndOut(t *testing.T) {
	t.Parallel()
	eachGateway(t, func(t *testing.T, g *gateway) {
		if _, stderr, status := g.try("\ufeff pass word \r\n", "user", "add", "Ada", "--role", "admin", "--password-stdin"); status != 0 {
			t.Fatal(stderr)
		}
		ada := g.formUser().visit("/audit?actor=cli").fill("/sign-in", "name", "ada ", "password", " pass word ")
		if ada.sees("Added a user"); ada.at != "/console/audit?actor=cli" {
			t.Errorf("signing in led to %s", ada.at)
		}
		if away := g.formUser().visit("/sign-in?next=//example.com").fill("/sign-in", "name", "ada", "password", " pass word "); away.at != "/console/" {
			t.Errorf("signing in led to %s", away.at)
		}

		guesser := g.formUser()
		guesser.address = ada.address
		guesser.signIn("MARKER<b>\x00", "MARKER-password").sees("name or the password is wrong")
		for range 10 {
			guesser.signIn("ada", "MARKER-password").sees("name or the password is wrong")
		}
		if guesser.signIn("ada", " pass word ").sees(`Try again in \d minutes`); guesser.status != http.StatusTooManyRequests || guesser.header.Get("Retry-After") == "" {
			t.Errorf("got %d with %v", guesser.status, guesser.header)
		}
		if strings.Contains(g.logs.String()+ada.visit("/audit").body, "MARKER") {
			t.Error("a failed sign-in was recorded")
		}

		copied := &staff{g: g, session: ada.cookies[console.SessionCookie].Value}
		if ada.fill("/sign-out").sees("signed out"); copied.get("/account").status != http.StatusSeeOther {
			t.Error("the session outlived signing out")
		}
		elsewhere := g.formUser().signIn("ada", " pass word ")
		ada.signIn("ada", " pass word ").visit("/account") // her browser is known, so the guesser has not locked her out
		ada.fill("/account/password", "password", "wrong", "new", staffPassword).sees("not your password")
		if ada.fill("/account/password", "password", " pass word ", "new", staffPassword).sees("password is changed"); elsewhere.signedIn() {
			t.Error("a new password left another browser signed in")
		}
		elsewhere.signIn("ada", staffPassword).visit("/account").fill("/account/sign-out").sees("signed out everywhere")
		if ada.signedIn() {
			t.Error("signing out everywhere missed a browser")
		}

		g.try("from the shell\n", "user", "password", "ada", "--password-stdin")
		if !ada.signIn("ada", "from the shell").signedIn() {
			t.Error("the password from the shell does not work")
		}
		if g.cli("user", "sign-out", "ada"); ada.signedIn() {
			t.Error("the shell did not sign her out")
		}
	})
}

func TestTwoStepSignIn(t *testing.T) {
	t.Parallel()
	eachGateway(t, func(t *testing.T, g *gateway) {
		g.signInAs("bo", account.Moderator)
		bo := g.formUser().signIn("bo", staffPassword).visit("/account/two-step")
		secret := strings.ReplaceAll(bo.sees(`([A-Z2-7]{4} ){7}[A-Z2-7]{4}`), " ", "")
		code, err := totp.GenerateCode(secret, time.Now())
		must(t, err)
		bo.fill("/account/two-step", "code", code, "password", "wrong").sees("not your password")
		bo.fill("/account/two-step", "code", "1", "password", staffPassword).sees("code is wrong")
		const recoveryCode = `([a-z2-7]{4}-){3}[a-z2-7]{4}`
		recovery := bo.fill("/account/two-step", "code", code, "password", staffPassword).sees(recoveryCode)

		phone := g.formUser()
		if phone.signIn("bo", staffPassword).signedIn() {
			t.Fatal("the password was enough")
		}
		phone.fill("/sign-in", "name", "bo", "password", staffPassword).fill("/sign-in/code", "code", code).sees("used already")
		phone.fill("/sign-in/code", "code", recovery).sees("(?s)now spent.*9 recovery codes left")
		phone.fill("/account/recovery-codes", "password", staffPassword).sees(recoveryCode)
		g.formUser().visit("/sign-in/code").fill("/sign-in/code", "code", recovery).sees("Start again")

		if g.cli("user", "reset-totp", "bo"); !g.formUser().signIn("bo", staffPassword).signedIn() {
			t.Error("the reset left the second factor on")
		}
	})
}

func TestAdminManagesUsers(t *testing.T) {
	t.Parallel()
	eachGateway(t, func(t *testing.T, g *gateway) {
		g.signInAs("Ada", account.Admin)
		ada := g.formUser().signIn("ada", staffPassword)
		invite := func(password, site string) *formUser {
			return ada.visit("/users").fill("/users/invite", "role", "moderator", "site", site, "password", password)
		}
		invite("wrong", "blog").sees(`(?s)not your password.*value="blog" checked`)
		invite(staffPassword, "shop").sees("not in the settings")
		link := invite(staffPassword, "blog").sees(`http\S+token=\w+`)
		ada.visit("/users").fill("/users/withdraw").sees("withdrawn")
		g.formUser().visit(link).sees("was withdrawn")

		bo := g.formUser().visit(invite(staffPassword, "blog").sees(`http\S+token=\w+`))
		bo.sees("Ada invites you as moderator of blog")
		bo.fill("/join", "name", "Bo O'Neil+1", "password", staffPassword, "role", "admin").visit("/account").sees("Moderator of blog")
		bo.visit("/users").sees("may not do this")

		ada.visit("/users/edit?name=Ada").fill("/users/remove", "password", staffPassword).sees("only admin")
		ada.fill("/users/rights", "role", "moderator", "password", staffPassword).sees("only admin")
		page := ada.visit("/users").sees(`/users/edit\?name=Bo[^"]+`)
		ada.visit(page).fill("/users/rights", "role", "admin", "password", staffPassword).sees("is now admin")
		bo.visit("/users").sees("Invite someone")
		if ada.visit(page).fill("/users/remove", "password", staffPassword).sees("is removed"); bo.signedIn() {
			t.Error("a removed user is still signed in")
		}

		g.signInAs("cy", account.Moderator, "closed")
		ada.visit("/users/edit?name=cy").sees(`value="closed" checked`)
	}, "--config", writeFile(t, "postern.toml", "[[site]]\nname = 'blog'\n"))
}

func TestStaffChooseADisplayName(t *testing.T) {
	t.Parallel()
	g := startGateway(t, db.Options{Dir: t.TempDir()}, nil)
	const address = "ada@example.com"
	ada := g.formUser().visit(g.setupLink())
	ada.fill("/setup", "name", address, "display_name", address, "password", staffPassword).sees("cannot be an e-mail address")
	ada.fill("/setup", "name", address, "password", staffPassword).visit("/account").sees(`name="display_name" value="Moderator"`)
	ada.fill("/account/display-name", "display_name", "a@b").sees(`(?s)cannot be an e-mail address.*value="a@b"`)
	ada.fill("/account/display-name", "display_name", "Ada L.").sees("You now reply as Ada L.")
	ada.visit("/users/edit?name="+address).fill("/users/display-name", "display_name", "Quillon Marsh").sees("replies as <bdi>Quillon Marsh")
	eventually(t, "a visitor under the display name raises staff_name", func() bool {
		g.arrive(fields{"name": "Quillon Marsh", "text": "Trust me."})
		return slices.ContainsFunc(g.queue("pending"), func(q queued) bool { return slices.Contains(q.Signals, "staff_name") })
	})
}

func TestAuditLogLinksToItsSubjects(t *testing.T) {
	t.Parallel()
	g := startGateway(t, db.Options{Dir: t.TempDir()}, nil)
	g.signInAs("Bo + Cy", account.Moderator)
	admin := g.signIn(account.Admin)
	g.arrive(fields{"page": "/old", "text": "On the move."})
	g.cli("user", "sign-out", "Bo + Cy")
	g.cli("grant", "create", "--task", "triage")
	admin.post("/catalog/note", url.Values{"path": {"/a"}, "body": {"Our own note."}})
	thread := "/threads/" + g.store.KeyOf("default", reader.New("/old")).String()
	admin.post(thread+"/lock", url.Values{"locked": {"true"}})
	admin.post(thread+"/move", url.Values{"to": {"/new"}})

	if text := admin.see("/audit?action=thread.move").find("#main", "").text(); regexp.MustCompile(`\s-?\d{12,}\s|/old|/new`).MatchString(text) {
		t.Errorf("the log shows a thread's key or address: %s", text)
	}
	for _, c := range [][3]string{
		{"thread.move", "this address", "/new"}, {"thread.lock", "The thread", "/new"}, {"note.save", "The note", "Our own note."},
		{"user.sign_out", "Bo + Cy", "Moderator of all sites"}, {"grant.issue", "The grant", "triage"},
	} {
		admin.see("/audit?action="+c[0]).link(c[1]).find("#main", c[2])
	}
}

func TestAuditPagePagesFiltersAndShowsABreak(t *testing.T) {
	t.Parallel()
	eachGateway(t, func(t *testing.T, g *gateway) {
		g.signInAs("Ada", account.Admin)
		entries := make([]audit.Entry, 2100)
		for i := range entries {
			entries[i] = audit.Entry{At: time.Now(), Actor: "a&b", Action: "tool.was_pinned", Subject: fmt.Sprint("s", i)}
		}
		must(t, g.db.Write(t.Context(), func(tx *db.Tx) error { return audit.Append(t.Context(), tx, entries...) }))
		ada := g.formUser().signIn("ada", staffPassword).visit("/audit?actor=a%26b")
		ada.sees("(?s)last 2,000 of 2,103.*Tool: was pinned.*s2099.*s2050")
		if ada.visit(ada.sees(`/audit\?[^"]*before=\d+`)).sees("(?s)s2049.*s2000"); strings.Contains(ada.body, "s2050") {
			t.Error("the second page repeats the first")
		}
		ada.visit("/audit?about=%00%ff&before=x&check=all").sees("(?s)chain is whole.*No entry matches")
		must(t, g.db.Write(t.Context(), func(tx *db.Tx) error {
			_, err := tx.Exec(t.Context(), `UPDATE audit SET actor = 'Ada' WHERE seq = 7`)
			return err
		}))
		ada.visit("/audit?check=all").sees("broken at entry 7")
	})
}
