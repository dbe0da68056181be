package visitor

import (
	"context"
	"sync"

	"github.com/maypok86/otter/v2"

	"postern/internal/panics"
	"postern/moderation"
)

const (
	cacheBytes    = 48 << 20 // about 10,000 gzipped pages of ten comments
	entryOverhead = 256      // what a key, an ETag and the cache's own records take
)

// pageKey is all that a thread's page depends on, beside the stored comments.
type pageKey struct {
	thread  moderation.ThreadKey
	view    view
	from    moderation.ID
	gzipped bool
}

// pageCache keeps rendered thread pages, within a number of bytes.
type pageCache struct {
	pages *otter.Cache[pageKey, body]
	// loading has a *pageKey for each request that missed and is not yet answered.
	// Otter discards a load whose key is invalidated, but does not list such keys,
	// and its InvalidateAll passes them by.
	loading sync.Map
}

func newPageCache(maxBytes uint64) *pageCache {
	return &pageCache{pages: otter.Must(&otter.Options[pageKey, body]{
		MaximumWeight: maxBytes,
		Weigher:       func(_ pageKey, page body) uint32 { return uint32(cap(page.content) + entryOverhead) },
	})}
}

// get returns a page, and calls load if it has none. Requests that miss together share one call.
func (c *pageCache) get(ctx context.Context, key pageKey, load func() (body, error)) (body, error) {
	if page, ok := c.pages.GetIfPresent(key); ok {
		return page, nil
	}
	missed := new(key)
	c.loading.Store(missed, nil)
	defer c.loading.Delete(missed)
	return c.pages.Get(ctx, key, otter.LoaderFunc[pageKey, body](func(context.Context, pageKey) (page body, err error) {
		// Otter would give a panic's value, which may be reader text, to the waiting requests as their error.
		err = panics.Catch(func() error { page, err = load(); return err })
		return page, err
	}))
}

// invalidate drops the pages of the threads, or with nil every page. Once it has
// returned, nothing that was read from the store before it began is or will be cached.
func (c *pageCache) invalidate(threads []moderation.ThreadKey) {
	changed := map[moderation.ThreadKey]bool{}
	for _, thread := range threads {
		changed[thread] = true
	}
	drop := func(key pageKey) {
		if threads == nil || changed[key.thread] {
			c.pages.Invalidate(key)
		}
	}
	// Loads come first, so that one which ends meanwhile is found among the pages.
	for key := range c.loading.Range {
		drop(*key.(*pageKey))
	}
	for key := range c.pages.Keys() {
		drop(key)
	}
}
