package moderation

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/jmoiron/sqlx"

	"postern/internal/db"
)

// undoWindow is how long a decision can be undone.
const undoWindow = 24 * time.Hour

// ErrNoUndo is the error for a batch that is not the actor's to undo, is too old or is already undone.
var ErrNoUndo = errors.New("there is nothing to undo")

// MayUndo reports whether Undo would try the decision for that actor.
func (s *Store) MayUndo(actor Actor, d Decision) bool {
	return (actor.Admin || d.By == actor.Name) && d.Undone < d.Size && s.options.Now().Sub(d.At.Time()) < undoWindow
}

// LastDecision returns the actor's latest decision that can be undone and that nobody
// has tried to, or ErrNoUndo. Undoing each in turn thus leads back through the day.
func (s *Store) LastDecision(ctx context.Context, actor Actor) (Decision, error) {
	var last []Batch
	w := actor.Sites.limit(db.Where(`actor = ? AND at > ? AND undone_at = 0`, actor.Name, db.At(s.options.Now().Add(-undoWindow))))
	if err := s.db.Select(ctx, &last, `SELECT batch FROM decisions`+w.Ordered(`at DESC, batch DESC`, 1), w.Args...); err != nil {
		return Decision{}, err
	}
	if len(last) == 0 {
		return Decision{}, ErrNoUndo
	}
	return s.Decision(ctx, actor.Sites, last[0])
}

// Undo reverses a decision, with the blocks and the reply that it made. What someone has
// changed since is left alone and reported; if that is everything, the error is a *StaleError.
// A change that has itself been undone does not count.
func (s *Store) Undo(ctx context.Context, actor Actor, batch Batch) (Outcome, error) {
	d, err := s.Decision(ctx, actor.Sites, batch)
	if errors.Is(err, ErrNotFound) || err == nil && !s.MayUndo(actor, d) {
		return Outcome{}, ErrNoUndo
	}
	if err != nil {
		return Outcome{}, err
	}
	var keys []Key
	if err := s.db.Select(ctx, &keys, `SELECT seq FROM undo WHERE batch = $1 AND version <> 0 ORDER BY seq`, batch); err != nil {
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
	if outcome.Done > 0 {
		return outcome, nil
	}
	if outcome.Skipped > 0 {
		return outcome, outcome.failure(ErrNotFound)
	}
	return outcome, outcome.failure(ErrNoUndo)
}

// undoStep returns one submission to a place, if it still has that version.
type undoStep struct {
	version int64
	back    Place
}

// place is where the step leads. An author's withdrawal stands.
func (step undoStep) place(s *Submission) Place {
	if s.Withdrawn {
		return afterWithdrawal(step.back, s.Signals)
	}
	return step.back
}

func (c *change) revert(ctx context.Context, batch Batch, keys []Key, outcome *Outcome) error {
	steps := map[Key]undoStep{}
	err := c.Each(ctx, func(rows *sqlx.Rows) error {
		var key Key
		var step undoStep
		err := rows.Scan(&key, &step.version, &step.back.State, &step.back.Lane)
		steps[key] = step
		return err
	}, `SELECT seq, version, state, lane FROM undo WHERE batch = $1 AND seq = ANY($2) AND version <> 0`, batch, keys)
	if err != nil {
		return err
	}
	subs, err := c.load(ctx, slices.Collect(maps.Keys(steps)))
	if err != nil {
		return err
	}
	outcome.Skipped += len(steps) - len(subs)
	back := func(s *Submission) Place { return steps[s.Key].place(s) }
	subs = outcome.dropStale(subs, func(s *Submission) bool { return s.Version != steps[s.Key].version || back(s) == s.Place })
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
	if err := c.markUndone(ctx, batch, subs); err != nil {
		return err
	}
	if outcome.Done += len(subs); outcome.First == "" && len(subs) > 0 {
		outcome.First = subs[0].ID
	}
	if len(flagged) == 0 {
		return nil
	}
	lifted, err := c.unflag(ctx, flagged)
	outcome.Blocked += lifted
	return err
}

// reviveEarlier lets the decision before an undone one be undone in its turn: it gives
// that one's rows the versions that their submissions have now.
const reviveEarlier = `
	UPDATE undo SET version = (SELECT version FROM submissions WHERE submissions.seq = undo.seq)
	WHERE seq = ANY($2) AND version <> 0
	AND version = (SELECT version_before FROM undo AS later WHERE later.batch = $1 AND later.seq = undo.seq)`

// markUndone tells the history that the submissions, which may be none, are back where they were before the batch.
func (c *change) markUndone(ctx context.Context, batch Batch, subs []Submission) error {
	if err := c.exec(ctx, reviveEarlier, batch, keysOf(subs)); err != nil {
		return err
	}
	if err := c.exec(ctx, `UPDATE undo SET version = 0 WHERE batch = $1 AND seq = ANY($2)`, batch, keysOf(subs)); err != nil {
		return err
	}
	sizes := map[string]int{}
	for i := range subs {
		sizes[subs[i].Site]++
	}
	for site, n := range sizes {
		if err := c.exec(ctx, `UPDATE decisions SET undone = undone + $1, undone_by = $2 WHERE batch = $3 AND site = $4`, n, c.actor.Name, batch, site); err != nil {
			return err
		}
	}
	return c.exec(ctx, `UPDATE decisions SET undone_at = $1 WHERE batch = $2`, db.At(c.now), batch)
}
