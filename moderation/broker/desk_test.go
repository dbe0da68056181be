package broker

import (
	"context"
	"encoding/json"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"postern/internal/db"
	"postern/internal/db/dbtest"
	"postern/internal/reader"
	"postern/internal/site"
	"postern/moderation"
	"postern/moderation/broker/mock"
	"postern/moderation/broker/policy"
	"postern/moderation/broker/upstream"
	"postern/moderation/moderationtest"
)

type object = map[string]any

// desk is a broker that fronts a mock office, with a clock that can skip ahead.
type desk struct {
	*Broker
	t       testing.TB
	ctx     context.Context
	office  *mock.Office
	skipped atomic.Int64
	// dropAnswers makes the office carry out calls and then hang up.
	dropAnswers atomic.Bool
}

func eachDesk(t *testing.T, test func(t *testing.T, k *desk)) {
	t.Helper()
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, d *db.DB) { test(t, newDesk(t, d)) })
}

func newDesk(t testing.TB, d *db.DB) *desk {
	k := &desk{t: t, ctx: t.Context(), office: mock.NewOffice()}
	office := httptest.NewServer(k)
	t.Cleanup(office.Close)
	now := func() time.Time { return time.Now().Add(time.Duration(k.skipped.Load())) }
	store, err := moderation.Open(k.ctx, d, moderation.Options{Sites: []string{site.DefaultName}, Now: now, Forget: Forget})
	k.must(err)
	server := &upstream.Server{Name: "office", URL: office.URL, Headers: map[string]string{"Authorization": "Bearer " + mock.Credential}}
	reads := func(labels policy.Labels) policy.Tool {
		return policy.Tool{Handling: policy.Handling{ReadOnly: true, Labels: labels}}
	}
	fronted := []upstream.Tool{
		{Server: server, Remote: "read_document", Tool: reads(policy.Private)},
		{Server: server, Remote: "read_invoice", Tool: reads(policy.Untrusted)},
		{Server: server, Remote: "whoami", Tool: reads(policy.Untrusted)},
		{Server: server, Remote: "send_mail", Tool: policy.Tool{Handling: policy.Handling{Labels: policy.Private}, Destination: []string{"to"}}},
	}
	all := policy.Task{Name: "all", Reads: policy.MaxReads, TTL: time.Hour,
		Terms: policy.Terms{Tools: policy.TaskTools(), States: []string{"pending", "approved"}, Destinations: policy.Patterns{mock.Accountant, "@example.com"}}}
	for _, tool := range fronted {
		all.Tools = append(all.Tools, tool.Name())
	}
	k.Broker = New(Options{DB: d, Store: store, Tasks: []policy.Task{all}, Fronted: fronted, Log: slog.New(slog.DiscardHandler), Now: now,
		Sites: site.Set{{Name: site.DefaultName, Limits: site.Limits{MaxChars: 400, MaxUnbroken: 60}}}})
	return k
}

func (k *desk) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !k.dropAnswers.Load() {
		k.office.ServeHTTP(w, r)
		return
	}
	before, answer := len(k.office.Sent()), httptest.NewRecorder()
	if k.office.ServeHTTP(answer, r); len(k.office.Sent()) > before {
		panic(http.ErrAbortHandler)
	}
	maps.Copy(w.Header(), answer.Header())
	w.WriteHeader(answer.Code)
	_, _ = answer.Body.WriteTo(w)
}

func (k *desk) must(err error) {
	k.t.Helper()
	if err != nil {
		k.t.Fatal(err)
	}
}

func (k *desk) receive(text string) string {
	k.t.Helper()
	receipts, err := moderationtest.Send(k.t, k.store, moderationtest.NewPost(text, moderationtest.On("/"), moderationtest.From(0)))
	k.must(err)
	return string(k.store.IDOf(receipts[0]))
}

func (k *desk) issue(r Request) Grant {
	k.t.Helper()
	r.Task = "all"
	_, token, err := k.Issue(k.ctx, "test", r)
	k.must(err)
	return k.bearer(token)
}

func (k *desk) bearer(token any) Grant {
	k.t.Helper()
	grant, err := k.Authenticate(k.ctx, token.(string))
	k.must(err)
	return grant
}

func (k *desk) call(g Grant, tool string, arguments object) Answer {
	return k.Call(k.ctx, g, tool, json.RawMessage(encode(arguments)))
}

// expect makes a call that must have that outcome, and returns its body.
func (k *desk) expect(want policy.Outcome, g Grant, tool string, arguments object) (body object) {
	k.t.Helper()
	answer := k.call(g, tool, arguments)
	if answer.Outcome != want {
		k.t.Fatalf("%s: %s (%s), want %s", tool, answer.Outcome, answer.Detail, want)
	}
	k.must(json.Unmarshal([]byte(encode(answer.Body)), &body))
	return body
}

func (k *desk) propose(g Grant, tool string, arguments object) Proposal {
	k.t.Helper()
	p, err := k.Proposal(k.ctx, k.expect(policy.Proposed, g, tool, arguments)["proposal"].(string))
	k.must(err)
	return p
}

func (k *desk) mail(g Grant, body string) Proposal {
	k.t.Helper()
	return k.propose(g, "office_send_mail", object{"to": mock.Accountant, "body": body})
}

func (k *desk) approve(p Proposal) error {
	_, err := k.Approve(k.ctx, "test", p.ID, p.Approval())
	return err
}

func (k *desk) history(g Grant) History {
	k.t.Helper()
	h, err := k.History(k.ctx, g.ID)
	k.must(err)
	return h
}

// texts joins every reader text that the broker holds.
func (k *desk) texts() string {
	k.t.Helper()
	var all strings.Builder
	k.must(EachText(k.ctx, k.db, func(_, _ string, _ time.Time, texts ...reader.Text) error {
		for _, text := range texts {
			all.WriteString(text.Reveal())
		}
		return nil
	}))
	return all.String()
}
