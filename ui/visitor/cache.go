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
	placesPerThread = 4
	entryOverhead   = 256 // what a key, an ETag and the cache's own records take

	// viewIdle is how long a protected page must go unread before another may take its place.
	viewIdle = time.Hour
)

// cacheBytes bounds each part of a pageCache.
type cacheBytes struct{ firstPlace, furtherPlace, others uint64 }

// 48 MiB hold about 10,000 gzipped pages of ten comments.
var defaultCacheBytes = cacheBytes{firstPlace: 48 << 20, furtherPlace: 4 << 20, others: 8 << 20}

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
	exists bool // see pageExists
}

// pageExists reports whether a page has comments, and is the first or starts where it was asked to.
func pageExists(t moderation.Thread, from moderation.ID) bool {
	return len(t.Items) > 0 && (from == "" || t.Items[0].ID == from)
}

func (p cachedPage) weight() uint32 { return uint32(cap(p.content) + entryOverhead) }

// protectedPage is one that no other page of its thread can push out while it is read.
type protectedPage struct {
	cachedPage
	key  pageKey
	read atomic.Int64 // when it was last asked for, in Unix seconds
}

func (p *protectedPage) noteRead() {
	if now := time.Now().Unix(); p.read.Load() != now { // readers on other cores need not share a write
		p.read.Store(now)
	}
}

func (p *protectedPage) idle() bool { return time.Since(time.Unix(p.read.Load(), 0)) >= viewIdle }

// place holds at most one page of each thread.
type place = *otter.Cache[moderation.ThreadKey, *protectedPage]

// pageCache keeps rendered thread pages, within a number of bytes.
//
// Anyone can make up keys without end, so each thread has a few protected places for
// pages that exist. The first goes to the first page that is asked for: as a rule, the
// view that the owner's page embeds. Any other page takes a free or idle place once it is
// read again from the cache, which a random key never is. The rest compete only with each other.
type pageCache struct {
	// Each place has bytes of its own, so that further views cannot push out other threads' first.
	places [placesPerThread]place
	others *otter.Cache[pageKey, cachedPage]
	// loading has a *pageKey for each request that missed and is not yet answered.
	// Otter discards a load whose key is invalidated, but does not list such keys,
	// and its InvalidateAll passes them by.
	loading sync.Map
	// moving keeps a page from passing between the parts while they are invalidated.
	moving sync.Mutex
}

func newPageCache(bytes cacheBytes) *pageCache {
	c := &pageCache{others: otter.Must(&otter.Options[pageKey, cachedPage]{
		MaximumWeight: bytes.others,
		Weigher:       func(_ pageKey, page cachedPage) uint32 { return page.weight() },
	})}
	c.places[0] = newPlace(bytes.firstPlace)
	for i := 1; i < placesPerThread; i++ {
		c.places[i] = newPlace(bytes.furtherPlace)
	}
	return c
}

func newPlace(bytes uint64) place {
	return otter.Must(&otter.Options[moderation.ThreadKey, *protectedPage]{
		MaximumWeight: bytes,
		Weigher:       func(_ moderation.ThreadKey, page *protectedPage) uint32 { return page.weight() },
	})
}

// find returns a page if it is cached, and protects it if its thread has a free or idle place.
func (c *pageCache) find(key pageKey) (body, bool) {
	var vacant place
	for _, place := range &c.places {
		held, taken := place.GetIfPresent(key.thread)
		if taken && held.key == key {
			held.noteRead()
			return held.body, true
		}
		if vacant == nil && (!taken || held.idle()) {
			vacant = place
		}
	}
	page, found := c.others.GetIfPresent(key)
	if found && page.exists && vacant != nil {
		c.protect(key, vacant)
	}
	return page.body, found
}

// protect moves a page from the others to a place, unless it has been dropped meanwhile.
func (c *pageCache) protect(key pageKey, to place) {
	c.moving.Lock()
	defer c.moving.Unlock()
	if page, found := c.others.GetIfPresent(key); found && page.exists {
		held := &protectedPage{cachedPage: page, key: key}
		held.noteRead()
		to.Set(key.thread, held)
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
	if _, taken := c.places[0].GetIfPresent(key.thread); page.exists && !taken {
		c.protect(key, c.places[0])
	}
	return page.body, err
}

// invalidate drops the pages of the threads, or with nil every page. Once it has
// returned, nothing that was read from the store before it began is or will be cached.
func (c *pageCache) invalidate(threads []moderation.ThreadKey) {
	c.moving.Lock()
	defer c.moving.Unlock()
	for _, place := range c.places {
		if threads == nil {
			place.InvalidateAll()
		}
		for _, thread := range threads {
			place.Invalidate(thread)
		}
	}
	changed := map[moderation.ThreadKey]bool{}
	for _, thread := range threads {
		changed[thread] = true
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
