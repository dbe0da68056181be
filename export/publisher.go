package export

import (
	"context"
	"errors"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"postern/export/catalog"
)

// Publisher keeps one site's snapshot. It goes on serving the last one while the
// database is down.
type Publisher struct {
	place   Place
	key     Key
	catalog func(ctx context.Context, site string) (*catalog.Catalog, error)

	rendering sync.Mutex
	current   atomic.Pointer[Snapshot]
	changed   chan struct{}
}

// NewPublisher returns a Publisher that has rendered nothing yet. Current is
// usually catalog.Store's.
func NewPublisher(place Place, key Key, current func(context.Context, string) (*catalog.Catalog, error)) *Publisher {
	return &Publisher{place: place, key: key, catalog: current, changed: make(chan struct{}, 1)}
}

// Snapshot returns the present exports. Only the first call can wait or fail.
func (p *Publisher) Snapshot(ctx context.Context) (*Snapshot, error) {
	if s := p.current.Load(); s != nil {
		return s, nil
	}
	err := p.Refresh(ctx)
	return p.current.Load(), err
}

// Refresh renders the catalog again if it has changed.
func (p *Publisher) Refresh(ctx context.Context) error {
	p.rendering.Lock()
	defer p.rendering.Unlock()
	c, err := p.catalog(ctx, p.place.Site)
	if last := p.current.Load(); err != nil || last != nil && last.catalog == c {
		return err
	}
	p.current.Store(Render(c, p.place, p.key))
	select {
	case p.changed <- struct{}{}:
	default:
	}
	return nil
}

// Prepare renders the first snapshot and builds the search index of each new one,
// until ctx ends, so that requests seldom wait for either.
func (p *Publisher) Prepare(ctx context.Context) {
	_ = p.Refresh(ctx) // the first request tries again, and reports
	for {
		select {
		case <-ctx.Done():
			return
		case <-p.changed:
			p.settle()
		}
	}
}

// settle builds the present snapshot's index. Around a large one it returns the
// snapshot before and the scraps to the system; left to itself, the collector would
// let a few edits triple the heap.
func (p *Publisher) settle() {
	s := p.current.Load()
	if s.size() > large {
		debug.FreeOSMemory()
		defer debug.FreeOSMemory()
	}
	s.index()
}

// Publishers is every site's Publisher, the default site's first.
type Publishers []*Publisher

// Refresh refreshes them all.
func (all Publishers) Refresh(ctx context.Context) (err error) {
	for _, p := range all {
		err = errors.Join(err, p.Refresh(ctx))
	}
	return err
}
