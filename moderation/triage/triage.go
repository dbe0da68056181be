// Package triage helps a moderator through a long queue: it searches, puts near-copies on
// one card, and ranks by likeness to spam. All of that is derived from moderation's rows and
// kept in tables of its own, which hold words only as keyed hashes and can be thrown away.
//
// It follows the store and never writes to it. Nothing that is promised depends on it: a
// post that it has not reached is listed by itself, and while it is broken every post is.
package triage

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"postern/internal/db"
	"postern/internal/panics"
	"postern/moderation"
)

const (
	// followInterval is how long the worker rests once it has nothing to do.
	followInterval = 250 * time.Millisecond
	rerankInterval = time.Second

	// compactTime is how long an erasure waits for the search index to be compacted.
	compactTime = 300 * time.Millisecond
)

// Index is the derived view of one store. It is safe for concurrent use, also by
// several processes, which take turns.
type Index struct {
	db      *db.DB
	tables  *db.Derived
	store   *moderation.Store
	terms   termsFunc
	version string

	patience time.Duration // with another process that is writing

	wake      chan struct{}
	following atomic.Bool // Run is at work, and its last step did not fail
	broken    atomic.Bool // a read has met an error that only new tables mend
	models    models

	mu     sync.Mutex // held for a step
	recent *recent
}

// New returns the index of a store, and has the store's erasures reach it. It makes
// its tables when it first has something to write.
func New(ctx context.Context, d *db.DB, store *moderation.Store) (*Index, error) {
	key, err := d.Secret(ctx, "submissions")
	if err != nil {
		return nil, err
	}
	x := &Index{db: d, tables: d.Derived(), store: store, terms: hashedTerms(key), patience: 10 * time.Second, wake: make(chan struct{}, 1)}
	x.version = version(x.terms)
	store.AfterErasure(x.forgetErased)
	return x, nil
}

// Run keeps the index up to date until ctx ends. It reports the first failure of each run of failures.
func (x *Index) Run(ctx context.Context, report func(error)) {
	var jobs sync.WaitGroup
	jobs.Go(func() { repeat(ctx, followInterval, x.wake, report, x.follow) })
	jobs.Go(func() { repeat(ctx, rerankInterval, nil, report, x.rerankAndRest) })
	jobs.Go(func() {
		repeat(ctx, bloatInterval, nil, report, func(ctx context.Context) error { return x.resetIfBloated(ctx, allowedBloat) })
	})
	jobs.Wait()
	x.following.Store(false)
}

func repeat(ctx context.Context, interval time.Duration, wake <-chan struct{}, report func(error), job func(context.Context) error) {
	for failing := false; ctx.Err() == nil; {
		err := panics.Catch(func() error { return job(ctx) })
		if err != nil && !failing && ctx.Err() == nil {
			report(err)
		}
		failing = err != nil
		select {
		case <-ctx.Done():
		case <-wake:
		case <-time.After(interval):
		}
	}
}

// follow leaves the last few posts of a steady stream for its next call, since a step costs less for each post the more it has.
func (x *Index) follow(ctx context.Context) error {
	least := 1
	err := x.stepUntil(ctx, work{follow: true, compaction: true}, func(s state, b backlog) bool {
		x.following.Store(true)
		done := b.posts < least && b.Size < least && (s.Compaction == compacted || s.erasing())
		least = stepRows
		return done
	})
	x.following.Store(err == nil)
	return err
}

// CatchUp brings the index up to the moment of the call, ranks included.
func (x *Index) CatchUp(ctx context.Context) error {
	_, then, err := x.progress(ctx)
	if err != nil {
		return err
	}
	err = x.stepUntil(ctx, work{follow: true}, func(s state, now backlog) bool {
		return s.Applied >= then.Latest && (s.Newest >= then.newest || now.posts == 0)
	})
	if err != nil {
		return err
	}
	return x.rerank(ctx)
}

// forgetErased takes deleted submissions out of the tables, ahead of any backlog. The hashes of their
// words stay in SQLite's file until the search index is compacted, which on a large store is left to Run.
func (x *Index) forgetErased(ctx context.Context, keys []moderation.Key) error {
	_, then, err := x.progress(ctx)
	if err != nil {
		return err
	}
	err = x.patiently(func() error {
		err := x.step(ctx, work{erased: keys})
		if s, _ := x.readState(ctx, x.tables); s.Applied >= then.Latest { // a server at work has done it
			return nil
		}
		return err
	})
	if err != nil {
		return err
	}
	deadline := time.Now().Add(compactTime)
	return x.stepUntil(ctx, work{compaction: true}, func(s state, _ backlog) bool { return s.Compaction == compacted || time.Now().After(deadline) })
}

// Reset empties the index, whatever state it is in. Run or CatchUp then builds it again.
func (x *Index) Reset(ctx context.Context) error {
	for {
		if err := x.step(ctx, work{reset: true}); !db.Busy(err) {
			return errors.Join(err, x.tables.Scrub(ctx))
		}
	}
}
