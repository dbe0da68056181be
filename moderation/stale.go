package moderation

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"postern/internal/db"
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

// nameEachOnce drops the repeats of a submission that was chosen in several ways.
func (o *Outcome) nameEachOnce() {
	named := map[ID]bool{}
	o.Stale = slices.DeleteFunc(o.Stale, func(s Stale) bool {
		repeat := named[s.ID]
		named[s.ID] = true
		return repeat
	})
}

// dropStale returns the submissions that are not stale, and reports who changed the others.
func (o *Outcome) dropStale(subs []Submission, stale func(*Submission) bool) []Submission {
	return slices.DeleteFunc(subs, func(s Submission) bool {
		if !stale(&s) {
			return false
		}
		o.Stale = append(o.Stale, s.stale())
		return true
	})
}

// unchanged returns the submissions that are still as they were seen, and reports the others.
func (s *Store) unchanged(ctx context.Context, q db.Querier, sites Sites, seen []Seen, outcome *Outcome) ([]Submission, error) {
	byKey := make(map[Key]Seen, len(seen))
	for _, one := range seen {
		byKey[s.KeyOfID(one.ID)] = one
	}
	subs, err := s.load(ctx, q, sites, slices.Collect(maps.Keys(byKey)))
	if err != nil {
		return nil, err
	}
	outcome.Skipped += len(byKey) - len(subs)
	return outcome.dropStale(subs, func(sub *Submission) bool { return byKey[sub.Key] != sub.Seen() }), nil
}
