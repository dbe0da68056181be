package moderation

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/jmoiron/sqlx"

	"postern/internal/db"
	"postern/internal/reader"
)

// ThreadInfo describes the thread of one page.
type ThreadInfo struct {
	Key      ThreadKey
	Site     string
	Page     reader.Text
	Comments int // published
	Locked   bool
}

func (t *ThreadInfo) columns() []any {
	return []any{(*int64)(&t.Key), &t.Site, &t.Page, &t.Comments, &t.Locked}
}

const selectThreads = `SELECT thread, site, page, comments, locked, moved_to FROM threads WHERE thread = ANY($1)`

// resolveThreads returns the thread that each key leads to, for the keys that have a row.
// Few have moved, so it asks again for those: a join would be planned for every batch of posts.
func resolveThreads(ctx context.Context, q db.Querier, keys []int64) (map[ThreadKey]ThreadInfo, error) {
	threads, moved := map[ThreadKey]ThreadInfo{}, map[ThreadKey]int64{}
	var (
		t  ThreadInfo
		to int64
	)
	columns := append(t.columns(), &to)
	err := q.Each(ctx, func(rows *sqlx.Rows) error {
		err := rows.Scan(columns...)
		if to == 0 {
			threads[t.Key] = t
		} else {
			moved[t.Key] = to
		}
		return err
	}, selectThreads, keys)
	if err != nil || len(moved) == 0 {
		return threads, err
	}
	targets, err := resolveThreads(ctx, q, slices.Collect(maps.Values(moved)))
	for key, to := range moved {
		if target, known := targets[ThreadKey(to)]; known {
			threads[key] = target
		}
	}
	return threads, err
}

// threadAt returns the thread that a page leads to. Every page has one.
func (s *Store) threadAt(ctx context.Context, q db.Querier, site string, page reader.Text) (ThreadInfo, error) {
	key := s.KeyOf(site, page)
	threads, err := resolveThreads(ctx, q, []int64{int64(key)})
	if t, known := threads[key]; known {
		return t, err
	}
	return ThreadInfo{Key: key, Site: site, Page: page}, err
}

// FindThread returns the thread behind a key, or ErrNotFound if nothing is stored under it.
func (s *Store) FindThread(ctx context.Context, sites Sites, key ThreadKey) (ThreadInfo, error) {
	threads, err := resolveThreads(ctx, s.db, []int64{int64(key)})
	if err != nil {
		return ThreadInfo{}, err
	}
	t, known := threads[key]
	if !known {
		var seqs []int64
		if err := s.db.Select(ctx, &seqs, s.indexedOrNot("by_thread", `thread = $1`)+` LIMIT 1`, key); err != nil {
			return ThreadInfo{}, err
		}
		e, err := oneEntry(ctx, s.db, sites, append(seqs, 0)[0])
		return ThreadInfo{Key: e.thread, Site: e.site, Page: e.page}, err
	}
	if !sites.has(t.Site) {
		return ThreadInfo{}, ErrNotFound
	}
	return t, nil
}

// Threads lists the threads that have comments or a lock and whose page contains
// the search text, by site and page. The next page starts after the Key of the last one.
func (s *Store) Threads(ctx context.Context, sites Sites, search reader.Text, after ThreadKey, limit int) ([]ThreadInfo, error) {
	w := where{}.and(`moved_to = 0`).onSites(sites)
	if !search.Empty() {
		w = w.and(`replace(lower(page), ?, '') <> lower(page)`, strings.ToLower(asInPage(search.Reveal())))
	}
	if after != 0 {
		w = w.and(`(site, page) > (SELECT site, page FROM threads WHERE thread = ?)`, after)
	}
	var threads []ThreadInfo
	err := s.db.Each(ctx, func(rows *sqlx.Rows) error {
		var t ThreadInfo
		err := rows.Scan(t.columns()...)
		threads = append(threads, t)
		return err
	}, `SELECT thread, site, page, comments, locked FROM threads`+w.ordered(`site, page`, pageSize(limit)), w.args...)
	return threads, err
}

// asInPage percent-encodes what a stored page never holds as it is.
func asInPage(search string) string {
	var b strings.Builder
	for _, c := range []byte(search) {
		if c <= ' ' || c > '~' {
			fmt.Fprintf(&b, "%%%02X", c)
		} else {
			b.WriteByte(c)
		}
	}
	return b.String()
}

// SetLocked closes a page's thread to new posts, or opens it again. The page is canonical.
func (s *Store) SetLocked(ctx context.Context, actor Actor, site string, page reader.Text, locked bool) error {
	if !actor.Sites.has(site) {
		return ErrNotFound
	}
	return s.change(ctx, actor, func(c *change) error {
		t, err := s.threadAt(ctx, c, site, page)
		if err != nil || t.Locked == locked {
			return err
		}
		action := "thread.unlock"
		if t.Locked = locked; locked {
			action = "thread.lock"
		}
		c.note(action, site, t.Key.String(), "")
		return c.putThread(ctx, t, 0)
	})
}

// String gives the key in decimal.
func (k ThreadKey) String() string { return strconv.FormatInt(int64(k), 10) }

const putThread = `
	INSERT INTO threads (thread, site, page, locked, moved_to) VALUES ($1, $2, $3, $4, $5)
	ON CONFLICT (thread) DO UPDATE SET locked = excluded.locked, moved_to = excluded.moved_to`

func (c *change) putThread(ctx context.Context, t ThreadInfo, movedTo ThreadKey) error {
	c.touch(t.Key, t.Site, t.Page)
	return c.exec(ctx, putThread, t.Key, t.Site, t.Page.Reveal(), t.Locked, movedTo)
}

// Move takes every submission of one canonical page to another, merging the two
// threads if both exist. The old page leads to the new thread from then on, and a
// lock on either holds for both. It returns the resulting thread's key.
func (s *Store) Move(ctx context.Context, actor Actor, site string, from, to reader.Text) (ThreadKey, error) {
	if !actor.Sites.has(site) {
		return 0, ErrNotFound
	}
	var target ThreadInfo
	err := s.change(ctx, actor, func(c *change) error {
		source, err := s.threadAt(ctx, c, site, from)
		if err != nil {
			return err
		}
		if target, err = s.threadAt(ctx, c, site, to); err != nil {
			return err
		}
		if target.Key == source.Key { // back to a page that it had left
			target = ThreadInfo{Key: s.KeyOf(site, to), Site: site, Page: to}
		}
		if target.Key == source.Key {
			return nil
		}
		return c.move(ctx, source, target)
	})
	return target.Key, err
}

func (c *change) move(ctx context.Context, source, target ThreadInfo) error {
	target.Locked, source.Locked = target.Locked || source.Locked, false
	if err := c.putThread(ctx, target, 0); err != nil {
		return err
	}
	if err := c.putThread(ctx, source, target.Key); err != nil {
		return err
	}
	if err := c.exec(ctx, `UPDATE threads SET moved_to = $1 WHERE moved_to <> 0 AND moved_to = $2`, target.Key, source.Key); err != nil {
		return err
	}
	c.threads[source.Key].comments -= source.Comments
	c.threads[target.Key].comments += source.Comments
	c.note("thread.move", source.Site, source.Key.String(), "to "+target.Key.String())
	seqs, err := c.store.everyRow(ctx, c, "by_thread", `thread = $1`, source.Key)
	if err != nil {
		return err
	}
	return c.relocate(ctx, seqs, target)
}

// relocate changes the rows' thread, and keeps the page that each was sent to as its original.
func (c *change) relocate(ctx context.Context, seqs []int64, to ThreadInfo) error {
	sent := `CAST(page AS BLOB)`
	if c.store.db.Postgres() {
		sent = `convert_to(page, 'UTF8')`
	}
	return c.exec(ctx, `
		UPDATE submissions SET thread = $1, page = $2, revision = $3, original_page = coalesce(original_page, CASE WHEN NOT trimmed THEN `+sent+` END)
		WHERE seq = ANY($4)`, to.Key, to.Page.Reveal(), c.revision, seqs)
}

// followMoves relocates rows that are about to be published on a page that has
// moved. A door on PostgreSQL can admit one while the move commits.
func (c *change) followMoves(ctx context.Context, rows []*entry) error {
	if len(rows) == 0 {
		return nil
	}
	keys := make([]int64, len(rows))
	for i, e := range rows {
		keys[i] = int64(e.thread)
	}
	threads, err := resolveThreads(ctx, c, keys)
	if err != nil {
		return err
	}
	for _, e := range rows {
		if t, known := threads[e.thread]; known && t.Key != e.thread {
			e.thread, e.page = t.Key, t.Page
			if err := c.relocate(ctx, []int64{e.seq}, t); err != nil {
				return err
			}
		}
	}
	return nil
}
