package visitor

import (
	"sync"
	"sync/atomic"

	"postern/moderation"
)

// entryOverhead is roughly what a key, its map slot and an entry take beside their strings.
const entryOverhead = 300

// cache is a map bounded in bytes. It evicts at random among the entries not read
// lately, so a reader takes no exclusive lock, and a scan over more than fits
// still finds a fair share.
type cache[K comparable, V any] struct {
	limit int

	mu      sync.RWMutex
	entries map[K]*entry[V]
	size    int
}

type entry[V any] struct {
	value V
	size  int
	read  atomic.Bool
}

func newCache[K comparable, V any](limit int) *cache[K, V] {
	return &cache[K, V]{limit: limit, entries: map[K]*entry[V]{}}
}

func (c *cache[K, V]) get(key K) (value V, ok bool) {
	c.mu.RLock()
	e := c.entries[key]
	c.mu.RUnlock()
	if e == nil {
		return value, false
	}
	if !e.read.Load() {
		e.read.Store(true)
	}
	return e.value, true
}

// put keeps a value that holds so many bytes, unless it alone exceeds the limit.
func (c *cache[K, V]) put(key K, value V, size int) {
	if size += entryOverhead; size > c.limit {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if old := c.entries[key]; old != nil {
		c.size -= old.size
		delete(c.entries, key)
	}
	for c.size+size > c.limit {
		c.evict()
	}
	c.entries[key] = &entry[V]{value: value, size: size}
	c.size += size
}

// evict drops an entry, or at least marks every entry unread.
func (c *cache[K, V]) evict() {
	for key, e := range c.entries {
		if !e.read.Swap(false) {
			c.size -= e.size
			delete(c.entries, key)
			return
		}
	}
}

// generations counts changes to threads, in fixed memory. A cached page records
// the generation from before its query and is good only while that stands, so a
// slow query cannot put back what a decision has replaced. Threads that share a
// counter only cost each other a miss.
type generations struct {
	all    atomic.Uint32
	counts [1 << 16]atomic.Uint32
}

func (g *generations) of(thread moderation.ThreadKey) uint32 {
	return g.all.Load() + g.counts[uint16(thread)].Load()
}

// advance outdates the threads' pages, or with nil every page.
func (g *generations) advance(threads []moderation.ThreadKey) {
	if threads == nil {
		g.all.Add(1)
	}
	for _, thread := range threads {
		g.counts[uint16(thread)].Add(1)
	}
}
