package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"postern/internal/testkit/browser"
	"postern/moderation"
)

const (
	saysWorking  = "your browser is doing a short check"
	saysFailed   = "could not run the check"
	saysRefused  = "not accepted after several tries"
	saysNoScript = "sending needs JavaScript"
)

// Every case runs under a sub-path and a strict CSP, and must leave the console empty.
func TestProofOfWorkInChromium(t *testing.T) {
	t.Parallel()
	chromium := startProofBrowser(t)
	for name, c := range map[string]struct {
		challengeAbove string
		test           func(*testing.T, *proxiedSite)
	}{
		"below the threshold": {"1", proofBelowThreshold},
		"reply":               {"1", proofReply},
		"posting":             {"0", proofPosting},
		"typing meanwhile":    {"0", proofTypingMeanwhile},
		"long work":           {"0", proofLongWork},
		"after a refusal":     {"0", proofAfterRefusal},
		"lost answer":         {"0", proofLostAnswer},
		"changing networks":   {"0", proofChangingNetworks},
		"broken solver":       {"0", proofBrokenSolver},
		"sandboxed frame":     {"0", proofSandboxedFrame},
		"owner's form":        {"0", proofOwnersForm},
		"owner's form, typed": {"0", proofOwnersFormTyped},
		"without JavaScript":  {"0", proofWithoutJavaScript},
		"accessibility":       {"0", proofAccessibility},
	} {
		t.Run(name, func(t *testing.T) {
			p := startProxiedSite(t, chromium, "localhost", c.challengeAbove)
			c.test(t, p)
			if console := p.console.String(); console != "" {
				t.Errorf("console: %s", console)
			}
		})
	}
}

func proofBelowThreshold(t *testing.T, p *proxiedSite) {
	frame := p.openThread()
	frame.submit("in calm times")
	frame.reads("awaiting review")
	if p.fetched("proof.js") || p.fetched("solver.js") {
		t.Error("the solver was fetched with no challenge to solve")
	}
	frame.submit("in a flood")
	frame.await(`$(".receipt + .receipt").innerText`, "in a flood")
	p.sent("--a")
}

func proofReply(t *testing.T, p *proxiedSite) {
	parent := p.approvedComments(fields{"page": "/a", "text": "an earlier word"})[0]
	p.pendingComment(fields{"page": "/b", "text": "up to the threshold"})
	frame := p.openThread()
	frame.do(`$(".answer").click()`)
	release := p.hold("solver.js")
	frame.submit("an answer")
	frame.await(`$("article #working").innerText`, saysWorking)
	release()
	frame.reads("awaiting review")
	p.sent("-a")
	sub, err := p.store.Get(t.Context(), nil, moderation.ID(p.waiting(2)[1].ID))
	if err != nil || string(sub.Parent) != parent {
		t.Errorf("parent %q, %v", sub.Parent, err)
	}
}

func proofPosting(_ *testing.T, p *proxiedSite) {
	frame := p.openThread()
	release := p.hold("solver.js")
	frame.write("through the flood")
	frame.do(`[$("#send").click(), $("#send").click()]`)
	frame.reads(saysWorking)
	frame.await(`$("#problem").hidden && !$("#working").closest("[aria-busy]")`, "true")
	frame.do(`$("#send").click()`)
	release()
	frame.await(`$(".receipt").innerText`, "through the flood")
	frame.await(`$("#text").value + $("#working").textContent === "" && !$("progress") && document.activeElement.matches(".receipt")`, "true")
	p.sent("-a")
	p.waiting(1)

	frame.submit("and once more")
	frame.await(`$(".receipt + .receipt").innerText`, "and once more")
	p.sent("-a-b")
}

func proofTypingMeanwhile(_ *testing.T, p *proxiedSite) {
	frame := p.openThread()
	release := p.hold("solver.js")
	frame.submit("as it was sent")
	frame.reads(saysWorking)
	frame.write("typed meanwhile")
	release()
	frame.await(`$(".receipt[role=alert]").innerText`, "as it was sent")
	frame.await(`$(":focus").value`, "typed meanwhile")
	p.run(chromedp.Reload())
	frame.await(`$("#text").value + $(".receipt h2").innerText`, "typed meanwhileYour comment is awaiting")
}

// unsolvable gives a page's challenge another prefix, and this bound on its counter.
func unsolvable(maxCounter string) func(string) string {
	return func(page string) string {
		page = regexp.MustCompile(`(keyPrefix&#34;:&#34;)\w+`).ReplaceAllString(page, "${1}"+strings.Repeat("0", 32))
		return regexp.MustCompile(`(maxCounter&#34;:)\d+`).ReplaceAllString(page, "${1}"+maxCounter)
	}
}

func proofLongWork(_ *testing.T, p *proxiedSite) {
	frame := p.openThread()
	p.edit("submit", unsolvable("100000000"))
	frame.submit("worth the wait")
	frame.await(`$("progress").value > 0 && $("progress").max`, "100000000")
	p.run(chromedp.Reload())
	frame.await(`$("#text").value`, "worth the wait")
	frame.await(`$("#working").textContent === ""`, "true")
	p.sent("-")
}

func proofAfterRefusal(_ *testing.T, p *proxiedSite) {
	frame := p.openThread()
	frame.submit(strings.Repeat("word ", 90))
	frame.await(`$("#problem").innerText`, "too long")
	frame.await(`$("#working").textContent === ""`, "true")
	frame.submit("shorter")
	frame.reads("awaiting review")
	p.sent("-aa")
}

func proofLostAnswer(_ *testing.T, p *proxiedSite) {
	frame := p.openThread()
	var posts atomic.Int32
	p.handle("submit", func(w http.ResponseWriter, r *http.Request) {
		if posts.Add(1) == 2 {
			w.WriteHeader(http.StatusServiceUnavailable)
			w = httptest.NewRecorder()
		}
		p.proxy.ServeHTTP(w, r)
	})
	frame.submit("sent twice, kept once")
	frame.reads("cannot be reached")
	frame.do(`$("#send").click()`)
	frame.reads("awaiting review")
	p.sent("-aa")
	p.waiting(1)
}

func proofChangingNetworks(_ *testing.T, p *proxiedSite) {
	frame := p.openThread()
	p.handle("submit", func(w http.ResponseWriter, r *http.Request) {
		r.Header.Set("X-Forwarded-For", stranger())
		p.proxy.ServeHTTP(w, r)
	})
	frame.do(`new MutationObserver((changes) => changes.forEach((change) => {
		document.body.dataset.status = (document.body.dataset.status ?? "") + (change.addedNodes.length ? "said " : "cleared")
	})).observe($("#working"), { childList: true })`)
	frame.submit("from a train")
	frame.reads(saysRefused)
	frame.await(`"[" + document.body.dataset.status + "]" + $("#text").value`, "[said cleared]from a train")
	p.sent("-abc")

	// One change of network costs one more challenge, and no click.
	var posts atomic.Int32
	p.handle("submit", func(w http.ResponseWriter, r *http.Request) {
		if posts.Add(1) == 1 {
			r.Header.Set("X-Forwarded-For", stranger())
		}
		p.proxy.ServeHTTP(w, r)
	})
	frame.do(`$("#send").click()`)
	frame.reads("awaiting review")
	p.sent("-abc-de")
}

func proofBrokenSolver(_ *testing.T, p *proxiedSite) {
	frame := p.openThread()
	frame.write("not to be lost")
	fails := func(route string) {
		p.t.Helper()
		frame.do(`$("#send").click()`)
		frame.reads(saysFailed)
		frame.await(`$("#working").textContent + "|" + $("#text").value + !$("progress")`, "|not to be losttrue")
		p.handle(route, nil)
	}
	for _, script := range []string{"proof.js", "solver.js"} {
		p.handle(script, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/javascript")
			w.WriteHeader(http.StatusBadGateway)
			_, _ = io.WriteString(w, "\n")
		})
		fails(script)
	}
	p.edit("solver.js", func(script string) string {
		return script + `crypto.subtle.importKey = () => Promise.reject(new Error("out of order"));`
	})
	fails("solver.js")
	p.edit("submit", unsolvable("10"))
	fails("submit")

	frame.do(`$("#send").click()`)
	frame.reads("awaiting review")
	p.sent("-----a")
}

func proofSandboxedFrame(_ *testing.T, p *proxiedSite) {
	p.visit("/a", `<iframe sandbox="allow-scripts allow-forms allow-same-origin" src="POSTERN/thread?page=/a"></iframe>`)
	p.frame().loaded()
	p.frame().submit("from a sandbox")
	p.frame().reads("awaiting review")
	p.sent("-a")
}

func proofOwnersForm(_ *testing.T, p *proxiedSite) {
	top := p.top()
	p.run(chromedp.Navigate(p.postern + "/thread?page=/a"))
	top.loaded()
	top.do(`[$("[name=name]").value = "Older draft", $("#form").dispatchEvent(new Event("input"))]`)

	p.origin = p.alias
	p.visit("/a", ownersForm)
	release := p.hold("proof.js")
	top.submit("from the owner’s form")
	top.reads(saysWorking)
	top.await(`$("#problem").hidden && !$("noscript p")`, "true")
	release()
	top.await(`location.pathname`, "/comments/receipt/")
	top.await(`$(".receipt").innerText.includes("from the owner’s form") && !$(".receipt bdi")`, "true")
	top.await(`$("[target=_top]").href`, p.alias+"/a")

	top.do(`history.back()`)
	top.await(`location.href`, p.alias+"/a")
	p.sent("-a")
}

// The visitor stays with what they typed, which also outlives a reload that sends the first post again.
func proofOwnersFormTyped(_ *testing.T, p *proxiedSite) {
	top := p.top()
	p.visit("/a", ownersForm)
	release := p.hold("solver.js")
	top.submit("as it was sent")
	top.reads(saysWorking)
	top.write("typed meanwhile")
	release()
	top.await(`$(".receipt").innerText`, "as it was sent")
	top.await(`$("#text").value`, "typed meanwhile")

	p.visit("/a", ownersForm)
	top.submit(strings.Repeat("word ", 90))
	top.await(`$("#problem").innerText`, "too long")
	top.write("half mended")
	p.run(chromedp.Reload())
	top.await(`$("#problem").innerText`, "too long")
	top.await(`$("#text").value`, "half mended")
	top.do(`$("#send").click()`)
	top.await(`$("[target=_top]").href + location.pathname`, p.origin+"/a/comments/receipt/")
}

func proofWithoutJavaScript(t *testing.T, p *proxiedSite) {
	devtools(p.hostSite, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
	top := p.top()
	p.visit("/a", ownersForm)
	top.submit("no script here")
	top.reads(saysNoScript)
	top.await(`$("#text").value + document.body.innerText.includes("`+saysWorking+`")`, "no script herefalse")
	p.sent("-")

	devtools(p.hostSite, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: false})
	top.do(`$("noscript").replaceWith($("noscript p"))`) // axe needs scripts, and passes over noscript
	browser.Accessible(p.tab, t)
}

func proofAccessibility(t *testing.T, p *proxiedSite) {
	top := p.top()
	for _, look := range []string{"theme=light", "theme=dark&lang=ar"} {
		p.run(chromedp.Navigate(p.postern + "/thread?page=/a&" + look))
		top.loaded()
		p.edit("submit", unsolvable("10"))
		release := p.hold("solver.js")
		top.submit("a word")
		top.await(`!!$("progress")`, "true")
		browser.Accessible(p.tab, t)
		release()
		top.await(`$("#problem").hidden`, "false")
		browser.Accessible(p.tab, t)
		devtools(p.hostSite, network.ClearBrowserCache, cdp.Empty{})
	}
}
