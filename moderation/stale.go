package moderation

import (
	"context"
	"fmt"
	"slices"
	"time"
)

// Stale says who changed a submission after the moderator saw it.
type Stale struct {
	ID    ID
	State State
	By    string // a user, audit.Shell or Author
	At    time.Time
}

func (s *Submission) stale() Stale { return Stale{s.ID, s.State, s.DecidedBy, s.DecidedAt} }

// StaleError reports that all of a decision came too late.
type StaleError struct{ Stale []Stale }

func (e *StaleError) Error() string {
	first := e.Stale[0]
	if first.By == "" {
		return fmt.Sprintf("%s is not as it was shown; look at it again", first.ID)
	}
	return fmt.Sprintf("%s was already set to %s by %s at %s", first.ID, first.State, first.By, first.At.Format(time.RFC3339))
}

// failure returns the error of an outcome in which nothing was done.
func (o *Outcome) failure(otherwise error) error {
	if len(o.Stale) > 0 {
		return &StaleError{o.Stale}
	}
	return otherwise
}

// unchanged returns the rows that are still as they were seen, and reports the others.
func (c *change) unchanged(ctx context.Context, seen []Seen, outcome *Outcome) ([]entry, error) {
	bySeq := make(map[int64]Seen, len(seen))
	seqs := make([]int64, len(seen))
	for i, one := range seen {
		seqs[i] = c.store.names.seq(one.ID)
		bySeq[seqs[i]] = one
	}
	rows, err := entries(ctx, c, c.actor.Sites, seqs)
	if err != nil {
		return nil, err
	}
	outcome.Skipped += len(bySeq) - len(rows)
	return c.dropStale(ctx, rows, outcome, func(e *entry) bool {
		return bySeq[e.seq].Version != e.version || bySeq[e.seq].SHA256 != e.hash()
	})
}

// dropStale returns the rows that are not stale, and adds to the outcome who changed the others.
func (c *change) dropStale(ctx context.Context, rows []entry, outcome *Outcome, stale func(*entry) bool) ([]entry, error) {
	var late []int64
	rows = slices.DeleteFunc(rows, func(e entry) bool {
		if !stale(&e) {
			return false
		}
		late = append(late, e.seq)
		return true
	})
	changed, err := c.store.load(ctx, c, late)
	if err != nil {
		return nil, err
	}
	for _, seq := range late {
		outcome.Stale = append(outcome.Stale, changed[seq].stale())
	}
	return rows, nil
}

// reportGroup says who was first to decide a group. It reads without an index,
// but only the rows that follow the group's first.
func (d *decision) reportGroup(ctx context.Context, m Matching) error {
	group := d.store.names.seq(m.Filter.Group)
	w := where{}.and(`seq >= ? AND copy_group + 0 = ? AND shelf + 0 >= 3 AND revision > ?`, group, group, m.Mark).onSites(d.actor.Sites)
	var seqs []int64
	if err := d.store.db.Select(ctx, &seqs, `SELECT seq FROM submissions`+w.ordered(`seq`, 1), w.args...); err != nil {
		return err
	}
	decided, err := d.store.load(ctx, d.store.db, seqs)
	for _, sub := range decided {
		if !slices.ContainsFunc(d.outcome.Stale, func(s Stale) bool { return s.ID == sub.ID }) {
			d.outcome.Stale = append(d.outcome.Stale, sub.stale())
		}
	}
	return err
}
