package broker

import (
	"errors"
	"testing"

	"postern/internal/site"
	"postern/moderation"
	"postern/moderation/broker/policy"
	"postern/moderation/moderationtest"
)

func (k *desk) give(verdict moderation.State, id string) moderation.Outcome {
	k.t.Helper()
	post, err := k.store.Get(k.ctx, nil, moderation.ID(id))
	k.must(err)
	outcome, err := k.store.Decide(k.ctx, moderationtest.Ana, verdict, post.Seen())
	k.must(err)
	return outcome
}

func (k *desk) adviceOn(id string) Advice {
	k.t.Helper()
	advice, err := k.Advice(k.ctx, []moderation.ID{moderation.ID(id)})
	k.must(err)
	return advice[moderation.ID(id)]
}

func (k *desk) waiting(onlyReplies bool) int {
	k.t.Helper()
	n, err := k.CountWaiting(k.ctx, []string{site.DefaultName}, onlyReplies)
	k.must(err)
	return n
}

func TestAdviceHoldsTheLatestReasonAndTheDraftsThatWait(t *testing.T) {
	eachDesk(t, func(t *testing.T, k *desk) {
		id, g := k.receive("Hello."), k.issue(Request{})
		k.expect(policy.Suggested, g, policy.SuggestVerdict, object{"id": id, "verdict": "reject", "reason": "At first."})
		k.expect(policy.Suggested, g, policy.SuggestVerdict, object{"id": id, "verdict": "approve", "reason": "On reflection."})
		k.must(k.Reject(k.ctx, "test", k.propose(g, policy.ProposeReply, object{"id": id, "text": "Rejected."}).ID))
		k.propose(g, policy.ProposeReply, object{"id": id, "text": "Waiting."})
		k.mail(g, "Hi.")
		a := k.adviceOn(id)
		if a.Verdict != "approve" || a.Reason.Reveal() != "On reflection." || len(a.Drafts) != 1 || a.Drafts[0].Draft().Reveal() != "Waiting." {
			t.Errorf("%s, because %q, with %d drafts", a.Verdict, a.Reason.Reveal(), len(a.Drafts))
		}
		moderationtest.Equal(t, "waiting", [2]int{k.waiting(false), k.waiting(true)}, [2]int{2, 1})

		k.expect(policy.Allowed, g, policy.ReadSubmission, object{"id": id})
		k.expect(policy.Allowed, g, "office_read_document", object{"name": "revenue"})
		moderationtest.Equal(t, "with both labels", [2]int{k.waiting(false), len(k.adviceOn(id).Drafts)}, [2]int{0, 0})
	})
}

func TestADraftIsVoidWhileItsPostCannotBeAnswered(t *testing.T) {
	eachDesk(t, func(t *testing.T, k *desk) {
		receipts, err := moderationtest.Send(t, k.store, moderationtest.NewPost("Hello."))
		k.must(err)
		id, g := string(k.store.IDOf(receipts[0])), k.issue(Request{})
		draft := k.propose(g, policy.ProposeReply, object{"id": id, "text": "Hi."})
		check := func(when string, want State, waiting int) {
			t.Helper()
			moderationtest.Equal(t, when, k.history(g).Proposals[0].State, want)
			moderationtest.Equal(t, when+": counted and shown", [2]int{k.waiting(true), len(k.adviceOn(id).Drafts)}, [2]int{waiting, waiting})
		}
		rejection := k.give(moderation.Rejected, id)
		check("rejected", Void, 0)
		if err := k.approve(draft); !errors.Is(err, ErrUnanswerable) {
			t.Errorf("approving it: %v", err)
		}
		_, err = k.store.Undo(k.ctx, moderationtest.Ana, rejection.Batch)
		k.must(err)
		check("undone", Pending, 1)
		k.must(k.store.Withdraw(k.ctx, receipts[0]))
		check("withdrawn", Void, 0)
	})
}

func TestApprovingADraftIsBoundToWhatWasShownBesideIt(t *testing.T) {
	eachDesk(t, func(t *testing.T, k *desk) {
		for name, change := range map[string]func(Grant, string){
			"the post was rejected and put back": func(_ Grant, id string) {
				k.give(moderation.Rejected, id)
				k.give(moderation.Pending, id)
			},
			"the grant read private data": func(g Grant, _ string) {
				k.expect(policy.Allowed, g, "office_read_document", object{"name": "revenue"})
			},
		} {
			id, g := k.receive("Hello."), k.issue(Request{})
			shown := k.propose(g, policy.ProposeReply, object{"id": id, "text": "Hi."})
			if change(g, id); !errors.Is(k.approve(shown), ErrNotAsShown) {
				t.Errorf("%s, yet the old page approved", name)
			}
			k.must(k.approve(k.adviceOn(id).Drafts[0]))
		}
	})
}
