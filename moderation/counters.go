package moderation

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/jmoiron/sqlx"

	"postern/internal/db"
)

// Changes add to slot 0 of a counter, and each process's doors to one of the others.
const doorSlots = 8

// Counters by the hour, and running totals. Each shelf has two totals as well.
const (
	countPosts    = "posts"
	countAttempts = "attempts"
	countRefusal  = "refusal " // and the rule's code

	totalOverflow = "evidence overflow"
	totalImported = "imported" // of no site
	totalErased   = "erased"   // on request, and of no site
	totalLessons  = "lessons"  // decisions that the spam rank could learn from
	totalRanked   = "ranked"   // the lessons that pending scores reflect
)

type counter struct {
	hour       int64
	site, name string
}

func hourly(at time.Time, site, name string) counter { return counter{at.Unix() / 3600, site, name} }

func total(site, name string) counter { return counter{0, site, name} }

func shelfTotal(site string, sh shelf, indexed bool) counter {
	if indexed {
		return total(site, "shelf "+strconv.Itoa(int(sh)))
	}
	return total(site, "unindexed "+strconv.Itoa(int(sh)))
}

// counts holds counters' values, or amounts to add to them.
type counts map[counter]int

const addCounts = `
	INSERT INTO counters (hour, site, name, slot, n) VALUES ...
	ON CONFLICT (hour, site, name, slot) DO UPDATE SET n = counters.n + excluded.n`

// save adds to the stored counters, in one order so that writers cannot deadlock.
func (c counts) save(ctx context.Context, tx *db.Tx, slot int64) error {
	var rows [][]any
	for _, key := range slices.SortedFunc(maps.Keys(c), func(a, b counter) int {
		return cmp.Or(cmp.Compare(a.hour, b.hour), cmp.Compare(a.site, b.site), cmp.Compare(a.name, b.name))
	}) {
		if c[key] != 0 {
			rows = append(rows, []any{key.hour, key.site, key.name, slot, c[key]})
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
		var n int
		err := rows.Scan(&key.hour, &key.site, &key.name, &n)
		c[key] += n
		return err
	}, `SELECT hour, site, name, n FROM counters WHERE hour BETWEEN $1 AND $2`, first, last)
	return c, err
}

func readTotals(ctx context.Context, q db.Querier) (counts, error) { return readCounts(ctx, q, 0, 0) }

// sites lists those within the limit that have a counter.
func (c counts) sites(limit Sites) []string {
	var sites []string
	for key := range c {
		if key.site != "" && limit.has(key.site) && !slices.Contains(sites, key.site) {
			sites = append(sites, key.site)
		}
	}
	slices.Sort(sites)
	return sites
}

func (c counts) on(site string, sh shelf) int {
	return c[shelfTotal(site, sh, true)] + c[shelfTotal(site, sh, false)]
}

func (c counts) pending(site string) int {
	return c.on(site, shelfOrdinary) + c.on(site, shelfAttempts) + c.on(site, shelfBlocked)
}

func (c counts) unindexed(limit Sites) (n int) {
	for _, site := range c.sites(limit) {
		for sh := range shelfCount {
			n += c[shelfTotal(site, sh, false)]
		}
	}
	return n
}

func (c counts) tally(limit Sites) (t Tally) {
	for _, site := range c.sites(limit) {
		for sh := range shelfCount {
			t.add(sh, c.on(site, sh))
		}
	}
	return t
}

// Tally counts the submissions of the sites, in time that does not grow with them.
func (s *Store) Tally(ctx context.Context, sites Sites) (Tally, error) {
	totals, err := readTotals(ctx, s.db)
	return totals.tally(sites), err
}
