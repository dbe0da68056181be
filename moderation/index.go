package moderation

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jmoiron/sqlx"

	"postern/internal/audit"
	"postern/internal/reader"
	"postern/moderation/detect"
)

// IndexInterval is how often a server should call KeepUp.
const IndexInterval = 100 * time.Millisecond

const (
	indexRows  = 500     // in one change
	indexBytes = 2 << 20 // of text in one change
	settleRows = 2000    // the longest backlog that a list waits for

	// An import, and posts that come faster than burstRate a second, go first. The indexer
	// then takes only burstRows in each burstPause, so that the queue still moves.
	burstRate  = 500
	burstRows  = 100
	burstPause = time.Second
)

// indexer is the state of one process's indexing. Replicas may work on the same
// rows at once: the later change finds them indexed and leaves them.
type indexer struct {
	arrivals atomic.Int64 // through this process's doors, since the last look

	mu       sync.Mutex
	lastLook time.Time
	lastRun  time.Time
	recent   *recent

	imported   int
	lastImport time.Time // when that count last changed
}

// KeepUp indexes new posts until none is left, or until a burst of posts needs the database.
func (s *Store) KeepUp(ctx context.Context) error {
	for {
		totals, err := readTotals(ctx, s.db)
		if err != nil {
			return err
		}
		rows := s.indexer.allowance(totals[total("", totalImported)])
		if rows == 0 || totals.unindexed(nil) == 0 {
			return nil
		}
		if more, err := s.indexSome(ctx, rows); err != nil || !more || rows == burstRows {
			return err
		}
	}
}

// allowance returns how many rows to index now, given how many were ever imported.
func (x *indexer) allowance(imported int) int {
	x.mu.Lock()
	defer x.mu.Unlock()
	now := time.Now()
	arrivals, elapsed := x.arrivals.Swap(0), max(now.Sub(x.lastLook), IndexInterval)
	x.lastLook = now
	if imported != x.imported {
		x.imported, x.lastImport = imported, now
	}
	switch {
	case float64(arrivals) <= burstRate*elapsed.Seconds() && now.Sub(x.lastImport) >= burstPause:
		return indexRows
	case now.Sub(x.lastRun) >= burstPause:
		return burstRows
	}
	return 0
}

// giveWay rests after a step of work that can wait: as long as the step took, or
// ten times that while posts arrive.
func (s *Store) giveWay(ctx context.Context, worked time.Duration) error {
	if s.indexer.arrivals.Load() > 0 {
		worked *= 10
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(worked):
		return nil
	}
}

// Index indexes every post that waits for it.
func (s *Store) Index(ctx context.Context) error {
	for {
		if more, err := s.indexSome(ctx, indexRows); err != nil || !more {
			return err
		}
	}
}

// settle indexes a short backlog, so that a list shows the post that was just acknowledged.
// If it fails, the list says how many are missing, and KeepUp reports the cause.
func (s *Store) settle(ctx context.Context) {
	var backlog int
	w := where{}.and(`NOT indexed`)
	err := s.db.Get(ctx, &backlog, `SELECT count(*) FROM (SELECT 1 FROM `+s.using("unindexed")+w.ordered(`seq`, settleRows+1)+`) AS backlog`)
	for ; err == nil && backlog > 0 && backlog <= settleRows; backlog -= indexRows {
		_, err = s.indexSome(ctx, indexRows)
	}
}

// post is a row as the indexer and the ranker read it.
type post struct {
	seq, group, score int64
	site              string
	origin            Origin
	shelf             shelf
	signals           detect.Signals
	name, text        reader.Text
}

// posts reads rows until they hold indexBytes of text, and reports whether that stopped it.
func (s *Store) posts(ctx context.Context, from string, args ...any) (posts []post, full bool, err error) {
	size := 0
	err = s.db.Each(ctx, func(rows *sqlx.Rows) error {
		if size > indexBytes {
			return errFull
		}
		var p post
		err := rows.Scan(&p.seq, &p.group, &p.score, &p.site, (*string)(&p.origin), (*int64)(&p.shelf), &p.signals, &p.name, &p.text)
		size += len(p.text.Reveal())
		posts = append(posts, p)
		return err
	}, `SELECT seq, copy_group, score, site, origin, shelf, signals, name, `+searchedText+` FROM `+from, args...)
	if errors.Is(err, errFull) {
		return posts, true, nil
	}
	return posts, false, err
}

var errFull = errors.New("enough text for one change")

// analysis is what the indexer works out about a post before it takes the lock.
type analysis struct {
	terms        string
	group, score int64
}

// backlog returns rows to index, oldest first. Those of the last hour are taken
// before the rest, so that an import does not keep new posts from the moderators.
func (s *Store) backlog(ctx context.Context, rows int) (posts []post, full bool, err error) {
	for _, age := range []string{`seq >= ?`, `seq < ?`} {
		w := where{}.and(`NOT indexed`).and(age, seqAt(s.options.Now().Add(-time.Hour)))
		var some []post
		some, full, err = s.posts(ctx, s.using("unindexed")+w.ordered(`seq`, rows), w.args...)
		if posts = append(some[:min(len(some), rows-len(posts))], posts...); err != nil || full || len(posts) == rows {
			break
		}
	}
	return posts, full, err
}

func (s *Store) indexSome(ctx context.Context, rows int) (more bool, err error) {
	x := &s.indexer
	x.mu.Lock()
	defer x.mu.Unlock()
	posts, full, err := s.backlog(ctx, rows)
	if err != nil || len(posts) == 0 {
		return false, err
	}
	groups, err := s.findCopies(ctx, posts)
	if err == nil {
		err = s.index(ctx, posts, groups)
	}
	if err != nil {
		x.recent = nil // it remembers groups that were never stored
	}
	x.lastRun = time.Now()
	return full || len(posts) == rows, err
}

func (s *Store) index(ctx context.Context, posts []post, groups map[int64]int64) error {
	found := make(map[int64]analysis, len(posts))
	seqs := make([]int64, len(posts))
	for i, p := range posts {
		a := analysis{terms: storedTerms(p.name, p.text), group: groups[p.seq]}
		delete(groups, p.seq)
		if a.group != 0 {
			p.signals |= detect.NearCopy
		}
		if p.shelf.pending() {
			model, err := s.modelOf(ctx, p.site)
			if err != nil {
				return err
			}
			a.score = scoreOf(model, &p)
		}
		seqs[i], found[p.seq] = p.seq, a
	}
	return s.change(ctx, Actor{Name: audit.System}, func(c *change) error {
		if err := c.markIndexed(ctx, seqs, found); err != nil {
			return err
		}
		return c.adopt(ctx, groups)
	})
}

func (c *change) markIndexed(ctx context.Context, seqs []int64, found map[int64]analysis) error {
	var terms, updates [][]any
	var e entry
	err := c.Each(ctx, func(rows *sqlx.Rows) error {
		if err := rows.Scan(&e.seq, &e.site, (*int64)(&e.shelf), &e.signals); err != nil {
			return err
		}
		a := found[e.seq]
		c.counts[shelfTotal(e.site, e.shelf, false)]--
		c.counts[shelfTotal(e.site, e.shelf, true)]++
		follows := c.join(&e, a.group)
		terms = append(terms, []any{e.seq, a.terms})
		updates = append(updates, []any{e.seq, c.revision, a.score, a.group, int64(e.signals), follows})
		return nil
	}, `SELECT seq, site, shelf, signals FROM submissions WHERE seq = ANY($1) AND NOT indexed ORDER BY seq`, seqs)
	if err != nil {
		return err
	}
	if err := c.update(ctx, `indexed = TRUE, revision = $2, score = $3, copy_group = $4, signals = $5, follows = $6`, updates); err != nil {
		return err
	}
	_, err = c.Insert(ctx, insertTerms, terms)
	return err
}
