package broker

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"postern/internal/db"
	"postern/internal/reader"
	"postern/internal/web"
	"postern/moderation"
	"postern/moderation/broker/policy"
)

const (
	// ProposalTTL is how long a proposal can be approved, even after its grant has expired.
	ProposalTTL = 24 * time.Hour

	maxWaiting   = 50 // of one family
	maxProposals = 1000
)

// ErrNoProposal reports an id that names nothing.
var ErrNoProposal = web.Refuse(http.StatusNotFound, "unknown_proposal", "There is no proposal with that id.")

// State is what became of a proposal. Only a Pending one can change it.
type State string

// The states.
const (
	Pending  State = "pending"
	Done     State = "done"
	Failed   State = "failed"  // the tool ran and reported an error
	Unknown  State = "unknown" // sent, with no answer; it is never sent again
	Rejected State = "rejected"
	Expired  State = "expired"
	Void     State = "void" // see Proposal.VoidBecause
)

// Recipient is a canonical destination.
type Recipient struct {
	Address reader.Text
	Outside bool // not among the server's internal destinations
}

type storedRecipient struct {
	Address string
	Outside bool
}

// Proposal is an outward call that waits for a person, or did.
type Proposal struct {
	ID, Family, Site, Tool string
	Grant                  string `db:"grant_id"`
	Seq                    int
	// Target is the submission that a reply answers. For a fronted tool it is a
	// hash of the server's URL and the tool's definition.
	Target           string
	Recipients       []Recipient   `db:"-"`
	Stored           reader.Text   `db:"arguments"` // the JSON that approval executes
	Labels           policy.Labels // that its result carries
	Held             policy.Labels // by its grant now
	Digest           string        // of the effect and its sources
	Created, Expires db.Time
	State            State
	Decider          string
	Decided          db.Time
	Reply            string // the id of the published comment
	Result           reader.Text
	// Post is the submission that a reply answers, and Published the comment that the reply
	// became, as they are now. Each is nil once it is gone.
	Post, Published *moderation.Submission `db:"-"`

	postClosed bool // all that voids it is its post's state
}

// Approval is what a page that shows the proposal sends to approve it. It is the digest, which
// for a reply also covers the warnings beside it: the version of its post, and its grant's labels.
func (p Proposal) Approval() string {
	if p.Post == nil {
		return p.Digest
	}
	return hashOf(fmt.Sprint(p.Digest, " ", p.Post.Version, " ", p.Confidential()))
}

// Erased reports whether its arguments, recipients and result have been erased.
func (p Proposal) Erased() bool { return p.Stored.Empty() }

// VoidBecause says why a void proposal cannot be approved, as the end of a sentence.
func (p Proposal) VoidBecause() string {
	switch {
	case p.postClosed && p.Post == nil:
		return "the post that it answers is gone"
	case p.postClosed && p.Post.Withdrawn:
		return "the post that it answers was withdrawn by its author"
	case p.postClosed:
		return "the post that it answers is " + string(p.Post.State) + ". If that decision is taken back before the proposal expires, it waits again"
	case p.Erased():
		return "its text was erased, together with something that its grant had read or once its retention had passed"
	case policy.Decide(policy.Outward, p.Held).Denied():
		return "its grant went on to read both untrusted and private data"
	}
	return "its grant was revoked"
}

// IsReply reports whether the proposal is a reply on a thread.
func (p Proposal) IsReply() bool { return p.Tool == policy.ProposeReply }

// Unpublished reports whether it is a reply that was published and no longer is. Its state stays Done.
func (p Proposal) Unpublished() bool {
	return p.Reply != "" && (p.Published == nil || p.Published.State != moderation.Approved)
}

// Arguments lists all that would be sent; nothing once erased.
func (p Proposal) Arguments() []Argument { return argumentsIn([]byte(p.Stored.Reveal())) }

// Confidential reports whether its grant has read private data, which it may therefore quote.
func (p Proposal) Confidential() bool { return p.Held.Has(policy.Private) }

// Outside reports whether any recipient is an outsider.
func (p Proposal) Outside() bool {
	return slices.ContainsFunc(p.Recipients, func(r Recipient) bool { return r.Outside })
}

func (p Proposal) recipientsJSON() string {
	stored := make([]storedRecipient, len(p.Recipients))
	for i, r := range p.Recipients {
		stored[i] = storedRecipient{r.Address.Reveal(), r.Outside}
	}
	return encode(stored)
}

const selectSourceHashes = `SELECT hash FROM grant_calls WHERE family = $1 AND seq < $2 AND (gained & 1) = 1 ORDER BY seq`

// digest hashes all that a person is shown: the effect, and the untrusted texts read before it.
func (p Proposal) digest(ctx context.Context, q db.Querier) (string, error) {
	var sources []string
	err := q.Select(ctx, &sources, selectSourceHashes, p.Family, p.Seq)
	parts := []string{p.ID, p.Site, p.Tool, p.Target, p.recipientsJSON(), p.Stored.Reveal(), strconv.FormatInt(int64(p.Expires), 10)}
	return hashOf(encode(append(parts, sources...))), err
}

const (
	countProposals = `SELECT count(*) AS total, count(*) FILTER (WHERE state = 'pending' AND expires > $2) AS waiting FROM proposals WHERE family = $1`
	insertProposal = `
		INSERT INTO proposals (id, family, seq, grant_id, site, tool, target, recipients, arguments, labels, digest, created, expires, state)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, 'pending')`
)

// propose returns the effect of an outward call, which is only ever to store it.
func (b *Broker) propose(p Proposal) effect {
	return func(ctx context.Context, tx *db.Tx, grant Grant, record *Call) (_ any, err error) {
		var made struct{ Total, Waiting int }
		if err := tx.Get(ctx, &made, countProposals, grant.Family, b.stamp()); err != nil {
			return nil, err
		}
		if made.Waiting >= maxWaiting || made.Total >= maxProposals {
			return nil, denial{policy.DeniedBudget, "It has made too many proposals, or too many are waiting."}
		}
		p.ID, p.Family, p.Seq, p.Site = newID(), grant.Family, grant.Calls+1, grant.Site
		p.Expires = db.At(b.now().Add(ProposalTTL))
		if p.Digest, err = p.digest(ctx, tx); err != nil {
			return nil, err
		}
		_, err = tx.Exec(ctx, insertProposal, p.ID, p.Family, p.Seq, grant.ID, p.Site, p.Tool, p.Target, p.recipientsJSON(),
			bytesOf(p.Stored), p.Labels, p.Digest, b.stamp(), p.Expires)
		record.Made = p.ID
		return map[string]any{"proposal": p.ID, "status": Pending, "expires": p.Expires.Time(),
			"detail": "Nothing has been sent or published. A person decides on this proposal; do not repeat the call."}, err
	}
}

const (
	proposalsWithGrants = `f.labels AS held, f.trial, g.id <> f.id AS derived
		FROM proposals p JOIN grant_families f ON f.id = p.family JOIN grants g ON g.id = p.grant_id `
	selectProposals = `
		SELECT p.id, p.family, p.seq, p.grant_id, p.site, p.tool, p.target, p.recipients, p.arguments, p.labels, p.digest,
		p.created, p.expires, p.state, p.decider, p.decided, p.reply, p.result, ` + proposalsWithGrants
)

// findProposals reads only the broker's own tables, so it can run inside a transaction. It sets no Post.
func (b *Broker) findProposals(ctx context.Context, q db.Querier, clauses string, args ...any) ([]Proposal, error) {
	return b.readProposals(ctx, q, selectProposals+clauses, args...)
}

func (b *Broker) readProposals(ctx context.Context, q db.Querier, query string, args ...any) ([]Proposal, error) {
	var rows []struct {
		Proposal
		JSON           string `db:"recipients"`
		Trial, Derived bool
	}
	if err := q.Select(ctx, &rows, query, args...); err != nil {
		return nil, err
	}
	proposals := make([]Proposal, len(rows))
	for i, row := range rows {
		var stored []storedRecipient
		if err := json.Unmarshal([]byte(row.JSON), &stored); err != nil {
			return nil, ErrChanged
		}
		for _, r := range stored {
			row.Recipients = append(row.Recipients, Recipient{reader.New(r.Address), r.Outside})
		}
		if row.Derived {
			row.Held |= policy.Untrusted
		}
		switch {
		case row.State != Pending:
		case row.Trial || policy.Decide(policy.Outward, row.Held).Denied():
			row.State = Void
		case row.Expires <= b.stamp():
			row.State = Expired
		}
		proposals[i] = row.Proposal
	}
	return proposals, nil
}

func (b *Broker) findProposal(ctx context.Context, q db.Querier, id string) (Proposal, error) {
	if !wellFormed(id) {
		return Proposal{}, ErrNoProposal
	}
	found, err := b.findProposals(ctx, q, `WHERE p.id = $1`, id)
	if err != nil {
		return Proposal{}, err
	}
	if len(found) == 0 {
		return Proposal{}, ErrNoProposal
	}
	return found[0], nil
}

// currentProposals is findProposals with the replies' posts.
func (b *Broker) currentProposals(ctx context.Context, clauses string, args ...any) ([]Proposal, error) {
	proposals, err := b.findProposals(ctx, b.db, clauses, args...)
	if err != nil {
		return nil, err
	}
	return proposals, b.addPosts(ctx, proposals)
}

// Proposal returns one proposal.
func (b *Broker) Proposal(ctx context.Context, id string) (Proposal, error) {
	p, err := b.findProposal(ctx, b.db, id)
	if err != nil {
		return p, err
	}
	one := []Proposal{p}
	err = b.addPosts(ctx, one)
	return one[0], err
}

// Proposals lists the newest proposals of some sites, those that wait first.
func (b *Broker) Proposals(ctx context.Context, sites []string, limit int) ([]Proposal, error) {
	all, err := b.currentProposals(ctx, `WHERE p.site = ANY($1) AND NOT f.trial
		ORDER BY (p.state = 'pending' AND p.expires > $2) DESC, p.created DESC LIMIT $3`, sites, b.stamp(), limit)
	return append(waitingAmong(all), slices.DeleteFunc(all, Proposal.Waiting)...), err
}

// Waiting reports whether a person can still decide on it.
func (p Proposal) Waiting() bool { return p.State == Pending }

func waitingAmong(proposals []Proposal) []Proposal {
	return slices.DeleteFunc(slices.Clone(proposals), func(p Proposal) bool { return !p.Waiting() })
}
