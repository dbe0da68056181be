package moderation

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/jmoiron/sqlx"

	"postern/internal/db"
)

// Counters by the hour, and running totals. Each Place has a total as well.
const (
	countPosts    = "posts"
	countAttempts = "attempts"
	countRefusal  = "refusal " // and the rule's code

	totalOverflow         = "evidence overflow"
	totalSetAsideOverflow = "set-aside overflow"
	totalWeight           = "weight"            // of the posts in the main queue that are not withdrawn
	totalProven           = "proven or regular" // posts in the main queue
	totalFloodBegan       = "flood began"       // the Mark of the latest
	totalFloodEnded       = "flood ended"

	totalImported = "imported" // of no site
	totalChanges  = "changes"  // of no site: rows ever added to that table
	totalErasures = "erasures" // of no site: changes that erased something
	totalShredded = "shredded" // of no site: those of them that have left no trace
	totalRecounts = "recounts" // of no site
	totalRevision = "revision" // of no site: the latest Mark
)

type counter struct {
	hour       int64
	site, name string
}

func hourly(at time.Time, site, name string) counter { return counter{at.Unix() / 3600, site, name} }

func total(site, name string) counter { return counter{0, site, name} }

// counts holds counters' values, or amounts to add to them.
type counts map[counter]int

const addCounts = `
	INSERT INTO counters (hour, site, name, n) VALUES ...
	ON CONFLICT (hour, site, name) DO UPDATE SET n = counters.n + excluded.n`

// save adds to the stored counters, in one order so that writers cannot deadlock.
func (c counts) save(ctx context.Context, tx *db.Tx) error {
	var rows [][]any
	for _, key := range slices.SortedFunc(maps.Keys(c), func(a, b counter) int {
		return cmp.Or(cmp.Compare(a.hour, b.hour), cmp.Compare(a.site, b.site), cmp.Compare(a.name, b.name))
	}) {
		if c[key] != 0 {
			rows = append(rows, []any{key.hour, key.site, key.name, c[key]})
		}
	}
	_, err := tx.Insert(ctx, addCounts, rows)
	return err
}

// readCounts returns the counters of the hours from first to last.
func readCounts(ctx context.Context, q db.Querier, first, last int64) (counts, error) {
	c := counts{}
	err := q.Each(ctx, func(rows *sqlx.Rows) error {
		var key counter
		var n int64
		err := rows.Scan(&key.hour, &key.site, &key.name, &n)
		c[key] = int(n)
		return err
	}, `SELECT hour, site, name, n FROM counters WHERE hour BETWEEN $1 AND $2`, first, last)
	return c, err
}

// Totals counts the submissions at one moment, in time that does not grow with them.
type Totals struct {
	counts     counts
	configured []string
}

func (s *Store) readTotals(ctx context.Context, q db.Querier) (Totals, error) {
	c, err := readCounts(ctx, q, 0, 0)
	return Totals{c, s.options.Sites}, err
}

// Totals reads the running totals.
func (s *Store) Totals(ctx context.Context) (Totals, error) { return s.readTotals(ctx, s.db) }

func (t Totals) of(key counter) int { return t.counts[key] }

// Mark returns the moment that the totals describe.
func (t Totals) Mark() Mark { return Mark(t.counts[total("", totalRevision)]) }

// Sites lists the sites that the limit and the filter allow: those in the settings, and
// those that have left the settings but had submissions.
func (t Totals) Sites(limit Sites, f Filter) []string {
	sites := slices.Clone(t.configured)
	for key := range t.counts {
		sites = append(sites, key.site)
	}
	slices.Sort(sites)
	return slices.DeleteFunc(slices.Compact(sites), func(site string) bool {
		return site == "" || !limit.has(site) || f.Site != "" && site != f.Site
	})
}

// In counts the submissions in the filter's site, state and lane.
func (t Totals) In(limit Sites, f Filter) (n int) {
	for _, site := range t.Sites(limit, f) {
		for _, p := range f.Places() {
			n += t.counts[total(site, p.counterName())]
		}
	}
	return n
}

func (t Totals) tally(limit Sites) (tally Tally) {
	for _, site := range t.Sites(limit, Filter{}) {
		for _, p := range places() {
			tally.add(p, t.counts[total(site, p.counterName())])
		}
	}
	return tally
}

// Tally counts the submissions of the sites.
func (s *Store) Tally(ctx context.Context, sites Sites) (Tally, error) {
	totals, err := s.Totals(ctx)
	return totals.tally(sites), err
}
