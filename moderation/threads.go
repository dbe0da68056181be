package moderation

import (
	"context"
	"errors"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/jmoiron/sqlx"

	"postern/internal/db"
	"postern/internal/reader"
	"postern/internal/words"
)

// ThreadInfo describes the thread of one page.
type ThreadInfo struct {
	Key      ThreadKey
	Site     string
	Page     reader.Text
	Comments int // published
	Locked   bool
	Moved    bool // only in a search: the page leads to another's thread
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
	if err != nil {
		return nil, err
	}
	if len(moved) == 0 {
		return threads, nil
	}
	targets, err := resolveThreads(ctx, q, slices.Collect(maps.Values(moved)))
	for key, to := range moved {
		if target, known := targets[ThreadKey(to)]; known {
			threads[key] = target
		}
	}
	return threads, err
}

// threadsAt returns the thread that each site and page leads to. Every page has one.
func (s *Store) threadsAt(ctx context.Context, q db.Querier, pages ...ThreadInfo) ([]ThreadInfo, error) {
	threads, keys := slices.Clone(pages), make([]int64, len(pages))
	for i := range threads {
		threads[i].Key = s.KeyOf(threads[i].Site, threads[i].Page)
		keys[i] = int64(threads[i].Key)
	}
	stored, err := resolveThreads(ctx, q, keys)
	for i := range threads {
		if t, known := stored[threads[i].Key]; known {
			threads[i] = t
		}
	}
	return threads, err
}

func (s *Store) threadAt(ctx context.Context, q db.Querier, site string, page reader.Text) (ThreadInfo, error) {
	threads, err := s.threadsAt(ctx, q, ThreadInfo{Site: site, Page: page})
	return threads[0], err
}

// FindThread returns the thread behind a key, or ErrNotFound if nothing is stored under it.
func (s *Store) FindThread(ctx context.Context, sites Sites, key ThreadKey) (ThreadInfo, error) {
	return s.findThread(ctx, s.db, sites, key)
}

func (s *Store) findThread(ctx context.Context, q db.Querier, sites Sites, key ThreadKey) (ThreadInfo, error) {
	threads, err := resolveThreads(ctx, q, []int64{int64(key)})
	if err != nil {
		return ThreadInfo{}, err
	}
	t, known := threads[key]
	if !known { // it may have only posts that are not published
		t.Key = key
		err = q.Each(ctx, func(rows *sqlx.Rows) error {
			known = true
			return rows.Scan(&t.Site, &t.Page)
		}, `SELECT site, page FROM `+s.using("by_thread")+` WHERE thread = $1 ORDER BY state LIMIT 1`, key)
	}
	if err != nil {
		return ThreadInfo{}, err
	}
	if !known || !sites.has(t.Site) {
		return ThreadInfo{}, ErrNotFound
	}
	return t, nil
}

// Threads lists the threads that have comments or a lock, by site and page. A search lists those
// whose address holds its words, whatever their case and accents, and moved ones too. The next
// page starts after the Key of the last one.
func (s *Store) Threads(ctx context.Context, sites Sites, search reader.Text, after ThreadKey, limit int) ([]ThreadInfo, error) {
	w := sites.limit(db.Conditions{}).AndIf(search.Empty(), `moved_to = 0`).
		AndIf(after != 0, `(site, page) > (SELECT site, page FROM threads WHERE thread = ?)`, after)
	rowsToRead, wanted := 0, wordsOfPage(search)
	if search.Empty() {
		rowsToRead = PageSize(limit)
	}
	var threads []ThreadInfo
	var t ThreadInfo
	columns := append(t.columns(), &t.Moved)
	err := s.db.Each(ctx, func(rows *sqlx.Rows) error {
		if err := rows.Scan(columns...); err != nil {
			return err
		}
		if search.Empty() || wanted != "" && strings.Contains(wordsOfPage(t.Page), wanted) {
			threads = append(threads, t)
		}
		if len(threads) == PageSize(limit) {
			return errEnough
		}
		return nil
	}, `SELECT thread, site, page, comments, locked, moved_to <> 0 FROM threads`+w.Ordered(`site, page`, rowsToRead), w.Args...)
	if err != nil && !errors.Is(err, errEnough) {
		return nil, err
	}
	return threads, nil
}

// wordsOfPage returns an address's words, folded and with a space between them.
func wordsOfPage(page reader.Text) string {
	decoded, err := url.PathUnescape(page.Reveal())
	if err != nil {
		decoded = page.Reveal()
	}
	var folded []byte
	words.Each(decoded, func(word []byte, _, _ int) bool {
		folded = append(append(folded, word...), ' ')
		return true
	})
	return strings.TrimSpace(string(folded))
}

// SetLocked closes a page's thread to new posts, or opens it again. The page is canonical.
func (s *Store) SetLocked(ctx context.Context, actor Actor, site string, page reader.Text, locked bool) error {
	if !actor.Sites.has(site) {
		return ErrNotFound
	}
	return s.change(ctx, actor, func(c *change) error {
		t, err := s.threadAt(ctx, c, site, page)
		if err != nil {
			return err
		}
		if t.Locked == locked {
			return nil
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
	c.touch(t)
	return c.exec(ctx, putThread, t.Key, t.Site, t.Page.Reveal(), t.Locked, movedTo)
}
