package broker

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"postern/internal/audit"
	"postern/internal/db"
	"postern/internal/web"
	"postern/moderation/broker/policy"
)

// Refusals of an approval. After each of them nothing has been sent.
var (
	ErrDecided = web.Refuse(http.StatusConflict, "proposal_closed", "That proposal has been decided already, has expired or is void.")
	ErrChanged = web.Refuse(http.StatusConflict, "proposal_changed", "That proposal, its tool or its server is not what it was. The assistant must propose it again.")
)

const (
	closeProposal  = `UPDATE proposals SET state = $2, decider = $3, decided = $4 WHERE id = $1 AND state = 'pending'`
	finishProposal = `UPDATE proposals SET state = $2, result = CASE WHEN length(arguments) > 0 THEN $3 ELSE result END WHERE id = $1`
)

// Approve carries out the stored bytes of a proposal, if approval is the Proposal.Approval
// of the page that the person was shown. Of any number of calls, on any replicas, one succeeds.
func (b *Broker) Approve(ctx context.Context, actor, id, approval string) (State, error) {
	p, err := b.Proposal(ctx, id)
	switch {
	case err != nil:
		return "", err
	case p.postClosed:
		return "", ErrUnanswerable
	case !p.Waiting():
		return "", ErrDecided
	case p.IsReply():
		return Done, b.approveReply(ctx, actor, p, approval)
	}
	if p, err = b.approvable(ctx, b.db, id, approval); err != nil {
		return "", err
	}
	return b.send(ctx, actor, p)
}

// send commits the outcome as Unknown before the call leaves, so that neither a
// crash nor a lost answer can lead to a second one.
func (b *Broker) send(ctx context.Context, actor string, p Proposal) (State, error) {
	grant, err := findGrant(ctx, b.db, p.Grant)
	if err != nil {
		return "", err
	}
	var arguments map[string]any
	tool, declared := b.declared(p.Tool)
	if !declared || decode([]byte(p.Stored.Reveal()), &arguments) != nil || tool.Classify(arguments, grant.Terms.Destinations).Class != policy.Outward {
		return "", ErrChanged
	}
	session, definition, err := b.connect(ctx, tool, p.ID) // apart from the grant, which gets the result only by reading it
	if refused, ok := errors.AsType[denial](err); ok {
		return "", web.Refuse(http.StatusConflict, string(refused.outcome), "Nothing was sent. "+cmp.Or(refused.hint, refused.outcome.Reason()))
	}
	if err != nil {
		return "", err
	}
	defer session.Release()
	if targetOf(tool, definition) != p.Target {
		return "", ErrChanged
	}
	err = b.write(ctx, func(tx *db.Tx) error {
		if _, err := b.approvable(ctx, tx, p.ID, p.Digest); err != nil {
			return err
		}
		return b.decide(ctx, tx, actor, p, Unknown)
	})
	if err != nil {
		return "", err
	}
	result, lost := session.Call(ctx, tool.Remote, json.RawMessage(p.Stored.Reveal()))
	state := Done
	switch {
	case lost != nil:
		state = Unknown
	case result.Failed:
		state = Failed
	}
	return state, b.write(ctx, func(tx *db.Tx) error {
		if _, err := tx.Exec(ctx, finishProposal, p.ID, state, bytesOf(result.Text)); err != nil {
			return err
		}
		return audit.Append(ctx, tx, b.entry(audit.System, "proposal."+string(state), p))
	})
}

// approvable returns a waiting proposal whose stored bytes still hash to digest.
func (b *Broker) approvable(ctx context.Context, q db.Querier, id, digest string) (Proposal, error) {
	p, err := b.findProposal(ctx, q, id)
	if err != nil {
		return p, err
	}
	if p.State != Pending {
		return p, ErrDecided
	}
	actual, err := p.digest(ctx, q)
	if err == nil && (actual != digest || actual != p.Digest) {
		err = ErrChanged
	}
	return p, err
}

// decide closes a proposal, unless something else has.
func (b *Broker) decide(ctx context.Context, tx *db.Tx, actor string, p Proposal, state State) error {
	changed, err := tx.Exec(ctx, closeProposal, p.ID, state, actor, b.stamp())
	if err != nil || changed == 0 {
		return cmp.Or(err, error(ErrDecided))
	}
	action := "proposal.approve"
	if state == Rejected {
		action = "proposal.reject"
	}
	return audit.Append(ctx, tx, b.entry(actor, action, p))
}

// Reject closes a waiting proposal.
func (b *Broker) Reject(ctx context.Context, actor, id string) error {
	return b.write(ctx, func(tx *db.Tx) error {
		p, err := b.findProposal(ctx, tx, id)
		if err != nil {
			return err
		}
		return b.decide(ctx, tx, actor, p, Rejected)
	})
}

func (b *Broker) entry(actor, action string, p Proposal) audit.Entry {
	return audit.Entry{At: b.now(), Site: p.Site, Actor: actor, Action: action, Subject: p.ID, Hash: p.Digest, Detail: p.Tool}
}
