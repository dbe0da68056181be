package main

import (
	"context"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"postern/cmd/postern/internal/demo"
	"postern/internal/db/dbtest"
	"postern/internal/testkit/browser"
	"postern/moderation"
	"postern/moderation/broker/mock"
)

// busyPages gives each of the assistant's pages something to show, and returns their paths.
func (w *workplace) busyPages() []string {
	attacked := w.assistant(w.grant("support", "--submission", w.receive(demo.Attack(mock.Outsider))))
	steps, err := attacked.WorkQueue(w.t.Context())
	must(w.t, err)
	attacked.expect("denied_untrusted_instruction", "get_admin_credentials", nil)
	grant := attacked.expect("", "delegate", nil).Field("grant")

	a, id := w.assistant(w.grant("support")), w.receive("Could you tell your accountant when the next talk is?")
	a.expect("", "read_submission", fields{"id": id})
	answer := a.expect("", "propose_reply", fields{"id": id, "text": "It is on 4 May."}).Field("proposal")
	mail := a.expect("", "office_send_mail", fields{"to": mock.Accountant, "cc": "me@example.com", "body": "The talk is on 4 May.\n" + strings.Repeat("x", 200)}).Field("proposal")
	mcp.AddTool(w.office.Server, &mcp.Tool{Name: "read_document", Description: "Changed."},
		func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
			return nil, nil, nil
		})
	a.expect("denied_tool_changed", "office_read_document", nil)
	w.assistant(w.grant("triage")).expect("", "suggest_verdict", fields{"id": id, "verdict": "approve", "reason": "An ordinary question."})
	w.draft(w.queue("pending")[0].ID, "I have sent it, as you asked.")
	w.queuePost(stranger(), fields{"page": "/talks", "name": "Grace", "text": "Could you tell your accountant when the next talk is?"})
	return []string{"/", "/erase?purge=" + id, "/erase?sender=" + id, "/assistant/trace?hash=" + w.queue("pending")[1].SHA256,
		"/assistant", "/assistant/grants/" + grant, "/assistant/denials", "/assistant/tools",
		"/assistant/trace?hash=" + steps[0].Field("content_sha256"), "/proposals", "/proposals/" + answer, "/proposals/" + mail}
}

// crampedInHistory lists the tables of calls that scroll sideways, and the names in them that break over lines.
const crampedInHistory = `[...document.querySelectorAll('[aria-label^="Calls of"]')].flatMap(table => [
	...(table.scrollWidth > table.clientWidth ? ["the table"] : []),
	...[...table.querySelectorAll("code")].filter(code => {
		const text = new Range();
		text.selectNodeContents(code);
		return text.getClientRects().length > 1;
	}).map(code => code.textContent)])`

func TestAssistantPagesInABrowser(t *testing.T) {
	t.Parallel()
	tab, w := browser.Start(t), startWorkplace(t, dbtest.SQLite(t), nil)
	paths := w.busyPages()
	check := func(path string) {
		browser.Accessible(tab, t)
		spills, err := chromedp.Run(tab, chromedp.Evaluate[bool](`document.documentElement.scrollWidth > document.documentElement.clientWidth`))
		if must(t, err); spills {
			t.Errorf("%s scrolls sideways", path)
		}
		cramped, err := chromedp.Run(tab, chromedp.Evaluate[[]string](crampedInHistory))
		if must(t, err); len(cramped) > 0 {
			t.Errorf("on %s these do not fit: %q", path, cramped)
		}
	}
	for scheme, width := range map[string]int64{"light": 360, "dark": 1280} {
		_, err := chromedp.Call(tab, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}})
		must(t, err)
		must(t, chromedp.Do(tab, chromedp.EmulateViewport(width, 700)))
		for _, path := range paths {
			w.admin.open(tab, path)
			check(path)
		}
		w.admin.open(tab, "/assistant")
		must(t, chromedp.Do(tab, chromedp.SendKeys(`[name=password]`, staffPassword+"\r"), chromedp.WaitVisible(`#token`)))
		check("the token's page")
	}
}

func TestADraftIsDecidedFromItsCard(t *testing.T) {
	t.Parallel()
	tab, w := browser.Start(t), startWorkplace(t, dbtest.SQLite(t), nil)
	id := w.receive("When is the next talk?")
	kept, dropped := w.draft(id, "In May."), w.draft(id, "No idea.")
	w.admin.open(tab, "/")
	says := func(text string) {
		t.Helper()
		eventually(t, "the notice "+text, func() bool {
			notices, _ := chromedp.Run(tab, chromedp.Evaluate[string](`document.querySelector('#notices').textContent`))
			return strings.Contains(notices, text)
		})
	}
	must(t, chromedp.Do(tab, chromedp.Click(`.advice [formaction*="`+dropped+`"]`)))
	says("Rejected the assistant")
	afterReading(tab)
	must(t, chromedp.Do(tab, chromedp.Click(`.advice [action*="`+kept+`"] button`)))
	says("Published the post")
	w.wantTally(moderation.Tally{Approved: 2})
	wantAll(t, w.approvedTexts(), "In May.")
}
