package broker

import (
	"context"
	"encoding/hex"
	"errors"
	"slices"
	"strings"

	"postern/internal/db"
	"postern/internal/reader"
	"postern/moderation"
	"postern/moderation/broker/policy"
)

// ErrHash refuses what is not a content hash.
var ErrHash = invalid("invalid_hash", "A content hash is the 64 hexadecimal digits of a SHA-256, as in an envelope's content_sha256.")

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
	if h.Proposals, err = b.findProposals(ctx, b.db, `WHERE p.family = $1 ORDER BY p.seq`, member.Family); err != nil {
		return h, err
	}
	err = b.db.Select(ctx, &h.Calls, selectCalls+`WHERE family = $1 ORDER BY seq`, member.Family)
	return h, err
}

// Trace is where some content came from and where it went.
type Trace struct {
	Hash        string
	Submissions []moderation.Submission // that hold it now
	Source      Source                  // its first read, if there was one
	// Readers are the grants that read it, from that read on, without their
	// reads of other untrusted content.
	Readers []History
}

// Empty reports whether nothing is known of the hash.
func (t Trace) Empty() bool { return len(t.Submissions) == 0 && len(t.Readers) == 0 }

const selectReaders = `SELECT family, min(seq) AS seq FROM grant_calls WHERE hash <> '' AND hash = $1 GROUP BY family ORDER BY min(at)`

type firstRead struct {
	Family string
	Seq    int
}

// Trace follows a content hash.
func (b *Broker) Trace(ctx context.Context, hash string) (t Trace, err error) {
	t.Hash = strings.ToLower(strings.TrimSpace(hash))
	if sum, err := hex.DecodeString(t.Hash); err != nil || len(sum) != 32 {
		return t, ErrHash
	}
	if t.Submissions, err = b.store.WithHash(ctx, nil, t.Hash); err != nil {
		return t, err
	}
	var reads []firstRead
	if err := b.db.Select(ctx, &reads, selectReaders, t.Hash); err != nil || len(reads) == 0 {
		return t, err
	}
	for _, read := range reads {
		h, err := b.History(ctx, read.Family)
		if err != nil {
			return t, err
		}
		h.Calls = slices.DeleteFunc(h.Calls, func(c Call) bool {
			return c.Seq < read.Seq || c.Seq > read.Seq && c.Gained == policy.Untrusted && c.Hash != t.Hash
		})
		h.Proposals = slices.DeleteFunc(h.Proposals, func(p Proposal) bool { return p.Seq < read.Seq })
		t.Readers = append(t.Readers, h)
	}
	sources, err := b.sources(ctx, `seq = $2`, reads[0].Family, reads[0].Seq)
	if len(sources) > 0 {
		t.Source = sources[0]
	}
	return t, err
}

// Source is content that an assistant read. Text is empty if it was private or has been erased.
type Source struct {
	Tool, Submission, Hash string
	Text                   reader.Text `db:"content"`
	Name, Page             reader.Text // of a submission
}

// Sources returns the untrusted texts that were read before a proposal was made, latest first.
func (b *Broker) Sources(ctx context.Context, p Proposal) ([]Source, error) {
	return b.sources(ctx, `seq < $2 AND (gained & 1) = 1`, p.Family, p.Seq)
}

// Answered returns the submission that a reply answers, which approval may publish.
func (b *Broker) Answered(ctx context.Context, reply Proposal) (Source, error) {
	source := Source{Submission: reply.Target}
	err := b.fill(ctx, &source)
	return source, err
}

func (b *Broker) sources(ctx context.Context, condition, family string, seq int) (sources []Source, err error) {
	err = b.db.Select(ctx, &sources, `SELECT tool, submission, hash, content FROM grant_calls WHERE family = $1 AND seq IN (
		SELECT max(seq) FROM grant_calls WHERE family = $1 AND `+condition+` GROUP BY submission, hash) ORDER BY seq DESC`, family, seq)
	for i := 0; err == nil && i < len(sources); i++ {
		err = b.fill(ctx, &sources[i])
	}
	return sources, err
}

// fill looks up a submission's text, of which the broker keeps no copy.
func (b *Broker) fill(ctx context.Context, source *Source) error {
	if source.Submission == "" {
		return nil
	}
	s, err := b.store.Get(ctx, nil, moderation.ID(source.Submission))
	if errors.Is(err, moderation.ErrNotFound) {
		return nil
	}
	source.Text, source.Name, source.Page = s.Text(), s.Name(), s.Page()
	return err
}
