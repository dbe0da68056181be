package moderation

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"postern/internal/db"
)

// rowsPerErasure is few enough for a post not to feel the wait.
const rowsPerErasure = 50

var (
	// ErrShared is the error for erasing, unasked, the posts of everyone behind one address.
	ErrShared = errors.New("it came from an address that many people may share")
	// ErrTraces is the error of an erasure that deleted all its rows, and could not do the rest.
	ErrTraces = errors.New("the posts are erased, but traces of them may be left until the next sweep, which the server makes every hour")
)

// Erase deletes submissions in any state from every table, index and cache, and
// returns how many there were. Their audit rows stay, and replies keep their place.
func (s *Store) Erase(ctx context.Context, actor Actor, ids ...ID) (int, error) {
	return s.erase(ctx, actor, s.names.keys(ids))
}

// EraseSenders erases submissions and all others with their fingerprints on the actor's sites,
// and their blocks. Posts whose fingerprint has expired cannot be told apart. Unless evenShared
// is set, one that came from a shared address gives ErrShared, and nothing is erased.
func (s *Store) EraseSenders(ctx context.Context, actor Actor, evenShared bool, ids ...ID) (int, error) {
	named, err := s.Load(ctx, actor.Sites, s.names.keys(ids))
	if err != nil {
		return 0, err
	}
	fingerprints := []int64{}
	for _, sub := range named {
		if sub.Fingerprint == 0 {
			continue
		}
		if sub.Shared && !evenShared {
			return 0, fmt.Errorf("%s: %w", sub.ID, ErrShared)
		}
		fingerprints = append(fingerprints, int64(sub.Fingerprint))
	}
	var keys []Key
	w := actor.Sites.limit(db.Where(`fingerprint <> 0 AND fingerprint = ANY(?)`, fingerprints))
	err = s.change(ctx, actor, func(c *change) error {
		if err := c.Select(ctx, &keys, `SELECT seq FROM `+s.using("by_sender")+w.SQL, w.Args...); err != nil {
			return err
		}
		return c.exec(ctx, `DELETE FROM blocks`+w.SQL, w.Args...)
	})
	if err != nil {
		return 0, err
	}
	// The named posts go last, so that an interrupted erasure can be asked for again.
	last := keysOf(named)
	keys = slices.DeleteFunc(keys, func(key Key) bool { _, found := slices.BinarySearch(last, key); return found })
	return s.erase(ctx, actor, append(keys, last...))
}

func (s *Store) erase(ctx context.Context, actor Actor, keys []Key) (int, error) {
	var erased []Key
	for part := range slices.Chunk(keys, rowsPerErasure) {
		var subs []Submission
		err := s.changeAndRest(ctx, actor, func(c *change) (err error) {
			if subs, err = c.load(ctx, part); err != nil {
				return err
			}
			for i := range subs {
				c.record("erase", &subs[i], "")
			}
			c.erasure = true
			return c.remove(ctx, subs)
		})
		if err != nil {
			return len(erased), err
		}
		erased = append(erased, keysOf(subs)...)
	}
	if len(erased) == 0 {
		return 0, ErrNotFound
	}
	return len(erased), s.finishErasure(ctx, erased)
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
