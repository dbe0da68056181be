package triage

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"postern/internal/db"
	"postern/moderation"
	"postern/moderation/detect"
)

// sorted is next for a list of pending posts that is grouped or ranked. It merges those that
// the index has with the newer ones, which stand alone and have no rank.
func (l *list) sorted(ctx context.Context, after position, limit int) ([]position, error) {
	found, err := l.indexed(ctx, after, limit)
	if err != nil {
		return nil, err
	}
	newer, err := l.newer(ctx, after, limit)
	if err != nil {
		return nil, err
	}
	found = append(found, newer...)
	slices.SortFunc(found, func(a, b position) int { return cmp.Or(cmp.Compare(a.Score, b.Score), cmp.Compare(a.Seq, b.Seq)) })
	if l.reverse() {
		slices.Reverse(found)
	}
	return found[:min(len(found), limit)], nil
}

// unranked is a score that sorts after all real ones.
func (l *list) unranked() int64 {
	switch {
	case !l.ranked():
		return 0
	case l.reverse():
		return -1
	}
	return 101
}

func (l *list) newer(ctx context.Context, after position, limit int) ([]position, error) {
	if l.derived() {
		return nil, nil
	}
	r := l.upToMark(limit)
	if r.Above = l.state.Newest; after.Score == l.unranked() {
		r = r.Past(after.Seq)
	}
	keys, err := l.store.Keys(ctx, l.sites, l.Filter, r)
	return positionsAt(l.unranked(), keys), err
}

// indexed returns the first rows of each part of an index that holds some in order.
func (l *list) indexed(ctx context.Context, after position, limit int) (found []position, err error) {
	if l.state.Newest == 0 {
		return nil, nil
	}
	r := moderation.Range{Below: l.state.Newest + 1, Reverse: l.reverse()}
	w := db.Where(`lane <> ''`).AndIf(l.Thread != 0, `thread = ?`, l.Thread).AndIf(l.Signal != 0, `signals & ? <> 0`, int64(l.Signal))
	columns, index, order := "seq", "cards", r.InIndex("seq")
	past := ">"
	if l.reverse() {
		past = "<"
	}
	switch {
	case !l.ranked():
		w, r = w.And(`NOT behind`), r.Past(after.Seq)
	case l.Group != "":
		const perScore = detect.MaxLikeness + 1
		w = w.And(`model <> 0 AND copy_group = ? AND grouped <= ?`, l.store.KeyOfID(l.Group), l.state.Step).
			AndIf(after.Seq != 0, `(score, likeness, seq) `+past+` (?, ?, ?)`, after.Score/perScore, after.Score%perScore, after.Seq)
		columns, index, order = fmt.Sprintf("score * %d + likeness AS score, seq", perScore), "copies_by_rank", r.Order("triage_posts.score", "likeness", "seq")
	default:
		w = w.AndIf(after.Seq != 0, `(score, seq) `+past+` (?, ?)`, after.Score, after.Seq)
		columns, index, order = "score, seq", "by_rank", r.Order("score", "seq")
	}
	if r.Among, err = l.few(ctx); err != nil {
		return nil, err
	}
	if r.Among != nil {
		index = ""
	}
	for _, part := range l.parts(r.Bound(w, "seq"), r.Among != nil) {
		var some []position
		query := `SELECT ` + columns + ` FROM ` + l.posts(index) + part.Ordered(order, limit)
		if err := l.tables.Select(ctx, &some, query, part.Args...); err != nil {
			return nil, err
		}
		found = append(found, some...)
	}
	return found, nil
}

// few returns the keys of all matches where those are few, and so cheaper to sort than to
// seek in the order of rank. The index knows no senders and no standings: the quota keeps one
// sender's posts few, and the unproven ones are some thousands.
func (l *list) few(ctx context.Context) ([]moderation.Key, error) {
	switch {
	case !l.Narrow() && l.Group == "":
		return nil, nil
	case len(l.counted) <= countLimit:
		return append([]moderation.Key{}, l.counted...), nil
	case l.Sender != 0 || l.ByArrival():
		keys, err := l.store.Keys(ctx, l.sites, l.plain(), l.upToMark(0))
		return append([]moderation.Key{}, keys...), err
	}
	return nil, nil
}

func (l *list) parts(w db.Conditions, few bool) (parts []db.Conditions) {
	if few {
		return []db.Conditions{w}
	}
	if l.Group != "" { // it lies on one site, and counting has found it there
		for _, p := range l.Places() {
			parts = append(parts, w.And(`lane = ?`, p.Lane))
		}
		return parts
	}
	for _, site := range l.totals.Sites(l.sites, l.Filter) {
		for _, p := range l.Places() {
			parts = append(parts, w.And(`site = ? AND lane = ? AND behind = ?`, site, p.Lane, false))
			if !l.grouped() {
				parts = append(parts, w.And(`site = ? AND lane = ? AND behind = ?`, site, p.Lane, true))
			}
		}
	}
	return parts
}
