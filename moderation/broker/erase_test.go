package broker

import (
	"fmt"
	"sync"
	"testing"

	"postern/moderation"
	"postern/moderation/broker/policy"
)

// An erasure and the broker change the same rows, and on PostgreSQL they run side by side.
func TestErasureBesideCallsAndApprovalsFailsNeither(t *testing.T) {
	eachDesk(t, func(t *testing.T, k *desk) {
		for i := range 12 {
			erased, kept := k.receive(fmt.Sprint("Erase ", i)), k.receive(fmt.Sprint("Keep ", i))
			child := k.bearer(k.expect(policy.Allowed, k.issue(Request{}), policy.Delegate, nil)["token"])
			k.expect(policy.Allowed, child, policy.ReadSubmission, object{"id": erased})
			k.expect(policy.Suggested, child, policy.SuggestVerdict, object{"id": erased, "verdict": "flag"})
			reply := k.propose(k.issue(Request{}), policy.ProposeReply, object{"id": kept, "text": "Thanks."})

			var all sync.WaitGroup
			for tool, id := range map[string]string{policy.ReadSubmission: kept, policy.SuggestVerdict: erased} {
				all.Go(func() {
					for range 4 {
						if k.call(child, tool, object{"id": id, "verdict": "reject"}).Outcome == policy.DeniedFailure {
							t.Errorf("%s failed", tool)
						}
					}
				})
			}
			all.Go(func() {
				if err := k.approve(reply); err != nil {
					t.Errorf("the approval failed: %v", err)
				}
			})
			_, err := k.store.Erase(k.ctx, moderation.Actor{Name: "test"}, moderation.ID(erased))
			all.Wait()
			k.must(err)
		}
	})
}
