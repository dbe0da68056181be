package moderation

import (
	"context"
	"errors"
	"slices"

	"postern/internal/notify"
)

// rowsPerChange bounds one transaction, so that a large action never holds up the form for long.
const rowsPerChange = 2000

// ErrVerdict is the error for a verdict that a submission cannot take.
var ErrVerdict = errors.New("a refused attempt can only be flagged, and a post that its author withdrew cannot be published")

// Batch names all that one decision changed, for Undo.
type Batch int64

// Matching selects what a filter matched in the Listing that gave the mark.
// Whatever arrived or changed after that is left alone.
type Matching struct {
	Filter Filter
	Mark   Mark
}

// Selection is what a moderator chose: single submissions, and whole groups or searches.
type Selection struct {
	Seen     []Seen
	Matching []Matching
}

// Outcome is what a decision or its undo did.
type Outcome struct {
	Batch   Batch
	Done    int
	Blocked int     // senders that it blocked, or that its undo let in again
	Stale   []Stale // left alone, because they changed after they were seen
	Skipped int     // left alone, because they are gone or cannot take the verdict
	Reply   ID      // the comment that Reply published
}

// Decide is DecideAll for single submissions.
func (s *Store) Decide(ctx context.Context, actor Actor, verdict State, seen ...Seen) (Outcome, error) {
	return s.DecideAll(ctx, actor, verdict, Selection{Seen: seen})
}

// DecideAll gives a verdict: Approved, Rejected, Flagged, or Pending to put back.
// Each decision commits with its audit row and its alert. What changed since it
// was seen is left alone and reported. If single submissions were chosen and nothing
// could be done, the error is a *StaleError, ErrVerdict or ErrNotFound.
func (s *Store) DecideAll(ctx context.Context, actor Actor, verdict State, chosen Selection) (Outcome, error) {
	if actionOf(verdict) == "" {
		return Outcome{}, ErrVerdict
	}
	d := &decision{store: s, actor: actor, verdict: verdict}
	for part := range slices.Chunk(chosen.Seen, rowsPerChange) {
		if err := d.step(ctx, func(c *change) ([]entry, error) { return c.unchanged(ctx, part, &d.outcome) }); err != nil {
			return d.outcome, err
		}
	}
	for _, matching := range chosen.Matching {
		before := d.outcome.Done
		err := d.all(ctx, matching)
		if err == nil && d.outcome.Done == before && matching.Filter.Group != "" {
			err = d.reportGroup(ctx, matching)
		}
		if err != nil {
			return d.outcome, err
		}
	}
	switch {
	case d.outcome.Done > 0 || d.already > 0 || len(chosen.Seen) == 0:
		return d.outcome, nil
	case d.unfit > 0:
		return d.outcome, d.outcome.failure(ErrVerdict)
	}
	return d.outcome, d.outcome.failure(ErrNotFound)
}

func actionOf(verdict State) string {
	return map[State]string{Approved: "approve", Rejected: "reject", Flagged: "flag", Pending: "requeue"}[verdict]
}

// decision is one verdict, carried out in as many changes as its size needs.
type decision struct {
	store          *Store
	actor          Actor
	verdict        State
	outcome        Outcome
	already, unfit int // rows that had the verdict, and rows that cannot take it
}

// step decides the rows that choose returns, in one change.
func (d *decision) step(ctx context.Context, choose func(*change) ([]entry, error)) error {
	before := d.outcome
	err := d.store.change(ctx, d.actor, func(c *change) error {
		rows, err := choose(c)
		if err != nil {
			return err
		}
		return d.apply(ctx, c, rows)
	})
	if err != nil {
		d.outcome = before
	}
	return err
}

func (d *decision) all(ctx context.Context, m Matching) error {
	m.Filter.Grouped = false
	m.Filter.Order = Oldest
	plan, err := d.store.plan(ctx, d.store.db, d.actor.Sites, m.Filter)
	if err != nil {
		return err
	}
	for after := (position{}); ; {
		found, err := plan.next(ctx, after, rowsPerChange)
		if err != nil || len(found) == 0 {
			return err
		}
		after = found[len(found)-1]
		err = d.step(ctx, func(c *change) ([]entry, error) {
			var seqs []int64
			if err := c.Select(ctx, &seqs, `SELECT seq FROM submissions WHERE seq = ANY($1) AND revision <= $2`, seqsAt(found), m.Mark); err != nil {
				return nil, err
			}
			return entries(ctx, c, d.actor.Sites, seqs)
		})
		if err != nil || len(found) < rowsPerChange {
			return err
		}
	}
}

func (d *decision) apply(ctx context.Context, c *change, rows []entry) error {
	if d.outcome.Batch == 0 {
		d.outcome.Batch = c.batch
	}
	c.batch = d.outcome.Batch
	to := func(e *entry) shelf { return shelfFor(d.verdict, e.signals) }
	rows = slices.DeleteFunc(rows, func(e entry) bool {
		switch {
		case e.shelf == to(&e):
			d.already++
		case !e.takes(d.verdict):
			d.unfit++
			d.outcome.Skipped++
		default:
			return false
		}
		return true
	})
	action := actionOf(d.verdict)
	for i := range rows {
		e := &rows[i]
		c.undo = append(c.undo, undoStep{e.seq, e.version + 1, int64(e.shelf)})
		c.record(action, e, "")
		if d.verdict == Flagged {
			c.events = append(c.events, notify.Event{At: c.now, Kind: notify.Flagged, Site: e.site, Signals: uint32(e.signals)})
		}
	}
	if err := c.shelve(ctx, rows, to); err != nil {
		return err
	}
	d.outcome.Done += len(rows)
	if d.verdict != Flagged || d.store.options.BlockFor == 0 {
		return nil
	}
	blocked, err := c.block(ctx, rows, d.store.options.BlockFor)
	d.outcome.Blocked += blocked
	return err
}

// Takes reports whether the submission can be given the verdict; see ErrVerdict.
func (s Submission) Takes(verdict State) bool {
	return (&entry{refusal: s.Refusal, withdrawn: s.Withdrawn}).takes(verdict)
}

func (e *entry) takes(verdict State) bool {
	if e.refusal != "" {
		return verdict == Flagged
	}
	return !e.withdrawn || verdict == Rejected || verdict == Flagged
}
