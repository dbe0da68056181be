package erasure_test

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	. "postern/moderation/moderationtest"

	"postern/internal/site"
	"postern/moderation"
	"postern/moderation/broker"
	"postern/moderation/broker/policy"
	"postern/moderation/erasure"
	"postern/moderation/triage"
)

// fixture is a store with its index, its broker and an eraser.
type fixture struct {
	*Fixture
	eraser *erasure.Eraser
	broker *broker.Broker
}

func each(t *testing.T, test func(t *testing.T, f fixture)) {
	t.Helper()
	Each(t, func(t *testing.T, store *Fixture) { test(t, newFixture(store)) }, func(o *moderation.Options) { o.Forget = broker.Forget })
}

func newFixture(store *Fixture) fixture {
	index, err := triage.New(store.Ctx, store.DB, store.Store)
	store.OK(err)
	task := policy.Task{Name: "all", Reads: 100, TTL: time.Hour, Terms: policy.Terms{Tools: policy.TaskTools(), States: []string{"pending", "approved"}}}
	b := broker.New(broker.Options{DB: store.DB, Store: store.Store, Tasks: []policy.Task{task}, Log: slog.New(slog.DiscardHandler), Now: store.Now,
		Sites: site.Set{{Name: site.DefaultName, Limits: site.Limits{MaxChars: 400, MaxUnbroken: 60}}}})
	return fixture{store, &erasure.Eraser{Store: store.Store, Index: index, Broker: b, Now: store.Now, Limit: 100}, b}
}

func signed(name string) Option { return With(moderation.FieldName, name, name) }

// reader issues a grant, which reads the submissions.
func (f fixture) reader(ids ...moderation.ID) broker.Grant {
	f.T.Helper()
	_, token, err := f.broker.Issue(f.Ctx, "test", broker.Request{Task: "all"})
	f.OK(err)
	grant, err := f.broker.Authenticate(f.Ctx, token)
	f.OK(err)
	for _, id := range ids {
		f.call(grant, policy.ReadSubmission, id, "")
	}
	return grant
}

func (f fixture) call(grant broker.Grant, tool string, id moderation.ID, text string) any {
	f.T.Helper()
	answer := f.broker.Call(f.Ctx, grant, tool, json.RawMessage(fmt.Sprintf(`{"id":%q,"text":%q}`, id, text)))
	Equal(f.T, tool+" was denied", answer.Outcome.Denied(), false)
	return answer.Body
}

func (f fixture) draft(grant broker.Grant, to moderation.ID, text string) string {
	f.T.Helper()
	return f.call(grant, policy.ProposeReply, to, text).(map[string]any)["proposal"].(string)
}

func (f fixture) proposal(id string) broker.Proposal {
	f.T.Helper()
	p, err := f.broker.Proposal(f.Ctx, id)
	f.OK(err)
	return p
}

// answer has the grant draft a reply, and publishes it.
func (f fixture) answer(grant broker.Grant, to moderation.ID, text string) {
	f.T.Helper()
	p := f.proposal(f.draft(grant, to, text))
	_, err := f.broker.Approve(f.Ctx, "ana", p.ID, p.Approval())
	f.OK(err)
}

func (f fixture) status(grant broker.Grant) string {
	f.T.Helper()
	history, err := f.broker.History(f.Ctx, grant.ID)
	f.OK(err)
	return history.Grant.Status(f.Now())
}

func (f fixture) ofPosts(ids ...moderation.ID) *erasure.Preview {
	f.T.Helper()
	moment, err := f.eraser.Moment(f.Ctx)
	f.OK(err)
	p, err := f.eraser.Posts(f.Ctx, moment, ids)
	f.OK(err)
	return p
}

func (f fixture) ofSender(id, after moderation.ID) *erasure.Preview {
	f.T.Helper()
	p, err := f.eraser.Senders(f.Ctx, []moderation.Submission{f.Read(id)}, after)
	f.OK(err)
	return p
}

func (f fixture) ofPurge(name moderation.ID) *erasure.Preview {
	f.T.Helper()
	p, err := f.eraser.Purge(f.Ctx, string(name))
	f.OK(err)
	return p
}

func (f fixture) carryOut(p *erasure.Preview) erasure.Result {
	f.T.Helper()
	result, err := f.eraser.Erase(f.Ctx, Ana, p.Order())
	f.OK(err)
	return result
}

// listing spells a preview's posts as "+copy:text | -reply:text", with + for those that are ticked.
func listing(p *erasure.Preview) string {
	var parts []string
	for _, post := range p.Posts {
		parts = append(parts, fmt.Sprint(map[bool]string{true: "+", false: "-"}[post.Ticked], post.Reason, ":", post.Text().Reveal()))
	}
	return strings.Join(parts, " | ")
}
