package main

import (
	"bytes"
	"context"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/altcha-org/altcha-lib-go/v2"
	"github.com/valyala/fasthttp"
	"golang.org/x/sync/errgroup"

	"postern/internal/testkit/solver"
)

// honestPost is one visitor's post, from its first request to the end of its receipt page.
type honestPost struct {
	address, text string
	challenge     altcha.Challenge
	proof         string
	took          time.Duration // by all its requests
	accepted      bool
}

// honestVisitors send a browser's form from fresh addresses, and prove their work when they are asked to.
type honestVisitors struct {
	*bench
	server  *target
	waiting []*honestPost
	times   []time.Duration // of the accepted posts, sorted
	proven  int
}

// arrive adds n visitors, after those who are waiting to send a proof.
func (h *honestVisitors) arrive(n int) {
	for i := range n {
		h.waiting = append(h.waiting, &honestPost{address: h.visitors.address(), text: makeComment(i)})
	}
}

// send makes one request for each waiting post, at a steady pace over the period, and returns when that is over.
func (h *honestVisitors) send(ctx context.Context, period time.Duration) error {
	over := time.After(period)
	if len(h.waiting) > 0 {
		if _, err := h.requests(period).run(ctx); err != nil {
			return err
		}
	}
	for _, p := range h.waiting {
		if p.accepted {
			h.times = append(h.times, p.took)
		}
	}
	slices.Sort(h.times)
	h.waiting = slices.DeleteFunc(h.waiting, func(p *honestPost) bool { return p.accepted })
	select {
	case <-over:
	case <-ctx.Done():
	}
	return ctx.Err()
}

func (h *honestVisitors) requests(period time.Duration) load {
	posts := steadily(h.server.address, len(h.waiting), period)
	posts.followsRedirect = true
	posts.request = func(r *fasthttp.Request, n int) {
		p := h.waiting[n]
		postAsBrowser(r, "/honest", p.text, p.proof)
		r.Header.Set(fasthttp.HeaderXForwardedFor, p.address)
	}
	posts.judge = func(n int, answer *fasthttp.Response, took time.Duration) error {
		return h.waiting[n].note(answer, took)
	}
	return posts
}

// receiptMark is on a receipt's page.
const receiptMark = `class="receipt`

// note fails on any answer but a receipt's page, or the first call for a proof.
func (p *honestPost) note(answer *fasthttp.Response, took time.Duration) (err error) {
	p.took += took
	switch kind := kindOf(answer); {
	case kind == served && bytes.Contains(answer.Body(), []byte(receiptMark)):
		p.accepted = true
		return nil
	case kind == proofRequired && p.proof == "":
		p.challenge, err = solver.Challenge(string(answer.Body()))
		return err
	default:
		return fmt.Errorf("an honest post got %s: %.200q", kind, answer.Body())
	}
}

// solve works out the waiting posts' proofs on every core. Nothing may be timed meanwhile.
func (h *honestVisitors) solve(ctx context.Context) error {
	solvers, ctx := errgroup.WithContext(ctx)
	solvers.SetLimit(runtime.GOMAXPROCS(0))
	for _, p := range h.waiting {
		solvers.Go(func() (err error) {
			p.proof, err = solver.Solve(ctx, p.challenge)
			return err
		})
	}
	h.proven += len(h.waiting)
	return solvers.Wait()
}
