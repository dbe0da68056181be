package db

import (
	"context"
	"slices"
	"sync"
	"time"

	"postern/internal/panics"
)

const pollInterval = 100 * time.Millisecond

const bumpRevision = `
	INSERT INTO revisions (topic, revision) VALUES ($1, 1)
	ON CONFLICT (topic) DO UPDATE SET revision = revisions.revision + 1
	RETURNING revision`

// Bump tells every process that the topic's data changed, and returns the topic's
// new revision. It locks the topic until the commit, so revisions appear in order.
func (tx *Tx) Bump(ctx context.Context, topic string) (int64, error) {
	var revision int64
	err := tx.Get(ctx, &revision, bumpRevision, topic)
	tx.bumped = append(tx.bumped, topic)
	return revision, err
}

// Revision returns how often the topic has been bumped.
func Revision(ctx context.Context, q Querier, topic string) (int64, error) {
	var revision int64
	err := q.Get(ctx, &revision, `SELECT coalesce(max(revision), 0) FROM revisions WHERE topic = $1`, topic)
	return revision, err
}

// Watch calls refresh now and after each Bump of the topic, never twice at once.
// A Write in this process returns only after refresh has run. Other processes'
// changes, and failed refreshes, are picked up by Poll.
func (d *DB) Watch(ctx context.Context, topic string, refresh func(context.Context) error) error {
	w := &watcher{db: d, topic: topic, refresh: refresh, seen: -1}
	d.watchers.mu.Lock()
	d.watchers.list = append(d.watchers.list, w)
	d.watchers.mu.Unlock()
	return w.catchUp(ctx)
}

// Poll serves the watchers registered so far until ctx ends. Each has its own
// goroutine, so a slow refresh delays no other. It reports the first failure of
// each run of failures.
func (d *DB) Poll(ctx context.Context, report func(topic string, err error)) {
	var running sync.WaitGroup
	for _, w := range d.watchers.all() {
		running.Go(func() { w.poll(ctx, report) })
	}
	running.Wait()
}

type watchers struct {
	mu   sync.Mutex
	list []*watcher
}

func (ws *watchers) all() []*watcher {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	return ws.list
}

func (ws *watchers) notify(ctx context.Context, topics []string) {
	for _, w := range ws.all() {
		if slices.Contains(topics, w.topic) {
			_ = w.catchUp(ctx) // the write stands; Poll tries again and reports
		}
	}
}

type watcher struct {
	db      *DB
	topic   string
	refresh func(context.Context) error
	mu      sync.Mutex
	seen    int64
}

func (w *watcher) catchUp(ctx context.Context) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	revision, err := Revision(ctx, w.db, w.topic)
	if err != nil || revision == w.seen {
		return err
	}
	if err := panics.Catch(func() error { return w.refresh(ctx) }); err != nil {
		return err
	}
	w.seen = revision
	return nil
}

func (w *watcher) poll(ctx context.Context, report func(string, error)) {
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	failing := false
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		err := w.catchUp(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			report(w.topic, err)
		}
		failing = err != nil
	}
}
