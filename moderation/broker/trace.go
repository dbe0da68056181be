package broker

import (
	"context"
	"slices"

	"postern/internal/db"
	"postern/internal/reader"
	"postern/moderation"
	"postern/moderation/broker/policy"
)

// Call is the record of one tool call.
type Call struct {
	Family, Site string
	Seq          int
	Grant        string `db:"grant_id"`
	At           db.Time
	Tool         string // empty if there is none of the name asked for
	Outcome      policy.Outcome
	Held, Gained policy.Labels // before the call, and by it
	Submission   string
	Hash         string      // of the content returned
	Made         string      // a proposal's or derived grant's id, or a verdict
	Wrote        reader.Text // the assistant's arguments or reason
	Content      reader.Text // a fronted tool's untrusted result

	sent moderation.SentHash // of the submission read
}

const selectCalls = `SELECT family, site, seq, grant_id, at, tool, outcome, held, gained, submission, hash, made, wrote FROM grant_calls `

// Denials lists the newest denied calls.
func (b *Broker) Denials(ctx context.Context, limit int) (calls []Call, err error) {
	err = b.db.Select(ctx, &calls, selectCalls+`WHERE denied ORDER BY at DESC, seq DESC LIMIT $1`, limit)
	return calls, err
}

// History is all that an issued grant and those derived from it did.
type History struct {
	Grant     Grant
	Derived   []Grant
	Calls     []Call
	Proposals []Proposal
}

// History returns the history of the family that a grant belongs to.
func (b *Broker) History(ctx context.Context, id string) (h History, err error) {
	member, err := findGrant(ctx, b.db, id)
	if err != nil {
		return h, err
	}
	if h.Grant, err = findGrant(ctx, b.db, member.Family); err != nil {
		return h, err
	}
	if h.Derived, err = findGrants(ctx, b.db, `WHERE g.family = $1 AND g.id <> $1 ORDER BY g.created`, member.Family); err != nil {
		return h, err
	}
	if h.Proposals, err = b.currentProposals(ctx, `WHERE p.family = $1 ORDER BY p.seq`, member.Family); err != nil {
		return h, err
	}
	err = b.db.Select(ctx, &h.Calls, selectCalls+`WHERE family = $1 ORDER BY seq`, member.Family)
	return h, err
}

// Trace is where a subject came from and where it went.
type Trace struct {
	Subject
	Source Source // the content, if it is still kept
	// Readers are the grants that read it, from that read on, without their
	// reads of other untrusted content.
	Readers []History
}

// Trace follows what Find finds.
func (b *Broker) Trace(ctx context.Context, name string) (t Trace, err error) {
	if t.Subject, err = b.Find(ctx, name); err != nil {
		return t, err
	}
	firstReads := earliest(t.reads)
	for _, read := range firstReads {
		h, err := b.History(ctx, read.Family)
		if err != nil {
			return t, err
		}
		h.Calls = slices.DeleteFunc(h.Calls, func(c Call) bool {
			return c.Seq < read.Seq || c.Seq > read.Seq && c.Gained == policy.Untrusted && !t.readBy(c)
		})
		h.Proposals = slices.DeleteFunc(h.Proposals, func(p Proposal) bool { return p.Seq < read.Seq })
		t.Readers = append(t.Readers, h)
	}
	if t.Tool == "" {
		t.Source = Source{Submission: t.ID, Hash: t.Hash}
		if t.Post != nil && string(t.Post.ID) == t.ID {
			t.Source.Post = t.Post
		}
		return t, nil
	}
	sources, err := b.sources(ctx, `seq = $2`, firstReads[0].Family, firstReads[0].Seq)
	if len(sources) > 0 {
		t.Source = sources[0]
	}
	return t, err
}

// Source is content that an assistant read.
type Source struct {
	Tool, Submission, Hash string
	Text                   reader.Text            `db:"content"` // a tool's result; empty if it was private or has been erased
	Post                   *moderation.Submission `db:"-"`       // nil once the submission is gone
}

// Sources returns the untrusted texts that were read before a proposal was made, latest first.
func (b *Broker) Sources(ctx context.Context, p Proposal) ([]Source, error) {
	return b.sources(ctx, `seq < $2 AND (gained & 1) = 1`, p.Family, p.Seq)
}

func (b *Broker) sources(ctx context.Context, condition, family string, seq int) (sources []Source, err error) {
	err = b.db.Select(ctx, &sources, `SELECT tool, submission, hash, content FROM grant_calls WHERE family = $1 AND seq IN (
		SELECT max(seq) FROM grant_calls WHERE family = $1 AND `+condition+` GROUP BY submission, hash) ORDER BY seq DESC`, family, seq)
	if err != nil {
		return nil, err
	}
	ids := make([]moderation.ID, len(sources))
	for i := range sources {
		ids[i] = moderation.ID(sources[i].Submission)
	}
	posts, err := b.store.GetAll(ctx, nil, ids) // the broker keeps no copy of them
	for i := range sources {
		sources[i].Post = posts[ids[i]]
	}
	return sources, err
}
