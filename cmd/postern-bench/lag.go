package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

const sentinelInterval = 230 * time.Millisecond // out of step with a timer of round length

// measureLag reports how soon a moderator can see a post.
func (b *bench) measureLag(ctx context.Context) error {
	own, err := b.startAll(ctx)
	if err != nil {
		return err
	}
	printHead("Search's lag at a steady rate (target: under 2 s), and the queue in a full flood (target: all shown)",
		"Posts a second", "Median lag, ms", "Worst, ms", "Flood, posts a second", "Shown at once")
	for _, t := range own {
		page := freshPages(1)[0]
		first, err := b.catchUp(ctx, t, page)
		if err != nil {
			return err
		}
		steady, lags, err := b.searchLags(ctx, t)
		if err != nil {
			return err
		}
		// In a flood the newest posts fill a list within milliseconds, so look at one quiet page's.
		thread, err := t.own.linked(ctx, first.search(), "thread")
		if err != nil {
			return err
		}
		flood, shown, sent, err := b.shownInFlood(ctx, t, page, "/?order=newest&"+thread)
		if err != nil {
			return err
		}
		fmt.Printf("| %s | %.0f | %.0f | %.0f | %.0f | %d of %d |\n", t.name, steady.rate(),
			milliseconds(lags[len(lags)/2]), milliseconds(lags[len(lags)-1]), flood.rate(), shown, sent)
		if _, err := b.catchUp(ctx, t, page); err != nil {
			return err
		}
	}
	return nil
}

// searchLags returns the sorted lags of sentinels among 1,000 posts a second. The posts
// go on for a while after the last sentinel, so that a lag near the target is not cut short.
func (b *bench) searchLags(ctx context.Context, t *target) (result, []time.Duration, error) {
	pages := freshPages(1000)
	steady := b.posts(t, pages)
	steady.perSecond = 1000
	lags := make([]time.Duration, 1+time.Duration(b.Runs)*b.Duration/sentinelInterval)
	var searches errgroup.Group
	r, err := steady.during(ctx, func() error {
		for i := range lags {
			time.Sleep(sentinelInterval)
			s, err := b.postSentinel(t, pages[0])
			if err != nil {
				return err
			}
			searches.Go(func() (err error) {
				lags[i], err = s.awaitSearch(ctx)
				return err
			})
		}
		time.Sleep(2 * time.Second)
		return nil
	})
	err = errors.Join(err, searches.Wait())
	slices.Sort(lags)
	return r, lags, err
}

// shownInFlood counts the sentinels that a list shows on the first request after their acknowledgement.
func (b *bench) shownInFlood(ctx context.Context, t *target, page, list string) (flood result, shown, sent int, err error) {
	sent = 1 + int(b.Duration/sentinelInterval)
	flood, err = b.posts(t, freshPages(1000)).during(ctx, func() error {
		for range sent {
			time.Sleep(sentinelInterval)
			s, err := b.postSentinel(t, page)
			if err != nil {
				return err
			}
			found, err := s.shownAt(ctx, list)
			if err != nil {
				return err
			}
			if found {
				shown++
			}
		}
		return nil
	})
	return flood, shown, sent, err
}
