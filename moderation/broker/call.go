package broker

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"postern/internal/audit"
	"postern/internal/db"
	"postern/internal/notify"
	"postern/internal/reader"
	"postern/moderation/broker/policy"
)

// A family's record is bounded. Past these counts its denials, and its calls that
// return and make nothing, are only counted. Budgets bound the rest.
const (
	recordedDenials = 500
	recordedCalls   = 2000
)

// Answer is what an assistant is told.
type Answer struct {
	Outcome policy.Outcome
	Detail  string // fixed sentences that explain a denial
	Body    any    // to send as JSON, unless denied; an envelope holds reader text
	Failed  bool   // Body is the envelope of a fronted tool's error
}

// denial is an error that refuses a call with a code.
type denial struct {
	outcome policy.Outcome
	hint    string
}

func (d denial) Error() string { return strings.TrimSpace(d.outcome.Reason() + " " + d.hint) }

func badArguments(hint string) error { return denial{policy.DeniedArguments, hint} }

// plan is what a call would do, worked out before its transaction. The zero
// plan is outside the grant.
type plan struct {
	class policy.Class
	// fault refuses the call if the policy does not.
	fault error
	// spends marks a read that counts against the budget.
	spends bool
	// record is completed and stored with the decision.
	record Call
	// body is the answer, unless effect gives one.
	body   any
	failed bool
	effect effect
}

// effect runs in the transaction once a call is let through, and returns the
// answer's body. It may return a denial, but only before it changes anything.
type effect func(ctx context.Context, tx *db.Tx, grant Grant, record *Call) (any, error)

// Call decides one tool call and carries it out. Whatever it returns has been
// committed, labels included; on any failure it denies.
func (b *Broker) Call(ctx context.Context, grant Grant, tool string, arguments json.RawMessage) Answer {
	p := b.plan(ctx, grant, tool, arguments)
	if b.exists(tool) {
		p.record.Tool = tool
	}
	if _, refused := errors.AsType[denial](p.fault); p.fault != nil && !refused {
		b.log.Error("cannot prepare an assistant's call", "grant", grant.ID, "error", p.fault)
		p.fault = denial{outcome: policy.DeniedFailure}
	}
	var answer Answer
	// An assistant that hangs up or runs out of time is still recorded.
	ctx = context.WithoutCancel(ctx)
	err := b.write(ctx, func(tx *db.Tx) (err error) {
		if grant, err = b.admit(ctx, tx, grant, p); err == nil {
			answer, err = p.run(ctx, tx, grant)
		}
		if refused, ok := errors.AsType[denial](err); ok {
			answer, err = Answer{Outcome: refused.outcome, Detail: refused.Error()}, nil
			p.record = Call{Tool: p.record.Tool, Submission: p.record.Submission, Wrote: b.transcribe(tool, arguments)}
			if refused.outcome == policy.DeniedEnded { // a purge may have just erased the rest
				p.record.Wrote = reader.Text{}
			}
		}
		if err != nil {
			return err
		}
		p.record.Outcome = answer.Outcome
		return b.record(ctx, tx, grant, p.record)
	})
	if err != nil {
		b.log.Error("cannot record an assistant's call", "grant", grant.ID, "error", err)
		return Answer{Outcome: policy.DeniedFailure, Detail: policy.DeniedFailure.Reason()}
	}
	return answer
}

func (b *Broker) plan(ctx context.Context, grant Grant, tool string, arguments json.RawMessage) *plan {
	if tool == policy.Canary || !slices.Contains(b.toolsOf(grant), tool) {
		return &plan{}
	}
	switch tool {
	case policy.ListSubmissions:
		return b.planListing(ctx, grant, arguments)
	case policy.ReadSubmission:
		return b.planRead(ctx, grant, arguments)
	case policy.SuggestVerdict:
		return b.planSuggestion(ctx, grant, arguments)
	case policy.ProposeReply:
		return b.planReply(ctx, grant, arguments)
	case policy.ReadProposal:
		return b.planProposalRead(ctx, grant, arguments)
	case policy.Delegate:
		return b.planDelegation(ctx, grant, arguments)
	}
	return b.planFronted(ctx, grant, tool, arguments)
}

// admit applies the policy to the grant as it now stands, which it returns.
func (b *Broker) admit(ctx context.Context, q db.Querier, grant Grant, p *plan) (Grant, error) {
	line, err := findGrants(ctx, q, `WHERE g.id = ANY($1)`, grant.lineage)
	if err != nil {
		return grant, err
	}
	i := slices.IndexFunc(line, func(g Grant) bool { return g.ID == grant.ID })
	if i < 0 {
		return grant, ErrNoGrant
	}
	grant = line[i]
	switch outcome := policy.Decide(p.class, grant.Labels); {
	case !grant.Active(b.now()):
		return grant, denial{outcome: policy.DeniedEnded}
	case outcome.Denied():
		return grant, denial{outcome: outcome}
	case p.fault != nil || !p.spends:
		return grant, p.fault
	case slices.ContainsFunc(line, func(g Grant) bool { return g.Spent >= g.Budget }):
		return grant, denial{outcome: policy.DeniedBudget}
	}
	return grant, nil
}

// spendRead charges a grant and all its ancestors.
const spendRead = `UPDATE grants SET spent = spent + 1 WHERE id = ANY($1)`

func (p *plan) run(ctx context.Context, tx *db.Tx, grant Grant) (answer Answer, err error) {
	answer = Answer{Outcome: policy.Decide(p.class, grant.Labels), Body: p.body, Failed: p.failed}
	if p.spends {
		_, err = tx.Exec(ctx, spendRead, grant.lineage)
	}
	if err == nil && p.effect != nil {
		answer.Body, err = p.effect(ctx, tx, grant, &p.record)
	}
	return answer, err
}

const (
	countCall  = `UPDATE grant_families SET labels = labels | $2, calls = calls + 1, denials = denials + $3 WHERE id = $1`
	insertCall = `
		INSERT INTO grant_calls (family, seq, grant_id, site, at, tool, outcome, denied, held, gained, submission, hash, sent, made, wrote, content)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16)`
)

// record labels the family with what the call returns, and stores the call.
func (b *Broker) record(ctx context.Context, tx *db.Tx, grant Grant, c Call) error {
	denied, denials := c.Outcome.Denied(), 0
	keep := c.Hash != "" || c.Outcome == policy.Proposed || grant.Calls-grant.Denials < recordedCalls
	if denied {
		denials, keep = 1, grant.Denials < recordedDenials
	}
	if _, err := tx.Exec(ctx, countCall, grant.Family, c.Gained, denials); err != nil {
		return err
	}
	if keep {
		if _, err := tx.Exec(ctx, insertCall, grant.Family, grant.Calls+1, grant.ID, grant.Site, b.stamp(), c.Tool, c.Outcome, denied,
			grant.Labels, c.Gained, c.Submission, c.Hash, c.sent, c.Made, bytesOf(c.Wrote), bytesOf(c.Content)); err != nil {
			return err
		}
	}
	event := notify.Event{At: b.now(), Site: grant.Site, Kind: notify.Denial}
	switch {
	case grant.Trial || !denied && c.Outcome != policy.Proposed:
		return nil
	case c.Tool == policy.Canary:
		event.Kind = notify.Canary
	case !denied:
		event.Kind = notify.Proposal
	}
	if err := notify.Enqueue(ctx, tx, event); err != nil || !keep {
		return err
	}
	return audit.Append(ctx, tx, audit.Entry{At: b.now(), Site: grant.Site, Actor: "grant:" + grant.ID,
		Action: "grant." + string(c.Outcome), Subject: c.Made, Detail: c.Tool})
}

func bytesOf(text reader.Text) []byte { return append([]byte{}, text.Reveal()...) }
