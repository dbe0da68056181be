package triage

import (
	"context"
	"errors"

	"postern/internal/db"
	"postern/moderation"
	"postern/moderation/detect"
)

// source returns the keys in a range that meet some of a query's conditions.
type source func(context.Context, moderation.Range) ([]moderation.Key, error)

// inIndex is the source for a query's search, group and near_copy, as they stood at a step.
func (x *Index) inIndex(q Query, step int64) source {
	copies := q.Group != "" || q.Signal == detect.NearCopy
	w := db.Where(`added <= ?`, step).
		AndIf(copies, `copy_group <> 0 AND grouped <= ?`, step).
		AndIf(q.Group != "", `copy_group = ?`, x.store.KeyOfID(q.Group))
	return func(ctx context.Context, r moderation.Range) ([]moderation.Key, error) {
		if step == 0 { // there were no tables
			return nil, nil
		}
		if !q.Search.Empty() {
			return x.withWords(ctx, q.Search, w, r)
		}
		index, order := "", r.Order("seq")
		if q.Group != "" && r.Among == nil {
			index, order = "by_group", r.InIndex("seq")
		}
		var keys []moderation.Key
		w := r.Bound(w, "seq")
		err := x.tables.Select(ctx, &keys, `SELECT seq FROM `+x.posts(index)+w.Ordered(order, r.Limit), w.Args...)
		return keys, err
	}
}

// inStore is the source for the rest of a query.
func (x *Index) inStore(sites moderation.Sites, q Query) source {
	return func(ctx context.Context, r moderation.Range) ([]moderation.Key, error) {
		return x.store.Keys(ctx, sites, q.plain(), r)
	}
}

// matches is the source for all of a query.
func (x *Index) matches(sites moderation.Sites, q Query, step int64) source {
	if !q.derived() {
		return x.inStore(sites, q)
	}
	return both(x.inIndex(q, step), x.inStore(sites, q))
}

// stride is the fewest keys that both asks a source for.
const stride = 500

// both is the source of the keys that two sources share. Nobody knows which has fewer, so they
// take turns: one gives its next keys, and the other says which of those it has too.
func both(first, second source) source {
	return func(ctx context.Context, r moderation.Range) (found []moderation.Key, err error) {
		limit := r.Limit
		r.Limit = max(limit, stride)
		for a, b := first, second; len(found) < limit; a, b = b, a {
			next, err := a(ctx, r)
			if err != nil {
				return nil, err
			}
			if len(next) == 0 {
				break
			}
			shared, err := b(ctx, moderation.Range{Among: next, Reverse: r.Reverse})
			if err != nil {
				return nil, err
			}
			if found = append(found, shared...); len(next) < r.Limit {
				break
			}
			r = r.Past(next[len(next)-1])
		}
		return found[:min(len(found), limit)], nil
	}
}

// ErrRebuilt is the error of a decision on a search or a group that the index has since forgotten.
var ErrRebuilt = errors.New("search and groups were rebuilt after this list was shown, so load it again")

// Matching selects, for a decision, what a query matched in the listing that gave the mark.
func (x *Index) Matching(sites moderation.Sites, q Query, mark Mark) moderation.Matching {
	m := moderation.Matching{Filter: q.plain(), Mark: mark.store}
	if !q.derived() {
		return m
	}
	matches := x.matches(sites, q, mark.step)
	if q.Group != "" { // with the members that have left the list, so that the store can say who decided them
		matches = x.inIndex(q, mark.step)
	}
	m.Narrow = func(ctx context.Context, r moderation.Range) ([]moderation.Key, error) {
		keys, err := matches(ctx, r)
		if s, _ := x.readState(ctx, x.tables); !s.usable() || s.Built > mark.step {
			return nil, ErrRebuilt
		}
		return keys, err
	}
	return m
}
