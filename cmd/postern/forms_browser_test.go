package main

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/pquerna/otp/totp"

	"postern/internal/account"
	"postern/internal/audit"
	"postern/internal/db/dbtest"
	"postern/internal/testkit/browser"
	"postern/moderation/broker/mock"
)

func (tab consoleTab) value(expression string) string {
	tab.t.Helper()
	value, err := chromedp.Run(tab.ctx, chromedp.Evaluate[string](expression))
	must(tab.t, err)
	return value
}

// enter fills in the form for a console path, and returns the selector of its first button.
func (tab consoleTab) enter(path string, typed ...string) string {
	tab.t.Helper()
	form := fmt.Sprintf(`form[action="/console%s"] `, path)
	tab.until(fmt.Sprintf("document.querySelector(%q)", form))
	for i := 0; i < len(typed); i += 2 {
		tab.value(fmt.Sprintf(`(box => (box.value = %q, box.dispatchEvent(new Event("input", {bubbles: true})), ""))(document.querySelector(%q))`,
			typed[i+1], form+"[name="+typed[i]+"]"))
	}
	return form + "button"
}

func TestDoubleClicksAndReloadsOnASlowLink(t *testing.T) {
	t.Parallel()
	tab, w := openConsoleTab(t, 1280, 900), startWorkplace(t, dbtest.SQLite(t), nil)
	link := w.formUser().signIn(w.admin.name, staffPassword).visit("/users").confirm("/users/invite", "role", "admin").sees(`http\S+token=\w+`)
	visit := func(path string) { tab.do(chromedp.Navigate(w.url + "/console" + path)) }
	// twice double-clicks, and wants the first result with one audit entry. It reloads a page that shows a secret.
	twice := func(button, action, result string) {
		t.Helper()
		tab.doubleClick(button, 120*time.Millisecond)
		tab.shows("main", result)
		const secret = `document.querySelector("main > section .secret")?.textContent ?? ""`
		if shown := tab.value(secret); shown != "" {
			tab.value(`(window.old = true, location.reload(), "")`)
			tab.until(fmt.Sprintf("!window.old && (%s) == %q", secret, shown))
		}
		if entries, err := audit.List(t.Context(), w.db, audit.Filter{Actor: "Ada", Action: action, Limit: 10}); err != nil || len(entries) != 1 {
			t.Errorf("%s happened %d times (%v)", action, len(entries), err)
		}
	}
	tab.link(300*time.Millisecond, false)

	tab.do(chromedp.Navigate(link))
	twice(tab.enter("/join", "name", "Ada", "password", staffPassword, "again", staffPassword), "user.join", "Your account is ready")
	visit("/account/two-step")
	code, err := totp.GenerateCode(tab.value(`document.querySelector("[name=secret]").value`), time.Now())
	must(t, err)
	twice(tab.enter("/account/two-step", "code", code, "password", staffPassword), "user.totp_on", "Save them now")
	visit("/account")
	twice(tab.enter("/account/recovery-codes", "password", staffPassword), "user.recovery_codes", "Save them now")
	visit("/users")
	twice(tab.enter("/users/invite", "password", staffPassword), "invitation.create", "Copy it now")
	visit("/assistant")
	twice(tab.enter("/assistant", "password", staffPassword), "grant.issue", "Bearer token")
	visit("/catalog/note")
	twice(tab.enter("/catalog/note", "path", "/a", "body", "Our own words."), "note.save", "Saved the")

	a := w.assistant(w.grant("support"))
	a.expect("", "read_submission", fields{"id": w.receive("Please tell your accountant.")})
	proposal := "/proposals/" + a.expect("", "office_send_mail", fields{"to": mock.Accountant, "body": "Hello."}).Field("proposal")
	visit(proposal)
	if twice(tab.enter(proposal+"/approve"), "proposal.approve", "Approved and carried out"); len(w.office.Sent()) != 1 {
		t.Errorf("%d mails went out", len(w.office.Sent()))
	}
}

// With -artifacts, this keeps screenshots of the pages that hold a draft.
func TestADraftIsKeptInABrowser(t *testing.T) {
	t.Parallel()
	tab, g := openConsoleTab(t, 1280, 800), startGateway(t, dbtest.SQLite(t), nil)
	inspect := func(name string) {
		t.Helper()
		for _, width := range []int64{360, 1280} {
			tab.do(chromedp.EmulateViewport(width, 800))
			browser.Accessible(tab.ctx, t)
			tab.until("document.documentElement.scrollWidth <= innerWidth")
			picture, err := chromedp.Run(tab.ctx, chromedp.FullScreenshot(100))
			must(t, err)
			must(t, os.WriteFile(filepath.Join(t.ArtifactDir(), fmt.Sprintf("%s-%d.png", name, width)), picture, 0o600))
		}
	}
	admin := g.signIn(account.Admin)
	admin.open(tab.ctx, "/catalog/page")
	tab.enter("/catalog/page", "path", "/letter", "title", "A letter")
	tab.value(`(box => (box.value = "長".repeat(200000), box.dispatchEvent(new Event("input", {bubbles: true})), ""))(document.querySelector("textarea"))`)
	tab.until(`document.querySelector("textarea").validationMessage.includes("far too long")`)

	const draft = "Dear <all>,\n\n    this line is indented."
	g.cli("user", "sign-out", admin.name)
	tab.click(tab.enter("/catalog/page", "body", draft))
	tab.shows("main", "your draft comes back")
	tab.click("form summary")
	inspect("sign-in")
	tab.link(300*time.Millisecond, false)
	tab.doubleClick(tab.enter("/sign-in", "name", admin.name, "password", staffPassword), 120*time.Millisecond)
	tab.shows("h1", "Your draft")
	inspect("draft")
	tab.click(tab.enter("/catalog/page"))
	tab.shows("#notices", "Saved the page")
	wantReply(t, g.get("/letter.md"), http.StatusOK, draft)
}
