package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"

	"github.com/valyala/fasthttp"
)

// bench is the servers under measurement and the work that they all get.
type bench struct {
	options
	scratch  string
	large    string   // this run's copy of the large store, once it is made
	spread   []string // pages
	visitors visitors
	peers    []*target
	children []*child
}

func newBench(ctx context.Context, o options) (*bench, error) {
	b := &bench{options: o, spread: pages("/spread/", o.Threads)}
	b.visitors.next.Store(rand.Uint32()) // a kept store remembers the last run's visitors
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
	b.peers = append(b.peers, &target{protocol: p, name: name, address: u.Host, pid: pid(process)})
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

// once sends one request as a new visitor.
func (b *bench) once(address string, build func(*fasthttp.Request)) (*fasthttp.Response, error) {
	var request fasthttp.Request
	var response fasthttp.Response
	build(&request)
	request.SetHost(address)
	request.Header.Set(fasthttp.HeaderXForwardedFor, b.visitors.address())
	return &response, fasthttp.Do(&request, &response)
}

// startPostern serves a store that takes any number of posts.
func (b *bench) startPostern(ctx context.Context, name, dir, databaseURL string) (*target, error) {
	return b.serve(ctx, name, &postern{binary: b.Postern, dir: dir, databaseURL: databaseURL, settings: boundlessQueue})
}

// serve starts an installation, with a session in its console.
func (b *bench) serve(ctx context.Context, name string, p *postern) (*target, error) {
	if err := p.start(); err != nil {
		return nil, err
	}
	err := p.signIn(ctx)
	p.stop() // so that hashing the password counts towards no figure
	if err != nil {
		return nil, err
	}
	if err := p.start(); err != nil {
		return nil, err
	}
	b.children = append(b.children, p.child)
	return &target{protocol: p, own: p, name: name, address: p.address, pid: pid(p.cmd.Process.Pid)}, nil
}

// startSQLite serves an empty store, and the large one unless that is left out.
func (b *bench) startSQLite(ctx context.Context) ([]*target, error) {
	dir, err := os.MkdirTemp(b.scratch, "store")
	if err != nil {
		return nil, err
	}
	small, err := b.startPostern(ctx, "Postern", dir, "")
	if err != nil || b.Stored == 0 {
		return []*target{small}, err
	}
	large, err := b.startLarge(ctx)
	return []*target{small, large}, err
}

// startAll adds PostgreSQL, if one was given.
func (b *bench) startAll(ctx context.Context) ([]*target, error) {
	own, err := b.startSQLite(ctx)
	if err != nil || b.DatabaseURL == "" {
		return own, err
	}
	t, err := b.startPostern(ctx, "Postern, PostgreSQL", b.scratch, b.DatabaseURL)
	if err != nil {
		return nil, err
	}
	t.database = pid(b.DatabasePID)
	return append(own, t), nil
}

// posts is a load of new comments, each from a new visitor.
func (b *bench) posts(t *target, pages []string) load {
	return b.load(t, t.accepted(), func(r *fasthttp.Request, n int) {
		b.postAsNew(r, t, pages[n%len(pages)], makeComment(n))
	})
}

func (b *bench) postAsNew(r *fasthttp.Request, t *target, page, text string) {
	t.post(r, page, text)
	r.Header.Set(fasthttp.HeaderXForwardedFor, b.visitors.address())
}

// reads is a load of visitors who open random threads.
func (b *bench) reads(t *target, pages []string) load {
	return b.load(t, fasthttp.StatusOK, func(r *fasthttp.Request, _ int) {
		b.readAsNew(r, t, pages[rand.IntN(len(pages))])
	})
}

// readAsNew accepts gzip, as browsers do.
func (b *bench) readAsNew(r *fasthttp.Request, t *target, page string) {
	t.read(r, page)
	r.Header.Set(fasthttp.HeaderAcceptEncoding, "gzip")
	r.Header.Set(fasthttp.HeaderXForwardedFor, b.visitors.address())
}

// overLimit is one visitor who goes on posting past the limit.
func (b *bench) overLimit(t *target) load {
	address, page := b.visitors.address(), freshPages(1)[0]
	l := b.load(t, fasthttp.StatusTooManyRequests, func(r *fasthttp.Request, _ int) {
		t.post(r, page, someComment())
		r.Header.Set(fasthttp.HeaderXForwardedFor, address)
	})
	l.tolerated = t.accepted()
	return l
}

func (b *bench) load(t *target, status int, request func(*fasthttp.Request, int)) load {
	return load{address: t.address, connections: b.Connections, duration: b.Duration, status: status, request: request}
}
