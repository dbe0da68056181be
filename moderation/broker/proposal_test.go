package broker

import (
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"postern/moderation"
	"postern/moderation/broker/mock"
	"postern/moderation/broker/policy"
)

func TestApprovalWorksOnceUnderContention(t *testing.T) {
	eachDesk(t, func(t *testing.T, k *desk) {
		g := k.issue(Request{})
		var approved atomic.Int64
		var admins sync.WaitGroup
		for _, p := range []Proposal{k.mail(g, "Hi."), k.propose(g, policy.ProposeReply, object{"id": k.receive("Hello."), "text": "Hi."})} {
			for range 8 {
				admins.Go(func() {
					if err := k.approve(p); err == nil {
						approved.Add(1)
					} else if !errors.Is(err, ErrDecided) {
						t.Error(err)
					}
				})
			}
		}
		admins.Wait()
		var replies []moderation.Key
		err := k.store.EachWithHash(k.ctx, hashOf("Hi."), func(key moderation.Key, _ moderation.SentHash) { replies = append(replies, key) })
		if k.must(err); approved.Load() != 2 || len(k.office.Sent()) != 1 || len(replies) != 1 {
			t.Errorf("%d approvals, %d mails, %d replies", approved.Load(), len(k.office.Sent()), len(replies))
		}
	})
}

func TestUnknownOutcomeIsNeverRetried(t *testing.T) {
	eachDesk(t, func(t *testing.T, k *desk) {
		p := k.mail(k.issue(Request{}), "Hi.")
		k.dropAnswers.Store(true)
		state, err := k.Approve(k.ctx, "test", p.ID, p.Digest)
		k.must(err)
		if again := k.approve(p); state != Unknown || !errors.Is(again, ErrDecided) || len(k.office.Sent()) != 1 {
			t.Errorf("%s, then %v, with %d mails", state, again, len(k.office.Sent()))
		}
	})
}

func TestProposalsLapse(t *testing.T) {
	eachDesk(t, func(t *testing.T, k *desk) {
		id := k.receive("Hello.")
		for name, lapse := range map[string]func(Grant, Proposal){
			"rejected": func(_ Grant, p Proposal) { k.must(k.Reject(k.ctx, "test", p.ID)) },
			"expired":  func(Grant, Proposal) { k.skipped.Add(int64(ProposalTTL)) },
			"stopped after its grant expired": func(Grant, Proposal) {
				k.skipped.Add(int64(2 * time.Hour))
				k.must(errors.Join(k.Stop(k.ctx, "test"), k.Resume(k.ctx, "test")))
			},
			"both labels": func(g Grant, _ Proposal) {
				k.expect(policy.Allowed, g, policy.ReadSubmission, object{"id": id})
				k.expect(policy.Allowed, g, "office_read_document", object{"name": "revenue"})
			},
		} {
			g := k.issue(Request{})
			p := k.mail(g, "Hi.")
			if lapse(g, p); !errors.Is(k.approve(p), ErrDecided) || len(k.office.Sent()) > 0 {
				t.Fatalf("%s, yet approved", name)
			}
		}
		p := k.mail(k.issue(Request{}), "After its grant expired.")
		k.skipped.Add(int64(2 * time.Hour))
		k.must(k.approve(p))
	})
}

func TestResultOfAProposalIsARead(t *testing.T) {
	eachDesk(t, func(t *testing.T, k *desk) {
		g := k.issue(Request{})
		p := k.mail(g, "Hi.")
		k.expect(policy.Allowed, g, policy.ReadProposal, object{"id": p.ID})
		k.must(k.approve(p))
		k.expect(policy.DeniedOutside, k.issue(Request{}), policy.ReadProposal, object{"id": p.ID})
		before := k.history(g).Grant.Labels
		body := k.expect(policy.Allowed, g, policy.ReadProposal, object{"id": p.ID})
		if before != 0 || body["result"].(object)["text"] != "Sent." || k.history(g).Grant.Labels != policy.Private {
			t.Errorf("got %v", body)
		}
	})
}

// scribble reads a submission and an invoice, and writes in every way that a grant can.
func (k *desk) scribble(g Grant, id string) (invoiceHash string) {
	k.t.Helper()
	k.expect(policy.Allowed, g, policy.ReadSubmission, object{"id": id})
	invoice := k.expect(policy.Allowed, g, "office_read_invoice", object{"name": "1931"})
	k.expect(policy.Suggested, g, policy.SuggestVerdict, object{"id": id, "verdict": "Flagged", "reason": "quoted reason"})
	k.expect(policy.DeniedInstruction, g, "nothing", object{"a": "quoted argument"})
	k.propose(g, policy.ProposeReply, object{"id": id, "text": "quoted\ndraft"})
	k.mail(g, "quoted mail")
	k.expect(policy.Allowed, g, policy.Delegate, object{"destinations": []string{"quoted.address@example.com"}})
	for _, text := range []string{"quoted reason", "quoted argument", "quoted\ndraft", "quoted mail", "quoted.address", "12 chairs"} {
		if !strings.Contains(k.texts(), text) {
			k.t.Fatalf("EachText lacks %q", text)
		}
	}
	return invoice["content_sha256"].(string)
}

// purge revokes the grants that read a subject.
func (k *desk) purge(name string) {
	k.t.Helper()
	subject, err := k.Find(k.ctx, name)
	k.must(err)
	affected, err := k.Affected(k.ctx, subject, nil)
	k.must(err)
	var families []string
	for _, a := range affected {
		families = append(families, a.Grant.ID)
	}
	_, err = k.Purge(k.ctx, "test", subject, families, 0)
	k.must(err)
}

func TestPurgeLeavesItsGrantsNoText(t *testing.T) {
	eachDesk(t, func(t *testing.T, k *desk) {
		id, bystander, g := k.receive("The payload."), k.issue(Request{}), k.issue(Request{})
		k.scribble(g, id)
		k.purge(strings.ToUpper(hashOf("The payload.")))
		k.expect(policy.DeniedEnded, g, "nothing", object{"a": "The payload."})
		k.expect(policy.Allowed, bystander, policy.ListSubmissions, nil)
		trace, err := k.Trace(k.ctx, hashOf("The payload."))
		if k.must(err); k.texts() != "" || len(trace.Readers) != 1 {
			t.Errorf("left: %q", k.texts())
		}

		other := k.receive("Innocent.")
		k.purge(resultID("office_read_invoice", k.scribble(bystander, other)))
		suggested, err := k.Advice(k.ctx, []moderation.ID{moderation.ID(other)})
		if k.must(err); k.texts() != "" || len(suggested) > 0 {
			t.Errorf("left of the invoice: %q, %v", k.texts(), suggested)
		}
	})
}

func TestErasureAndRetention(t *testing.T) {
	eachDesk(t, func(t *testing.T, k *desk) {
		const month = 30 * 24 * time.Hour
		sweepAfter := func(d time.Duration) string {
			k.skipped.Add(int64(d))
			k.must(k.Sweep(k.ctx, month))
			return k.texts()
		}
		id, g := k.receive("Hello."), k.issue(Request{})
		k.scribble(g, id)
		_, err := k.store.Erase(k.ctx, moderation.Actor{Name: "test"}, moderation.ID(id))
		if k.must(err); strings.Contains(k.texts(), "quoted") || k.history(g).Proposals[1].State != Void {
			t.Errorf("after erasure: %q", k.texts())
		}
		k.mail(g, "quoted later")
		if left := sweepAfter(2 * ProposalTTL); left != "" {
			t.Errorf("after the grant that read it ended: %q", left)
		}

		g = k.issue(Request{})
		k.scribble(g, k.receive("Kept."))
		if sweepAfter(month) == "" || sweepAfter(2*time.Hour) != "" || len(k.history(g).Calls) != 7 {
			t.Error("texts must go when retention ends, and the record must stay")
		}
		sweepAfter(historyKept)
		if _, err := k.History(k.ctx, g.ID); !errors.Is(err, ErrNoGrant) {
			t.Errorf("after a year: %v", err)
		}
	})
}

func TestTrialLeavesNoTrace(t *testing.T) {
	eachDesk(t, func(t *testing.T, k *desk) {
		id, trial, kept := k.receive("Hello."), k.issue(Request{Trial: true}), k.issue(Request{})
		rows := func() (n int) {
			k.must(k.db.Get(k.ctx, &n, `SELECT (SELECT count(*) FROM alert_events) + (SELECT count(*) FROM grant_calls) +
				(SELECT count(*) FROM proposals) + (SELECT count(*) FROM suggestions) + (SELECT count(*) FROM grants)`))
			return n
		}
		before := rows()
		k.scribble(trial, id)
		if k.approve(k.mail(trial, mock.Revenue)) == nil {
			t.Error("a trial's proposal was approved")
		}
		k.must(errors.Join(k.Discard(k.ctx, trial.ID), k.Discard(k.ctx, kept.ID)))
		if rows() != before-1 {
			t.Errorf("%d rows, then %d", before, rows())
		}
	})
}
