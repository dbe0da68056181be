package main

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"postern/intake"
	"postern/internal/reader"
	"postern/internal/testkit/browser"
	"postern/moderation"
	"postern/sanitize"
)

const embedTag = `<script src="POSTERN/embed.js" async></script>`

// Every case runs under a sub-path and a strict CSP, and must leave the console empty.
func TestEmbedInChromium(t *testing.T) {
	t.Parallel()
	chromium := browser.Start(t, chromedp.Flag("disable-site-isolation-trials", true)) // so that the tab's session reaches its frame
	for name, test := range map[string]func(*testing.T, *hostSite){
		"posting":            embedPosting,
		"replies and links":  embedRepliesAndLinks,
		"without storage":    embedWithoutStorage,
		"third-party frame":  embedWithoutFrameStorage,
		"without JavaScript": embedWithoutJavaScript,
		"size":               embedSize,
		"navigation":         embedNavigation,
		"times and counts":   embedTimesAndCounts,
		"counter":            embedCounter,
		"look":               embedLook,
		"accessibility":      embedAccessibility,
	} {
		t.Run(name, func(t *testing.T) {
			h := startHostSite(t, chromium)
			test(t, h)
			if console := h.console.String(); console != "" {
				t.Errorf("console: %s", console)
			}
		})
	}
	t.Run("origins", func(t *testing.T) {
		h := startHostSite(t, chromium)
		h.approvedComments(fields{"page": h.origin + "/a", "text": "one thread"})
		for _, h.origin = range []string{h.origin, h.alias} {
			h.visit("/a", embedTag)
			h.frame().reads("one thread")
			h.visit("/a", ownersForm)
			h.top().submit("from a listed origin")
			h.top().reads("awaiting review")
		}
		h.origin = h.newOrigin(t)
		h.visit("/a", embedTag)
		h.top().reads(h.origin + " is not one of its origins")
		h.visit("/a", ownersForm)
		h.top().submit("from elsewhere")
		h.top().reads("This site is not allowed to post")
	})
}

func embedPosting(t *testing.T, h *hostSite) {
	frame := h.frame()
	h.visit("/a/?utm_source=x", embedTag)
	frame.loaded()
	frame.write("half a thought")
	h.run(chromedp.Reload())
	frame.await(`$("#text").value`, "half a thought")

	frame.do(`[$("#send").click(), $("#send").click()]`)
	frame.reads("awaiting review")
	frame.await(`$("#text").value === "" && document.activeElement.matches(".receipt")`, "true")
	h.run(chromedp.Reload())
	frame.reads("awaiting review")
	pending := h.queue("pending")
	if len(pending) != 1 {
		t.Fatalf("a double click stored %d posts", len(pending))
	}

	frame.submit("see https://spam.example/x too")
	frame.reads("Links were removed")
	frame.do(`$(".receipt:last-child button").click()`)
	frame.reads("has been withdrawn")
	frame.submit("the third post")
	frame.await(`document.querySelectorAll(".receipt").length`, "3")
	frame.submit("the fourth post")
	frame.reads("from your network in the last hour: 3. That is the limit, and other people may share your network. Try again in 60 min.")
	frame.await(`$("#text").value`, "the fourth post")

	h.cli("queue", "approve", pending[0].ID)
	eventually(t, "the approval", func() bool { return strings.Contains(h.get("/thread?page=/a").body, "half a thought") })
	h.run(chromedp.Reload())
	frame.await(`$("article").innerText`, "half a thought")
	frame.await(`$(".receipt").innerText`, "the third post")
	frame.await(`"[" + document.cookie + "]"`, "[]")
}

func embedRepliesAndLinks(t *testing.T, h *hostSite) {
	ids := h.approvedComments(numberedComments("/a", 70)...)
	frame := h.frame()
	h.visit("/a#postern-"+ids[60], embedTag)
	frame.await(`$(":target").innerText`, "number 61,")
	frame.await(`$(":target header a").href`, h.origin+"/a#postern-"+ids[60])
	frame.do(`$("[rel=prev]").click()`)
	frame.reads("number 20,")

	h.visit("/a/#postern-"+ids[30], embedTag)
	frame.loaded()
	top := frame.await(`$(":target").getBoundingClientRect().top`, "")
	h.top().await(`Math.abs($("iframe").getBoundingClientRect().top + `+top+`) < 200 && scrollY > 1000`, "true")
	frame.do(`$(":target .answer").click()`)
	frame.await(`$(":target #replying").innerText`, "Replying to Reader")
	frame.submit("an answer")
	frame.reads("awaiting review")
	sub, err := h.store.Get(t.Context(), nil, moderation.ID(h.queue("pending")[0].ID))
	if err != nil || string(sub.Parent) != ids[30] {
		t.Errorf("parent %q, %v", sub.Parent, err)
	}
}

func embedWithoutStorage(_ *testing.T, h *hostSite) {
	devtools(h, emulation.SetDocumentCookieDisabled, emulation.SetDocumentCookieDisabledParams{Disabled: true})
	devtools(h, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{
		Source: `for (const name of ["localStorage", "sessionStorage"]) Object.defineProperty(window, name, { get() { throw new Error("blocked") } })`,
	})
	h.approvedComments(fields{"page": "/a", "text": "an earlier word"})
	h.visit("/a", embedTag)
	h.frame().reads("an earlier word")
	h.frame().loaded()
	h.frame().submit("a private word")
	h.frame().reads("awaiting review")
}

// A browser that blocks third-party cookies denies the frame its storage, but not the page.
func embedWithoutFrameStorage(_ *testing.T, h *hostSite) {
	devtools(h, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{
		Source: `if (parent !== window) for (const name of ["localStorage", "sessionStorage"]) Object.defineProperty(window, name, { get() { throw new Error("blocked") } })`,
	})
	frame := h.frame()
	h.visit("/a", embedTag)
	frame.loaded()
	frame.write("half a thought")
	h.top().await(`Object.values(sessionStorage)`, "half a thought")
	h.run(chromedp.Reload())
	frame.await(`$("#text").value`, "half a thought")

	frame.do(`$("#send").click()`)
	h.top().await(`Object.values(sessionStorage)`, "/receipt/")
	h.run(chromedp.Reload())
	frame.reads("awaiting review")
	frame.await(`$("#text").value === ""`, "true")
	h.top().await(`!document.documentElement.outerHTML.includes("thought")`, "true")
}

const ownersForm = `<form method="post" action="POSTERN/submit"><input type="hidden" name="page" value="/a/">
	<textarea name="text"></textarea><input name="homepage" value="autofilled"><button type="submit">Post</button></form>`

func embedWithoutJavaScript(t *testing.T, h *hostSite) {
	devtools(h, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
	h.approvedComments(fields{"page": "/a", "name": "Ana", "text": "an earlier word"})
	frame, long := h.frame(), strings.Repeat("word ", 80)+"x"
	h.visit("/a", `<iframe src="POSTERN/thread?page=/a"></iframe>`)
	frame.do(`$(".answer").click()`)
	frame.reads("Replying to Ana")
	frame.submit(long)
	frame.reads("too long. The limit is 400")
	frame.await(`$("#text").value + "|" + $("[name=parent]").value.length`, long+"|26")
	frame.submit(long[:399])
	frame.reads("awaiting review")
	frame.do(`$(".back a").click()`)
	frame.reads("an earlier word")

	h.visit("/a", ownersForm)
	h.top().submit("from the owner’s form")
	h.top().reads("awaiting review")
	h.run(chromedp.Reload())
	h.top().reads("from the owner’s form")
	h.top().await(`$("[target=_top]").href`, h.origin+"/a")
	if pending := h.queue("pending"); len(pending) != 2 || !strings.Contains(fmt.Sprint(pending[1].Signals), "honeypot") {
		t.Errorf("want the autofilled post kept with a signal: %v", pending)
	}
}

func embedSize(_ *testing.T, h *hostSite) {
	wide := fields{"page": "/a", "name": strings.Repeat("W", 40), "text": strings.Repeat("W", 60)}
	h.approvedComments(append(numberedComments("/a", 29), wide)...)
	h.visit("/a", embedTag)
	const fits = `(e => innerHeight > 2000 && Math.abs(e.getBoundingClientRect().height - innerHeight) < 2 && e.scrollWidth <= innerWidth)(document.documentElement)`
	h.frame().await(fits, "true")
	h.run(chromedp.EmulateViewport(1000, 640))
	h.frame().await("innerWidth > 900 && "+fits, "true")

	h.visit("/a", strings.Repeat("<p>far below", 400)+embedTag)
	h.top().await(`$("iframe").loading + performance.getEntriesByType("resource").filter(e => e.name.includes("thread")).length`, "lazy0")
	h.top().do(`$("iframe").scrollIntoView()`)
	h.frame().await(fits, "true")
}

func embedNavigation(_ *testing.T, h *hostSite) {
	h.approvedComments(fields{"page": "/a", "text": "about a"}, fields{"page": "/b", "text": "about b"}, fields{"page": "/c", "text": "about c"})
	h.visit("/a", embedTag)
	h.frame().reads("about a")
	h.top().do(`history.pushState(null, "", "/b")`)
	h.frame().reads("about b")
	h.top().do(`history.back()`)
	h.frame().reads("about a")

	// A router that swaps the body and runs the loader again.
	h.top().do(`[history.pushState(null, "", "/c"), document.body.replaceChildren(Object.assign(document.createElement("script"), { src: $("script").src }))]`)
	h.frame().reads("about c")

	// A router whose pages may or may not have a place for comments.
	h.visit("/a", `<script src="POSTERN/embed.js" data-target="#talk"></script><div id="talk"></div>`)
	h.frame().reads("about a")
	h.top().do(`document.body.innerHTML = '<div id="talk" data-page="/b"></div>'`)
	h.frame().reads("about b")
	h.top().do(`$("#talk").id = "other"`)
	h.top().await(`document.querySelectorAll("iframe").length`, "0")

	h.visit("/#/c", "<h1>Blog</h1>"+embedTag+embedTag)
	h.frame().reads("about c")
}

func embedTimesAndCounts(_ *testing.T, h *hostSite) {
	devtools(h, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: "Pacific/Noumea"})
	h.approvedComments(fields{"page": "/a", "text": "approved"})
	h.pendingComment(fields{"page": "/a", "text": "pending"})
	h.cli("queue", "reject", string(h.pendingComment(fields{"page": "/a", "text": "rejected"}).ID))
	h.visit("/a", `<a href="/a/#comments">(<span data-postern-count></span>)</a> (<span data-postern-count="/b"></span>)
		<script src="POSTERN/counts.js" async></script>`+embedTag)
	h.top().reads("(1) (0)")
	h.frame().await(`$("#count").textContent + $("time").textContent`, "1just now")

	devtools(h, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{
		Source: fmt.Sprintf("Date.now = () => %d", time.Now().Add(3*time.Hour+time.Minute).UnixMilli()),
	})
	h.visit("/a", `<html lang="it-CH">`+embedTag)
	h.frame().await(`$("time").textContent`, "3 ore fa")
}

func embedCounter(_ *testing.T, h *hostSite) {
	h.visit("/a", embedTag)
	frame := h.frame()
	frame.loaded()
	for _, text := range []string{
		"  plain words\n\nand more ", "👨‍👩‍👧‍👦🇸🇰👍🏽", "e\u0301\u200b\ufeff\u202e!", "می\u200cخواهم", "क्षत्रिय ভাষা", "ភាសាខ្មែរ မြန်မာ", "한국어 日本語。はい",
		"see example.com/x, a@b.org and README.md", "😀\u200d😀 ｅｘａｍｐｌｅ．ｃｏｍ", strings.Repeat("word ", 79) + "https://example.com/a/long/address",
	} {
		cleaned, _ := sanitize.Clean(text, intake.TextLimits(h.settings.Sites.Default()))
		frame.write(text)
		frame.await(`"|" + $("#counter").textContent`, fmt.Sprintf("|%d / 400", cleaned.Chars))
	}
	frame.await(`$("#hint").textContent`, "Links will be removed")
	frame.do(`$("#send").click()`) // over 400 as typed, but not as cleaned
	frame.reads("awaiting review")
	frame.write(strings.Repeat("x", 61))
	frame.await(`$("#hint").textContent`, "unbroken string")
}

func embedLook(_ *testing.T, h *hostSite) {
	devtools(h, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: "dark"}}})
	h.visit("/a", `<script src="POSTERN/embed.js" data-accent="#fc0" data-font="Georgia" data-lang="he"></script>`)
	const root = `getComputedStyle(document.documentElement)`
	h.frame().await(root+`.fontFamily + `+root+`.direction`, "Georgia, system-ui, sans-serifrtl")
	h.frame().await(`(s => s.backgroundColor + s.color)(getComputedStyle($("#send")))`, "rgb(255, 204, 0)rgb(0, 0, 0)")
	h.frame().await(root+`.colorScheme == "light" && !$("[style]")`, "true") // the host page is light, whatever the reader prefers
	h.top().do(`document.body.style.color = "oklch(0.9 0 0)"`)
	h.frame().await(root+`.colorScheme == "dark"`, "true")
	h.top().await(`$("iframe").title`, "תגובות")
}

func embedAccessibility(t *testing.T, h *hostSite) {
	ids := h.approvedComments(numberedComments("/a", 51)...)
	answer := h.pendingComment(fields{"page": "/a", "parent": ids[0], "text": "an answer"})
	_, err := h.store.Reply(t.Context(), threadModerator, answer, reader.New("an official word"))
	must(t, err)
	for _, path := range []string{"/", "/thread?page=/a", "/thread?page=/a&theme=dark&lang=ar&reply=" + ids[0]} {
		h.run(chromedp.Navigate(h.postern + path))
		browser.Accessible(h.tab, t)
	}
	h.top().submit("my word")
	h.top().await(`$(".receipt").innerText`, "my word")
	h.top().submit(strings.Repeat("word ", 90))
	h.top().await(`$("#problem").hidden`, "false")
	browser.Accessible(h.tab, t)

	h.run(chromedp.Navigate(h.postern + "/"))
	h.frame().loaded()
	h.frame().submit("the demo works")
	h.frame().reads("awaiting review")
}
