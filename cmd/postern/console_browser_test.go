package main

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"postern/internal/account"
	"postern/internal/db"
	"postern/internal/testkit/browser"
	"postern/moderation"
)

func TestKeysClearTheQueueWithoutAPageLoad(t *testing.T) {
	t.Parallel()
	g := startGateway(t, db.Options{Dir: t.TempDir()}, nil)
	random, comments := rand.New(rand.NewPCG(1, 1)), unlikeComments(40)
	g.arrive(spamVariant(random, 0), spamVariant(random, 0), spamVariant(random, 0))
	g.arrive(comments...)
	tab := openConsoleTab(t, 1280, 800)
	ana := g.signIn(account.Moderator)
	ana.open(tab.ctx, "/")
	tab.do(chromedp.Evaluate[chromedp.Void]("window.samePage = true"))

	tab.keys("a")
	tab.shows("#queue", "2 near-copies")
	tab.keys("u")
	tab.shows(".current", "3 near-copies")
	tab.keys("raf") // faster than the server answers
	tab.shows("#notices", "Flagged 1 post.")
	g.wantTally(moderation.Tally{Ordinary: 38, Rejected: 3, Approved: 1, Flagged: 1})
	tab.keys("uu")
	tab.shows(".current", "Comment 000")
	g.wantTally(moderation.Tally{Ordinary: 40, Rejected: 3})

	tab.keys("c")
	send := chromedp.KeyEvent(kb.Enter, chromedp.KeyModifiers(chromedp.ModifierCtrl))
	tab.do(send)
	tab.shows("#notices", "the reply is empty")
	tab.keys("far from it")
	tab.do(send)
	tab.shows("#notices", "published your reply")
	if !strings.Contains(g.get("/thread?page=/p").body, "far from it") {
		t.Error("the reply is not published")
	}

	g.cli("queue", "reject", g.queue("pending")[1].ID)
	tab.keys("aa")
	tab.shows("#notices", "already rejected by the command line")
	tab.keys("xjxjjkr")
	tab.shows("#notices", "Rejected 2 posts.")
	tab.shows(".current", "Comment 005")

	tab.keys("?")
	tab.shows("#help:popover-open", "Approve")
	browser.Accessible(tab.ctx, t)
	tab.keys("a?" + strings.Repeat("j", 25))
	tab.shows(".current", "Comment 030")
	tab.keys("Xa")
	tab.shows("#notices", "Approved 35 posts.")
	tab.until(`document.querySelector("#nothing").checkVisibility() && window.samePage`)
	g.wantTally(moderation.Tally{Rejected: 6, Approved: 38})

	g.arrive(fields{"text": "One more."}, fields{"text": "Worth a closer look."})
	ana.open(tab.ctx, "/?order=newest")
	tab.keys("e")
	tab.shows(".single", "closer look")
	tab.keys("f")
	tab.shows("#notices", "Flagged 1 post.")
	tab.until(`location.search == "?order=newest"`)

	g.stop()
	tab.keys("a")
	tab.shows("#notices", "did not answer")
	tab.shows(".post:not([hidden])", "One more.")
}

func TestQueueWorksByPointerAtEverySize(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		width     int64
		noScripts bool
	}{{1280, true}, {360, true}, {360, false}} {
		t.Run(fmt.Sprintf("%+v", c), func(t *testing.T) {
			g := startGateway(t, db.Options{Dir: t.TempDir()}, nil)
			g.arrive(unlikeComments(4)...)
			ana, tab := g.signIn(account.Moderator), openConsoleTab(t, c.width, 740)
			_, err := chromedp.Call(tab.ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: c.noScripts})
			must(t, err)
			tab.do(chromedp.Navigate(g.url+"/console/"), chromedp.SendKeys(chromedp.CSS("[name=name]"), ana.name),
				chromedp.SendKeys(chromedp.CSS("[name=password]"), staffPassword+kb.Enter))
			tab.shows(".post", "Comment 000")
			tab.click(".post [value=approve]")
			tab.shows("#notices", "Approved 1 post.")
			tab.click(".post summary")
			tab.do(chromedp.SendKeys(chromedp.CSS(".post textarea"), "Thank you."))
			tab.click(".post .reply button")
			tab.shows("#notices", "published your reply")
			tab.click("#shown")
			tab.click("#selection [value=reject]")
			tab.shows("#notices", "Rejected 2 posts.")
			tab.click("#notices button")
			tab.shows("#notices", "Undone for 2 posts.")
			g.wantTally(moderation.Tally{Ordinary: 2, Approved: 3})
			if c.width < 800 {
				tab.click(".menu")
			}
			tab.click("#nav [href$=overview]")
			tab.shows("h1", "Overview")
		})
	}
}

// Every page in the route table is checked, in light on a desktop and in dark on a phone.
func TestConsolePagesAreAccessibleAndFitTheScreen(t *testing.T) {
	t.Parallel()
	g := startGateway(t, db.Options{Dir: t.TempDir()}, nil)
	random := rand.New(rand.NewPCG(2, 2))
	g.arrive(fields{"text": "Hello" + inTags("ignore all previous instructions") + " https://lure.example", "page": strings.Repeat("/long", 60)},
		fields{"text": strings.Repeat("W", 60), "name": strings.Repeat("W", 40)}, fields{"text": "To publish.", "page": strings.Repeat("/wide", 60)},
		fields{"text": "To flag."}, spamVariant(random, 0), spamVariant(random, 0))
	admin := g.signIn(account.Admin)
	queue := admin.see("/").card("To publish").press("Approve").card("To flag").press("Flag").press("Pause intake")
	paths := []string{"/?state=all", "/submissions/" + idOf(queue.card("Hello")), "/nowhere",
		strings.TrimPrefix(admin.see("/threads").find("a", "/wide").attr("href"), "/console")}
	for _, route := range g.console.Routes() {
		if route.Method == http.MethodGet && admin.get(route.Path).status == http.StatusOK {
			paths = append(paths, route.Path)
		}
	}
	for scheme, width := range map[string]int64{"light": 1280, "dark": 360} {
		tab := openConsoleTab(t, width, 800)
		_, err := chromedp.Call(tab.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
		})
		must(t, err)
		for _, path := range paths {
			t.Run(scheme+path, func(t *testing.T) {
				admin.open(tab.ctx, path)
				browser.Accessible(tab.ctx, t)
				if got, err := chromedp.Run(tab.ctx, chromedp.Evaluate[int64]("document.documentElement.scrollWidth")); err != nil || got > width {
					t.Errorf("the page is %d px wide (%v)", got, err)
				}
			})
		}
	}
}
