package main

import (
	"html"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"postern/internal/account"
	"postern/internal/db"
	"postern/internal/db/dbtest"
	"postern/moderation"
	"postern/moderation/broker/mock"
	"postern/ui/console"
)

// recording makes the user note each form that they send, in last.
func (u *formUser) recording(last *string) *formUser {
	u.sends = func(action, body string) reply {
		*last = body
		return u.send(http.MethodPost, action, body)
	}
	return u
}

// carry is fill for a form that holds a draft: it sends the boxes as the page filled them in.
func (u *formUser) carry(path string, typed ...string) *formUser {
	u.g.t.Helper()
	boxes := regexp.MustCompile(`(?s)<input name="([\w.]+)" value="([^"]*)" dir=|<textarea name="([\w.]+)"[^>]*>\n(.*?)</textarea>`)
	for _, box := range boxes.FindAllStringSubmatch(u.body, -1) {
		typed = append(typed, box[1]+box[3], html.UnescapeString(box[2]+box[4]))
	}
	return u.fill(path, typed...)
}

func TestASecretSurvivesARestartAndIsNowhereToBeRead(t *testing.T) {
	t.Parallel()
	dbtest.EachStore(t, func(t *testing.T, store db.Options) {
		g := startGateway(t, store, nil)
		var body string
		ada := g.formUser().recording(&body).signIn(g.signIn(account.Admin).name, staffPassword)
		_, token, _ := strings.Cut(ada.invite(), "token=")
		invitation, cookies := body, maps.Clone(ada.cookies)

		var rows []string
		must(t, g.db.Select(t.Context(), &rows, `SELECT answer FROM sent_forms`))
		file, _ := os.ReadFile(store.Dir + "/" + db.File + "-wal") // PostgreSQL has none
		for _, secret := range []string{token, ada.cookies[console.SessionCookie].Value} {
			if strings.Contains(strings.Join(rows, "")+string(file)+g.logs.String(), secret) {
				t.Error("a secret can be read from the store or the log")
			}
		}

		g.stop()
		ada.g = startGateway(t, store, nil)
		ada.request(http.MethodPost, "/console/users/invite", invitation).sees(token)
		if open, err := ada.g.accounts.Invitations(t.Context()); err != nil || len(open) != 1 {
			t.Errorf("%d invitations are open (%v)", len(open), err)
		}
		ada.fill("/sign-out")
		for _, jar := range []map[string]*http.Cookie{ada.cookies, cookies, ada.g.formUser().signIn(ada.g.signIn(account.Admin).name, staffPassword).cookies} {
			ada.cookies = jar
			if strings.Contains(ada.request(http.MethodPost, "/console/users/invite", invitation).body, token) {
				t.Error("Back shows the link after signing out")
			}
		}
	})
}

func TestARepeatedSignInGivesItsSessionToNoOtherBrowser(t *testing.T) {
	t.Parallel()
	g := startGateway(t, dbtest.SQLite(t), nil)
	name, body := g.signIn(account.Admin).name, ""
	ada := g.formUser().recording(&body).signIn(name, staffPassword)
	recovery := ada.twoStep()
	ada.fill("/sign-out").signIn(name, staffPassword).fill("/sign-in/code", "code", recovery)
	if g.formUser().visit("/sign-in").request(http.MethodPost, "/console/sign-in/code", body).signedIn() {
		t.Error("the body alone signed another browser in")
	}
}

func TestADraftOutlivesItsSession(t *testing.T) {
	t.Parallel()
	g := startGateway(t, dbtest.SQLite(t), nil)
	name := g.signIn(account.Admin).name
	ada := g.formUser().signIn(name, staffPassword)
	long := "Dear </textarea> & \"all\",\n\n" + strings.Repeat("長い文章。", 5000)

	ada.visit("/catalog/page")
	g.cli("user", "sign-out", name)
	ada.fill("/catalog/page", "path", "/letter", "title", `A "letter"`, "body", long).sees(`(?s)session had ended.*type="password"`)
	ada.carry("/sign-in", "name", name, "password", "wrong").sees("password is wrong")
	ada.carry("/sign-in", "name", name, "password", staffPassword).sees("signed in again")
	wantReply(t, g.get("/letter.md"), http.StatusNotFound)
	ada.carry("/catalog/page").sees("Saved the page")
	wantReply(t, g.get("/letter.md"), http.StatusOK, long)

	// A reply, with a second step.
	g.arrive(fields{"text": "A question."})
	recovery := ada.twoStep()
	ada.visit("/submissions/" + g.queue("pending")[0].ID)
	g.cli("user", "sign-out", name)
	ada.fill("/reply", "text", "An answer.").carry("/sign-in", "name", name, "password", staffPassword).carry("/sign-in/code", "code", recovery)
	ada.carry("/reply").sees("published your reply")
	g.wantTally(moderation.Tally{Approved: 2})

	// The browser has since signed in anew, in another tab.
	ada.visit("/catalog/note").cookies[console.SessionCookie].Value = g.signIn(account.Admin).session
	ada.fill("/catalog/note", "path", "/letter", "body", "A note.").sees("another session")
	ada.carry("/catalog/note").sees("Saved the editor")

	// Removing sends an address too, but is no draft.
	ada.visit(ada.sees(`/catalog/page\?site=\w+&id=\w+`)).cookies[console.SessionCookie].Value = "ended"
	if strings.Contains(ada.fill("/catalog/page/remove", "path", "/letter").body, "/remove") {
		t.Error("a removal is offered as a draft")
	}
	ada.cookies[console.SessionCookie].Value = g.signIn(account.Admin).session

	// A form without a draft is told why nothing happened, and leads back to its page.
	ada.visit("/").cookies[console.SessionCookie].Value = "ended"
	if ada.fill("/pause", "paused", "true").sees("session had ended, so nothing was changed"); ada.at != "/console/sign-in" {
		t.Errorf("led to %s", ada.at)
	}
	r := (&staff{g: g}).post("/users/invite", url.Values{"password": {staffPassword}}, "Referer", g.url+"/console/users")
	if to := r.header.Get("Location"); to != "/console/sign-in?next=%2Fusers" {
		t.Errorf("led to %s", to)
	}
}

func TestAHeldDraftIsNotStoredAndARepeatGetsItAgain(t *testing.T) {
	t.Parallel()
	g := startGateway(t, dbtest.SQLite(t), nil)
	name, draft := g.signIn(account.Admin).name, strings.Repeat("My draft. ", 2000)
	ada := g.formUser().signIn(name, staffPassword)
	recovery := ada.twoStep()
	ada.visit("/catalog/page")
	g.cli("user", "sign-out", name)
	ada.fill("/catalog/page", "path", "/letter", "title", "A letter", "body", draft)

	ada.sends = func(action, body string) reply {
		before := ada.headers(action)
		first := ada.send(http.MethodPost, action, body)
		for how, headers := range map[string][]string{"a lost answer": before, "a reload": ada.headers(action)} {
			if again := g.do(http.MethodPost, action, body, headers...); again.body != first.body || !strings.Contains(again.body, draft) {
				t.Errorf("%s after %s: got %d, and another page: %.1000s", action, how, again.status, again.body)
			}
		}
		return first
	}
	ada.carry("/sign-in", "name", name, "password", staffPassword).carry("/sign-in/code", "code", recovery).sees("recovery code is now spent")
	var longest int
	must(t, g.db.Get(t.Context(), &longest, `SELECT max(length(answer)) FROM sent_forms`))
	if longest >= len(draft) {
		t.Errorf("an answer of %d bytes is stored", longest)
	}
}

func TestAnApprovalThatFoundItsServerDownCanBeSentAgain(t *testing.T) {
	t.Parallel()
	place := &workplace{office: mock.NewOffice()}
	var down atomic.Bool
	office := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if down.Load() {
			http.Error(w, "down", http.StatusServiceUnavailable)
			return
		}
		place.office.ServeHTTP(w, r)
	}))
	t.Cleanup(office.Close)
	place.gateway = startGateway(t, dbtest.SQLite(t), nil, "--config", writeFile(t, "postern.toml", mock.Settings(office.URL)))
	place.admin = place.signIn(account.Admin)
	var body string
	ada := formWalk{place.formUser().recording(&body).signIn(place.admin.name, staffPassword), place, place.admin.name}
	approve := ada.proposal().action("/approve")

	down.Store(true)
	ada.fill(approve).sees("Nothing was sent")
	down.Store(false)
	for range 2 {
		ada.request(http.MethodPost, console.Root+approve, body).sees("Approved and carried out")
	}
	if sent := len(place.office.Sent()); sent != 1 {
		t.Errorf("%d mails were sent", sent)
	}
}

func TestStrangersCannotMakeASignedOutEditorLoseALongDraft(t *testing.T) {
	t.Parallel()
	g := startGateway(t, dbtest.SQLite(t), nil)
	name, long := g.signIn(account.Admin).name, strings.Repeat("長い文章。", 5000)
	ada := g.formUser().signIn(name, staffPassword).visit("/catalog/page")
	g.cli("user", "sign-out", name)
	read := func(cookie string, tries int) (n int) {
		for range tries {
			r, err := send(http.MethodPost, g.url+"/console/sign-in", long, "Cookie", "postern_editor="+cookie)
			if err == nil && r.status != http.StatusRequestEntityTooLarge {
				n++
			}
		}
		return n
	}
	if n := read("someone.99999999999.forged", 10); n != 6 {
		t.Errorf("%d of a stranger's long bodies were read", n)
	}
	ada.fill("/catalog/page", "path", "/letter", "title", "A letter", "body", long).sees("session had ended")
	ada.carry("/sign-in", "name", name, "password", staffPassword).carry("/catalog/page").sees("Saved the page")
	if n := read(ada.cookies["postern_editor"].Value, 25); n != 18 {
		t.Errorf("after the editor's two, %d more were read", n)
	}
}
