package triage

import (
	"context"
	"errors"

	"postern/internal/db"
	"postern/moderation"
	"postern/moderation/detect"
)

// inIndex is the set that meets a query's search, group and near_copy, as they stood at a step.
func (x *Index) inIndex(q Query, step int64) moderation.KeySet {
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

// matches is the set of all that a query asks for.
func (x *Index) matches(sites moderation.Sites, q Query, step int64) moderation.KeySet {
	inStore := x.store.KeySet(sites, q.plain())
	if !q.derived() {
		return inStore
	}
	return x.inIndex(q, step).And(inStore)
}

// ErrRebuilt is the error of a decision on a search or a group that the index has since forgotten.
var ErrRebuilt = errors.New("search and groups were rebuilt after this list was shown, so load it again")

// Matching selects, for a decision, what a query matched in the listing that gave the mark.
func (x *Index) Matching(q Query, mark Mark) moderation.Matching {
	m := moderation.Matching{Filter: q.plain(), Mark: mark.store}
	if !q.derived() {
		return m
	}
	m.Narrow = x.unlessRebuilt(x.inIndex(q, mark.step), mark)
	return m
}

// MayHaveHeld returns all that a group can have held in the listing that gave the mark, and all
// that it holds now. Whatever has been regrouped since may have left it.
func (x *Index) MayHaveHeld(group moderation.ID, mark Mark) moderation.KeySet {
	held := db.Where(`(copy_group = ? OR added <= ? AND grouped > ?)`, x.store.KeyOfID(group), mark.step, mark.step)
	return x.unlessRebuilt(func(ctx context.Context, r moderation.Range) (keys []moderation.Key, err error) {
		w := r.Bound(held, "seq")
		err = x.tables.Select(ctx, &keys, `SELECT seq FROM `+x.posts("")+w.Ordered(r.Order("seq"), r.Limit), w.Args...)
		return keys, err
	}, mark)
}

func (x *Index) unlessRebuilt(set moderation.KeySet, mark Mark) moderation.KeySet {
	return func(ctx context.Context, r moderation.Range) ([]moderation.Key, error) {
		keys, err := set(ctx, r)
		if s, _ := x.readState(ctx, x.tables); !s.usable() || s.Built > mark.step {
			return nil, ErrRebuilt
		}
		return keys, err
	}
}

// InStore returns the store's part of the mark.
func (m Mark) InStore() moderation.Mark { return m.store }
