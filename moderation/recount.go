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
	at      Totals // when it was measured
}

func (d drift) size() int { return len(d.totals) + len(d.threads) }

const (
	countPlaces = `SELECT site, state, lane, count(*), max(seq) FROM submissions GROUP BY site, state, lane`

	sumMainQueues = `
		SELECT site, sum(CASE WHEN withdrawn THEN 0 ELSE 1 + padding END), count(nullif(standing, ''))
		FROM submissions WHERE state = 'pending' AND lane <> 'blocked' GROUP BY site`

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
	d := drift{totals: counts{}, at: totals}
	for _, site := range totals.Sites(nil, Filter{}) {
		for _, p := range places() {
			d.totals[total(site, p.counterName())] = -totals.of(total(site, p.counterName()))
		}
		for _, name := range []string{totalWeight, totalProven} {
			d.totals[total(site, name)] = -totals.of(total(site, name))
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
	err = q.Each(ctx, func(rows *sqlx.Rows) error {
		var site string
		var weight, proven int
		err := rows.Scan(&site, &weight, &proven)
		d.totals[total(site, totalWeight)] += weight
		d.totals[total(site, totalProven)] += proven
		return err
	}, sumMainQueues)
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

// readDrift reads every row, so it holds no lock. A change that comes meanwhile leaves the drift as it is.
func (s *Store) readDrift(ctx context.Context) (d drift, err error) {
	err = s.db.Snapshot(ctx, func(q db.Querier) (err error) {
		d, err = s.measureDrift(ctx, q)
		return err
	})
	return d, err
}

// Miscounted returns how many of the running totals and of the threads' counts of comments differ from the rows.
func (s *Store) Miscounted(ctx context.Context) (int, error) {
	d, err := s.readDrift(ctx)
	return d.size(), err
}

// Recount corrects what Miscounted finds, and returns how many counts that were.
func (s *Store) Recount(ctx context.Context, actor Actor) (int, error) {
	d, err := s.readDrift(ctx)
	if err != nil {
		return 0, err
	}
	if d.size() == 0 {
		return 0, nil
	}
	recounts := total("", totalRecounts)
	return d.size(), s.change(ctx, actor, func(c *change) error {
		if c.totals.counts[recounts] != d.at.counts[recounts] { // another one has just corrected the same
			return nil
		}
		maps.Copy(c.counts, d.totals)
		c.counts[recounts]++
		c.revision = max(c.revision, d.at.Mark()+Mark(d.totals[total("", totalRevision)]))
		for _, t := range d.threads {
			c.touch(t.ThreadInfo).added = t.added
		}
		c.note("recount", "", "", "")
		return nil
	})
}
