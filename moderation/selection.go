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

	// What was left out, whatever else covers it. Of a group, only Narrow counts.
	Spared       []ID
	SparedGroups []Matching
}

// Matching stands for the submissions that a list counted, but did not show.
// Whatever arrived or changed after its mark is left alone.
type Matching struct {
	Filter Filter
	Mark   Mark
	// Since, if set, is when the list was first shown: a change after that counts as one after Mark.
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

// Selected returns up to limit of the submissions that a decision on the selection would
// reach now. The outcome names what it would leave alone.
func (s *Store) Selected(ctx context.Context, sites Sites, chosen Selection, limit int) ([]Submission, Outcome, error) {
	var outcome Outcome
	found := map[Key]Submission{}
	err := s.reachOf(sites, chosen, &outcome).each(ctx, func(part chooser) error {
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

// reach works out what a selection covers, and reports what has changed under it.
type reach struct {
	Selection
	store   *Store
	sites   Sites
	single  map[Key]bool // seen or spared, so no group or list decides them
	outcome *Outcome
}

// chooser returns up to rowsPerChange submissions of a selection, as they are in q.
type chooser func(q db.Querier) ([]Submission, error)

func (s *Store) reachOf(sites Sites, chosen Selection, outcome *Outcome) *reach {
	r := &reach{Selection: chosen, store: s, sites: sites, single: map[Key]bool{}, outcome: outcome}
	for _, id := range chosen.Spared {
		r.single[s.KeyOfID(id)] = true
	}
	r.Seen = slices.DeleteFunc(slices.Clone(chosen.Seen), func(seen Seen) bool { return r.single[s.KeyOfID(seen.ID)] })
	for _, seen := range r.Seen {
		r.single[s.KeyOfID(seen.ID)] = true
	}
	return r
}

// each calls visit for each part of the selection.
func (r *reach) each(ctx context.Context, visit func(chooser) error) error {
	defer r.outcome.nameEachOnce()
	for part := range slices.Chunk(r.Seen, rowsPerChange) {
		if err := visit(func(q db.Querier) ([]Submission, error) { return r.store.unchanged(ctx, q, r.sites, part, r.outcome) }); err != nil {
			return err
		}
	}
	for _, m := range slices.Concat(r.Groups, r.Lists) {
		err := m.keys(r.store, r.sites, m.Filter).eachPart(ctx, Range{Below: Key(m.Mark) + 1, Limit: rowsPerChange}, func(keys []Key) error {
			keys, err := r.withoutSpared(ctx, keys)
			if err != nil {
				return err
			}
			return visit(func(q db.Querier) ([]Submission, error) {
				return r.unchangedSince(ctx, q, keys, cmp.Or(m.Since, m.Mark))
			})
		})
		if err != nil {
			return err
		}
		if err := r.nameDeparted(ctx, m); err != nil {
			return err
		}
	}
	return nil
}

func (r *reach) withoutSpared(ctx context.Context, keys []Key) ([]Key, error) {
	keys = slices.DeleteFunc(keys, func(key Key) bool { return r.single[key] })
	for _, group := range r.SparedGroups {
		members, err := group.Narrow(ctx, Range{Among: keys})
		if err != nil {
			return nil, err
		}
		keys = slices.DeleteFunc(keys, func(key Key) bool { _, member := slices.BinarySearch(members, key); return member })
	}
	return keys, nil
}

func (r *reach) unchangedSince(ctx context.Context, q db.Querier, keys []Key, mark Mark) ([]Submission, error) {
	subs, err := r.store.load(ctx, q, r.sites, keys)
	return r.outcome.dropStale(subs, func(s *Submission) bool { return s.revision > mark }), err
}

// nameDeparted reports what a list had counted, and other decisions have taken out of it since.
func (r *reach) nameDeparted(ctx context.Context, m Matching) error {
	var departed []Key
	w := m.Filter.inPlace(db.Where(`batch > ? AND batch <> ? AND seq <= ?`, m.Mark, r.outcome.Batch, m.Mark))
	if err := r.store.db.Select(ctx, &departed, `SELECT seq FROM undo`+w.SQL, w.Args...); err != nil {
		return err
	}
	anyPlace := m.Filter
	anyPlace.State, anyPlace.Lane = "", ""
	for part := range slices.Chunk(departed, rowsPerChange) {
		keys, err := m.keys(r.store, r.sites, anyPlace)(ctx, Range{Among: part, Limit: len(part)})
		if err != nil {
			return err
		}
		if keys, err = r.withoutSpared(ctx, keys); err != nil {
			return err
		}
		if _, err := r.unchangedSince(ctx, r.store.db, keys, m.Mark); err != nil {
			return err
		}
	}
	return nil
}
