package broker

import (
	"context"
	"encoding/json"
	"errors"

	"postern/internal/reader"
	"postern/moderation/broker/policy"
	"postern/moderation/broker/upstream"
)

func (b *Broker) planFronted(ctx context.Context, grant Grant, name string, raw json.RawMessage) *plan {
	tool, ok := b.declared(name)
	if !ok {
		return &plan{}
	}
	arguments := map[string]any{}
	if err := decode(raw, &arguments); err != nil {
		return &plan{class: policy.Read, fault: err}
	}
	effect := tool.Classify(arguments, grant.Terms.Destinations)
	p := &plan{class: effect.Class}
	if policy.Decide(p.class, grant.Labels).Denied() { // labels only grow, so admit will agree
		return p
	}
	session, definition, err := b.connect(ctx, tool, grant.Family)
	if err != nil {
		p.fault = err
		return p
	}
	defer session.Release()
	canonical := "{}"
	if len(effect.Arguments) > 0 {
		canonical = encode(effect.Arguments)
	}
	switch {
	case !definition.Accepts(arguments):
		p.fault = badArguments("Send only those that the tool's input schema names.")
	case p.class == policy.Outward:
		var recipients []Recipient
		for _, d := range effect.Destinations {
			recipients = append(recipients, Recipient{reader.New(string(d)), !tool.Server.Internal.Hold(d)})
		}
		p.effect = b.propose(Proposal{Tool: name, Target: targetOf(tool, definition), Recipients: recipients,
			Stored: reader.New(canonical), Labels: effect.Labels})
	default:
		return b.readFronted(ctx, grant, tool, session, canonical, effect.Labels)
	}
	return p
}

// connect opens a session in which the tool is as pinned.
func (b *Broker) connect(ctx context.Context, tool upstream.Tool, owner string) (*upstream.Session, upstream.Definition, error) {
	session, err := tool.Server.Open(ctx, owner)
	if err != nil {
		return nil, "", denial{policy.DeniedFailure, "The fronted server could not be reached, or refused Postern's credentials."}
	}
	definition, err := b.verify(ctx, session, tool)
	if err != nil {
		session.Release()
		return nil, "", err
	}
	return session, definition, nil
}

// targetOf binds a proposal to the server and the definition that it was made for.
func targetOf(tool upstream.Tool, definition upstream.Definition) string {
	return hashOf(tool.Server.URL + " " + definition.Hash())
}

// readFronted makes a read that the grant could have now, and plans the release
// of its result, which is decided again.
func (b *Broker) readFronted(ctx context.Context, grant Grant, tool upstream.Tool, session *upstream.Session, arguments string, labels policy.Labels) *plan {
	if _, err := b.admit(ctx, b.db, grant, &plan{class: policy.Read, spends: true}); err != nil {
		return &plan{class: policy.Read, fault: err}
	}
	result, err := session.Call(ctx, tool.Remote, json.RawMessage(arguments))
	if err != nil {
		return &plan{class: policy.Read, fault: denial{policy.DeniedFailure, "The fronted server gave no answer, or too large a one."}}
	}
	p := release(tool.Name(), result, labels)
	p.record.Wrote = b.transcribe(tool.Name(), []byte(arguments))
	return p
}

// toolEnvelope is a fronted tool's result, in the fields of a submission's envelope.
type toolEnvelope struct {
	ContentID              string   `json:"content_id"`
	Origin                 string   `json:"origin"`
	Author                 string   `json:"author"`
	Trust                  string   `json:"trust"`
	AllowedUse             []string `json:"allowed_use"`
	InstructionsAuthorized bool     `json:"instructions_authorized"`
	ContentSHA256          string   `json:"content_sha256"`
	Text                   string   `json:"text"`
	Labels                 []string `json:"labels"`
	Failed                 bool     `json:"failed,omitempty"`
}

// release plans handing a result over. It keeps a copy of what is untrusted, to
// show beside proposals, and only the hash of what is private.
func release(tool string, result upstream.Result, labels policy.Labels) *plan {
	p, hash := &plan{class: policy.Read, spends: true, failed: result.Failed}, hashOf(result.Text.Reveal())
	if !result.Text.Empty() {
		p.record = Call{Hash: hash, Gained: labels}
	}
	if p.record.Gained == policy.Untrusted {
		p.record.Content = result.Text
	}
	p.body = toolEnvelope{ContentID: resultID(tool, hash), Origin: "fronted_tool", Author: tool, Trust: "untrusted",
		AllowedUse: []string{"quote", "summarize", "classify"}, ContentSHA256: hash, Text: result.Text.Reveal(),
		Labels: p.record.Gained.Names(), Failed: result.Failed}
	return p
}

// planProposalRead tells a proposal's state, or releases its result as a read of its tool.
func (b *Broker) planProposalRead(ctx context.Context, grant Grant, arguments json.RawMessage) *plan {
	var asked struct{ ID string }
	if err := decode(arguments, &asked); err != nil {
		return &plan{class: policy.Read, fault: err}
	}
	proposal, err := b.Proposal(ctx, asked.ID)
	switch {
	case errors.Is(err, ErrNoProposal) || err == nil && (proposal.Family != grant.Family || !grant.names(proposal.Tool)):
		return &plan{}
	case err != nil:
		return &plan{class: policy.Read, fault: err}
	}
	p, body := &plan{class: policy.Read}, map[string]any{"proposal": proposal.ID, "status": proposal.State}
	if !proposal.Result.Empty() {
		p = release(proposal.Tool, upstream.Result{Text: proposal.Result, Failed: proposal.State == Failed}, proposal.Labels)
		body["result"] = p.body
	}
	p.body, p.record.Made = body, proposal.ID
	return p
}
