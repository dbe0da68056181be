package moderation

import (
	"context"
	"maps"
	"slices"
	"time"

	"postern/internal/db"
)

// keptDecisions is how long the history lists a decision. The audit log keeps it for good.
const keptDecisions = 30 * 24 * time.Hour

// Batch names one decision, with all the submissions that it changed.
type Batch int64

// Decision is one entry of the history, as far as it reached the caller's sites.
type Decision struct {
	Batch  Batch
	By     string
	At     db.Time
	Action string // as in the audit log; empty if it is not known
	Size   int    // how many submissions it changed, a reply included

	Undone   int // how many of those have been put back
	UndoneBy string
}

const (
	insertUndo     = `INSERT INTO undo (batch, seq, version_before, version, state, lane) VALUES ... ON CONFLICT DO NOTHING`
	addToDecisions = `
		INSERT INTO decisions (batch, site, actor, at, action, size) VALUES ...
		ON CONFLICT (batch, site) DO UPDATE SET action = excluded.action, size = decisions.size + excluded.size`
)

// remember adds submissions to the decision's batch, as they are before it changes them.
// A batch is named after its first change.
func (d *decision) remember(ctx context.Context, c *change, action string, subs ...Submission) error {
	if d.outcome.Batch == 0 {
		d.outcome.Batch = Batch(c.revision)
	}
	batch, sizes := int64(d.outcome.Batch), map[string]int{}
	var posts, sites [][]any
	for i := range subs {
		s := &subs[i]
		posts = append(posts, []any{batch, s.Key, s.Version, s.Version + 1, string(s.State), string(s.Lane)})
		sizes[s.Site]++
	}
	for _, site := range slices.Sorted(maps.Keys(sizes)) {
		sites = append(sites, []any{batch, site, c.actor.Name, int64(db.At(c.now)), action, sizes[site]})
	}
	if _, err := c.Insert(ctx, insertUndo, posts); err != nil {
		return err
	}
	_, err := c.Insert(ctx, addToDecisions, sites)
	return err
}

func (s *Store) decisions(ctx context.Context, w db.Conditions, limit int) (found []Decision, err error) {
	grouped := db.Conditions{SQL: w.SQL + ` GROUP BY batch`}
	err = s.db.Select(ctx, &found, `
		SELECT batch, min(actor) AS "by", min(at) AS at, max(action) AS action, sum(size) AS size,
			sum(undone) AS undone, max(undone_by) AS undoneby
		FROM decisions`+grouped.Ordered(`batch DESC`, limit), w.Args...)
	return found, err
}

// History lists the decisions before a batch, or the latest if it is 0, newest first.
// If by is set, they are that actor's alone.
func (s *Store) History(ctx context.Context, sites Sites, by string, before Batch, limit int) ([]Decision, error) {
	return s.decisions(ctx, sites.limit(db.Conditions{}).AndIf(by != "", `actor = ?`, by).AndIf(before != 0, `batch < ?`, before), PageSize(limit))
}

// Decision returns one entry of the history, or ErrNotFound.
func (s *Store) Decision(ctx context.Context, sites Sites, batch Batch) (Decision, error) {
	found, err := s.decisions(ctx, sites.limit(db.Where(`batch = ?`, batch)), 1)
	if err != nil {
		return Decision{}, err
	}
	if len(found) == 0 {
		return Decision{}, ErrNotFound
	}
	return found[0], nil
}

// Decided returns a decision's submissions as they are now, oldest first and from after an id.
// Those that have been erased are not among them.
func (s *Store) Decided(ctx context.Context, sites Sites, batch Batch, after ID, limit int) ([]Submission, error) {
	var keys []Key
	w := sites.limit(db.Where(`batch = ? AND undo.seq > ? AND submissions.seq = undo.seq`, batch, s.KeyOfID(after)))
	if err := s.db.Select(ctx, &keys, `SELECT undo.seq FROM undo CROSS JOIN `+s.using("")+w.Ordered(`undo.seq`, PageSize(limit)), w.Args...); err != nil {
		return nil, err
	}
	return s.Load(ctx, sites, keys)
}

const deleteOldUndo = `DELETE FROM undo WHERE (batch, seq) IN (SELECT batch, seq FROM undo WHERE batch <= $1 LIMIT 5000)`

// sweepHistory goes in steps, since one decision can have a million rows.
func (s *Store) sweepHistory(ctx context.Context, now time.Time) error {
	var last Batch
	if err := s.db.Get(ctx, &last, `SELECT coalesce(max(batch), 0) FROM decisions WHERE at <= $1`, db.At(now.Add(-keptDecisions))); err != nil {
		return err
	}
	for deleted := int64(last); deleted > 0; {
		err := s.changeAndRest(ctx, system(), func(c *change) (err error) {
			if deleted, err = c.Exec(ctx, deleteOldUndo, last); err != nil {
				return err
			}
			if deleted > 0 {
				return nil
			}
			return c.exec(ctx, `DELETE FROM decisions WHERE batch <= $1`, last)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
