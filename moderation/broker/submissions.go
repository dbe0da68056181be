package broker

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"postern/internal/db"
	"postern/moderation"
	"postern/moderation/broker/policy"
	"postern/sanitize/escape"
)

const listedAtOnce = 100

// inScope finds a submission for a call of that class, or returns the plan that
// refuses it. One that does not exist is refused like one out of scope.
func (b *Broker) inScope(ctx context.Context, grant Grant, id string, class policy.Class) (moderation.Submission, *plan) {
	s, err := b.store.Get(ctx, moderation.Sites{grant.Site}, moderation.ID(id))
	switch {
	case errors.Is(err, moderation.ErrNotFound) || err == nil && !grant.Terms.Covers(id, string(s.State)):
		return s, &plan{}
	case err != nil:
		return s, &plan{class: class, fault: err}
	}
	return s, nil
}

// subject holds the arguments of the tools that name a submission.
type subject struct{ ID, Verdict, Reason, Text string }

func (b *Broker) planOnSubmission(ctx context.Context, grant Grant, arguments json.RawMessage, class policy.Class,
	complete func(*plan, moderation.Submission, subject),
) *plan {
	var asked subject
	if err := decode(arguments, &asked); err != nil {
		return &plan{class: class, fault: err}
	}
	if asked.ID == "" {
		return &plan{class: class, fault: badArguments("It needs the id of a submission.")}
	}
	s, refusal := b.inScope(ctx, grant, asked.ID, class)
	if refusal != nil {
		return refusal
	}
	p := &plan{class: class, record: Call{Submission: asked.ID}}
	complete(p, s, asked)
	return p
}

// evidence is an envelope with the bytes as they were sent, hidden ones spelled out.
type evidence struct {
	moderation.Envelope
	Original     string `json:"original"`
	OriginalName string `json:"original_name"`
	OriginalPage string `json:"original_page"`

	OriginalFields map[string]string `json:"original_fields,omitempty"`
}

func evidenceOf(s moderation.Submission) evidence {
	sent := s.Sent()
	exact := func(name string) string { return escape.Exact(sent.Get(name).Reveal()) }
	e := evidence{s.Envelope(), exact(moderation.FieldText), exact(moderation.FieldName), exact(moderation.FieldPage), map[string]string{}}
	for _, f := range sent.Others() {
		e.OriginalFields[f.Name] = exact(f.Name)
	}
	return e
}

func (b *Broker) planRead(ctx context.Context, grant Grant, arguments json.RawMessage) *plan {
	return b.planOnSubmission(ctx, grant, arguments, policy.Read, func(p *plan, s moderation.Submission, _ subject) {
		sent, err := b.store.SentHashes(ctx, s)
		p.spends, p.fault = true, err
		p.record.Hash, p.record.sent, p.record.Gained = s.SHA256, sent[s.ID], policy.Untrusted
		p.body = s.Envelope()
		if grant.Terms.Originals {
			p.body = evidenceOf(s)
		}
	})
}

// listing carries ids and enums only, so it adds no label.
type listing struct {
	Submissions []listed `json:"submissions"`
	Next        string   `json:"next,omitempty"` // a state and an id
}

type listed struct {
	ID      moderation.ID    `json:"id"`
	State   moderation.State `json:"state"`
	Signals []string         `json:"signals"`
}

var errPageFull = errors.New("the page is full")

func (page *listing) add(ctx context.Context, b *Broker, subs []moderation.Submission) error {
	if b.addSignals != nil {
		b.addSignals(ctx, subs)
	}
	for _, s := range subs {
		if len(page.Submissions) == listedAtOnce {
			return errPageFull
		}
		page.Submissions = append(page.Submissions, listed{s.ID, s.State, s.Signals.Names()})
	}
	return nil
}

func (b *Broker) planListing(ctx context.Context, grant Grant, arguments json.RawMessage) *plan {
	var asked struct{ State, After string }
	if err := decode(arguments, &asked); err != nil {
		return &plan{class: policy.Read, fault: err}
	}
	states := grant.Terms.States
	if asked.State != "" {
		if !slices.Contains(states, asked.State) {
			return &plan{}
		}
		states = []string{asked.State}
	}
	state, after, _ := strings.Cut(asked.After, ":")
	if asked.After != "" {
		if !slices.Contains(states, state) {
			return &plan{class: policy.Read, fault: badArguments("After must be the next of an earlier page.")}
		}
		states = states[slices.Index(states, state):]
	}
	page, err := b.list(ctx, grant, states, moderation.ID(after))
	return &plan{class: policy.Read, body: page, fault: err}
}

// list takes the states in turn, the first from after an id.
func (b *Broker) list(ctx context.Context, grant Grant, states []string, after moderation.ID) (listing, error) {
	page := listing{Submissions: []listed{}}
	if only := grant.Terms.Submission; only != "" {
		s, refusal := b.inScope(ctx, grant, only, policy.Read)
		if refusal != nil {
			return page, refusal.fault
		}
		if slices.Contains(states, string(s.State)) {
			err := page.add(ctx, b, []moderation.Submission{s})
			return page, err
		}
		return page, nil
	}
	for _, state := range states {
		filter := moderation.Filter{Site: grant.Site, State: moderation.State(state)}
		err := b.store.Walk(ctx, nil, filter, b.store.KeyOfID(after), func(subs []moderation.Submission) error { return page.add(ctx, b, subs) })
		if errors.Is(err, errPageFull) {
			last := page.Submissions[listedAtOnce-1]
			page.Next = string(last.State) + ":" + string(last.ID)
			return page, nil
		}
		if err != nil {
			return page, err
		}
		after = ""
	}
	return page, nil
}

func verdicts() []string { return []string{"approve", "reject", "flag"} }

const upsertSuggestion = `
	INSERT INTO suggestions (submission, family, site, verdict) VALUES ($1, $2, $3, $4)
	ON CONFLICT (submission) DO UPDATE SET family = excluded.family, verdict = excluded.verdict`

func (b *Broker) planSuggestion(ctx context.Context, grant Grant, arguments json.RawMessage) *plan {
	return b.planOnSubmission(ctx, grant, arguments, policy.Suggestion, func(p *plan, s moderation.Submission, asked subject) {
		// A verdict may also be named by the state that it leads to.
		spellings := append(verdicts(), string(moderation.Approved), string(moderation.Rejected), string(moderation.Flagged))
		i := slices.Index(spellings, strings.ToLower(asked.Verdict))
		if i < 0 {
			p.fault = badArguments("The verdict must be approve, reject or flag.")
			return
		}
		verdict := spellings[i%len(verdicts())]
		p.record.Made, p.record.Wrote = verdict, clip(asked.Reason)
		p.effect = func(ctx context.Context, tx *db.Tx, grant Grant, _ *Call) (any, error) {
			_, err := tx.Exec(ctx, upsertSuggestion, s.ID, grant.Family, s.Site, verdict)
			return map[string]any{"id": s.ID, "suggested": verdict, "state": s.State}, err
		}
	})
}
