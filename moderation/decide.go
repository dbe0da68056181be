package moderation

import (
	"context"
	"errors"
	"slices"

	"postern/internal/notify"
)

// rowsPerChange bounds one transaction, so that a large action never holds up the form for long.
const rowsPerChange = 1000

// Why a decision is refused.
var (
	ErrVerdict = errors.New("a refused attempt can only be flagged, and a post that its author withdrew cannot be published")
	ErrUnseen  = errors.New("only posts that you were shown can be approved, so select them page by page")
)

// Outcome is what a decision or its undo did.
type Outcome struct {
	Batch   Batch
	Done    int
	Blocked int // senders that it blocked, or that its undo let in again
	// StillBlocked counts the submissions that are no longer flagged, though their senders' blocks stay.
	StillBlocked int
	Stale        []Stale // left alone, because they changed after they were seen
	Skipped      int     // left alone, because they are gone or cannot take the verdict
	Already      int     // had that verdict
	First        ID      // the oldest submission that an undo put back
	Reply        ID      // the comment that Reply published
}

// Decide is DecideAll for single submissions.
func (s *Store) Decide(ctx context.Context, actor Actor, verdict State, seen ...Seen) (Outcome, error) {
	return s.DecideAll(ctx, actor, verdict, Selection{Seen: seen})
}

// DecideAll gives a verdict: Approved, Rejected, Flagged, or Pending to put back.
// Each decision commits with its audit row and its alert. What changed since it
// was seen is left alone and reported. If that, or anything else, kept it from
// doing anything, the error is a *StaleError, ErrVerdict or ErrNotFound.
//
// Approval reaches only what was seen: it leaves the rest of a group pending, and
// refuses a list with ErrUnseen.
func (s *Store) DecideAll(ctx context.Context, actor Actor, verdict State, chosen Selection) (Outcome, error) {
	switch {
	case actionOf(verdict) == "":
		return Outcome{}, ErrVerdict
	case verdict == Approved && (len(chosen.Lists) > 0 || len(chosen.Groups) > 0 && len(chosen.Seen) == 0):
		return Outcome{}, ErrUnseen
	case verdict == Approved:
		chosen.Groups = nil
	}
	d := &decision{store: s, actor: actor, verdict: verdict}
	if err := s.coverageOf(actor.Sites, chosen, &d.outcome).each(ctx, func(part chooser) error { return d.step(ctx, part) }); err != nil {
		return d.outcome, err
	}
	switch {
	case d.outcome.Done > 0 || d.outcome.Already > 0:
		return d.outcome, nil
	case d.unfit > 0:
		return d.outcome, d.outcome.failure(ErrVerdict)
	case d.outcome.Skipped > 0:
		return d.outcome, d.outcome.failure(ErrNotFound)
	}
	return d.outcome, d.outcome.failure(nil)
}

func actionOf(verdict State) string {
	return map[State]string{Approved: "approve", Rejected: "reject", Flagged: "flag", Pending: "requeue"}[verdict]
}

// decision is one verdict, carried out in as many changes as its size needs.
type decision struct {
	store   *Store
	actor   Actor
	verdict State
	outcome Outcome
	unfit   int // rows that cannot take it
}

// step decides the submissions that choose returns, in one change.
func (d *decision) step(ctx context.Context, choose chooser) error {
	before := d.outcome
	err := d.store.change(ctx, d.actor, func(c *change) error {
		subs, err := choose(c)
		if err != nil {
			return err
		}
		return d.apply(ctx, c, subs)
	})
	if err != nil {
		d.outcome = before
	}
	return err
}

func (d *decision) apply(ctx context.Context, c *change, subs []Submission) error {
	to := func(s *Submission) Place { return placeFor(d.verdict, s.Signals) }
	subs = slices.DeleteFunc(subs, func(s Submission) bool {
		switch {
		case s.Place == to(&s):
			d.outcome.Already++
		case !s.Takes(d.verdict):
			d.unfit++
			d.outcome.Skipped++
		default:
			return false
		}
		return true
	})
	if len(subs) == 0 {
		return nil
	}
	action := actionOf(d.verdict)
	var unflagged []Submission
	for i := range subs {
		c.record(action, &subs[i], "")
		if d.verdict == Flagged {
			c.alert(notify.Flagged, &subs[i])
		} else if subs[i].State == Flagged {
			unflagged = append(unflagged, subs[i])
		}
	}
	stillBlocked, err := c.countBlocked(ctx, unflagged)
	if err != nil {
		return err
	}
	d.outcome.StillBlocked += stillBlocked
	if err := d.remember(ctx, c, action, subs...); err != nil {
		return err
	}
	if err := c.put(ctx, subs, to); err != nil {
		return err
	}
	d.outcome.Done += len(subs)
	if d.verdict != Flagged || d.store.options.BlockFor == 0 {
		return nil
	}
	blocked, err := c.block(ctx, subs, d.store.options.BlockFor, d.outcome.Batch)
	d.outcome.Blocked += blocked
	return err
}

// Takes reports whether the submission can be given the verdict; see ErrVerdict.
func (s Submission) Takes(verdict State) bool {
	if s.Refusal != "" {
		return verdict == Flagged
	}
	return !s.Withdrawn || verdict == Rejected || verdict == Flagged
}
