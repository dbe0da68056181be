package main

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/pquerna/otp/totp"

	"postern/internal/account"
	"postern/internal/db/dbtest"
	"postern/internal/reader"
	"postern/internal/testkit/browser"
)

// With -artifacts, this keeps a screenshot of each page in each look.
func TestAccountPagesInABrowser(t *testing.T) {
	t.Parallel()
	tab := browser.Start(t)
	receiver := startAlertReceiver(t)
	receiver.down.Store(true)
	g := startGateway(t, dbtest.SQLite(t), nil, "--webhook-url", receiver.flags[1], "--webhook-secret", alertSecret,
		"--config", writeFile(t, "postern.toml", "[[site]]\nname = 'blog'\n"))
	g.postAttempt(1)

	text := func(expression string) string {
		t.Helper()
		value, err := chromedp.Run(tab, chromedp.Evaluate[string](expression))
		must(t, err)
		return value
	}
	visit := func(path string) { must(t, chromedp.Do(tab, chromedp.Navigate(g.url+"/console"+path))) }
	// fill types into the form for a path, and presses its first button.
	fill := func(path string, typed ...string) {
		t.Helper()
		form := fmt.Sprintf(`form[action="/console%s"] `, path)
		for i := 0; i < len(typed); i += 2 {
			must(t, chromedp.Do(tab, chromedp.SendKeys(chromedp.CSS(form+"[name="+typed[i]+"]"), typed[i+1])))
		}
		afterReading(tab)
		_, err := chromedp.RunResponse(tab, chromedp.Click(chromedp.CSS(form+"button")))
		must(t, err)
	}
	inspect := func(name, want string) {
		t.Helper()
		if got := text("document.body.innerText"); !strings.Contains(got, want) {
			t.Fatalf("%s lacks %q: %s", name, want, got)
		}
		for _, look := range []struct {
			scheme string
			width  int64
		}{{"dark", 360}, {"light", 1100}} {
			_, err := chromedp.Call(tab, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
				Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: look.scheme}},
			})
			must(t, err)
			must(t, chromedp.Do(tab, chromedp.EmulateViewport(look.width, 640)))
			browser.Accessible(tab, t)
			if text("String(document.documentElement.scrollWidth > innerWidth)") != "false" {
				t.Errorf("%s scrolls sideways at %d px", name, look.width)
			}
			picture, err := chromedp.Run(tab, chromedp.FullScreenshot(100))
			must(t, err)
			must(t, os.WriteFile(filepath.Join(t.ArtifactDir(), fmt.Sprintf("%s-%d.png", name, look.width)), picture, 0o600))
		}
		if refused := text(`{
			const observer = new ReportingObserver(() => {}, {types: ["csp-violation"], buffered: true});
			observer.observe();
			observer.takeRecords().map(report => report.body.effectiveDirective).join() }`); refused != "" {
			t.Errorf("%s violates %s", name, refused)
		}
	}

	visit("/")
	inspect("sign-in", "no admin yet")
	must(t, chromedp.Do(tab, chromedp.Navigate(g.setupLink())))
	inspect("setup", "Create the first admin")
	fill("/setup", "name", "Ada", "password", staffPassword, "again", staffPassword)

	visit("/account/two-step")
	inspect("two-step", "Scan this")
	code, err := totp.GenerateCode(text(`document.querySelector("[name=secret]").value`), time.Now())
	must(t, err)
	fill("/account/two-step", "code", code, "password", staffPassword)
	inspect("recovery-codes", "Save them now")
	recovery := strings.Fields(text(`document.querySelector("pre").innerText`))[0]
	visit("/account")
	inspect("account", "10 recovery codes")

	fill("/sign-out")
	fill("/sign-in", "name", "ada", "password", staffPassword)
	fill("/sign-in/code", "code", code)
	inspect("code", "used already")
	fill("/sign-in/code", "code", recovery)

	g.signInAs("a.moderator.with.a.long.name@example.com", account.Moderator, "blog")
	visit("/users")
	fill("/users/invite", "password", staffPassword)
	inspect("invitation", "/console/join?token=")
	visit("/users")
	inspect("users", "From Ada")
	visit("/users/edit?name=a.moderator.with.a.long.name@example.com")
	inspect("user", "Moderator of blog")

	eventually(t, "the alert fails", func() bool { return strings.Contains(g.logs.String(), "alert not delivered") })
	g.cli("queue", "flag", g.queue("pending")[0].ID)
	visit("/alerts")
	inspect("alerts", "Failing")
	g.signIn(account.Admin).post("/threads/"+g.store.KeyOf("default", reader.New("/MARKER")).String()+"/move", url.Values{"to": {"/moved"}})
	visit("/audit")
	inspect("audit", "Confirmed an attempt")
}
