package erasure

import (
	"context"
	"errors"
	"slices"

	"postern/moderation"
	"postern/moderation/broker"
)

// ErrReachesMore refuses an order that would reach a grant that its preview could not list.
var ErrReachesMore = errors.New("another grant has read some of this since the preview, so nothing was erased")

// Order is what was left ticked in a preview.
type Order struct {
	Moment Moment
	Posts  []moderation.ID
	Blocks []moderation.Block // by site and fingerprint

	Purge      string   // the subject's id, if it is one
	KeptGrants []string // that a purge does not revoke
}

// Order returns what is ticked.
func (p *Preview) Order() Order {
	order := Order{Moment: p.Moment, Purge: p.Subject.ID}
	for _, post := range p.Posts {
		if post.Ticked {
			order.Posts = append(order.Posts, post.ID)
		}
	}
	for _, block := range p.Blocks {
		if block.Ticked {
			order.Blocks = append(order.Blocks, block.Block)
		}
	}
	for _, grant := range p.Grants {
		if !grant.Ticked {
			order.KeptGrants = append(order.KeptGrants, grant.Grant.ID)
		}
	}
	return order
}

// Tick ticks what an order holds, and nothing else.
func (p *Preview) Tick(order Order) {
	ordered := setOf(order.Posts)
	for i := range p.Posts {
		p.Posts[i].Ticked = ordered[p.Posts[i].ID]
	}
	for i := range p.Blocks {
		p.Blocks[i].Ticked = slices.ContainsFunc(order.Blocks, func(b moderation.Block) bool {
			return b.Site == p.Blocks[i].Site && b.Fingerprint == p.Blocks[i].Fingerprint
		})
	}
	for i := range p.Grants {
		p.Grants[i].Ticked = p.Purge() && !slices.Contains(order.KeptGrants, p.Grants[i].Grant.ID)
	}
}

// UntickChanged unticks the posts and blocks that have come or changed since an
// earlier preview, and returns those posts.
func (p *Preview) UntickChanged(since Moment) (changed []moderation.Stale) {
	for i := range p.Posts {
		if post := &p.Posts[i]; post.Ticked && post.ChangedAfter(since.mark) {
			post.Ticked, changed = false, append(changed, post.LastChange())
		}
	}
	for i := range p.Blocks {
		p.Blocks[i].Ticked = p.Blocks[i].Ticked && since.saw(p.Blocks[i].Block)
	}
	return changed
}

// HasNewGrants reports whether a grant is listed that an earlier preview could not list.
func (p *Preview) HasNewGrants(since Moment) bool {
	return slices.ContainsFunc(p.Grants, func(g Grant) bool { return g.Since > since.at })
}

// Result is what was done, also by an erasure that then failed.
type Result struct {
	moderation.Erased
	Lifted  int // blocks
	Revoked int // grants that were not revoked before
	Voided  int // proposals that were waiting
}

// Erase carries out an order. A post or block that arrived or changed after its preview is left
// alone. With moderation.ErrTraces all of it was done, but the store's files may not be clean.
func (e *Eraser) Erase(ctx context.Context, actor moderation.Actor, order Order) (result Result, err error) {
	var subject broker.Subject
	if order.Purge != "" {
		// A subject that has gone since had no readers, and its ticked copies are still to be erased.
		if subject, err = e.Broker.FindAgain(ctx, order.Purge); err != nil && !errors.Is(err, broker.ErrUntraced) {
			return result, err
		}
	}
	affected, err := e.Broker.Affected(ctx, subject, order.Posts)
	if err != nil {
		return result, err
	}
	if slices.ContainsFunc(affected, func(a broker.Affected) bool { return a.Since > order.Moment.at }) {
		return result, ErrReachesMore
	}

	var traces error // which are no reason to leave the rest undone
	result.Erased, traces = e.Store.EraseAsOf(ctx, actor, order.Moment.mark, order.Posts)
	revoke, voided := order.consequences(affected, result.IDs)
	if traces != nil && !errors.Is(traces, moderation.ErrTraces) {
		return result, traces
	}
	if subject.ID != "" && len(result.IDs)+len(revoke) > 0 {
		result.Revoked, err = e.Broker.Purge(ctx, actor.Name, subject, revoke, len(result.IDs))
		if err != nil && !errors.Is(err, moderation.ErrTraces) {
			return result, err
		}
		traces = errors.Join(traces, err)
	}
	result.Voided = voided
	if result.Lifted, err = e.lift(ctx, actor, order); err != nil {
		return result, err
	}
	return result, traces
}

// Fate is what an erasure does to a grant.
type Fate string

// The fates. The last two also void its waiting proposals.
const (
	Kept    Fate = "keep"
	Wiped   Fate = "wipe" // what the assistant wrote under it is erased
	Revoked Fate = "revoke"
)

// Fates returns the function that tells a grant's fate once these posts are erased under the order.
func (o Order) Fates(ids []moderation.ID) func(broker.Affected) Fate {
	gone := setOf(ids)
	erased := func(id moderation.ID) bool { return gone[id] }
	return func(a broker.Affected) Fate {
		switch {
		case o.Purge != "" && !slices.Contains(o.KeptGrants, a.Grant.ID) && (a.ReadSubject || slices.ContainsFunc(a.Read, erased)):
			return Revoked
		case slices.ContainsFunc(a.Posts, erased):
			return Wiped
		}
		return Kept
	}
}

// consequences returns the grants to revoke once these posts are erased, and how many proposals become void.
func (o Order) consequences(affected []broker.Affected, ids []moderation.ID) (revoke []string, voided int) {
	fateOf := o.Fates(ids)
	for _, a := range affected {
		fate := fateOf(a)
		if fate == Revoked {
			revoke = append(revoke, a.Grant.ID)
		}
		if fate != Kept {
			voided += len(a.Waiting)
		}
	}
	return revoke, voided
}

// lift comes after the erasure, since it changes the posts that a block had set aside.
func (e *Eraser) lift(ctx context.Context, actor moderation.Actor, order Order) (lifted int, err error) {
	for _, ticked := range order.Blocks {
		blocks, err := e.Store.BlocksOf(ctx, ticked.Fingerprint)
		if err != nil {
			return lifted, err
		}
		if !slices.ContainsFunc(blocks, func(b moderation.Block) bool { return b.Site == ticked.Site && order.Moment.saw(b) }) {
			continue
		}
		if err := e.Store.Lift(ctx, actor, ticked.Site, ticked.Fingerprint); err != nil {
			return lifted, err
		}
		lifted++
	}
	return lifted, nil
}

func setOf(ids []moderation.ID) map[moderation.ID]bool {
	set := make(map[moderation.ID]bool, len(ids))
	for _, id := range ids {
		set[id] = true
	}
	return set
}
