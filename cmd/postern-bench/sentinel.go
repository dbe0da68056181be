package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	"github.com/valyala/fasthttp"
)

// sentinel is a post with a word that no other has, by which to look for it in the console.
type sentinel struct {
	server       *postern
	word         string
	took         time.Duration
	acknowledged time.Time
}

func newSentinel(server *postern) sentinel {
	return sentinel{server: server, word: "z" + strings.ToLower(rand.Text()[:11])}
}

func (s sentinel) text() string { return "Sentinel " + s.word }

func (s sentinel) search() string { return "/?state=all&q=" + s.word }

func (b *bench) postSentinel(t *target, page string) (sentinel, error) {
	s := newSentinel(t.own)
	start := time.Now()
	response, err := b.once(t.address, func(r *fasthttp.Request) { t.post(r, page, s.text()) })
	if err != nil {
		return s, err
	}
	if response.StatusCode() != t.accepted() {
		return s, fmt.Errorf("a sentinel got %d: %.200q", response.StatusCode(), response.Body())
	}
	s.took, s.acknowledged = time.Since(start), time.Now()
	return s, nil
}

// shownAt reports whether a page of the console holds the post, and not just its word in the search box.
func (s sentinel) shownAt(ctx context.Context, path string) (bool, error) {
	page, err := s.server.page(ctx, path)
	return strings.Contains(page, s.text()), err
}

// awaitSearch returns the time from the post's acknowledgement until the search finds it.
// It asks less often as the wait grows, to leave the server to its work.
func (s sentinel) awaitSearch(ctx context.Context) (time.Duration, error) {
	const patience = 15 * time.Minute
	for {
		found, err := s.shownAt(ctx, s.search())
		waited := time.Since(s.acknowledged)
		switch {
		case err != nil:
			return 0, err
		case found:
			return waited, nil
		case waited > patience:
			return 0, fmt.Errorf("the search has not found a post after %s", patience)
		}
		time.Sleep(min(10*time.Millisecond+waited/20, 200*time.Millisecond))
	}
}

// catchUp waits until the search has every post so far and the server is idle. It returns the sentinel.
func (b *bench) catchUp(ctx context.Context, t *target, page string) (sentinel, error) {
	s, err := b.postSentinel(t, page)
	if err != nil {
		return s, err
	}
	_, err = s.awaitSearch(ctx)
	t.awaitIdle(ctx)
	return s, err
}
