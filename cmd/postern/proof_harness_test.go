package main

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"

	"postern/internal/testkit/browser"
)

// plainHost is a name for loopback that browsers do not take for a secure context.
const plainHost = "blog.test"

func startProofBrowser(t *testing.T) context.Context {
	return browser.Start(t, chromedp.Flag("disable-site-isolation-trials", true),
		chromedp.Flag("host-resolver-rules", "MAP "+plainHost+" 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.*"))
}

// proxiedSite is a hostSite whose Postern is behind a proxy, which notes each request and can meddle with it.
type proxiedSite struct {
	*hostSite
	proxy http.Handler

	mu       sync.Mutex
	routes   []string // the last part of each request's path
	proofs   []string // of each post, empty if it had none
	handlers map[string]http.HandlerFunc
}

func startProxiedSite(t *testing.T, browser context.Context, host, challengeAbove string) *proxiedSite {
	p := &proxiedSite{handlers: map[string]http.HandlerFunc{}}
	front := httptest.NewUnstartedServer(p)
	t.Cleanup(front.Close)
	p.hostSite = startHostSiteWith(t, browser, host, front.Listener.Addr().String(), "--challenge-above", challengeAbove)
	target, err := url.Parse(p.url)
	must(t, err)
	visitor := stranger()
	p.proxy = &httputil.ReverseProxy{Transport: testClient.Transport, Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(target)
		r.Out.Header["X-Forwarded-For"] = []string{visitor}
		if moved := r.In.Header.Get("X-Forwarded-For"); moved != "" {
			r.Out.Header.Set("X-Forwarded-For", moved)
		}
	}}
	front.Start()
	return p
}

func (p *proxiedSite) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(strings.NewReader(string(body)))
	route := path.Base(r.URL.Path)
	p.mu.Lock()
	p.routes = append(p.routes, route)
	if route == "submit" {
		form, _ := url.ParseQuery(string(body))
		p.proofs = append(p.proofs, form.Get("altcha"))
	}
	handler := p.handlers[route]
	p.mu.Unlock()
	if handler == nil {
		handler = p.proxy.ServeHTTP
	}
	handler(w, r)
}

// handle takes a route over, or with nil gives it back.
func (p *proxiedSite) handle(route string, handler http.HandlerFunc) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.handlers[route] = handler
}

// hold keeps a route's requests waiting until release is called.
func (p *proxiedSite) hold(route string) (release func()) {
	released := make(chan struct{})
	p.handle(route, func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-released:
			p.proxy.ServeHTTP(w, r)
		case <-r.Context().Done():
		}
	})
	return func() { close(released) }
}

// edit changes the body of a route's answers, and keeps them out of the browser's cache.
func (p *proxiedSite) edit(route string, change func(string) string) {
	p.handle(route, func(w http.ResponseWriter, r *http.Request) {
		r.Header.Set("Accept-Encoding", "identity")
		answer := httptest.NewRecorder()
		p.proxy.ServeHTTP(answer, r)
		for _, name := range []string{"Content-Type", "Location"} {
			w.Header()[name] = answer.Header()[name]
		}
		w.Header().Set("Cache-Control", "no-store")
		w.WriteHeader(answer.Code)
		_, _ = io.WriteString(w, change(answer.Body.String()))
	})
}

func (p *proxiedSite) fetched(route string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Contains(p.routes, route)
}

// sent checks the posts so far, with "-" for one that had no proof, and a letter for each proof. It returns the last one's.
func (p *proxiedSite) sent(want string) (proof string) {
	p.t.Helper()
	p.mu.Lock()
	defer p.mu.Unlock()
	got, known := "", []string{""}
	for _, proof = range p.proofs {
		if !slices.Contains(known, proof) {
			known = append(known, proof)
		}
		got += string("-abcdefghijklmnop"[slices.Index(known, proof)])
	}
	if got != want {
		p.t.Fatalf("the posts were %q, want %q", got, want)
	}
	return proof
}

// waiting checks how many posts wait, and returns them.
func (p *proxiedSite) waiting(want int) []queued {
	p.t.Helper()
	pending := p.queue("pending")
	if len(pending) != want {
		p.t.Fatalf("%d posts wait, want %d", len(pending), want)
	}
	return pending
}

// openThread opens a page of the site, and returns its frame of comments.
func (p *proxiedSite) openThread() scope {
	p.t.Helper()
	p.visit("/a", embedTag)
	p.frame().loaded()
	return p.frame()
}
