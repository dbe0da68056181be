package moderation

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jmoiron/sqlx"

	"postern/internal/db"
)

// undoWindow is how long a decision can be undone.
const undoWindow = 24 * time.Hour

// ErrNoUndo is the error for a batch that is not the actor's, is too old or is already undone.
var ErrNoUndo = errors.New("there is nothing to undo")

// undoStep returns one submission to a place, if it still has the version that the decision gave it.
type undoStep struct {
	key     Key
	version int64
	back    Place
}

// allowUndo adds steps to the decision's batch, which is named after its first change.
func (d *decision) allowUndo(ctx context.Context, c *change, steps ...undoStep) error {
	if d.outcome.Batch == 0 {
		d.outcome.Batch = Batch(c.revision)
	}
	rows := make([][]any, len(steps))
	for i, s := range steps {
		rows[i] = []any{int64(d.outcome.Batch), s.key, s.version, string(s.back.State), string(s.back.Lane), c.actor.Name, int64(db.At(c.now))}
	}
	_, err := c.Insert(ctx, `INSERT INTO undo (batch, seq, version, state, lane, actor, at) VALUES ... ON CONFLICT DO NOTHING`, rows)
	return err
}

// Undo reverses one of the actor's own decisions, with the blocks and the reply
// that it made. What someone has changed since is left alone and reported; if that
// is everything, the error is a *StaleError.
func (s *Store) Undo(ctx context.Context, actor Actor, batch Batch) (Outcome, error) {
	var keys []Key
	err := s.db.Select(ctx, &keys, `SELECT seq FROM undo WHERE batch = $1 AND actor = $2 AND at > $3 ORDER BY seq`,
		batch, actor.Name, db.At(s.options.Now().Add(-undoWindow)))
	if err != nil {
		return Outcome{}, err
	}
	var outcome Outcome
	for part := range slices.Chunk(keys, rowsPerChange) {
		next := outcome
		if err := s.change(ctx, actor, func(c *change) error { return c.revert(ctx, batch, part, &next) }); err != nil {
			return outcome, err
		}
		outcome = next
	}
	if outcome.Done == 0 {
		return outcome, outcome.failure(ErrNoUndo)
	}
	return outcome, nil
}

func (c *change) revert(ctx context.Context, batch Batch, keys []Key, outcome *Outcome) error {
	steps := map[Key]undoStep{}
	var taken []Key
	err := c.Each(ctx, func(rows *sqlx.Rows) error {
		var s undoStep
		err := rows.Scan(&s.key, &s.version, &s.back.State, &s.back.Lane)
		steps[s.key], taken = s, append(taken, s.key)
		return err
	}, `DELETE FROM undo WHERE batch = $1 AND seq = ANY($2) RETURNING seq, version, state, lane`, batch, keys)
	if err != nil {
		return err
	}
	subs, err := c.load(ctx, taken)
	if err != nil {
		return err
	}
	outcome.Skipped += len(steps) - len(subs)
	subs = outcome.dropStale(subs, func(s *Submission) bool { return s.Version != steps[s.Key].version })
	back := func(s *Submission) Place {
		if s.Withdrawn {
			return afterWithdrawal(steps[s.Key].back, s.Signals)
		}
		return steps[s.Key].back
	}
	var flagged []Key
	for i := range subs {
		c.record("undo", &subs[i], string(back(&subs[i]).State))
		if subs[i].State == Flagged {
			flagged = append(flagged, subs[i].Key)
		}
	}
	if err := c.put(ctx, subs, back); err != nil {
		return err
	}
	outcome.Done += len(subs)
	if len(flagged) == 0 {
		return nil
	}
	lifted, err := c.unflag(ctx, flagged)
	outcome.Blocked += lifted
	return err
}
