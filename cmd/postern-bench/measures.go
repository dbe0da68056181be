package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/valyala/fasthttp"
	"golang.org/x/sync/errgroup"

	"postern/internal/db"
)

// entry is one server's part in a measure.
type entry struct {
	*target
	label string // added to the server's name
	run   func(context.Context) (result, error)
	// check, if set, follows each run and is not timed.
	check func(context.Context, result) error
}

// measure is one table of the report.
type measure struct {
	name, title string
	// prepare is given the Postern installations, already running.
	prepare func(b *bench, ctx context.Context, own []*target) ([]entry, error)
}

var measures = []measure{
	{"posts", "Durable posts", (*bench).preparePosts},
	{"refusals", "Over-limit refusals", (*bench).prepareRefusals},
	{"flood", "Honest posts, 50 a second, during a flood of refused ones", (*bench).prepareFlood},
	{"thread", "Reads of a 50-comment thread", (*bench).prepareThread},
	{"spread", "Reads spread over many threads, with 40 approvals a second", (*bench).prepareSpread},
	{"llms", "llms.txt of a 50-page site", (*bench).prepareExport},
}

func measureNames() string {
	var names []string
	for _, m := range measures {
		names = append(names, m.name)
	}
	return strings.Join(names, ",")
}

func (b *bench) preparePosts(ctx context.Context, own []*target) ([]entry, error) {
	if b.DatabaseURL != "" {
		t, err := b.startPostern("Postern, PostgreSQL", db.Options{Dir: b.scratch, URL: b.DatabaseURL})
		if err != nil {
			return nil, err
		}
		own = append(own, t)
	}
	var entries []entry
	for _, t := range slices.Concat(own, b.peers) {
		pages := freshPages(200)
		before, err := t.stored(ctx, pages)
		if err != nil {
			return nil, err
		}
		entries = append(entries, entry{target: t, run: b.posts(t, pages).run, check: func(ctx context.Context, r result) error {
			after, err := t.stored(ctx, pages)
			if err == nil && after-before != len(r.latencies) {
				err = fmt.Errorf("%d posts were acknowledged, but %d stored", len(r.latencies), after-before)
			}
			before = after
			return err
		}})
	}
	return entries, nil
}

func (b *bench) prepareRefusals(_ context.Context, own []*target) ([]entry, error) {
	var entries []entry
	for _, t := range slices.Concat(own, b.peers) {
		if _, captchaOnly := t.protocol.(artalk); !captchaOnly {
			entries = append(entries, entry{target: t, run: b.flood(t).run})
		}
	}
	return entries, nil
}

// beside returns a run that has other work going on during it.
func beside(l load, other func(context.Context) error) func(context.Context) (result, error) {
	return func(ctx context.Context) (result, error) {
		var background errgroup.Group
		background.Go(func() error { return other(ctx) })
		r, err := l.run(ctx)
		return r, errors.Join(err, background.Wait())
	}
}

func (b *bench) prepareFlood(_ context.Context, own []*target) ([]entry, error) {
	var entries []entry
	for _, t := range own {
		honest, flood := b.posts(t, freshPages(1)), b.flood(t)
		honest.connections, honest.pause = 1, 20*time.Millisecond
		entries = append(entries, entry{target: t, run: beside(honest, func(ctx context.Context) error {
			_, err := flood.run(ctx)
			return err
		})})
	}
	return entries, nil
}

// postSome stores n comments, and returns their ids if they need approval.
func (b *bench) postSome(ctx context.Context, t *target, pages []string, n int) ([]string, error) {
	some := b.posts(t, pages)
	some.duration, some.count, some.connections = 0, n, 1
	if _, err := some.run(ctx); err != nil || t.peer {
		return nil, err
	}
	return t.protocol.(*postern).newest(ctx, n)
}

func approve(ctx context.Context, t *target, ids []string) error {
	_, err := t.protocol.(*postern).cli(ctx, append([]string{"queue", "approve"}, ids...)...)
	return err
}

// fullThread returns a page with 50 published comments, checked by reading it.
func (b *bench) fullThread(ctx context.Context, t *target) ([]string, error) {
	page := freshPages(1)
	ids, err := b.postSome(ctx, t, page, 50)
	if err == nil && !t.peer {
		err = approve(ctx, t, ids)
	}
	if err != nil {
		return nil, err
	}
	response, err := b.once(t.address, func(r *fasthttp.Request) { t.read(r, page[0]) })
	if shown := strings.Count(string(response.Body()), "visitor"); err == nil && shown < 50 {
		err = fmt.Errorf("%s shows %d of 50 comments", t.name, shown)
	}
	return page, err
}

func (b *bench) prepareThread(ctx context.Context, own []*target) ([]entry, error) {
	var entries []entry
	for _, t := range slices.Concat(own, b.peers) {
		page, err := b.fullThread(ctx, t)
		if err != nil {
			return nil, err
		}
		entries = append(entries, entry{target: t, run: b.reads(t, page).run})
		if t == own[0] {
			plain := b.load(t, fasthttp.StatusOK, func(r *fasthttp.Request, _ int) { t.read(r, page[0]) })
			entries = append(entries, entry{target: t, label: ", without gzip", run: plain.run})
		}
	}
	return entries, nil
}

func (b *bench) prepareSpread(ctx context.Context, own []*target) ([]entry, error) {
	const interval, together = 500 * time.Millisecond, 20
	rounds := max(1, int(b.Duration/interval))
	page, err := b.fullThread(ctx, own[0])
	if err != nil {
		return nil, err
	}
	entries := []entry{{target: own[0], label: ", one thread", run: b.reads(own[0], page).run}}
	for _, t := range own {
		if err := t.protocol.(*postern).load(ctx, func() (string, error) { return b.writeExport(b.spread) }, "import"); err != nil {
			return nil, err
		}
		waiting, err := b.postSome(ctx, t, b.spread, b.Runs*rounds*together)
		if err != nil {
			return nil, err
		}
		entries = append(entries, entry{target: t, run: beside(b.reads(t, b.spread), func(ctx context.Context) error {
			for range rounds {
				pace := time.After(interval)
				if err := approve(ctx, t, waiting[:together]); err != nil {
					return err
				}
				waiting = waiting[together:]
				<-pace
			}
			return nil
		})})
	}
	return entries, nil
}

func (b *bench) prepareExport(ctx context.Context, own []*target) ([]entry, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	empty, err := startChild(self, "--empty")
	if err != nil {
		return nil, err
	}
	b.children = append(b.children, empty)
	get := func(t *target, label string, status int, etag string) entry {
		return entry{target: t, label: label, run: b.load(t, status, func(r *fasthttp.Request, _ int) {
			r.SetRequestURI("/llms.txt")
			r.Header.Set(fasthttp.HeaderAcceptEncoding, "gzip")
			if etag != "" {
				r.Header.Set(fasthttp.HeaderIfNoneMatch, etag)
			}
		}).run}
	}
	entries := []entry{get(&target{name: "Empty Fiber handler", address: empty.address, pid: pid(empty.cmd.Process.Pid)}, "", fasthttp.StatusOK, "")}
	for _, t := range own {
		if err := t.protocol.(*postern).load(ctx, func() (string, error) { return b.writeContent(50) }, "catalog", "sync"); err != nil {
			return nil, err
		}
		response, err := b.once(t.address, func(r *fasthttp.Request) {
			r.SetRequestURI("/llms.txt")
			r.Header.Set(fasthttp.HeaderAcceptEncoding, "gzip")
		})
		if err != nil {
			return nil, err
		}
		if text, _ := response.BodyUncompressed(); strings.Count(string(text), "Notes on subject") != 50 {
			return nil, errors.New("llms.txt does not list the 50 pages")
		}
		entries = append(entries, get(t, "", fasthttp.StatusOK, ""),
			get(t, ", 304", fasthttp.StatusNotModified, string(response.Header.Peek(fasthttp.HeaderETag))))
	}
	return entries, nil
}
