package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/valyala/fasthttp"
	"golang.org/x/sync/errgroup"
)

// A challenge from one round must still be good in the next. It expires, and is
// worth nothing once other visitors' proofs have doubled the work that is due.
const (
	longestRound = 30 * time.Second
	largestRound = 250 // new honest posts
)

// measureAbuse reports what each kind of abuse costs honest visitors and the machine.
func (b *bench) measureAbuse(ctx context.Context) error {
	printHead(fmt.Sprintf("%d honest posts, each to the end of its receipt page, during %s of each abuse (target: p99 under 50 ms)", b.Honest, b.AbuseFor),
		"Store", "Requests a second", "Answers", "Honest posts accepted", "With a proof", "p50, ms", "p99, ms",
		"Peak MiB", "Growth in the first half, MB", "In the second", "Threads still cached", "An uncached thread: p99, ms")
	for _, a := range abuses {
		if !slices.Contains(b.Abuses, a.name) {
			continue
		}
		if err := b.onFresh(ctx, func(t *target) error { return b.measureOneAbuse(ctx, t, a) }); err != nil {
			return fmt.Errorf("%s: %w", a.name, err)
		}
	}
	return nil
}

func (b *bench) measureOneAbuse(ctx context.Context, t *target, a abuse) error {
	if a.prepare != nil {
		if err := a.prepare(b, ctx, t); err != nil {
			return err
		}
	}
	t.awaitIdle(ctx)
	run := abuseRun{honest: honestVisitors{bench: b, server: t}, answers: newAnswers()}
	if a.readsThreads {
		run.readers = &honestReaders{bench: b, server: t, answers: newAnswers()}
	}
	if err := run.rounds(ctx, b.abuseLoad(t, a, run.answers)); err != nil {
		return err
	}
	if run.answers.count(a.reaches) == 0 {
		return fmt.Errorf("the load never got %s, but %s", a.reaches, run.answers)
	}
	peak, cached, uncached := t.pid.mebibytes("VmHWM"), "", ""
	if a.readsThreads {
		n, err := b.stillCached(ctx, t)
		if err != nil {
			return err
		}
		cached, uncached = fmt.Sprintf("%d of %d", n, len(realThreads)), run.readers.p99()
	}
	honest := result{latencies: run.honest.times}
	fmt.Printf("| %s | %s | %.0f | %s | %d | %d | %.1f | %.1f | %s | %.1f | %.1f | %s | %s |\n", a.title, t.name,
		float64(run.requests)/run.elapsed.Seconds(), run.answers, len(honest.latencies), run.honest.proven,
		milliseconds(honest.percentile(50)), milliseconds(honest.percentile(99)), reading(peak), run.growth[0], run.growth[1], cached, uncached)
	return nil
}

// abuseLoad sends an abuse at the full rate, and counts whatever it is answered.
func (b *bench) abuseLoad(t *target, a abuse, got *answers) load {
	return load{
		address: t.address, connections: cmp.Or(a.connections, b.Connections), judge: got.add, followUp: a.followUp,
		request: func(r *fasthttp.Request, _ int) {
			a.request(r)
			r.Header.Set(fasthttp.HeaderXForwardedFor, a.from())
		},
	}
}

// abuseRun is one row's figures.
type abuseRun struct {
	honest   honestVisitors
	readers  *honestReaders // or nil
	answers  *answers
	requests int
	elapsed  time.Duration
	growth   [2]float64 // of the store in each half, in MB
}

// rounds sends the load for two halves of equal rounds, and for one more if proofs are then still to be sent.
func (r *abuseRun) rounds(ctx context.Context, abuse load) error {
	store, length, posts := r.honest.server.own, r.honest.AbuseFor, r.honest.Honest
	inHalf := int(math.Ceil(max(length.Seconds()/longestRound.Seconds(), float64(posts)/largestRound) / 2))
	rounds := 2 * inHalf
	period := length / time.Duration(rounds)
	for round := range rounds {
		before, err := store.megabytes(ctx)
		if err != nil {
			return err
		}
		r.honest.arrive((round+1)*posts/rounds - round*posts/rounds)
		if err := r.round(ctx, abuse, period); err != nil {
			return err
		}
		after, err := store.megabytes(ctx)
		if err != nil {
			return err
		}
		r.growth[round/inHalf] += after - before
	}
	if len(r.honest.waiting) == 0 {
		return nil
	}
	return r.round(ctx, abuse, period)
}

// round times honest requests under the load. It then solves the challenges that they got, for
// the next round, while the load and its clock stand still, so that solving disturbs no figure.
func (r *abuseRun) round(ctx context.Context, abuse load, period time.Duration) error {
	sent, err := abuse.during(ctx, func() error {
		var visits errgroup.Group
		visits.Go(func() error { return r.honest.send(ctx, period) })
		if r.readers != nil {
			visits.Go(func() error { return r.readers.read(ctx, period) })
		}
		return visits.Wait()
	})
	if err != nil {
		return err
	}
	r.requests += len(sent.latencies)
	r.elapsed += sent.elapsed
	return r.honest.solve(ctx)
}
