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

// Batch names all that one decision changed, for Undo.
type Batch int64

// Selection is what a moderator chose.
type Selection struct {
	Seen   []Seen
	Groups []Matching // the near-copies that stood behind some of Seen
	Lists  []Matching
}

// Matching stands for the submissions that a list counted, but did not show.
// Whatever arrived or changed after its mark is left alone.
type Matching struct {
	Filter Filter
	Mark   Mark
	// Narrow returns the keys in a range that meet the list's other conditions, such as
	// a search. It is nil if the filter says it all.
	Narrow func(context.Context, Range) ([]Key, error)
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
//
// Approval reaches only what was seen: it leaves the rest of a group pending, and
// refuses a list with ErrUnseen.
func (s *Store) DecideAll(ctx context.Context, actor Actor, verdict State, chosen Selection) (Outcome, error) {
	unseen := slices.Concat(chosen.Groups, chosen.Lists)
	switch {
	case actionOf(verdict) == "":
		return Outcome{}, ErrVerdict
	case verdict == Approved && (len(chosen.Lists) > 0 || len(chosen.Groups) > 0 && len(chosen.Seen) == 0):
		return Outcome{}, ErrUnseen
	case verdict == Approved:
		unseen = nil
	}
	d := &decision{store: s, actor: actor, verdict: verdict}
	for part := range slices.Chunk(chosen.Seen, rowsPerChange) {
		if err := d.step(ctx, func(c *change) ([]Submission, error) { return c.unchanged(ctx, part, &d.outcome) }); err != nil {
			return d.outcome, err
		}
	}
	for _, m := range unseen {
		if err := d.all(ctx, m); err != nil {
			return d.outcome, err
		}
	}
	d.outcome.nameEachOnce()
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
	revisions      []Mark // of its changes so far
	already, unfit int    // rows that had the verdict, and rows that cannot take it
}

// step decides the submissions that choose returns, in one change.
func (d *decision) step(ctx context.Context, choose func(*change) ([]Submission, error)) error {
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

func (d *decision) all(ctx context.Context, m Matching) error {
	candidates := m.Narrow
	if candidates == nil {
		candidates = func(ctx context.Context, r Range) ([]Key, error) {
			return d.store.Keys(ctx, d.actor.Sites, m.Filter, r)
		}
	}
	for r := (Range{Below: Key(m.Mark) + 1, Limit: rowsPerChange}); ; {
		keys, err := candidates(ctx, r)
		if err != nil {
			return err
		}
		if len(keys) == 0 {
			return nil
		}
		if err := d.step(ctx, func(c *change) ([]Submission, error) { return d.stillMatching(ctx, c, m, keys) }); err != nil {
			return err
		}
		r = r.Past(keys[len(keys)-1])
	}
}

// stillMatching returns those of the keys' submissions that match and have not changed
// since the mark, and reports the ones that someone else has decided since.
func (d *decision) stillMatching(ctx context.Context, c *change, m Matching, keys []Key) ([]Submission, error) {
	matching, err := c.store.keys(ctx, c, d.actor.Sites, m.Filter, Range{Among: keys})
	if err != nil {
		return nil, err
	}
	subs, err := c.load(ctx, keys)
	return slices.DeleteFunc(subs, func(s Submission) bool {
		if s.revision > m.Mark && s.DecidedBy != "" && !slices.Contains(d.revisions, s.revision) {
			d.outcome.Stale = append(d.outcome.Stale, s.stale())
		}
		_, matches := slices.BinarySearch(matching, s.Key)
		return !matches || s.revision > m.Mark
	}), err
}

func (d *decision) apply(ctx context.Context, c *change, subs []Submission) error {
	to := func(s *Submission) Place { return placeFor(d.verdict, s.Signals) }
	subs = slices.DeleteFunc(subs, func(s Submission) bool {
		switch {
		case s.Place == to(&s):
			d.already++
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
	d.revisions = append(d.revisions, c.revision)
	action, steps := actionOf(d.verdict), make([]undoStep, len(subs))
	for i := range subs {
		s := &subs[i]
		steps[i] = undoStep{s.Key, s.Version + 1, s.Place}
		c.record(action, s, "")
		if d.verdict == Flagged {
			c.alert(notify.Flagged, s)
		}
	}
	if err := d.allowUndo(ctx, c, steps...); err != nil {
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
