package intake

import (
	"context"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"postern/internal/db"
	"postern/internal/panics"
	"postern/internal/reader"
	"postern/internal/web"
	"postern/moderation"
)

const (
	maxBatch   = 128
	maxWaiting = 2048

	// commitWait is how long a visitor waits for the store before getting a 503.
	// The post may still commit; sending it again then returns its receipt.
	commitWait = 3 * time.Second
)

// post is a submission on its way to the store.
type post struct {
	arrival moderation.Arrival
	page    reader.Text // canonical
	buckets []bucket
	proof   int64 // the ledger's key for its proof of work, if it has a valid one
	digest  int64
	// withdrawn are the earlier posts with that digest which their author took back.
	withdrawn []moderation.Receipt
	// broken is why it was refused. Such a post is stored only as evidence.
	broken *web.Problem

	done      chan outcome
	abandoned atomic.Bool
}

// weightUncleaned is what the post weighs if cleaning takes nothing away, and what its proof pays for.
func (p *post) weightUncleaned() int {
	return moderation.Content{Fields: p.arrival.Original, Original: p.arrival.Original}.Weight()
}

// ledgerKeys returns the key of each slot that the post would take.
func (p *post) ledgerKeys() []int64 {
	var keys []int64
	for _, b := range p.buckets {
		keys = append(keys, b.key)
		if b.byWeight {
			keys = append(keys, slices.Repeat([]int64{b.key}, p.arrival.Weight()-1)...)
		}
	}
	if p.arrival.Proven {
		keys = append(keys, p.proof)
	}
	return keys
}

// outcome is a receipt or a refusal.
type outcome struct {
	receipt moderation.Receipt
	repeat  bool // the receipt is an earlier post's
	refusal *web.Problem
	// notAdmitted marks a refusal by the store: of the page, the parent or the state of the queue.
	notAdmitted bool
}

// handOver gives the post to a writer, unless too many wait for it.
func handOver(writer chan<- *post, p *post) bool {
	p.done = make(chan outcome, 1)
	select {
	case writer <- p:
		return true
	default:
		return false
	}
}

// commit hands the post over and waits until its outcome is durable.
func commit(writer chan<- *post, p *post) outcome {
	if !handOver(writer, p) {
		return outcome{refusal: web.ErrUnavailable}
	}
	timeout := time.NewTimer(commitWait)
	defer timeout.Stop()
	select {
	case result := <-p.done:
		return result
	case <-timeout.C:
		p.abandoned.Store(true)
		return outcome{refusal: web.ErrUnavailable}
	}
}

// writePosts commits posts until ctx ends. Each transaction takes whatever queued
// during the one before, so no post waits on a timer.
func (g *Gate) writePosts(ctx context.Context) {
	batch := make([]*post, 0, maxBatch)
	for failing := false; ; {
		select {
		case <-ctx.Done():
			return
		case p := <-g.waiting:
			batch = g.gather(batch[:0], p)
		}
		if len(batch) == 0 {
			continue
		}
		err := g.flush(context.WithoutCancel(ctx), batch)
		if err != nil && !failing {
			g.Log.Error("cannot store posts", "error", err)
		}
		failing = err != nil
		clear(batch)
		runtime.Gosched() // the answers go out first; they would otherwise wait on this core for the next commit
	}
}

func (g *Gate) gather(batch []*post, next *post) []*post {
	for {
		if !next.abandoned.Load() {
			batch = append(batch, next)
		}
		if len(batch) == maxBatch || len(g.waiting) == 0 {
			return batch
		}
		next = <-g.waiting
	}
}

// flush stores a batch and answers each of its posts. A failed commit may have
// gone through, but the second try then finds each post in the ledger as a repeat.
func (g *Gate) flush(ctx context.Context, batch []*post) error {
	var outcomes []outcome
	try := func() (err error) {
		outcomes, err = g.store(ctx, batch)
		return err
	}
	err := panics.Catch(try)
	if err != nil {
		err = panics.Catch(try)
	}
	for i, p := range batch {
		if err != nil {
			p.done <- outcome{refusal: web.ErrUnavailable}
		} else {
			p.done <- outcomes[i]
		}
	}
	return err
}

func (g *Gate) store(ctx context.Context, batch []*post) ([]outcome, error) {
	keys := make([]int64, 0, len(batch))
	for _, p := range batch {
		keys = append(keys, p.ledgerKeys()...)
	}
	var (
		outcomes = make([]outcome, len(batch))
		quota    *ledger
		now      db.Time
	)
	err := g.Store.Receive(ctx, arrivalsOf(batch), func(in *moderation.Admission) (err error) {
		now = db.At(g.Now())
		if quota, err = readLedger(ctx, in, keys, now); err != nil {
			return err
		}
		for i, p := range batch {
			outcomes[i] = admit(p, quota, in, now)
		}
		return quota.save(ctx, in.Tx)
	})
	if err != nil {
		return nil, err
	}
	g.remember(batch, quota)
	return outcomes, nil
}

func arrivalsOf(batch []*post) []*moderation.Arrival {
	arrivals := make([]*moderation.Arrival, len(batch))
	for i, p := range batch {
		arrivals[i] = &p.arrival
	}
	return arrivals
}

// admit decides one post. Only an accepted post takes a slot, or uses up its proof.
func admit(p *post, quota *ledger, in *moderation.Admission, now db.Time) outcome {
	if result, answered := answerFromQuota(p, now, quota.slotsOf); answered {
		return result
	}
	if p.arrival.Proven && len(quota.slotsOf(p.proof)) > 0 {
		p.arrival.Proven = false
	}
	receipt, err := in.Admit(&p.arrival)
	if err != nil {
		return outcome{refusal: notAdmitted(err), notAdmitted: true}
	}
	quota.spend(p, receipt, now)
	return outcome{receipt: receipt}
}

// remember notes the slots that the posts' buckets have now. Slots are never given back, so
// a repeat stays one, and a full bucket stays full on every replica until a slot expires.
func (g *Gate) remember(batch []*post, quota *ledger) {
	for _, p := range batch {
		for _, b := range p.buckets {
			if taken := quota.slotsOf(b.key); len(taken) > 0 {
				g.known.Add(b.key, taken)
			}
		}
	}
}
