package moderation

import (
	"context"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"postern/internal/db"
	"postern/moderation/detect"
)

// Filter chooses submissions. Empty fields match all.
type Filter struct {
	Site   string
	State  State // Pending without a Lane is the main queue, which leaves out blocked senders
	Lane   Lane
	Thread ThreadKey
	Signal detect.Signals // any of them
	Sender Fingerprint

	Standing Standing // Proven or Unproven
	Spans    []Span   // any of them, in order
}

// Places returns those that the filter's state and lane allow.
func (f Filter) Places() []Place {
	return slices.DeleteFunc(places(), func(p Place) bool {
		mainQueue := f.State == Pending && f.Lane == ""
		return f.State != "" && p.State != f.State || f.Lane != "" && p.Lane != f.Lane || mainQueue && p.Lane == Blocked
	})
}

// inPlace adds the filter's conditions on the columns state and lane.
func (f Filter) inPlace(w db.Conditions) db.Conditions {
	return w.AndIf(f.State != "", `state = ?`, f.State).AndIf(f.Lane != "", `lane = ?`, f.Lane).AndIf(f.State == Pending && f.Lane == "", `lane <> 'blocked'`)
}

// inSpans adds the filter's spans, and their outer limits, which an index can use.
func (f Filter) inSpans(w db.Conditions) db.Conditions {
	if len(f.Spans) == 0 {
		return w
	}
	limits := []any{f.Spans[0].First, f.Spans[len(f.Spans)-1].Last}
	for _, s := range f.Spans {
		limits = append(limits, s.First, s.Last)
	}
	return w.And(`seq >= ? AND seq <= ? AND (FALSE`+strings.Repeat(` OR seq + 0 BETWEEN ? AND ?`, len(f.Spans))+`)`, limits...)
}

// Narrow reports whether the filter asks for more than a site, a state and a lane.
func (f Filter) Narrow() bool {
	return f.Thread != 0 || f.Signal != 0 || f.Sender != 0 || f.ByArrival()
}

// ByArrival reports whether the filter asks how or when a post came.
func (f Filter) ByArrival() bool { return f.Standing != "" || f.Spans != nil }

// Range is a stretch of keys, and the way to read it. The zero value is all, oldest first.
type Range struct {
	Above, Below Key   // exclusive
	Among        []Key // unless nil
	Reverse      bool
	Limit        int
}

// Past returns what is left of the range after a key, which may be 0.
func (r Range) Past(key Key) Range {
	switch {
	case key == 0:
	case !r.Reverse:
		r.Above = max(r.Above, key)
	case r.Below == 0 || key < r.Below:
		r.Below = key
	}
	return r
}

// before returns the part of the range that comes ahead of a key within it.
func (r Range) before(key Key) Range {
	if r.Reverse {
		r.Above = key
	} else {
		r.Below = key
	}
	return r
}

// Bound adds the range's conditions on a column of keys.
func (r Range) Bound(w db.Conditions, column string) db.Conditions {
	return w.AndIf(r.Above != 0, column+` > ?`, r.Above).AndIf(r.Below != 0, column+` < ?`, r.Below).AndIf(r.Among != nil, column+` = ANY(?)`, r.Among)
}

// Order returns an ORDER BY list in the range's direction.
func (r Range) Order(columns ...string) (order string) {
	for _, column := range columns {
		if order += ", " + column; r.Reverse {
			order += " DESC"
		}
	}
	return order[len(", "):]
}

// InIndex is Order for a column of keys that follows others in an index. That index has them
// NULLS FIRST, unlike the table's own, through which PostgreSQL would otherwise look for any common value.
func (r Range) InIndex(column string) string {
	if r.Reverse {
		return column + " DESC NULLS LAST"
	}
	return column + " NULLS FIRST"
}

// Keys returns the keys in a range whose submissions match the filter.
func (s *Store) Keys(ctx context.Context, sites Sites, f Filter, r Range) ([]Key, error) {
	return s.keys(ctx, s.db, sites, f, r)
}

// keys reads each part of an index that holds matching rows in order, and merges their
// first keys. A page thus costs the same however deep it is and however many rows are stored.
func (s *Store) keys(ctx context.Context, q db.Querier, sites Sites, f Filter, r Range) ([]Key, error) {
	parts, err := s.parts(ctx, q, sites, f, r)
	if err != nil {
		return nil, err
	}
	var found []Key
	for _, part := range parts {
		var some []Key
		w := f.inSpans(r.Bound(part.Conditions, "seq")).AndIf(f.Signal != 0, `signals & ? <> 0`, int64(f.Signal)).
			AndIf(f.Standing == Proven, `standing <> ''`).AndIf(f.Standing == Unproven, `standing = '' AND origin = 'form'`)
		order := r.InIndex("seq")
		if part.index == "" {
			order = r.Order("seq")
		}
		if err := q.Select(ctx, &some, `SELECT seq FROM `+s.using(part.index)+w.Ordered(order, r.Limit), w.Args...); err != nil {
			return nil, err
		}
		found = append(found, some...)
		if slices.Sort(found); r.Reverse {
			slices.Reverse(found)
		}
		if r.Limit != 0 && len(found) >= r.Limit { // the other parts need not look beyond
			found, r = found[:r.Limit], r.before(found[r.Limit-1])
		}
	}
	return found, nil
}

// part is a stretch of an index, in which the keys are in order.
type part struct {
	db.Conditions
	index string // empty for the table's own
}

func (s *Store) parts(ctx context.Context, q db.Querier, sites Sites, f Filter, r Range) ([]part, error) {
	if f.Site != "" {
		if !sites.has(f.Site) || strings.ContainsFunc(f.Site, unicode.IsControl) || !utf8.ValidString(f.Site) {
			return nil, nil
		}
		sites = Sites{f.Site}
	}
	anyPlace := sites.limit(db.Conditions{}).AndIf(f.Thread != 0, `thread = ?`, f.Thread).AndIf(f.Sender != 0, `fingerprint <> 0 AND fingerprint = ?`, f.Sender)
	inPlace := f.inPlace(anyPlace)
	switch {
	case r.Among != nil || len(sites) == 0 && f.State == "" && f.Lane == "" && !f.Narrow():
		return []part{{inPlace, ""}}, nil
	case f.Sender != 0: // the quota keeps those few
		return []part{{inPlace, "by_sender"}}, nil
	case f.Thread != 0:
		return f.partsByPlace(anyPlace, "by_thread"), nil
	}
	totals, err := s.readTotals(ctx, q)
	var parts []part
	for _, site := range totals.Sites(sites, f) {
		parts = append(parts, f.partsByPlace(db.Where(`site = ?`, site), "by_site")...)
	}
	return parts, err
}

func (f Filter) partsByPlace(w db.Conditions, index string) (parts []part) {
	for _, p := range f.Places() {
		parts = append(parts, part{w.And(`state = ? AND lane = ?`, p.State, p.Lane), index})
	}
	return parts
}

// Walk calls each with the matching submissions, oldest first and some hundreds at a time,
// starting after a key, until it returns an error. No query is open meanwhile, so each may
// take as long as it likes.
func (s *Store) Walk(ctx context.Context, sites Sites, f Filter, after Key, each func([]Submission) error) error {
	for r := (Range{Above: after, Limit: 128}); ; r.Limit = min(2*r.Limit, 1024) { // some callers want only one page
		keys, err := s.Keys(ctx, sites, f, r)
		if err != nil {
			return err
		}
		if len(keys) == 0 {
			return nil
		}
		subs, err := s.Load(ctx, sites, keys)
		if err != nil {
			return err
		}
		places := f.Places()
		if err := each(slices.DeleteFunc(subs, func(sub Submission) bool { return !slices.Contains(places, sub.Place) })); err != nil {
			return err
		}
		r = r.Past(keys[len(keys)-1])
	}
}
