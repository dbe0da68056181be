package triage

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"postern/internal/db"
	"postern/moderation"
)

// Health is what Check found.
type Health struct {
	Posts    int  // that have a row
	Unsorted bool // others wait for one, or the tables for their first step
	Failed   int  // rows whose text could not be analysed
	Wrong    int  // rows, words and groups that are missing, left over or out of date
}

// Check compares the index with the store. It only reads, and posts and decisions go on meanwhile.
func (x *Index) Check(ctx context.Context) (Health, error) {
	if _, err := x.readState(ctx, x.tables); err != nil && !errors.Is(err, os.ErrNotExist) && !db.MissingTable(err) {
		return Health{}, err
	}
	s, b, err := x.progress(ctx)
	if err != nil {
		return Health{}, err
	}
	h := Health{Unsorted: !b.empty()}
	if !s.usable() {
		return h, nil
	}
	if err := x.checkFile(ctx); err != nil {
		return Health{}, err
	}
	if err := x.tables.Get(ctx, &h.Wrong, countInconsistent); err != nil {
		return Health{}, err
	}
	differing, err := x.compare(ctx, s, &h)
	if err != nil {
		return Health{}, err
	}
	err = x.excuseChanged(ctx, s.Applied, differing)
	h.Wrong += len(differing)
	return h, err
}

func (x *Index) checkFile(ctx context.Context) error {
	if x.db.Postgres() {
		return nil
	}
	var damage string // names pages and tables, never a value
	err := x.tables.Snapshot(ctx, func(q db.Querier) error {
		// FTS5's check trusts what this connection last read of the index, which only a query refreshes.
		if err := q.Select(ctx, new([]int64), `SELECT rowid FROM triage_search LIMIT 1`); err != nil {
			return err
		}
		return q.Get(ctx, &damage, `PRAGMA quick_check(1)`)
	})
	if err != nil {
		return err
	}
	if damage != "ok" {
		return fmt.Errorf("%s is damaged: %s", db.DerivedFile, strings.ReplaceAll(damage, "\n", " "))
	}
	return nil
}

// One statement, so that it sees one moment.
const countInconsistent = `
	WITH waiting AS (
		SELECT copy_group, lane, count(*) AS size, sum(CASE WHEN behind THEN 0 ELSE 1 END) AS cards
		FROM triage_posts WHERE copy_group <> 0 AND lane <> '' GROUP BY copy_group, lane)
	SELECT (SELECT count(*) FROM (SELECT seq FROM triage_posts EXCEPT SELECT rowid FROM triage_search) AS without_words)
		+ (SELECT count(*) FROM triage_search AS s WHERE NOT EXISTS (SELECT 1 FROM triage_posts WHERE seq = s.rowid))
		+ (SELECT count(*) FROM triage_posts WHERE behind AND (copy_group = 0 OR lane = ''))
		+ (SELECT count(*) FROM waiting FULL JOIN triage_groups AS stored USING (copy_group, lane)
			WHERE coalesce(waiting.size, 0) <> coalesce(stored.size, 0) OR coalesce(cards, 0) <> 1)`

// compare returns the keys up to the state's newest whose rows differ from their submissions.
func (x *Index) compare(ctx context.Context, s state, h *Health) (map[moderation.Key]bool, error) {
	differing := map[moderation.Key]bool{}
	for r := (moderation.Range{Below: s.Newest + 1, Limit: loadRows}); r.Above < s.Newest; {
		keys, err := x.store.Keys(ctx, nil, moderation.Filter{}, r)
		if err != nil {
			return nil, err
		}
		subs, err := x.store.Load(ctx, nil, keys)
		if err != nil {
			return nil, err
		}
		last := s.Newest
		if len(keys) == r.Limit {
			last = keys[len(keys)-1]
		}
		posts, err := readPosts(ctx, x.tables, db.Where(`seq > ? AND seq <= ?`, r.Above, last))
		if err != nil {
			return nil, err
		}
		for key, p := range posts {
			differing[key] = true
			if h.Posts++; p.failed {
				h.Failed++
			}
		}
		for i := range subs {
			if differing[subs[i].Key] = true; posts[subs[i].Key].mirrors(&subs[i]) {
				delete(differing, subs[i].Key)
			}
		}
		r = r.Past(last)
	}
	return differing, nil
}

// excuseChanged drops the keys that have changed since a mark, and so may rightly differ.
func (x *Index) excuseChanged(ctx context.Context, since moderation.Mark, differing map[moderation.Key]bool) error {
	for len(differing) > 0 {
		changes, err := x.store.Changes(ctx, since, stepRows)
		if err != nil {
			return err
		}
		if len(changes) == 0 {
			break
		}
		for _, c := range changes {
			since = c.Mark
			for _, key := range c.Keys {
				delete(differing, key)
			}
		}
	}
	return nil
}
