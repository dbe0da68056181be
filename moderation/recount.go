package moderation

import (
	"context"
	"maps"

	"github.com/jmoiron/sqlx"

	"postern/internal/db"
)

// drift is what has to be added to the stored counts for them to match the rows.
type drift struct {
	totals  counts
	threads []threadChange
}

const (
	countPlaces = `SELECT site, state, lane, count(*), max(seq) FROM submissions GROUP BY site, state, lane`

	selectThreadDrift = `
		SELECT thread, min(site), min(page), sum(n) FROM (
			SELECT thread, site, page, 1 AS n FROM submissions WHERE state = 'approved'
			UNION ALL SELECT thread, site, page, -comments FROM threads) AS both_counts
		GROUP BY thread HAVING sum(n) <> 0`
)

func (s *Store) measureDrift(ctx context.Context, q db.Querier) (drift, error) {
	totals, err := s.readTotals(ctx, q)
	if err != nil {
		return drift{}, err
	}
	d := drift{totals: counts{}}
	for _, site := range totals.Sites(nil, Filter{}) {
		for _, p := range places() {
			d.totals[total(site, p.counterName())] = -totals.counts[total(site, p.counterName())]
		}
	}
	err = q.Each(ctx, func(rows *sqlx.Rows) error {
		var (
			site    string
			p       Place
			n       int
			highest Mark
		)
		err := rows.Scan(&site, &p.State, &p.Lane, &n, &highest)
		d.totals[total(site, p.counterName())] += n
		d.totals[total("", totalRevision)] = max(d.totals[total("", totalRevision)], int(highest-totals.Mark()))
		return err
	}, countPlaces)
	if err != nil {
		return drift{}, err
	}
	maps.DeleteFunc(d.totals, func(_ counter, n int) bool { return n == 0 })
	err = q.Each(ctx, func(rows *sqlx.Rows) error {
		var t threadChange
		err := rows.Scan(&t.Key, &t.Site, &t.Page, &t.added)
		d.threads = append(d.threads, t)
		return err
	}, selectThreadDrift)
	return d, err
}

// Miscounted returns how many of the running totals and of the threads' counts of
// comments differ from the rows. Writers go on meanwhile.
func (s *Store) Miscounted(ctx context.Context) (n int, err error) {
	err = s.db.Snapshot(ctx, func(q db.Querier) error {
		d, err := s.measureDrift(ctx, q)
		n = len(d.totals) + len(d.threads)
		return err
	})
	return n, err
}

// Recount corrects what Miscounted finds, and returns how many counts that were.
func (s *Store) Recount(ctx context.Context, actor Actor) (n int, err error) {
	err = s.change(ctx, actor, func(c *change) error {
		d, err := s.measureDrift(ctx, c)
		if err != nil {
			return err
		}
		maps.Copy(c.counts, d.totals)
		c.revision = max(c.revision, c.totals.Mark()+Mark(d.totals[total("", totalRevision)]))
		for _, t := range d.threads {
			c.touch(t.ThreadInfo).added = t.added
		}
		if n = len(d.totals) + len(d.threads); n > 0 {
			c.note("recount", "", "", "")
		}
		return nil
	})
	return n, err
}
