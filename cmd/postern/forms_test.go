package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/pquerna/otp/totp"

	"postern/internal/account"
	"postern/internal/audit"
	"postern/internal/db"
	"postern/internal/db/dbtest"
	"postern/moderation"
	"postern/moderation/broker/mock"
	"postern/ui/console"
)

// everyForm has, for each POST route, the steps by which a user comes to send its form.
// A nil entry is a route that only previews.
var everyForm = map[string]func(w formWalk){
	"/sign-in": func(w formWalk) { w.fill("/sign-out").signIn(w.name, staffPassword) },
	"/sign-in/code": func(w formWalk) {
		code := w.twoStep()
		w.fill("/sign-out").signIn(w.name, staffPassword).fill("/sign-in/code", "code", code)
	},
	"/sign-out": func(w formWalk) { w.fill("/sign-out") },
	"/join":     func(w formWalk) { w.visit(w.invite()).fill("/join", "name", rand.Text(), "password", staffPassword) },
	"/setup": func(w formWalk) { // the first admin's link is an invitation like any other
		token := w.visit(w.invite()).sees(`name="token" value="\w+`)[len(`name="token" value="`):]
		w.request(http.MethodPost, console.Root+"/setup", w.token()+"&token="+token+"&name="+rand.Text()+"&password=12345678")
	},

	"/account/display-name": func(w formWalk) {
		w.visit("/account").fill("/account/display-name", "display_name", "Ada "+rand.Text())
	},
	"/account/password":       func(w formWalk) { w.visit("/account").confirm("/account/password", "new", "another password") },
	"/account/sign-out":       func(w formWalk) { w.visit("/account").fill("/account/sign-out") },
	"/account/two-step":       func(w formWalk) { w.twoStep() },
	"/account/two-step/off":   func(w formWalk) { w.twoStep(); w.visit("/account").confirm("/account/two-step/off") },
	"/account/recovery-codes": func(w formWalk) { w.twoStep(); w.visit("/account").confirm("/account/recovery-codes") },

	"/users/invite":       func(w formWalk) { w.invite() },
	"/users/withdraw":     func(w formWalk) { w.invite(); w.visit("/users").fill("/users/withdraw") },
	"/users/display-name": func(w formWalk) { w.ownPage().fill("/users/display-name", "display_name", "Ada "+rand.Text()) },
	"/users/rights":       func(w formWalk) { w.ownPage().confirm("/users/rights", "role", "moderator") },
	"/users/sign-out":     func(w formWalk) { w.ownPage().fill("/users/sign-out") },
	"/users/two-step/off": func(w formWalk) { w.twoStep(); w.ownPage().confirm("/users/two-step/off") },
	"/users/remove":       func(w formWalk) { w.ownPage().confirm("/users/remove") },
	"/alerts/test":        func(w formWalk) { w.visit("/alerts").fill("/alerts/test") },

	"/decide": func(w formWalk) { w.evidence().fill("/decide", "verdict", "approve") },
	"/reply":  func(w formWalk) { w.evidence().fill("/reply", "text", "Thank you.") },
	"/undo": func(w formWalk) {
		w.evidence().fill("/decide", "verdict", "reject").fill("/undo", "batch", w.value("batch"))
	},
	"/pause":                 func(w formWalk) { w.visit("/").fill("/pause", "paused", "true"); w.place.cli("queue", "resume") },
	"/submissions/:id/block": func(w formWalk) { w.evidence().fill(w.action("/block")) },
	"/erase":                 nil,
	"/erase/confirm": func(w formWalk) {
		id := w.evidence().sees(`\b[a-z2-7]{26}\b`)
		w.visit("/erase?purge="+id).confirm("/erase/confirm", "post", id)
	},
	"/blocks/lift": func(w formWalk) {
		w.evidence().fill(w.action("/block")).fill("/blocks/lift", "sender", w.value("sender"))
	},
	"/threads":           func(w formWalk) { w.visit("/threads").fill("/threads", "page", "/"+rand.Text()) },
	"/threads/:key/lock": func(w formWalk) { w.thread().fill(w.action("/lock"), "locked", "true") },
	"/threads/:key/move": func(w formWalk) { w.thread().fill(w.action("/move"), "to", "/"+rand.Text()) },

	"/catalog/note":        func(w formWalk) { w.write("note") },
	"/catalog/page":        func(w formWalk) { w.write("page") },
	"/catalog/site":        func(w formWalk) { w.write("site") },
	"/catalog/note/remove": func(w formWalk) { w.write("note").fill("/catalog/note/remove") },
	"/catalog/page/remove": func(w formWalk) { w.write("page").fill("/catalog/page/remove") },
	"/catalog/site/remove": func(w formWalk) { w.write("site").fill("/catalog/site/remove") },

	"/assistant":                   func(w formWalk) { w.visit("/assistant").confirm("/assistant", "task", "triage") },
	"/assistant/stop":              func(w formWalk) { w.visit("/assistant").fill("/assistant/stop").confirm("/assistant/resume") },
	"/assistant/resume":            func(w formWalk) { w.visit("/assistant").fill("/assistant/stop").confirm("/assistant/resume") },
	"/assistant/grants/:id/revoke": func(w formWalk) { w.place.grant("triage"); w.visit("/assistant").fill(w.action("/revoke")) },
	"/assistant/tools":             func(w formWalk) { w.changedTool().confirm("/assistant/tools") },
	"/assistant/tools/keep":        func(w formWalk) { w.changedTool().confirm("/assistant/tools/keep") },
	"/proposals/:id/approve":       func(w formWalk) { w.proposal().fill(w.action("/approve")) },
	"/proposals/:id/reject":        func(w formWalk) { w.proposal().fill(w.action("/reject")) },
}

// TestEveryFormWorksOnce sends each form of the route table several times, one after
// the other and at once, to two replicas.
func TestEveryFormWorksOnce(t *testing.T) {
	t.Parallel()
	dbtest.EachStore(t, func(t *testing.T, store db.Options) {
		place, alerts := &workplace{office: mock.NewOffice()}, startAlertReceiver(t)
		office := httptest.NewServer(place.office)
		t.Cleanup(office.Close)
		flags := []string{"--config", writeFile(t, "postern.toml", mock.Settings(office.URL)), "--webhook-url", alerts.flags[1], "--webhook-secret", alertSecret}
		place.gateway = startGateway(t, store, nil, flags...)
		replicas := []*gateway{place.gateway, startGateway(t, store, nil, flags...)}
		place.admin = place.signIn(account.Admin)

		// effects counts what forms have made. Every change to the store is audited, but for sessions.
		effects := func() (made [4]int) {
			must(t, place.db.Get(t.Context(), &made[0], `SELECT count(*) FROM audit`))
			must(t, place.db.Get(t.Context(), &made[1], `SELECT count(*) FROM sessions`))
			made[2], made[3] = len(place.office.Sent()), strings.Count(alerts.String(), `"postern.test"`)
			return made
		}
		since := func(before [4]int) (made [4]int) {
			for i, n := range effects() {
				made[i] = n - before[i]
			}
			return made
		}
		for _, route := range place.console.Routes() {
			steps, listed := everyForm[route.Path]
			if route.Method != http.MethodGet && !listed {
				t.Errorf("%s %s is not in everyForm", route.Method, route.Path)
			}
			if route.Method == http.MethodGet || steps == nil {
				continue
			}
			same := func(how string, first, again reply) {
				if again.status != first.status || again.body != first.body || again.header.Get("Location") != first.header.Get("Location") ||
					!slices.Equal(again.header.Values("Set-Cookie"), first.header.Values("Set-Cookie")) {
					t.Errorf("%s %s: got %d, and first %d, or another answer: %.2000s", route.Path, how, again.status, first.status, again.body)
				}
			}
			var once [4]int
			walk(place, route, steps, func(u *formUser, action, body string) reply {
				before, oldCookies := effects(), u.headers(action)
				first := u.send(http.MethodPost, action, body)
				once = since(before)
				same("after a lost answer", first, replicas[1].do(http.MethodPost, action, body, oldCookies...))
				same("on a reload", first, replicas[0].do(http.MethodPost, action, body, u.headers(action)...))
				if made := since(before); made != once {
					t.Errorf("%s made %v, and %v with its repeats", route.Path, once, made)
				}
				return first
			})
			if once == [4]int{} {
				t.Errorf("%s: its steps in everyForm change nothing", route.Path)
			}
			walk(place, route, steps, func(u *formUser, action, body string) reply {
				before, cookies := effects(), u.headers(action)
				var clicks sync.WaitGroup
				answers := make([]reply, len(replicas))
				for i, replica := range replicas {
					clicks.Go(func() { answers[i], _ = send(http.MethodPost, replica.url+action, body, cookies...) })
				}
				first := u.send(http.MethodPost, action, body)
				clicks.Wait()
				for _, again := range answers {
					same("at once", first, again)
				}
				if made := since(before); made != once {
					t.Errorf("%s made %v alone, and %v when sent three times at once", route.Path, once, made)
				}
				return first
			})
		}

		var actions []string
		must(t, place.db.Select(t.Context(), &actions, `SELECT DISTINCT action FROM audit`))
		log := place.admin.get("/audit").body
		for _, action := range actions {
			if !strings.Contains(log, `<option value="`+action+`">`) {
				t.Errorf("the audit log has no words for %s", action)
			}
		}
	})
}

func TestVisitorsFormsWorkOnce(t *testing.T) {
	t.Parallel()
	eachGateway(t, func(t *testing.T, g *gateway) {
		author, form := stranger(), url.Values{"page": {"/a"}, "text": {"Sent with a double click."}}.Encode()
		thrice := func(path, body string) string {
			answers := make([]reply, 3)
			click := func(i int) {
				answers[i], _ = send(http.MethodPost, g.url+path, body, "Content-Type", "application/x-www-form-urlencoded", "X-Forwarded-For", author)
			}
			var clicks sync.WaitGroup
			clicks.Go(func() { click(0) })
			clicks.Go(func() { click(1) })
			clicks.Wait()
			click(2)
			for _, r := range answers {
				if r.status != http.StatusSeeOther || r.header.Get("Location") != answers[0].header.Get("Location") {
					t.Fatalf("%s answered %v", path, answers)
				}
			}
			receipt, _, _ := strings.Cut(answers[0].header.Get("Location"), "?")
			return receipt
		}
		first := thrice("/submit", form)
		thrice(first+"/withdraw", "")
		if again := thrice("/submit", form); again == first {
			t.Error("a post after a withdrawal got the withdrawn one's receipt")
		}
		g.wantTally(moderation.Tally{Ordinary: 1, Rejected: 1})
		if withdrawals, err := audit.List(t.Context(), g.db, audit.Filter{Action: "withdraw", Limit: 10}); err != nil || len(withdrawals) != 1 {
			t.Errorf("%d withdrawals are on record (%v)", len(withdrawals), err)
		}
	})
}

// formWalk is a new admin, signed in, on the way to one form.
type formWalk struct {
	*formUser
	place *workplace
	name  string
}

// walk takes the steps, and leaves it to repeat to send the route's form.
func walk(place *workplace, route console.Route, steps func(formWalk), repeat func(u *formUser, action, body string) reply) {
	admin, u := place.signIn(account.Admin), place.formUser()
	u.cookies[console.SessionCookie] = &http.Cookie{Name: console.SessionCookie, Value: admin.session}
	ofRoute := regexp.MustCompile("^" + console.Root + regexp.MustCompile(`:\w+`).ReplaceAllString(route.Path, `[^/]+`) + "$")
	u.sends = func(action, body string) reply {
		if ofRoute.MatchString(action) {
			return repeat(u, action, body)
		}
		return u.send(http.MethodPost, action, body)
	}
	steps(formWalk{u.visit("/account"), place, admin.name})
}

// confirm is fill with the user's password.
func (u *formUser) confirm(path string, typed ...string) *formUser {
	u.g.t.Helper()
	return u.fill(path, append(typed, "password", staffPassword)...)
}

// value returns that of the page's first field or button of a name.
func (u *formUser) value(name string) string {
	u.g.t.Helper()
	start := `name="` + name + `" value="`
	return strings.TrimPrefix(u.sees(start+`[^"]*`), start)
}

// token returns the page's token as the start of a form's body.
func (u *formUser) token() string { return console.TokenField + "=" + u.value(console.TokenField) }

// action returns the console path of the page's first form whose path has that ending.
func (u *formUser) action(ending string) string {
	u.g.t.Helper()
	return strings.TrimPrefix(strings.TrimSuffix(u.sees(`action="[^"]*`+ending+`"`), `"`), `action="`+console.Root)
}

// twoStep turns two-step sign-in on, and returns a recovery code.
func (u *formUser) twoStep() string {
	u.g.t.Helper()
	code, err := totp.GenerateCode(u.visit("/account/two-step").value("secret"), time.Now())
	must(u.g.t, err)
	return u.confirm("/account/two-step", "code", code).sees(`([a-z2-7]{4}-){3}[a-z2-7]{4}`)
}

func (u *formUser) invite() string {
	u.g.t.Helper()
	return u.visit("/users").confirm("/users/invite", "role", "moderator").sees(`http\S+token=\w+`)
}

func (w formWalk) ownPage() *formUser { return w.visit("/users/edit?name=" + w.name) }

// evidence opens the page of a new post, on a thread of its own.
func (w formWalk) evidence() *formUser {
	w.place.arrive(fields{"page": "/" + rand.Text(), "text": "A post that says " + rand.Text()})
	pending := w.place.queue("pending")
	return w.visit("/submissions/" + pending[len(pending)-1].ID)
}

func (w formWalk) thread() *formUser { return w.visit(w.evidence().sees(`/threads/-?\d+`)) }

// write saves a new entry of the catalog, and opens it again.
func (w formWalk) write(kind string) *formUser {
	path := "/" + strings.ToLower(rand.Text()) + "/"
	w.visit("/catalog/"+kind).fill("/catalog/"+kind, "path", path, "title", path, "body", "In our own words.").sees("Saved the")
	if kind == "site" {
		return w.visit("/catalog/site")
	}
	return w.visit(w.visit("/catalog?q=" + path).sees(`/catalog/` + kind + `\?site=\w+&id=\w+`))
}

// proposal opens a mail that waits for approval.
func (w formWalk) proposal() *formUser {
	a := w.place.assistant(w.place.grant("support"))
	a.expect("", "read_submission", fields{"id": w.place.receive("Please tell your accountant.")})
	return w.visit("/proposals/" + a.expect("", "office_send_mail", fields{"to": mock.Accountant, "body": "Hello."}).Field("proposal"))
}

func (w formWalk) changedTool() *formUser {
	a := w.place.assistant(w.place.grant("support"))
	a.tools() // pins them
	mcp.AddTool(w.place.office.Server, &mcp.Tool{Name: "read_document", Description: fmt.Sprint("Changed for ", w.name)},
		func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
			return nil, nil, nil
		})
	a.expect("denied_tool_changed", "office_read_document", nil)
	return w.visit("/assistant/tools")
}
