package moderation

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"postern/internal/db"
)

// Selection is what a moderator chose. A submission in Seen counts as it was seen, or not
// at all, whichever group or list holds it too.
type Selection struct {
	Seen   []Seen
	Groups []Matching // the near-copies that stood behind some of Seen
	Lists  []Matching

	// What was left out, whatever else covers it.
	Spared       []ID
	SparedGroups []KeySet
}

// Matching stands for the submissions that a list counted, but did not show.
// Whatever arrived or changed after its mark is left alone.
type Matching struct {
	Filter Filter
	Mark   Mark
	// Since, if set, is when the list was first shown: what has changed after that is left alone too.
	Since Mark
	// Narrow holds the submissions that meet the list's other conditions, such as a
	// search. It is nil if the filter says it all.
	Narrow KeySet
}

// keys is the set of what the list would hold under a filter.
func (m Matching) keys(s *Store, sites Sites, f Filter) KeySet {
	if m.Narrow == nil {
		return s.KeySet(sites, f)
	}
	return m.Narrow.And(s.KeySet(sites, f))
}

// counted is the range that the list's count covered, to be read in parts.
func (m Matching) counted() Range { return Range{Below: Key(m.Mark) + 1, Limit: rowsPerChange} }

// Selected returns up to limit of the submissions that a decision on the selection would
// reach now. The outcome names what it would leave alone.
func (s *Store) Selected(ctx context.Context, sites Sites, chosen Selection, limit int) ([]Submission, Outcome, error) {
	var outcome Outcome
	found := map[Key]Submission{}
	err := s.coverageOf(sites, chosen, &outcome).each(ctx, func(part chooser) error {
		subs, err := part(s.db)
		for _, sub := range subs {
			if len(found) == limit {
				return errEnough
			}
			found[sub.Key] = sub
		}
		return err
	})
	if err != nil && !errors.Is(err, errEnough) {
		return nil, outcome, err
	}
	return slices.SortedFunc(maps.Values(found), func(a, b Submission) int { return cmp.Compare(a.Key, b.Key) }), outcome, nil
}

// coverage works out what a selection covers, and reports what has changed under it.
type coverage struct {
	Selection
	store   *Store
	sites   Sites
	single  map[Key]bool // seen or spared, so no group or list decides them
	outcome *Outcome
}

// chooser returns up to rowsPerChange submissions of a selection, as they are in q.
type chooser func(q db.Querier) ([]Submission, error)

func (s *Store) coverageOf(sites Sites, chosen Selection, outcome *Outcome) *coverage {
	c := &coverage{Selection: chosen, store: s, sites: sites, single: map[Key]bool{}, outcome: outcome}
	for _, id := range chosen.Spared {
		c.single[s.KeyOfID(id)] = true
	}
	c.Seen = slices.DeleteFunc(slices.Clone(chosen.Seen), func(seen Seen) bool { return c.single[s.KeyOfID(seen.ID)] })
	for _, seen := range c.Seen {
		c.single[s.KeyOfID(seen.ID)] = true
	}
	return c
}

// each calls visit for each part of the selection.
func (c *coverage) each(ctx context.Context, visit func(chooser) error) error {
	defer c.outcome.nameEachOnce()
	for part := range slices.Chunk(c.Seen, rowsPerChange) {
		if err := visit(func(q db.Querier) ([]Submission, error) { return c.store.unchanged(ctx, q, c.sites, part, c.outcome) }); err != nil {
			return err
		}
	}
	for i, m := range slices.Concat(c.Groups, c.Lists) {
		err := m.keys(c.store, c.sites, m.Filter).eachPart(ctx, m.counted(), func(keys []Key) error {
			keys, err := c.withoutSpared(ctx, keys)
			if err != nil {
				return err
			}
			return visit(func(q db.Querier) ([]Submission, error) {
				return c.unchangedSince(ctx, q, keys, cmp.Or(m.Since, m.Mark))
			})
		})
		if err != nil {
			return err
		}
		if err := c.nameDeparted(ctx, m, i < len(c.Groups)); err != nil {
			return err
		}
	}
	return nil
}

func (c *coverage) withoutSpared(ctx context.Context, keys []Key) ([]Key, error) {
	keys = slices.DeleteFunc(keys, func(key Key) bool { return c.single[key] })
	for _, group := range c.SparedGroups {
		if len(keys) == 0 {
			break
		}
		members, err := group(ctx, Range{Among: keys})
		if err != nil {
			return nil, err
		}
		keys = slices.DeleteFunc(keys, func(key Key) bool { _, member := slices.BinarySearch(members, key); return member })
	}
	return keys, nil
}

// unchangedSince takes a later arrival for unchanged: its revision is its key until it is decided.
func (c *coverage) unchangedSince(ctx context.Context, q db.Querier, keys []Key, mark Mark) ([]Submission, error) {
	subs, err := c.store.load(ctx, q, c.sites, keys)
	return c.outcome.dropStale(subs, func(s *Submission) bool { return s.revision > max(mark, Mark(s.Key)) }), err
}

// nameDeparted reports what a list had counted, and other decisions have taken out of it since.
func (c *coverage) nameDeparted(ctx context.Context, m Matching, group bool) error {
	since := m.Filter.inPlace(db.Where(`batch > ? AND batch <> ? AND seq <= ?`, m.Mark, c.outcome.Batch, m.Mark))
	decided := func(limit int) (keys []Key, err error) {
		err = c.store.db.Select(ctx, &keys, `SELECT seq FROM undo`+since.Ordered(`batch, seq`, limit), since.Args...)
		return keys, err
	}
	departed, err := decided(rowsPerChange)
	switch {
	case err != nil || len(departed) < rowsPerChange:
	case group && m.Narrow != nil: // its card may have been on the screen through a whole wave, so its members are fewer
		departed = nil
		err = m.Narrow.eachPart(ctx, m.counted(), func(members []Key) error {
			var some []Key
			w := since.And(`seq = ANY(?)`, members)
			err := c.store.db.Select(ctx, &some, `SELECT seq FROM `+c.store.db.Using("undo", "by_submission")+w.SQL, w.Args...)
			departed = append(departed, some...)
			return err
		})
	default:
		departed, err = decided(0)
	}
	if err != nil {
		return err
	}
	anyPlace := m.Filter
	anyPlace.State, anyPlace.Lane = "", ""
	for part := range slices.Chunk(departed, rowsPerChange) {
		keys, err := m.keys(c.store, c.sites, anyPlace)(ctx, Range{Among: part, Limit: len(part)})
		if err != nil {
			return err
		}
		if keys, err = c.withoutSpared(ctx, keys); err != nil {
			return err
		}
		if _, err := c.unchangedSince(ctx, c.store.db, keys, m.Mark); err != nil {
			return err
		}
	}
	return nil
}
