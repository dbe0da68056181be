package moderation

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"postern/internal/db"
)

// undoWindow is how long a decision can be undone.
const undoWindow = 24 * time.Hour

// ErrNoUndo is the error for a batch that is not the actor's, is too old or is already undone.
var ErrNoUndo = errors.New("there is nothing to undo")

// undoStep is a row's seq, the version that a decision gave it, and the shelf to return it to.
type undoStep [3]int64

func (c *change) saveUndo(ctx context.Context) error {
	if len(c.undo) == 0 {
		return nil
	}
	steps, err := json.Marshal(c.undo)
	if err != nil {
		return err
	}
	return c.exec(ctx, `INSERT INTO undo (revision, batch, actor, at, steps) VALUES ($1, $2, $3, $4, $5)`,
		c.revision, c.batch, c.actor.Name, db.At(c.now), string(steps))
}

// Undo reverses one of the actor's own decisions, with the blocks and the reply
// that it made. What someone has changed since is left alone and reported; if that
// is everything, the error is a *StaleError.
func (s *Store) Undo(ctx context.Context, actor Actor, batch Batch) (Outcome, error) {
	var revisions []int64
	err := s.db.Select(ctx, &revisions, `SELECT revision FROM undo WHERE batch = $1 AND actor = $2 AND at > $3 ORDER BY revision`,
		batch, actor.Name, db.At(s.options.Now().Add(-undoWindow)))
	if err != nil {
		return Outcome{}, err
	}
	var outcome Outcome
	for _, revision := range revisions {
		next := outcome
		if err := s.change(ctx, actor, func(c *change) error { return c.revert(ctx, revision, &next) }); err != nil {
			return outcome, err
		}
		outcome = next
	}
	if outcome.Done == 0 {
		return outcome, outcome.failure(ErrNoUndo)
	}
	return outcome, nil
}

func (c *change) revert(ctx context.Context, revision int64, outcome *Outcome) error {
	var stored []string
	if err := c.Select(ctx, &stored, `DELETE FROM undo WHERE revision = $1 RETURNING steps`, revision); err != nil || len(stored) == 0 {
		return err
	}
	var steps []undoStep
	if err := json.Unmarshal([]byte(stored[0]), &steps); err != nil {
		return err
	}
	versions, shelves := map[int64]int64{}, map[int64]shelf{}
	seqs := make([]int64, len(steps))
	for i, step := range steps {
		seqs[i], versions[step[0]], shelves[step[0]] = step[0], step[1], shelf(step[2])
	}
	rows, err := entries(ctx, c, c.actor.Sites, seqs)
	if err != nil {
		return err
	}
	outcome.Skipped += len(steps) - len(rows)
	if rows, err = c.dropStale(ctx, rows, outcome, func(e *entry) bool { return e.version != versions[e.seq] }); err != nil {
		return err
	}
	var flagged []int64
	for i := range rows {
		e := &rows[i]
		if e.withdrawn {
			shelves[e.seq] = afterWithdrawal(shelves[e.seq], e.signals)
		}
		c.record("undo", e, string(shelves[e.seq].state()))
		if e.shelf == shelfFlagged {
			flagged = append(flagged, e.seq)
		}
	}
	if err := c.shelve(ctx, rows, func(e *entry) shelf { return shelves[e.seq] }); err != nil {
		return err
	}
	outcome.Done += len(rows)
	if len(flagged) == 0 {
		return nil
	}
	lifted, err := c.unflag(ctx, flagged)
	outcome.Blocked += lifted
	return err
}
