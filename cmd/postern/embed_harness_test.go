package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"postern/internal/db"
	"postern/internal/testkit"
)

// hostSite is an owner's site on another origin, open in a tab. Its CSP lists only Postern.
type hostSite struct {
	*gateway
	tab     context.Context
	host    string
	origin  string
	alias   string // also listed, as www is beside an apex
	handler http.Handler
	postern string // the public URL, which has a sub-path
	console *transcript
	body    *transcript // of every page
}

// startHostSite opens a tab in the browser. Postern is on 127.0.0.1 and the site on localhost.
func startHostSite(t *testing.T, browser context.Context) *hostSite {
	address := testkit.FreeAddress(t)
	return startHostSiteWith(t, browser, "localhost", address, "--listen", address)
}

// startHostSiteWith names the site's host, the address in Postern's public URL, and more of its flags.
func startHostSiteWith(t *testing.T, browser context.Context, host, address string, flags ...string) *hostSite {
	h := &hostSite{host: host, console: &transcript{}, body: &transcript{}}
	h.postern = "http://" + address + "/comments"
	h.handler = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Security-Policy", "default-src http://"+address+"; img-src 'self'; form-action http://"+address)
		_, _ = io.WriteString(w, `<!doctype html><meta charset="utf-8"><title>Blog</title>`+h.body.String())
	})
	h.origin, h.alias = h.newOrigin(t), h.newOrigin(t)
	h.gateway = startGateway(t, db.Options{Dir: t.TempDir()}, nil,
		append(flags, "--public-url", h.postern+"/", "--origin", h.origin, "--origin", h.alias)...)

	var closeTab context.CancelFunc
	h.tab, closeTab = chromedp.NewContext(browser, chromedp.WithNewBrowserContext())
	t.Cleanup(closeTab) // with its connections, which the servers would wait for
	h.run(chromedp.EmulateViewport(360, 640))
	devtools(h, page.BringToFront, cdp.Empty{})
	messages := chromedp.Console(h.tab)
	go func() {
		for message, err := range messages {
			if err == nil && message.Source != "network" {
				fmt.Fprintln(h.console, message)
			}
		}
	}()
	return h
}

// newOrigin serves the site on one more port.
func (h *hostSite) newOrigin(t *testing.T) string {
	site := httptest.NewServer(h.handler)
	t.Cleanup(site.Close)
	return strings.Replace(site.URL, "127.0.0.1", h.host, 1)
}

func devtools[P, R any](h *hostSite, name cdp.Command[P, R], params P) {
	h.t.Helper()
	_, err := chromedp.Call(h.tab, name, params)
	must(h.t, err)
}

func (h *hostSite) run(steps ...chromedp.Action[chromedp.Void]) {
	h.t.Helper()
	must(h.t, chromedp.Do(h.tab, steps...))
}

// visit opens a path of the site, where POSTERN in the body stands for the public URL.
func (h *hostSite) visit(path, body string) {
	h.t.Helper()
	h.body.mu.Lock()
	h.body.text.Reset()
	h.body.text.WriteString(strings.ReplaceAll(body, "POSTERN", h.postern))
	h.body.mu.Unlock()
	h.run(chromedp.Navigate(h.origin + path))
}

// scope is a document of the tab.
type scope struct {
	*hostSite
	framed bool
}

func (h *hostSite) top() scope   { return scope{h, false} }
func (h *hostSite) frame() scope { return scope{h, true} }

// eval returns the value of an expression as a string. In it, $ is querySelector.
func (s scope) eval(expression string) (string, error) {
	tree, err := chromedp.Call(s.tab, page.GetFrameTree, cdp.Empty{})
	if err != nil {
		return "", err
	}
	document := tree.FrameTree
	if s.framed {
		if len(document.ChildFrames) != 1 {
			return "", fmt.Errorf("%d frames", len(document.ChildFrames))
		}
		document = document.ChildFrames[0]
	}
	world, err := chromedp.Call(s.tab, page.CreateIsolatedWorld, page.CreateIsolatedWorldParams{FrameID: document.Frame.ID, WorldName: "test"})
	if err != nil {
		return "", err
	}
	return chromedp.Run(s.tab, chromedp.Evaluate[string]("($ => String("+expression+"))(s => document.querySelector(s))",
		func(p *runtime.EvaluateParams) { p.ContextID = world.ExecutionContextID }))
}

// await waits until the expression's value contains want, and returns the value.
func (s scope) await(expression, want string) string {
	s.t.Helper()
	for deadline := time.Now().Add(45 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		got, err := s.eval(expression)
		if err == nil && strings.Contains(got, want) {
			return got
		}
		if time.Now().After(deadline) {
			s.t.Fatalf("%s is %q (%v), want %q; console: %s", expression, got, err, want, s.console)
		}
	}
}

func (s scope) reads(want string) { s.t.Helper(); s.await("document.body.innerText", want) }

func (s scope) do(expression string) { s.t.Helper(); s.await(expression, "") }

// loaded waits until the page's scripts have run.
func (s scope) loaded() { s.t.Helper(); s.await(`$("#counter").textContent`, "/") }

// write replaces the comment as a keyboard would.
func (s scope) write(text string) {
	s.t.Helper()
	s.do(`[$("textarea").focus(), $("textarea").select()]`)
	devtools(s.hostSite, input.InsertText, input.InsertTextParams{Text: text})
}

func (s scope) submit(text string) {
	s.t.Helper()
	s.write(text)
	s.do(`$("[type=submit]").click()`)
}
