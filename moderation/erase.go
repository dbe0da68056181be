package moderation

import (
	"context"
	"slices"
	"time"
)

// rowsPerErasure is how many rows one transaction erases. SQLite seeks each of a row's
// words in every segment of the search index, and no post is stored meanwhile.
func (s *Store) rowsPerErasure() int {
	if s.db.Postgres() {
		return 100
	}
	return 2
}

// Erase deletes submissions in any state from every table, index and cache, and
// returns how many there were. Their audit rows stay, and replies keep their place.
func (s *Store) Erase(ctx context.Context, actor Actor, ids ...ID) (int, error) {
	return s.erase(ctx, actor, s.names.seqs(ids))
}

// EraseSender erases a submission and all others with its fingerprint on the actor's
// sites, and their blocks. Posts whose fingerprint has expired cannot be told apart.
func (s *Store) EraseSender(ctx context.Context, actor Actor, id ID) (int, error) {
	e, err := oneEntry(ctx, s.db, actor.Sites, s.names.seq(id))
	if err != nil {
		return 0, err
	}
	if e.fingerprint == 0 {
		return s.erase(ctx, actor, []int64{e.seq})
	}
	seqs, err := s.everyRow(ctx, s.db, "by_sender", `fingerprint <> 0 AND fingerprint = $1`, e.fingerprint)
	if err != nil {
		return 0, err
	}
	err = s.change(ctx, actor, func(c *change) error {
		w := where{}.and(`fingerprint = ?`, e.fingerprint).onSites(actor.Sites)
		return c.exec(ctx, `DELETE FROM blocks`+w.sql, w.args...)
	})
	if err != nil {
		return 0, err
	}
	// The named post goes last, so that an interrupted erasure can be asked for again.
	return s.erase(ctx, actor, append(slices.DeleteFunc(seqs, func(seq int64) bool { return seq == e.seq }), e.seq))
}

func (s *Store) erase(ctx context.Context, actor Actor, seqs []int64) (erased int, err error) {
	var worked time.Duration
	for part := range slices.Chunk(seqs, s.rowsPerErasure()) {
		if err := s.giveWay(ctx, worked); err != nil { // SQLite has no fair queue between processes
			return erased, err
		}
		var rows []entry
		start := time.Now()
		err := s.change(ctx, actor, func(c *change) (err error) {
			if rows, err = entries(ctx, c, actor.Sites, part); err != nil {
				return err
			}
			for i := range rows {
				c.record("erase", &rows[i], "")
				c.counts[total("", totalErased)]++
			}
			return c.remove(ctx, rows)
		})
		if err != nil {
			return erased, err
		}
		erased, worked = erased+len(rows), time.Since(start)
	}
	if erased == 0 {
		return 0, ErrNotFound
	}
	return erased, s.db.Scrub(ctx)
}

// remove deletes rows and all that was derived from them.
func (c *change) remove(ctx context.Context, rows []entry) error {
	if len(rows) == 0 {
		return nil
	}
	seqs, ids := seqsOf(rows), make([]ID, len(rows))
	for i := range rows {
		c.count(&rows[i], -1)
		if sh := rows[i].shelf; !sh.pending() && sh != shelfRefused {
			c.counts[total(rows[i].site, totalLessons)]++
		}
		ids[i] = c.store.names.id(seqs[i])
	}
	if err := c.unsearch(ctx, seqs); err != nil {
		return err
	}
	if err := c.exec(ctx, `DELETE FROM submissions WHERE seq = ANY($1)`, seqs); err != nil || c.store.options.Forget == nil {
		return err
	}
	return c.store.options.Forget(ctx, c.Tx, ids)
}
