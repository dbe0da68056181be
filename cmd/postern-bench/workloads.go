package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/valyala/fasthttp"
)

func (b *bench) prepareRefusals(_ context.Context, own []*target) ([]entry, error) {
	var entries []entry
	for _, t := range slices.Concat(own, b.peers) {
		if _, captchaOnly := t.protocol.(artalk); !captchaOnly {
			entries = append(entries, entry{target: t, run: b.overLimit(t).run})
		}
	}
	return entries, nil
}

func (b *bench) prepareBesideRefusals(_ context.Context, own []*target) ([]entry, error) {
	var entries []entry
	for _, t := range own {
		honest, flood := b.posts(t, freshPages(1)), b.overLimit(t)
		honest.perSecond = 50
		entries = append(entries, entry{target: t, run: func(ctx context.Context) (result, error) {
			return honest.during(ctx, func() error {
				_, err := flood.run(ctx)
				return err
			})
		}})
	}
	return entries, nil
}

// postSome stores n comments, and returns their ids if they need approval.
func (b *bench) postSome(ctx context.Context, t *target, pages []string, n int) ([]string, error) {
	some := b.posts(t, pages)
	some.duration, some.count, some.connections = 0, n, 1
	if _, err := some.run(ctx); err != nil || t.own == nil {
		return nil, err
	}
	return t.own.newest(ctx, n)
}

// fullThread returns a page with 50 published comments, checked by reading it.
func (b *bench) fullThread(ctx context.Context, t *target) ([]string, error) {
	page := freshPages(1)
	ids, err := b.postSome(ctx, t, page, 50)
	if err == nil && t.own != nil {
		err = t.own.decide(ctx, "approve", ids)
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

// readEach fills the cache. Misses take turns, so a run that met them all would measure little else.
func (b *bench) readEach(ctx context.Context, t *target, pages []string) error {
	each := b.load(t, fasthttp.StatusOK, func(r *fasthttp.Request, n int) { b.readAsNew(r, t, pages[n]) })
	each.duration, each.count = 0, len(pages)
	_, err := each.run(ctx)
	return err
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
		if err := t.own.load(ctx, func() (string, error) { return b.writeExport(b.spread) }, "import"); err != nil {
			return nil, err
		}
		waiting, err := b.postSome(ctx, t, b.spread, b.Runs*rounds*together)
		if err != nil {
			return nil, err
		}
		if err := b.readEach(ctx, t, b.spread); err != nil {
			return nil, err
		}
		approvals := func() error {
			for range rounds {
				pace := time.After(interval)
				if err := t.own.decide(ctx, "approve", waiting[:together]); err != nil {
					return err
				}
				waiting = waiting[together:]
				<-pace
			}
			return nil
		}
		entries = append(entries, entry{target: t, run: func(ctx context.Context) (result, error) {
			return b.reads(t, b.spread).during(ctx, approvals)
		}})
	}
	return entries, nil
}

func (b *bench) prepareExport(ctx context.Context, own []*target) ([]entry, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	empty, err := startChild(exec.Command(self), "--empty")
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
		if err := t.own.load(ctx, func() (string, error) { return b.writeContent(50) }, "catalog", "sync"); err != nil {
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
