package main

import (
	"context"
	"fmt"
	"slices"
	"time"
)

// measurePosts is the headline: durable posts a second, with the work that Postern
// defers inside the clock. A peer's clock stops at its last answer.
func (b *bench) measurePosts(ctx context.Context) error {
	own, err := b.startAll(ctx)
	if err != nil {
		return err
	}
	servers := slices.Concat(own, b.peers)
	var entries []entry
	var samples []sample
	for _, t := range servers {
		t.awaitIdle(ctx)
	}
	for _, t := range servers {
		pages := freshPages(1000)
		e := entry{target: t, run: func(ctx context.Context) (result, error) { return b.sustain(ctx, t, pages) }}
		var s sample
		err := checkStored(ctx, t, pages, func() (added int, err error) {
			s, err = e.sample(ctx)
			return len(s.latencies), err
		})
		if err != nil {
			return fmt.Errorf("%s: %w", t.name, err)
		}
		entries, samples = append(entries, e), append(samples, s)
	}
	printRates(fmt.Sprintf("Durable posts, sent for %s (targets: 12 times the faster peer, and 7 on PostgreSQL)", b.Sustain), entries, samples)
	return nil
}

// sustain sends posts at the full rate. Postern works through them in the order of their
// arrival, so it has caught up when the search finds a sentinel that came after them all.
func (b *bench) sustain(ctx context.Context, t *target, pages []string) (result, error) {
	posts := b.posts(t, pages)
	posts.duration = b.Sustain
	start := time.Now()
	r, err := posts.run(ctx)
	if err != nil || t.own == nil {
		return r, err
	}
	last, err := b.postSentinel(t, pages[0])
	if err != nil {
		return r, err
	}
	_, err = last.awaitSearch(ctx)
	r.elapsed = time.Since(start)
	r.latencies = append(r.latencies, last.took)
	slices.Sort(r.latencies)
	return r, err
}

// checkStored fails unless the number of stored posts changes by what the work says it added.
func checkStored(ctx context.Context, t *target, pages []string, work func() (added int, err error)) error {
	before, err := t.stored(ctx, pages)
	if err != nil {
		return err
	}
	added, err := work()
	if err != nil {
		return err
	}
	after, err := t.stored(ctx, pages)
	if err != nil {
		return err
	}
	if after-before != added {
		return fmt.Errorf("by the answers, the stored posts should have changed by %+d, but they did by %+d", added, after-before)
	}
	return nil
}
