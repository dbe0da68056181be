package visitor

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/maypok86/otter/v2"

	"postern/internal/panics"
	"postern/moderation"
)

const (
	mainCacheBytes  = 48 << 20 // about 10,000 gzipped pages of ten comments
	otherCacheBytes = 8 << 20
	entryOverhead   = 256 // what a key, an ETag and the cache's own records take

	// viewIdle is how long a thread's main page must go unread before another view replaces it.
	viewIdle = time.Hour
)

// pageKey is all that a thread's page depends on, beside the stored comments.
type pageKey struct {
	thread  moderation.ThreadKey
	view    view
	from    moderation.ID
	gzipped bool
}

// cachedPage is a rendered page of a thread.
type cachedPage struct {
	body
	// canBeMain marks the first page of a thread that has comments.
	canBeMain bool
}

func (p cachedPage) weight() uint32 { return uint32(cap(p.content) + entryOverhead) }

// mainPage is the one view of a thread that no other view can push out.
type mainPage struct {
	cachedPage
	key  pageKey
	read atomic.Int64 // when it was last asked for, in Unix seconds
}

func (m *mainPage) noteRead() {
	if now := time.Now().Unix(); m.read.Load() != now { // readers on other cores need not share a write
		m.read.Store(now)
	}
}

func (m *mainPage) idle() bool { return time.Since(time.Unix(m.read.Load(), 0)) >= viewIdle }

// pageCache keeps rendered thread pages, within a number of bytes.
//
// Anyone can make up keys without end, so there are two parts. The main one has a single
// place for each thread with comments, which goes to the first view that is asked for:
// as a rule, the one that the owner's page embeds. Further views, later pages and pages
// without comments compete only with each other.
type pageCache struct {
	main   *otter.Cache[moderation.ThreadKey, *mainPage]
	others *otter.Cache[pageKey, cachedPage]
	// loading has a *pageKey for each request that missed and is not yet answered.
	// Otter discards a load whose key is invalidated, but does not list such keys,
	// and its InvalidateAll passes them by.
	loading sync.Map
	// moving keeps a page from passing between the parts while they are invalidated.
	moving sync.Mutex
}

func newPageCache(mainBytes, otherBytes uint64) *pageCache {
	return &pageCache{
		main: otter.Must(&otter.Options[moderation.ThreadKey, *mainPage]{
			MaximumWeight: mainBytes,
			Weigher:       func(_ moderation.ThreadKey, page *mainPage) uint32 { return page.weight() },
		}),
		others: otter.Must(&otter.Options[pageKey, cachedPage]{
			MaximumWeight: otherBytes,
			Weigher:       func(_ pageKey, page cachedPage) uint32 { return page.weight() },
		}),
	}
}

// find returns a page if it is cached. It moves one that may be its thread's main page there.
func (c *pageCache) find(key pageKey) (body, bool) {
	main, taken := c.main.GetIfPresent(key.thread)
	if taken && main.key == key {
		main.noteRead()
		return main.body, true
	}
	page, found := c.others.GetIfPresent(key)
	if found && page.canBeMain && (!taken || main.idle()) {
		c.makeMain(key)
	}
	return page.body, found
}

func (c *pageCache) makeMain(key pageKey) {
	c.moving.Lock()
	defer c.moving.Unlock()
	if page, found := c.others.GetIfPresent(key); found && page.canBeMain {
		main := &mainPage{cachedPage: page, key: key}
		main.noteRead()
		c.main.Set(key.thread, main)
		c.others.Invalidate(key)
	}
}

// load renders a page that find lacked, and keeps it. Requests that miss together share one call of render.
func (c *pageCache) load(ctx context.Context, key pageKey, render func() (cachedPage, error)) (body, error) {
	missed := new(key)
	c.loading.Store(missed, nil)
	defer c.loading.Delete(missed)
	page, err := c.others.Get(ctx, key, otter.LoaderFunc[pageKey, cachedPage](func(context.Context, pageKey) (page cachedPage, err error) {
		// Otter would give a panic's value, which may be reader text, to the waiting requests as their error.
		err = panics.Catch(func() error { page, err = render(); return err })
		return page, err
	}))
	if page.canBeMain {
		c.find(key) // takes the main place if that is free
	}
	return page.body, err
}

// invalidate drops the pages of the threads, or with nil every page. Once it has
// returned, nothing that was read from the store before it began is or will be cached.
func (c *pageCache) invalidate(threads []moderation.ThreadKey) {
	c.moving.Lock()
	defer c.moving.Unlock()
	if threads == nil {
		c.main.InvalidateAll()
	}
	changed := map[moderation.ThreadKey]bool{}
	for _, thread := range threads {
		changed[thread] = true
		c.main.Invalidate(thread)
	}
	drop := func(key pageKey) {
		if threads == nil || changed[key.thread] {
			c.others.Invalidate(key)
		}
	}
	// Loads come first, so that one which ends meanwhile is found among the pages.
	for key := range c.loading.Range {
		drop(*key.(*pageKey))
	}
	for key := range c.others.Keys() {
		drop(key)
	}
}
