package moderation

import (
	"context"
	"errors"

	"github.com/jmoiron/sqlx"

	"postern/internal/db"
	"postern/internal/reader"
)

// ErrMoved is the error for a move that someone has since taken back, or made anew.
var ErrMoved = errors.New("that move has been taken back or replaced meanwhile")

// MergeError says that a move would merge two threads.
type MergeError struct{ Into ThreadInfo }

func (*MergeError) Error() string { return "that page has a thread of its own" }

// Move is an address that leads to another page's thread.
type Move struct {
	From, To ThreadInfo // To is where it leads now, perhaps through further moves
	By       string     // empty if that was not recorded, and then neither is which posts it took along
	At       db.Time
	Merged   bool

	target      ThreadKey
	carriedLock bool
}

// Move takes every submission of one canonical page to another, and returns the resulting
// thread's key. A lock on either holds for both. The old page leads to that thread from then
// on, unless the thread is only going back to where it came from. If the other page has a
// thread, the error is a *MergeError unless merge names it.
func (s *Store) Move(ctx context.Context, actor Actor, site string, from, to reader.Text, merge ThreadKey) (ThreadKey, error) {
	if !actor.Sites.has(site) {
		return 0, ErrNotFound
	}
	target := ThreadInfo{Key: s.KeyOf(site, to), Site: site, Page: to}
	err := s.change(ctx, actor, func(c *change) error {
		source, err := s.threadAt(ctx, c, site, from)
		if err != nil {
			return err
		}
		switch other, err := s.findThread(ctx, c, nil, target.Key); {
		case errors.Is(err, ErrNotFound):
			return c.move(ctx, source, target, false)
		case err != nil:
			return err
		case target.Key == source.Key:
			return nil
		case other.Key == source.Key:
			return c.moveHome(ctx, source, target)
		case other.Key != merge:
			return &MergeError{other}
		default:
			target = other
			return c.move(ctx, source, target, true)
		}
	})
	return target.Key, err
}

const (
	insertMove = `INSERT INTO moves (source, target, actor, at, merged, carried_lock) VALUES ($1, $2, $3, $4, $5, $6)`
	moveAway   = `
		UPDATE submissions SET thread = $1, page = $2, revision = $3, home = CASE home WHEN 0 THEN thread WHEN $1 THEN 0 ELSE home END
		WHERE thread = $4 RETURNING seq`
)

func (c *change) move(ctx context.Context, source, target ThreadInfo, merged bool) error {
	carriedLock := source.Locked && !target.Locked
	target.Locked = target.Locked || source.Locked
	if err := c.putThread(ctx, target, 0); err != nil {
		return err
	}
	if err := c.putThread(ctx, source, target.Key); err != nil {
		return err
	}
	if err := c.exec(ctx, `UPDATE threads SET moved_to = $1 WHERE moved_to <> 0 AND moved_to = $2`, target.Key, source.Key); err != nil {
		return err
	}
	if err := c.exec(ctx, insertMove, source.Key, target.Key, c.actor.Name, db.At(c.now), merged, carriedLock); err != nil {
		return err
	}
	c.touch(source).added -= source.Comments
	c.touch(target).added += source.Comments
	c.note("thread.move", source.Site, source.Key.String(), "to "+target.Key.String())
	return c.Select(ctx, &c.altered, moveAway, target.Key, target.Page.Reveal(), c.revision, source.Key)
}

// moveHome takes a whole thread to an address that leads to it. If the thread had come straight
// from there, to a page without one, that page is free again.
func (c *change) moveHome(ctx context.Context, source, target ThreadInfo) error {
	var undoes []bool
	if err := c.Select(ctx, &undoes, `DELETE FROM moves WHERE source = $1 RETURNING target = $2 AND NOT merged`, target.Key, source.Key); err != nil {
		return err
	}
	if err := c.move(ctx, source, target, true); err != nil { // some of the posts were written there
		return err
	}
	if len(undoes) == 0 || !undoes[0] {
		return nil
	}
	if err := c.exec(ctx, `DELETE FROM moves WHERE source = $1`, source.Key); err != nil {
		return err
	}
	if err := c.exec(ctx, `UPDATE moves SET target = $1 WHERE target = $2`, target.Key, source.Key); err != nil {
		return err
	}
	if err := c.exec(ctx, `UPDATE submissions SET home = 0 WHERE thread = $1 AND home = $2`, target.Key, source.Key); err != nil {
		return err
	}
	source.Locked = false
	return c.putThread(ctx, source, 0)
}

// selectBehind finds an address and all that were moved to it, at once or by way of others.
const selectBehind = `
	WITH RECURSIVE behind (thread) AS (SELECT CAST($1 AS BIGINT) UNION SELECT source FROM moves JOIN behind ON target = behind.thread)
	SELECT thread FROM behind`

// MoveBack ends the move from an address that was made at that time, and returns how many
// submissions went back: those written on that page, before or since, and the replies to them.
func (s *Store) MoveBack(ctx context.Context, actor Actor, from ThreadKey, at db.Time) (returned int, err error) {
	err = s.change(ctx, actor, func(c *change) error {
		moves, err := readMoves(ctx, c, actor.Sites.limit(db.Where(`source = ? AND at = ?`, from, at)), 1)
		if err != nil {
			return err
		}
		if len(moves) == 0 {
			return ErrMoved
		}
		err = c.moveBack(ctx, moves[0])
		returned = len(c.altered)
		return err
	})
	return returned, err
}

const returnHome = `
	UPDATE submissions SET thread = $1, page = $2, revision = $3, home = CASE home WHEN $1 THEN 0 ELSE home END
	WHERE thread = $4 AND home = ANY($5) RETURNING seq, state`

func (c *change) moveBack(ctx context.Context, m Move) error {
	var behind []int64
	if err := c.Select(ctx, &behind, selectBehind, m.From.Key); err != nil {
		return err
	}
	if err := c.exec(ctx, `DELETE FROM moves WHERE source = $1`, m.From.Key); err != nil {
		return err
	}
	if err := c.exec(ctx, `UPDATE threads SET moved_to = $1 WHERE thread = ANY($2)`, m.From.Key, behind); err != nil {
		return err
	}
	c.note("thread.move_back", m.From.Site, m.To.Key.String(), "to "+m.From.Key.String())
	err := c.Each(ctx, func(rows *sqlx.Rows) error {
		var key Key
		var state State
		err := rows.Scan(&key, &state)
		if c.altered = append(c.altered, key); state == Approved {
			c.touch(m.To).added--
			c.touch(m.From).added++
		}
		return err
	}, returnHome, m.From.Key, m.From.Page.Reveal(), c.revision, m.To.Key, behind)
	if err != nil {
		return err
	}
	if m.target == m.To.Key {
		if err := c.partLock(ctx, &m); err != nil {
			return err
		}
	}
	if err := c.putThread(ctx, m.From, 0); err != nil {
		return err
	}
	return c.putThread(ctx, m.To, 0)
}

const selectLockFacts = `
	SELECT EXISTS (SELECT 1 FROM submissions WHERE thread = $1) AS inhabited,
		EXISTS (SELECT 1 FROM moves WHERE target = $1 AND carried_lock) AS borrowed`

// partLock sets the locks of two pages whose posts have just been parted. A lock that a move
// brought goes back with it, and one that was set on a moved thread holds wherever that has posts.
func (c *change) partLock(ctx context.Context, m *Move) error {
	var to struct{ Inhabited, Borrowed bool }
	if err := c.Get(ctx, &to, selectLockFacts, m.To.Key); err != nil {
		return err
	}
	if !m.Merged && !to.Borrowed {
		m.From.Locked = m.To.Locked
	}
	m.To.Locked = m.To.Locked && !m.carriedLock && (m.Merged || to.Inhabited || to.Borrowed)
	return nil
}

// LastMove returns the actor's latest move that still stands, if it is as recent as a decision
// that can be undone, or else ErrNoUndo.
func (s *Store) LastMove(ctx context.Context, actor Actor) (Move, error) {
	moves, err := readMoves(ctx, s.db, actor.Sites.limit(db.Where(`actor = ? AND at > ?`, actor.Name, db.At(s.options.Now().Add(-undoWindow)))), 1)
	if err != nil {
		return Move{}, err
	}
	if len(moves) == 0 {
		return Move{}, ErrNoUndo
	}
	return moves[0], nil
}

// Moves lists the addresses that lead to a thread, or to any if it is 0, the latest move first.
// The next page starts after the From of the last one.
func (s *Store) Moves(ctx context.Context, sites Sites, to, after ThreadKey, limit int) ([]Move, error) {
	w := sites.limit(db.Conditions{}).AndIf(to != 0, `moved_to <> 0 AND moved_to = ?`, to).
		AndIf(after != 0, `(at, source) < (SELECT at, source FROM moves WHERE source = ?)`, after)
	return readMoves(ctx, s.db, w, PageSize(limit))
}

const selectMoves = `
	SELECT thread, site, page, comments, locked, to_thread, site, to_page, to_comments, to_locked, actor, at, merged, target, carried_lock
	FROM moves JOIN threads ON thread = source
	JOIN (SELECT thread AS to_thread, page AS to_page, comments AS to_comments, locked AS to_locked FROM threads) AS ends ON to_thread = moved_to`

func readMoves(ctx context.Context, q db.Querier, w db.Conditions, limit int) (moves []Move, err error) {
	var m Move
	columns := append(append(m.From.columns(), m.To.columns()...), &m.By, &m.At, &m.Merged, &m.target, &m.carriedLock)
	err = q.Each(ctx, func(rows *sqlx.Rows) error {
		err := rows.Scan(columns...)
		moves = append(moves, m)
		return err
	}, selectMoves+w.Ordered(`at DESC, source DESC`, limit), w.Args...)
	return moves, err
}
