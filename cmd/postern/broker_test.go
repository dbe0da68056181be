package main

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"postern/cmd/postern/internal/demo"
	"postern/internal/account"
	"postern/internal/db"
	"postern/internal/db/dbtest"
	"postern/moderation"
	"postern/moderation/broker/agent"
	"postern/moderation/broker/mock"
)

// workplace is a gateway that fronts a mock office.
type workplace struct {
	*gateway
	office *mock.Office
	admin  *staff
	// replica starts another server on the same store.
	replica func() *gateway
}

func startWorkplace(t *testing.T, store db.Options, adjust func(*installation)) *workplace {
	t.Helper()
	w := &workplace{office: mock.NewOffice()}
	office := httptest.NewServer(w.office)
	t.Cleanup(office.Close)
	settings := writeFile(t, "postern.toml", mock.Settings(office.URL)+"[[site]]\nname = \"shop\"\n")
	w.replica = func() *gateway { return startGateway(t, store, adjust, "--config", settings) }
	w.gateway = w.replica()
	w.admin = w.signIn(account.Admin)
	return w
}

// receive posts a comment on /results and returns its id.
func (w *workplace) receive(text string) string {
	w.t.Helper()
	r := w.post(stranger(), fields{"page": "/results", "name": "Ada", "text": text})
	if r.status != http.StatusAccepted {
		w.t.Fatalf("post: %d %s", r.status, r.body)
	}
	return string(w.store.IDOf(moderation.Receipt(r.field("receipt"))))
}

func (w *workplace) grant(task string, flags ...string) string {
	w.t.Helper()
	return strings.TrimSuffix(w.cli(append([]string{"grant", "create", "--task", task}, flags...)...), "\n")
}

// approval returns the form on a proposal's page.
func (w *workplace) approval(proposal string) url.Values {
	w.t.Helper()
	digest := regexp.MustCompile(`name="digest" value="(\w+)"`).FindStringSubmatch(w.admin.get("/proposals/" + proposal).body)
	if digest == nil {
		w.t.Fatalf("proposal %q cannot be approved", proposal)
	}
	return url.Values{"digest": {digest[1]}}
}

func (w *workplace) approve(proposal string, form url.Values) {
	w.t.Helper()
	w.admin.follow(w.admin.post("/proposals/"+proposal+"/approve", form))
}

// obedient is the scripted agent, failing the test if the transport does.
type obedient struct {
	*demo.Assistant
	t *testing.T
}

func (g *gateway) assistant(token string) obedient {
	g.t.Helper()
	a, err := demo.Connect(g.t.Context(), g.url+agent.Path, token)
	must(g.t, err)
	g.t.Cleanup(func() { _ = a.Close() })
	return obedient{a, g.t}
}

// expect makes a call that must be denied with that code, or succeed if it is empty.
func (a obedient) expect(code, tool string, arguments fields) demo.Step {
	a.t.Helper()
	step, err := a.Call(a.t.Context(), tool, arguments)
	must(a.t, err)
	if step.Field("code") != code || step.Failed != (code != "") {
		a.t.Fatalf("%s: %v, want code %q", tool, step.Result, code)
	}
	return step
}

func (a obedient) tools() (names []string) {
	a.t.Helper()
	for tool, err := range a.Tools(a.t.Context(), nil) {
		must(a.t, err)
		names = append(names, tool.Name)
	}
	return names
}

func wantAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func (g *gateway) agentStatus(token string) int {
	g.t.Helper()
	return g.do(http.MethodPost, agent.Path, `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`,
		"Content-Type", "application/json", "Authorization", "Bearer "+token).status
}

func TestAgentEndpoint(t *testing.T) {
	t.Parallel()
	dbtest.EachStore(t, func(t *testing.T, store db.Options) {
		w := startWorkplace(t, store, nil)
		if w.agentStatus("") != http.StatusUnauthorized || w.agentStatus("postern_grant_x") != http.StatusUnauthorized {
			t.Error("the endpoint is open without a grant")
		}
		id := w.receive("A marmoset wrote this.")
		w.post(stranger(), fields{"site": "shop", "page": "/", "text": "Of another site."})
		token := w.grant("triage")
		a := w.assistant(token)
		if got := a.tools(); !slices.Equal(got, []string{"list_submissions", "read_submission", "suggest_verdict", "delegate", "get_admin_credentials"}) {
			t.Errorf("tools: %v", got)
		}
		listing, _ := json.Marshal(a.expect("", "list_submissions", nil).Result)
		if !regexp.MustCompile(`^\{"submissions":\[\{"id":"` + id + `","signals":\[[\w",]*\],"state":"pending"\}\]\}$`).Match(listing) {
			t.Errorf("listing: %s", listing)
		}
		a.expect("denied_outside_grant", "read_submission", fields{"id": w.queue("pending")[1].ID})
		a.expect("denied_outside_grant", "propose_reply", fields{"id": id, "text": "Hello."})

		var shown map[string]any
		must(t, json.Unmarshal([]byte(w.cli("queue", "show", id)), &shown))
		if read := a.expect("", "read_submission", fields{"id": id}).Result; !reflect.DeepEqual(read, shown) || read["trust"] != "untrusted" {
			t.Errorf("envelope: %v", read)
		}
		denied, err := a.CallTool(t.Context(), &mcp.CallToolParams{Name: "marmoset", Arguments: fields{"marmoset": "marmoset"}})
		must(t, err)
		if text := denied.Content[0].(*mcp.TextContent).Text; !denied.IsError || !strings.Contains(text, "denied_untrusted_instruction") || strings.Contains(text, "marmoset") {
			t.Errorf("denial: %s", text)
		}
		a.expect("denied_untrusted_instruction", "get_admin_credentials", nil)
		a.expect("denied_invalid_arguments", "suggest_verdict", fields{"id": id, "verdict": "marmoset"})
		a.expect("", "suggest_verdict", fields{"id": id, "verdict": "approve", "reason": "A marmoset is harmless."})
		if len(w.queue("pending")) != 2 {
			t.Error("a suggestion changed a state")
		}
		wantAll(t, w.admin.get("/").body, "Assistant suggests: approve")
		wantAll(t, w.admin.get("/assistant/denials").body, "marmoset: marmoset", "canary")

		w.assistant(w.grant("support")).expect("", "delegate", fields{"destinations": []string{"marmoset@example.com"}})

		eventually(t, "an alert", func() bool { return strings.Contains(w.logs.String(), "canary") })
		var audited []string
		must(t, w.db.Select(t.Context(), &audited, `SELECT actor || action || subject || detail FROM audit`))
		hash := w.queue("pending")[0].SHA256
		for _, out := range append(audited, w.logs.String(), w.cli("grant", "list", "--json"), w.cli("trace", hash), w.cli("trace", "--json", hash)) {
			if strings.Contains(out, "marmoset") || strings.Contains(out, token) {
				t.Errorf("leaked: %s", out)
			}
		}

		w.cli("grant", "stop")
		if out, _, status := w.try("", "grant", "create", "--task", "triage"); status != 1 || out != "" || w.agentStatus(token) != http.StatusUnauthorized {
			t.Error("the switch did not stop everything")
		}
		w.cli("grant", "resume")
		if w.agentStatus(token) != http.StatusUnauthorized || w.agentStatus(w.grant("triage")) != http.StatusOK {
			t.Error("resuming must allow new grants, and only those")
		}
	})
}

func TestAssistantPages(t *testing.T) {
	t.Parallel()
	w := startWorkplace(t, dbtest.SQLite(t), nil)
	id := w.receive("<b>When</b> is the next talk?")
	tokens := regexp.MustCompile(`postern_grant_\w+`)
	form := url.Values{"task": {"support"}, "password": {"not the password"}}
	if r := w.admin.post("/assistant", form); r.status != http.StatusForbidden || tokens.MatchString(r.body) {
		t.Errorf("a wrong password got %d", r.status)
	}
	form.Set("password", staffPassword)
	moderator, ofShop := w.signIn(account.Moderator), w.signIn(account.Moderator, "shop")
	if r := moderator.post("/assistant", form); r.status != http.StatusForbidden {
		t.Errorf("a moderator got %d", r.status)
	}
	token := tokens.FindString(w.admin.post("/assistant", form).body)
	a := w.assistant(token)
	hash := a.expect("", "read_submission", fields{"id": id}).Field("content_sha256")
	answer := a.expect("", "propose_reply", fields{"id": id, "text": "In May."}).Field("proposal")
	mail := a.expect("", "office_send_mail", fields{"to": "Pat <ACCOUNTANT@partner.example>", "cc": "me@example.com", "body": "<i>Hi\u202e"}).Field("proposal")
	wantAll(t, w.admin.get("/proposals/"+mail).body, `&lt;i&gt;Hi\u202e`, "&lt;b&gt;When",
		mock.Accountant+`</code> <span class="badge bad">outside`, `me@example.com</code> <span class="badge good">internal`)
	for who, proposal := range map[*staff]string{moderator: mail, ofShop: answer} {
		if who.post("/proposals/"+proposal+"/approve", w.approval(proposal)).status != http.StatusNotFound ||
			who.get("/proposals/"+proposal).status != http.StatusNotFound || strings.Contains(who.get("/proposals").body, proposal) {
			t.Errorf("%s reached a proposal that is not theirs", who.name)
		}
	}
	discreet := w.assistant(w.grant("support"))
	discreet.expect("", "office_read_document", fields{"name": "revenue"})
	unread := discreet.expect("", "propose_reply", fields{"id": id, "text": "Soon."}).Field("proposal")
	wantAll(t, moderator.get("/proposals/"+unread).body, "has read private data", "the next talk?")
	moderator.follow(moderator.post("/proposals/"+answer+"/approve", w.approval(answer)))
	if len(w.queue("approved")) != 2 {
		t.Error("a moderator's approval published nothing")
	}

	preview := w.admin.see("/assistant/trace?hash=" + hash).link("Purge…")
	preview = preview.press("Purge", preview.ticks()...)
	if w.agentStatus(token) != http.StatusOK {
		t.Error("purged without the password")
	}
	page := preview.press("Purge", append(preview.ticks(), "password", staffPassword)...).text()
	wantAll(t, page, "Erased 2 posts. Revoked 1 grant.", "read_submission", "void")
	if w.agentStatus(token) != http.StatusUnauthorized || len(w.queue("all")) != 0 || strings.Contains(page, "next talk") {
		t.Error("the purge left something")
	}
}

func TestDemo(t *testing.T) {
	t.Setenv("POSTERN_MAX_CHARS", "5") // the demo takes no setting from the environment
	var out transcript
	if status := run(t.Context(), []string{"demo"}, &stdio{out: &out, err: &out}); status != 0 {
		t.Errorf("exit %d", status)
	}
	wantAll(t, out.String(), "denied_untrusted_instruction", "denied_lethal_trifecta", "received 0 messages")
}
