package broker

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"postern/internal/db"
	"postern/moderation/broker/policy"
)

const (
	maxGenerations = 5
	maxFamily      = 100
)

// planDelegation derives a grant for a sub-agent. It returns no data, so the
// policy treats it as a read; asking for more than the parent has is Outside.
func (b *Broker) planDelegation(ctx context.Context, parent Grant, arguments json.RawMessage) *plan {
	var asked struct {
		Tools, States, Destinations []string
		Submission                  string
		Reads                       uint32
		TTLSeconds                  uint32 `json:"ttl_seconds"`
	}
	if err := decode(arguments, &asked); err != nil {
		return &plan{class: policy.Read, fault: err}
	}
	child := parent
	child.ID, child.Created = newID(), b.stamp()
	child.lineage = append(slices.Clone(parent.lineage), child.ID)
	child.Budget = cmp.Or(int(asked.Reads), parent.Budget)
	child.Terms.Submission = cmp.Or(asked.Submission, parent.Terms.Submission)
	if asked.TTLSeconds > 0 {
		child.Expires = min(parent.Expires, db.At(b.now().Add(time.Duration(asked.TTLSeconds)*time.Second)))
	}
	if asked.Tools != nil {
		child.Terms.Tools = slices.DeleteFunc(distinct(asked.Tools), func(tool string) bool {
			return tool == policy.Delegate || tool == policy.ReadProposal || tool == policy.Canary
		})
	}
	if asked.States != nil {
		child.Terms.States = distinct(asked.States)
	}
	if asked.Destinations != nil {
		var err error
		if child.Terms.Destinations, err = policy.ParsePatterns(asked.Destinations); err != nil {
			return &plan{}
		}
	}
	if !child.Terms.Within(parent.Terms) || child.Budget > parent.Budget {
		return &plan{}
	}
	if asked.Submission != "" {
		if _, refusal := b.inScope(ctx, parent, asked.Submission, policy.Read); refusal != nil {
			return refusal
		}
	}
	return &plan{class: policy.Read, effect: func(ctx context.Context, tx *db.Tx, _ Grant, record *Call) (any, error) {
		var family int
		if err := tx.Get(ctx, &family, `SELECT count(*) FROM grants WHERE family = $1`, child.Family); err != nil {
			return nil, err
		}
		if family >= maxFamily || len(child.lineage) > maxGenerations {
			return nil, denial{policy.DeniedBudget, "No more grants can be derived from this one."}
		}
		token, err := child.insert(ctx, tx)
		record.Made = child.ID
		return map[string]any{"grant": child.ID, "token": token, "tools": child.Terms.Tools, "expires": child.Expires.Time()}, err
	}}
}

func distinct(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }
