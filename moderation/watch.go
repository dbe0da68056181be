package moderation

import (
	"context"

	"postern/internal/db"
)

const (
	topicThreads = "threads"

	// keptRevisions is how far a watcher may fall behind before it must drop everything.
	keptRevisions = 500
)

// threadChange is what a change does to one thread.
type threadChange struct {
	ThreadInfo
	added int // published comments
}

// touch notes that visitors will see a thread differently.
func (c *change) touch(t ThreadInfo) *threadChange {
	if c.threads[t.Key] == nil {
		c.threads[t.Key] = &threadChange{ThreadInfo: t}
	}
	return c.threads[t.Key]
}

const (
	addToThreads = `
		INSERT INTO threads (thread, site, page, comments) VALUES ...
		ON CONFLICT (thread) DO UPDATE SET comments = threads.comments + excluded.comments`
	logThreadChanges = `
		INSERT INTO thread_changes (revision, thread)
		SELECT CAST($1 AS BIGINT), thread FROM threads WHERE thread = ANY($2)
		UNION SELECT CAST($1 AS BIGINT), thread FROM threads WHERE moved_to <> 0 AND moved_to = ANY($2)`
	// A page's address is reader text, so it goes when nothing needs it.
	dropEmptyThreads = `
		DELETE FROM threads WHERE thread = ANY($1) AND comments = 0 AND NOT locked AND moved_to = 0
		AND NOT EXISTS (SELECT 1 FROM threads AS old WHERE old.moved_to <> 0 AND old.moved_to = threads.thread)`
)

func (c *change) saveThreads(ctx context.Context) error {
	if len(c.threads) == 0 {
		return nil
	}
	var rows [][]any
	var keys []int64
	for key, t := range c.threads {
		rows = append(rows, []any{int64(key), t.Site, t.Page.Reveal(), t.added})
		keys = append(keys, int64(key))
	}
	if _, err := c.Insert(ctx, addToThreads, rows); err != nil {
		return err
	}
	revision, err := c.Bump(ctx, topicThreads)
	if err != nil {
		return err
	}
	if err := c.exec(ctx, logThreadChanges, revision, keys); err != nil {
		return err
	}
	if err := c.exec(ctx, `DELETE FROM thread_changes WHERE revision <= $1`, revision-keptRevisions); err != nil {
		return err
	}
	return c.exec(ctx, dropEmptyThreads, keys)
}

// WatchThreads reports the keys of the pages whose comments or lock have changed,
// old addresses of moved threads included. Nil means that any may have. A change
// made by this process is reported before the call that made it returns.
func (s *Store) WatchThreads(ctx context.Context, changed func([]ThreadKey)) error {
	seen := int64(-1)
	return s.db.Watch(ctx, topicThreads, func(ctx context.Context) error {
		var keys []ThreadKey
		var latest int64
		err := s.db.Snapshot(ctx, func(q db.Querier) (err error) {
			if latest, err = db.Revision(ctx, q, topicThreads); err != nil || seen < 0 || latest < seen || latest-seen > keptRevisions {
				return err
			}
			return q.Select(ctx, &keys, `SELECT DISTINCT thread FROM thread_changes WHERE revision > $1`, seen)
		})
		if err == nil && latest != seen {
			seen = latest
			changed(keys)
		}
		return err
	})
}
