package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/valyala/fasthttp"
)

// readsPerSecond is the pace of honestReaders.
const readsPerSecond = 20

// honestReaders come from fresh addresses, and each asks for a real thread in a view that is not cached.
type honestReaders struct {
	*bench
	server  *target
	answers *answers
	times   []time.Duration // of every answer, sorted
}

func (h *honestReaders) read(ctx context.Context, period time.Duration) error {
	reads := steadily(h.server.address, max(int(period.Seconds()*readsPerSecond), 1), period)
	reads.judge = h.answers.add
	reads.request = func(r *fasthttp.Request, _ int) {
		recolouredThread(r)
		r.Header.Set(fasthttp.HeaderXForwardedFor, h.visitors.address())
	}
	got, err := reads.run(ctx)
	h.times = append(h.times, got.latencies...)
	slices.Sort(h.times)
	return err
}

// p99 is a cell of the report. It lists the answers unless every reader got the thread.
func (h *honestReaders) p99() string {
	cell := fmt.Sprintf("%.1f", milliseconds(result{latencies: h.times}.percentile(99)))
	if h.answers.count(served) < len(h.times) {
		cell += fmt.Sprintf(" (%s)", h.answers)
	}
	return cell
}
