package moderation

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jmoiron/sqlx"

	"postern/internal/db"
)

// ErrUnblockable is the error for a post without a fingerprint of its own.
var ErrUnblockable = errors.New("the sender's address is shared, unknown or already erased")

// sender is a fingerprint on one site.
type sender struct {
	site        string
	fingerprint Fingerprint
}

// Block sets a sender's posts aside on one site.
type Block struct {
	Site        string
	Fingerprint Fingerprint
	Cause       ID // the submission, which may since have been erased
	By          string
	At, Until   time.Time
}

// Block blocks the sender of a submission without flagging it, for as long as a
// flag would, or for 30 days where flags block nobody.
func (s *Store) Block(ctx context.Context, actor Actor, id ID) error {
	period := s.options.BlockFor
	if period == 0 {
		period = 30 * 24 * time.Hour
	}
	return s.change(ctx, actor, func(c *change) error {
		sub, err := s.get(ctx, c, actor.Sites, id)
		if err != nil {
			return err
		}
		if !sub.blockable() {
			return ErrUnblockable
		}
		_, err = c.block(ctx, []Submission{sub}, period, 0) // no flag made it, so no undo lifts it
		return err
	})
}

func (s *Submission) sender() sender { return sender{s.Site, s.Fingerprint} }

func (s *Submission) blockable() bool { return s.Fingerprint != 0 && !s.Shared }

const insertBlocks = `
	INSERT INTO blocks (fingerprint, site, cause, batch, created_by, created_at, expires_at) VALUES ...
	ON CONFLICT (fingerprint, site) DO UPDATE SET cause = excluded.cause, batch = excluded.batch,
		created_by = excluded.created_by, created_at = excluded.created_at, expires_at = excluded.expires_at`

// block blocks the submissions' senders, and returns how many were not blocked already.
// A block in force stays as it is, so that undoing a later flag does not lift it.
func (c *change) block(ctx context.Context, subs []Submission, period time.Duration, batch Batch) (int, error) {
	until, err := c.blocksOn(ctx, subs)
	if err != nil {
		return 0, err
	}
	var blocks [][]any
	for i := range subs {
		s := &subs[i]
		if from := s.sender(); s.blockable() && until[from].IsZero() {
			until[from] = c.now.Add(period)
			blocks = append(blocks, []any{s.Fingerprint, s.Site, s.Key, batch, c.actor.Name, db.At(c.now), db.At(until[from])})
			c.record("block", s, "")
		}
	}
	_, err = c.Insert(ctx, insertBlocks, blocks)
	return len(blocks), err
}

// countBlocked returns how many of the submissions come from a sender who is blocked.
func (c *change) countBlocked(ctx context.Context, subs []Submission) (n int, err error) {
	if len(subs) == 0 {
		return 0, nil
	}
	until, err := c.blocksOn(ctx, subs)
	for i := range subs {
		if !until[subs[i].sender()].IsZero() {
			n++
		}
	}
	return n, err
}

func (c *change) blocksOn(ctx context.Context, subs []Submission) (map[sender]time.Time, error) {
	fingerprints := make([]int64, len(subs))
	for i := range subs {
		fingerprints[i] = int64(subs[i].Fingerprint)
	}
	return blockedUntil(ctx, c, fingerprints, c.now)
}

func blockedUntil(ctx context.Context, q db.Querier, fingerprints []int64, now time.Time) (map[sender]time.Time, error) {
	until := map[sender]time.Time{}
	err := q.Each(ctx, func(rows *sqlx.Rows) error {
		var from sender
		var end db.Time
		err := rows.Scan(&from.site, &from.fingerprint, &end)
		until[from] = end.Time()
		return err
	}, `SELECT site, fingerprint, expires_at FROM blocks WHERE fingerprint = ANY($1) AND expires_at > $2`, fingerprints, db.At(now))
	return until, err
}

// unflag lifts the blocks that these rows' flags made, now that they are undone. Where
// the sender has been flagged again meanwhile, the block passes to that post instead.
func (c *change) unflag(ctx context.Context, keys []Key) (lifted int, err error) {
	const madeByThem = `batch <> 0 AND cause = ANY($1)`
	err = c.exec(ctx, `
		UPDATE blocks SET cause = coalesce((
			SELECT max(seq) FROM `+c.store.using("by_sender")+`
			WHERE fingerprint <> 0 AND fingerprint = blocks.fingerprint AND site = blocks.site
			AND state = 'flagged' AND decided_at >= blocks.created_at), cause)
		WHERE `+madeByThem, keys)
	if err != nil {
		return 0, err
	}
	return c.lift(ctx, madeByThem, keys)
}

// Lift ends a block, and returns the posts that it set aside to the main queue.
func (s *Store) Lift(ctx context.Context, actor Actor, site string, fingerprint Fingerprint) error {
	if !actor.Sites.has(site) {
		return ErrNotFound
	}
	return s.change(ctx, actor, func(c *change) error {
		lifted, err := c.lift(ctx, `fingerprint = $1 AND site = $2`, fingerprint, site)
		if err == nil && lifted == 0 {
			return ErrNotFound
		}
		return err
	})
}

func (c *change) lift(ctx context.Context, condition string, args ...any) (int, error) {
	lifted, err := c.store.readBlocks(ctx, c, `DELETE FROM blocks WHERE `+condition+` RETURNING `+blockColumns, args...)
	if err != nil {
		return 0, err
	}
	senders := map[sender]bool{}
	fingerprints := []int64{}
	for _, b := range lifted {
		senders[sender{b.Site, b.Fingerprint}] = true
		fingerprints = append(fingerprints, int64(b.Fingerprint))
		c.note("unblock", b.Site, string(b.Cause), "")
	}
	subs, err := c.loadWhere(ctx, "by_sender", db.Where(`fingerprint <> 0 AND fingerprint = ANY(?) AND lane = 'blocked'`, fingerprints))
	if err != nil {
		return 0, err
	}
	subs = slices.DeleteFunc(subs, func(s Submission) bool { return !senders[s.sender()] })
	return len(lifted), c.put(ctx, subs, func(s *Submission) Place { return placeFor(Pending, s.Signals) })
}

const blockColumns = `site, fingerprint, cause, created_by, created_at, expires_at`

func (s *Store) readBlocks(ctx context.Context, q db.Querier, query string, args ...any) ([]Block, error) {
	var blocks []Block
	err := q.Each(ctx, func(rows *sqlx.Rows) error {
		var (
			b         Block
			cause     int64
			at, until db.Time
		)
		err := rows.Scan(&b.Site, &b.Fingerprint, &cause, &b.By, &at, &until)
		b.Cause, b.At, b.Until = s.names.id(cause), at.Time(), until.Time()
		blocks = append(blocks, b)
		return err
	}, query, args...)
	return blocks, err
}

// Blocks lists the blocks in force, those for the newest posts first. The next
// page starts after the Cause of the last one.
func (s *Store) Blocks(ctx context.Context, sites Sites, after ID, limit int) ([]Block, error) {
	w := sites.limit(db.Where(`expires_at > ?`, db.At(s.options.Now()))).AndIf(after != "", `cause < ?`, s.KeyOfID(after))
	return s.readBlocks(ctx, s.db, `SELECT `+blockColumns+` FROM blocks`+w.Ordered(`cause DESC`, PageSize(limit)), w.Args...)
}
