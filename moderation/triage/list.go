package triage

import (
	"context"
	"slices"
	"time"

	"postern/moderation"
)

const (
	// countLimit is where counting stops for a query that no counter answers.
	countLimit = 500

	// A list waits up to longestWait for a backlog of up to shortBacklog, so that it
	// shows the group of a post that has just come, and the effect of the last decision.
	shortBacklog = 5 * stepRows
	longestWait  = 2 * time.Second
)

// Listing is one page of a list.
type Listing struct {
	Items    []Item
	Next     Cursor // empty on the last page
	Total    int    // submissions that match, on all pages and inside groups
	More     bool   // counting stopped at Total
	Mark     Mark   // bounds a decision on all of them, or on a group
	Unsorted bool   // some posts are not yet searched, grouped or ranked
}

// List returns the page of up to limit submissions that follows the cursor.
func (x *Index) List(ctx context.Context, sites moderation.Sites, q Query, after Cursor, limit int) (Listing, error) {
	from, err := x.positionOf(after)
	if err != nil {
		return Listing{}, err
	}
	s, unsorted, err := x.await(ctx)
	if err != nil {
		return Listing{}, err
	}
	l := &list{Index: x, Query: q, sites: sites, state: s}
	listing, err := l.page(ctx, from, moderation.PageSize(limit))
	broken := x.tables.Broken(err)
	if broken {
		x.broken.Store(true)
	}
	if err != nil && s.usable() && (broken || !q.derived()) { // without the index, a search finds nothing and says why
		l, unsorted = &list{Index: x, Query: q, sites: sites}, true
		listing, err = l.page(ctx, from, moderation.PageSize(limit))
	}
	listing.Unsorted = unsorted
	return listing, err
}

// await gives the worker a moment to catch up, and returns how far the index can be trusted.
// If changes are still missing, any post may be in the wrong place, so Newest is zero.
func (x *Index) await(ctx context.Context) (s state, unsorted bool, err error) {
	s, b, err := x.progress(ctx)
	if err != nil {
		return state{}, false, err
	}
	wanted := state{Applied: b.Latest}
	if b.posts < stepRows {
		wanted.Newest = b.newest
	}
	behind := func() bool { return s.Applied < wanted.Applied || s.Newest < wanted.Newest }
	for deadline := time.Now().Add(longestWait); behind() && b.Size <= shortBacklog && x.following.Load() && time.Now().Before(deadline); {
		select {
		case x.wake <- struct{}{}:
		default:
		}
		time.Sleep(time.Millisecond)
		if latest, err := x.readState(ctx, x.tables); err == nil && latest.usable() && !b.Lost {
			s = latest
		}
	}
	if s.Applied < wanted.Applied {
		s.Newest = 0
	}
	return s, s.Newest < b.newest, nil
}

// list is one query at one moment.
type list struct {
	*Index
	Query
	sites  moderation.Sites
	state  state
	totals moderation.Totals

	counted []moderation.Key // the first matches by age, if counting had to find them
}

func (l *list) page(ctx context.Context, after position, limit int) (listing Listing, err error) {
	if l.totals, err = l.store.Totals(ctx); err != nil {
		return Listing{}, err
	}
	listing.Mark = Mark{l.totals.Mark(), l.state.Step}
	if listing.Total, listing.More, err = l.count(ctx); err != nil {
		return Listing{}, err
	}
	found, err := l.next(ctx, after, limit+1)
	if err != nil {
		return Listing{}, err
	}
	if len(found) > limit {
		found = found[:limit]
		listing.Next = l.cursorAt(found[limit-1])
	}
	keys := make([]moderation.Key, len(found))
	for i, p := range found {
		keys[i] = p.Seq
	}
	items, err := l.items(ctx, l.sites, l.state, keys)
	listing.Items = slices.DeleteFunc(items, func(item Item) bool { return !slices.Contains(l.Places(), item.Place) }) // decided meanwhile
	return listing, err
}

// upToMark is the range of the submissions that the list's mark covers, in its direction.
func (l *list) upToMark(limit int) moderation.Range {
	return moderation.Range{Below: moderation.Key(l.totals.Mark()) + 1, Reverse: l.reverse(), Limit: limit}
}

func (l *list) count(ctx context.Context) (n int, more bool, err error) {
	if !l.Narrow() && !l.derived() {
		return l.totals.In(l.sites, l.Filter), false, nil
	}
	if l.counted, err = l.matches(l.sites, l.Query, l.state.Step)(ctx, l.upToMark(countLimit+1)); err != nil {
		return 0, false, err
	}
	if len(l.counted) <= countLimit {
		return len(l.counted), false, nil
	}
	if l.Spans != nil && !l.derived() { // a flood's own, which are few enough
		all, err := l.store.Keys(ctx, l.sites, l.Filter, l.upToMark(0))
		return len(all), false, err
	}
	if l.Group == "" || l.Narrow() || !l.Search.Empty() || !l.pendingOnly() {
		return countLimit, true, nil
	}
	group := l.store.KeyOfID(l.Group)
	sizes, err := groupSizes(ctx, l.tables, []moderation.Key{group})
	for _, p := range l.Places() {
		n += sizes[groupLane{group, p.Lane}]
	}
	return n, false, err
}

// next returns the first rows after a position.
func (l *list) next(ctx context.Context, after position, limit int) ([]position, error) {
	if l.grouped() || l.ranked() && (l.state.Newest != 0 || !l.derived()) {
		return l.sorted(ctx, after, limit)
	}
	if after.Seq == 0 && (l.Narrow() || l.derived()) && limit <= countLimit {
		return positionsAt(0, l.counted[:min(limit, len(l.counted))]), nil
	}
	r := l.upToMark(limit).Past(after.Seq)
	if (l.Narrow() || l.derived()) && len(l.counted) <= countLimit { // it has found them all, perhaps by a long search
		r.Among = append([]moderation.Key{}, l.counted...)
		keys, err := l.store.Keys(ctx, l.sites, l.plain(), r)
		return positionsAt(0, keys), err
	}
	keys, err := l.matches(l.sites, l.Query, l.state.Step)(ctx, r)
	return positionsAt(0, keys), err
}

func positionsAt(score int64, keys []moderation.Key) []position {
	positions := make([]position, len(keys))
	for i, key := range keys {
		positions[i] = position{score, key}
	}
	return positions
}
