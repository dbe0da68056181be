package moderation

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"postern/internal/db"
)

// rowsPerErasure is few enough for a post not to feel the wait.
const rowsPerErasure = 50

// ErrTraces is the error of an erasure that deleted all its rows, and could not do the rest.
var ErrTraces = errors.New("traces of the erased posts may be left in the store's files until the next sweep, which the server makes every hour")

// Erased is what an erasure did.
type Erased struct {
	IDs     []ID    // deleted, also if the erasure then failed
	Changed []Stale // left alone, because they arrived or changed after its mark
}

// Erase is EraseAsOf for submissions as they are now. It returns how many there were, or ErrNotFound if none.
func (s *Store) Erase(ctx context.Context, actor Actor, ids ...ID) (int, error) {
	erased, err := s.EraseAsOf(ctx, actor, math.MaxInt64, ids)
	if err == nil && len(erased.IDs) == 0 {
		return 0, ErrNotFound
	}
	return len(erased.IDs), err
}

// EraseAsOf deletes submissions in any state from every table, index and cache, unless they
// arrived or changed after the mark. It goes through them in the order given, some dozens to a
// transaction. Their audit rows stay, and replies keep their place.
func (s *Store) EraseAsOf(ctx context.Context, actor Actor, mark Mark, ids []ID) (Erased, error) {
	var erased Erased
	for part := range slices.Chunk(s.names.keys(ids), rowsPerErasure) {
		next := erased
		if err := s.changeAndRest(ctx, actor, func(c *change) error { return c.erase(ctx, mark, part, &next) }); err != nil {
			return erased, err
		}
		erased = next
	}
	if len(erased.IDs) == 0 {
		return erased, nil
	}
	return erased, s.finishErasure(ctx, s.names.keys(erased.IDs))
}

// ChangedAfter reports whether the submission arrived, or was decided or moved, after a mark.
func (s Submission) ChangedAfter(mark Mark) bool { return s.revision > mark }

// LastChange says who last decided on the submission, and what.
func (s Submission) LastChange() Stale { return s.stale() }

func (c *change) erase(ctx context.Context, mark Mark, keys []Key, erased *Erased) error {
	subs, err := c.load(ctx, keys)
	if err != nil {
		return err
	}
	var unchanged []Submission
	for _, sub := range subs {
		if sub.ChangedAfter(mark) {
			erased.Changed = append(erased.Changed, sub.stale())
			continue
		}
		c.record("erase", &sub, "")
		unchanged, erased.IDs = append(unchanged, sub), append(erased.IDs, sub.ID)
	}
	c.erasure = len(unchanged) > 0
	return c.remove(ctx, unchanged)
}

// PublishedReplies returns the keys of the published comments that answer any of these, oldest first.
func (s *Store) PublishedReplies(ctx context.Context, parents []Key) ([]Key, error) {
	var keys []Key
	err := s.db.Select(ctx, &keys, `SELECT seq FROM `+s.using("published")+` WHERE state = 'approved' AND parent = ANY($1)
		AND (thread, root) IN (SELECT thread, root FROM submissions WHERE seq = ANY($1)) ORDER BY seq`, parents)
	return keys, err
}

// BlocksOf returns the blocks in force on a sender, one for each site.
func (s *Store) BlocksOf(ctx context.Context, sender Fingerprint) ([]Block, error) {
	return s.readBlocks(ctx, s.db, `SELECT `+blockColumns+` FROM blocks WHERE fingerprint = $1 AND expires_at > $2 ORDER BY site`,
		sender, db.At(s.options.Now()))
}

// finishErasure removes what is left of deleted rows outside their tables.
func (s *Store) finishErasure(ctx context.Context, deleted []Key) error {
	var err error
	if len(deleted) > 0 && s.afterErasure != nil {
		err = s.afterErasure(ctx, deleted)
	}
	if err := errors.Join(err, s.shred(ctx)); err != nil {
		return fmt.Errorf("%w: %w", ErrTraces, err)
	}
	return nil
}

// shred clears the store's file if anything was erased since that last succeeded, also by a process that was stopped midway.
func (s *Store) shred(ctx context.Context) error {
	totals, err := s.Totals(ctx)
	if err != nil {
		return err
	}
	erasures, shredded := totals.counts[total("", totalErasures)], total("", totalShredded)
	if erasures == totals.counts[shredded] {
		return nil
	}
	if err := s.db.Shred(ctx); err != nil {
		return err
	}
	return s.change(ctx, system(), func(c *change) error {
		c.counts[shredded] = erasures - c.totals.counts[shredded]
		return nil
	})
}
