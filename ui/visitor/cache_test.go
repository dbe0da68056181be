package visitor

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"postern/moderation"
)

// get is a request's way through the cache, for a thread that has comments.
func (c *pageCache) get(ctx context.Context, key pageKey, render func() (body, error)) (body, error) {
	if page, found := c.find(key); found {
		return page, nil
	}
	return c.load(ctx, key, func() (cachedPage, error) {
		page, err := render()
		return cachedPage{body: page, exists: true}, err
	})
}

// finishEvicting waits for what otherwise runs beside the requests.
func (c *pageCache) finishEvicting() {
	c.others.CleanUp()
	for _, place := range c.places {
		place.CleanUp()
	}
}

func (c *pageCache) size() int {
	n := c.others.EstimatedSize()
	for _, place := range c.places {
		n += place.EstimatedSize()
	}
	return n
}

// eachChange runs test with a change to thread 1, and with a change to any thread.
func eachChange(t *testing.T, test func(t *testing.T, c *pageCache, change func())) {
	for name, threads := range map[string][]moderation.ThreadKey{"one": {1}, "all": nil} {
		t.Run(name, func(t *testing.T) {
			c := newPageCache(defaultCacheBytes)
			test(t, c, func() { c.invalidate(threads) })
		})
	}
}

func TestSlowQueryCannotHideADecision(t *testing.T) {
	eachChange(t, func(t *testing.T, c *pageCache, change func()) {
		read, release := make(chan struct{}), make(chan struct{})
		var queries atomic.Int32
		get := func() string {
			return string(must(c.get(t.Context(), pageKey{thread: 1}, func() (body, error) {
				if queries.Add(1) > 1 {
					return body{content: []byte("after")}, nil
				}
				close(read)
				<-release
				return body{content: []byte("before")}, nil
			})).content)
		}
		var slow sync.WaitGroup
		slow.Go(func() { get() })
		<-read
		change()
		close(release)
		slow.Wait()
		if got := get(); got != "after" {
			t.Errorf("the page from %s the decision was cached", got)
		}
	})
}

func TestNoReadIsOlderThanTheLastChange(t *testing.T) {
	eachChange(t, func(t *testing.T, c *pageCache, change func()) {
		var stored, reported atomic.Int64
		var readers sync.WaitGroup
		for i := range 6 {
			readers.Go(func() {
				for range 20_000 {
					least := reported.Load()
					page := must(c.get(t.Context(), pageKey{thread: 1, gzipped: i%2 == 0}, func() (body, error) {
						return body{content: fmt.Append(nil, stored.Load())}, nil
					}))
					if got := must(strconv.ParseInt(string(page.content), 10, 64)); got < least {
						t.Errorf("read version %d after the change to %d", got, least)
						return
					}
				}
			})
		}
		var done atomic.Bool
		go func() { readers.Wait(); done.Store(true) }()
		for !done.Load() {
			version := stored.Add(1)
			change()
			reported.Store(version)
		}
	})
}

func TestAChangeLeavesNoPageOfItsThreadInTheCache(t *testing.T) {
	r := newRig(t, func(page string) (moderation.Thread, error) { return threadOf("about " + page), nil })
	for _, query := range []string{"", "&lang=de", "&accent=c00", "&from=" + strings.Repeat("a", 26)} {
		r.get("/thread?page=/a"+query, "Accept-Encoding", "gzip")
		r.get("/thread?page=/a" + query)
		r.get("/thread?page=/a" + query) // takes a further place
	}
	r.get("/thread?page=/b")
	before := r.pages.cache.size()
	r.change("/a")
	if after := r.pages.cache.size(); before != 9 || after != 1 {
		t.Errorf("%d pages became %d, want 9 and 1", before, after)
	}
}

func TestOnlyChangedThreadsNeedTheStore(t *testing.T) {
	r := newRig(t, func(page string) (moderation.Thread, error) { return threadOf("about " + page), nil })
	r.get("/thread?page=/a")
	r.get("/thread?page=/b")
	r.change("/b")
	r.thread = func(string) (moderation.Thread, error) { return moderation.Thread{}, errors.New("down") }

	if !strings.Contains(r.get("/thread?page=/a").body, "about /a") {
		t.Error("an unchanged thread was not served from the cache")
	}
	if r.get("/thread?page=/b").status < 500 {
		t.Error("a changed thread was served from the cache")
	}
	if form := r.get("/refused").body; !strings.Contains(form, ">my draft<") || !strings.Contains(form, "just now. Try again in 5 s.") {
		t.Errorf("the form lacks the draft or the wait:\n%s", form)
	}
	r.changed(nil)
	if r.get("/thread?page=/a").status < 500 {
		t.Error("a thread outlived a change to all of them")
	}
}

func TestRequestsThatMissTogetherShareALoadAndNotItsPanic(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, release := newPageCache(defaultCacheBytes), make(chan struct{})
		var loads atomic.Int32
		var requests sync.WaitGroup
		for range 5 {
			requests.Go(func() {
				_, err := c.get(t.Context(), pageKey{}, func() (body, error) {
					loads.Add(1)
					<-release
					panic("reader text")
				})
				if err == nil || strings.Contains(err.Error(), "reader text") {
					t.Errorf("got %v", err)
				}
			})
		}
		synctest.Wait()
		close(release)
		requests.Wait()
		if loads.Load() != 1 {
			t.Errorf("%d loads", loads.Load())
		}
	})
}

func TestMadeUpParametersEvictNoThreadAndStayInTheBound(t *testing.T) {
	const threads, otherBytes = 100, 64 << 10
	loads := 0
	r := newRig(t, func(page string) (moderation.Thread, error) {
		if loads++; !strings.HasPrefix(page, "/real/") {
			return moderation.Thread{}, nil
		}
		return threadOf("a real comment"), nil
	})
	r.pages.cache = newPageCache(cacheBytes{firstPlace: 512 << 10, furtherPlace: 64 << 10, others: otherBytes})
	readAll := func() {
		for i := range threads {
			r.get(fmt.Sprint("/thread?accent=c00&background=fff&page=/real/", i)).shows(t, 200, "a real comment", "accent=cc0000")
		}
	}
	readAll()
	for i := range 500 {
		thread := fmt.Sprint("/thread?page=/real/", i%threads)
		for _, uri := range []string{
			fmt.Sprint("/thread?page=/invented/", i),
			fmt.Sprintf("%s&color=%06x", thread, i),
			thread + "&from=" + strings.ToLower(rand.Text()),
			thread + "&font=serif&lang=" + []string{"de", "fr", "es", "ja", "ar"}[i/threads],
		} {
			r.get(uri).shows(t, 200)
			r.get(uri) // asking twice earns only a further place
		}
	}
	r.pages.cache.finishEvicting()
	loads = 0
	readAll()
	if held := r.pages.cache.others.WeightedSize(); loads != 0 || held > otherBytes {
		t.Errorf("%d threads were evicted, and the made-up pages hold %d bytes", loads, held)
	}
}

func TestViewsThatAreReadAgainAreProtectedWhoeverCameFirst(t *testing.T) {
	const threads = 20
	later := threadOf("a real comment")
	later.Items[0].ID = moderation.ID(strings.Repeat("b", 26))
	for name, first := range map[string]string{"a stranger's colour": "&accent=123", "a client without gzip": ""} {
		t.Run(name, func(t *testing.T) {
			loads := 0
			r := newRig(t, func(string) (moderation.Thread, error) { loads++; return later, nil })
			readAll := func(query string, headers ...string) {
				for i := range threads {
					r.get(fmt.Sprint("/thread?page=/real/", i, query), headers...).shows(t, 200)
				}
			}
			readReal := func() {
				for _, query := range []string{"", "&lang=de", "&from=" + string(later.Items[0].ID)} {
					readAll(query, "Accept-Encoding", "gzip")
				}
			}
			readAll(first)
			for i := range placesPerThread { // none of these takes a place
				readAll(fmt.Sprintf("&color=%06x", i))
				madeUp := "&from=" + strings.ToLower(rand.Text())
				readAll(madeUp)
				readAll(madeUp)
			}
			readReal()
			readReal()
			r.pages.cache.others.InvalidateAll() // the worst that made-up keys can do
			loads = 0
			if readReal(); loads != 0 {
				t.Errorf("%d real pages were evicted", loads)
			}
		})
	}
}

func TestANewViewTakesOverOnceTheOldOneGoesUnread(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newPageCache(defaultCacheBytes)
		protectedOnceRead := func(from int) bool {
			key := pageKey{thread: 1, from: moderation.ID(strconv.Itoa(from))}
			for range 2 {
				must(c.get(t.Context(), key, func() (body, error) { return body{}, nil }))
			}
			c.others.InvalidateAll()
			_, found := c.find(key)
			return found
		}
		for i := range placesPerThread {
			protectedOnceRead(i)
		}
		time.Sleep(viewIdle / 2)
		protectedOnceRead(0)
		if protectedOnceRead(placesPerThread) {
			t.Error("a view that is read was replaced")
		}
		time.Sleep(viewIdle / 2)
		if !protectedOnceRead(placesPerThread) {
			t.Error("an unread view kept its place")
		}
		if _, found := c.find(pageKey{thread: 1, from: "0"}); !found {
			t.Error("the view that was read gave way, not an idle one")
		}
	})
}
