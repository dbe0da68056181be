package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"

	"github.com/valyala/fasthttp"

	"postern/internal/db"
)

// bench is the servers under measurement and the work that they all get.
type bench struct {
	options
	scratch  string
	texts    []string // as JSON strings, without the closing quote
	spread   []string // pages
	visitors visitors
	peers    []*target
	children []*child
}

func newBench(ctx context.Context, o options) (*bench, error) {
	b := &bench{options: o, spread: pages("/spread/", o.Threads)}
	b.visitors.next.Store(rand.Uint32()) // a kept store remembers the last run's visitors
	for _, comment := range makeComments(50_000) {
		quoted, err := json.Marshal(comment)
		if err != nil {
			return b, err
		}
		b.texts = append(b.texts, string(quoted[:len(quoted)-1]))
	}
	var err error
	if b.scratch, err = os.MkdirTemp("", "postern-bench"); err != nil {
		return b, err
	}
	if b.Postern == "" {
		b.Postern = filepath.Join(b.scratch, "postern")
		build := exec.CommandContext(ctx, "go", "build", "-o", b.Postern, "postern/cmd/postern")
		build.Stderr, build.Env = os.Stderr, append(os.Environ(), "CGO_ENABLED=0")
		if err := build.Run(); err != nil {
			return b, fmt.Errorf("building Postern (run in the checkout, or give --postern): %w", err)
		}
	}
	if err := b.addPeer("Remark42", o.Remark42, o.Remark42PID, newRemark42); err != nil {
		return b, err
	}
	return b, b.addPeer("Artalk", o.Artalk, o.ArtalkPID, newArtalk)
}

func (b *bench) addPeer(name, address string, process int, connect func(*bench, string) (protocol, error)) error {
	if address == "" {
		return nil
	}
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" || u.Port() == "" {
		return fmt.Errorf("%s's address must look like http://127.0.0.1:8081", name)
	}
	p, err := connect(b, u.Host)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	b.peers = append(b.peers, &target{protocol: p, name: name, address: u.Host, pid: pid(process), peer: true})
	return nil
}

// stopChildren ends every server that the benchmark started.
func (b *bench) stopChildren() {
	for _, c := range b.children {
		c.stop()
	}
	b.children = nil
}

func (b *bench) close() {
	b.stopChildren()
	_ = os.RemoveAll(b.scratch)
}

func pages(prefix string, n int) []string {
	all := make([]string, n)
	for i := range all {
		all[i] = prefix + strconv.Itoa(i)
	}
	return all
}

// freshPages are ones that no earlier run has posted to.
func freshPages(n int) []string { return pages(fmt.Sprintf("/%x/", rand.Uint32()), n) }

// text returns the nth comment as a JSON string. No two are equal.
func (b *bench) text(n int) string { return b.texts[n%len(b.texts)] + " " + strconv.Itoa(n) + `"` }

// once sends one request as a new visitor.
func (b *bench) once(address string, build func(*fasthttp.Request)) (*fasthttp.Response, error) {
	var request fasthttp.Request
	var response fasthttp.Response
	build(&request)
	request.SetHost(address)
	request.Header.Set(fasthttp.HeaderXForwardedFor, b.visitors.address())
	return &response, fasthttp.Do(&request, &response)
}

func (b *bench) startPostern(name string, store db.Options) (*target, error) {
	p := &postern{binary: b.Postern, store: store}
	if err := p.start(); err != nil {
		return nil, err
	}
	b.children = append(b.children, p.child)
	return &target{protocol: p, name: name, address: p.address, pid: pid(p.cmd.Process.Pid)}, nil
}

// startSmall serves an empty SQLite store.
func (b *bench) startSmall() (*target, error) {
	dir, err := os.MkdirTemp(b.scratch, "store")
	if err != nil {
		return nil, err
	}
	return b.startPostern("Postern", db.Options{Dir: dir})
}

// startLarge serves the large store, first filling it through the form if need be.
func (b *bench) startLarge(ctx context.Context) (*target, error) {
	store := db.Options{Dir: filepath.Join(cmp.Or(b.Dir, b.scratch), "large")}
	t, err := b.startPostern(fmt.Sprintf("Postern, %d stored", b.Stored), store)
	if err != nil {
		return nil, err
	}
	have, err := t.stored(ctx, nil)
	if err != nil || have >= b.Stored {
		return t, err
	}
	fmt.Fprintf(os.Stderr, "storing %d submissions\n", b.Stored-have)
	fill := b.posts(t, freshPages(b.Threads))
	fill.duration, fill.count, fill.connections = 0, b.Stored-have, 256
	if _, err := fill.run(ctx); err != nil {
		return nil, err
	}
	t.pid.settle(ctx)
	b.children[len(b.children)-1].stop() // so that filling counts towards no figure
	b.children = b.children[:len(b.children)-1]
	return b.startLarge(ctx)
}

// posts is a load of new comments, each from a new visitor.
func (b *bench) posts(t *target, pages []string) load {
	return b.load(t, t.accepted(), func(r *fasthttp.Request, n int) {
		t.post(r, pages[n%len(pages)], b.text(n))
		r.Header.Set(fasthttp.HeaderXForwardedFor, b.visitors.address())
	})
}

// reads is a load of visitors who open random threads, and accept gzip as browsers do.
func (b *bench) reads(t *target, pages []string) load {
	return b.load(t, fasthttp.StatusOK, func(r *fasthttp.Request, _ int) {
		t.read(r, pages[rand.IntN(len(pages))])
		r.Header.Set(fasthttp.HeaderAcceptEncoding, "gzip")
		r.Header.Set(fasthttp.HeaderXForwardedFor, b.visitors.address())
	})
}

// flood is one visitor who goes on posting past the limit.
func (b *bench) flood(t *target) load {
	address, page := b.visitors.address(), freshPages(1)[0]
	l := b.load(t, fasthttp.StatusTooManyRequests, func(r *fasthttp.Request, n int) {
		t.post(r, page, b.text(n))
		r.Header.Set(fasthttp.HeaderXForwardedFor, address)
	})
	l.tolerated = t.accepted()
	return l
}

func (b *bench) load(t *target, status int, request func(*fasthttp.Request, int)) load {
	return load{address: t.address, connections: b.Connections, duration: b.Duration, status: status, request: request}
}
