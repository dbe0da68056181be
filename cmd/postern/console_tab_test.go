package main

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"postern/internal/testkit/browser"
)

// consoleTab is a browser's tab that fails the test on any script error or CSP violation.
type consoleTab struct {
	t   *testing.T
	ctx context.Context
}

func openConsoleTab(t *testing.T, width, height int64) consoleTab {
	t.Helper()
	tab := consoleTab{t, browser.Start(t)}
	watching, stop := context.WithCancel(tab.ctx)
	messages, done := chromedp.Console(watching), make(chan struct{})
	go func() {
		defer close(done)
		for message, err := range messages {
			if err != nil {
				return
			}
			if message.IsException() || message.Type == "error" && message.Source != "network" {
				t.Errorf("the browser reports: %s", message)
			}
		}
	}()
	t.Cleanup(func() { stop(); <-done })
	tab.do(chromedp.EmulateViewport(width, height))
	return tab
}

func (tab consoleTab) do(steps ...chromedp.Action[chromedp.Void]) {
	tab.t.Helper()
	must(tab.t, chromedp.Do(tab.ctx, steps...))
}

// keys types as a keyboard does. chromedp.KeyEvent would insert a character even
// when the page has cancelled its key.
func (tab consoleTab) keys(keys string) {
	tab.t.Helper()
	for key := range strings.SplitSeq(keys, "") {
		_, err := chromedp.Call(tab.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: input.DispatchKeyEventTypeKeyDown, Key: key, Text: key})
		must(tab.t, err)
	}
}

// afterReading lets the next click count as a new press, however soon it comes after one on the same spot.
func afterReading(tab context.Context) {
	_ = chromedp.Do(tab, chromedp.Evaluate[chromedp.Void](`sessionStorage.removeItem("last press")`)) // a page may be on its way
}

func (tab consoleTab) click(selector string) {
	tab.t.Helper()
	afterReading(tab.ctx)
	tab.do(chromedp.Click(chromedp.CSS(selector)))
}

// until waits for an expression to hold, across page loads and with scripts off.
func (tab consoleTab) until(expression string) {
	tab.t.Helper()
	eventually(tab.t, expression, func() bool {
		holds, _ := chromedp.Run(tab.ctx, chromedp.Evaluate[bool]("document.readyState == 'complete' && !!("+expression+")"))
		return holds
	})
}

func (tab consoleTab) shows(selector, text string) {
	tab.t.Helper()
	tab.until(fmt.Sprintf("document.querySelector(%q)?.textContent.includes(%q)", selector, text))
}

// link delays each of the tab's requests, or fails them all.
func (tab consoleTab) link(latency time.Duration, offline bool) {
	tab.t.Helper()
	_, err := chromedp.Call(tab.ctx, network.EmulateNetworkConditionsByRule, network.EmulateNetworkConditionsByRuleParams{
		MatchedNetworkConditions: []*network.Conditions{{Latency: float64(latency.Milliseconds()), DownloadThroughput: -1, UploadThroughput: -1, Offline: offline}},
	})
	must(tab.t, err)
}

// doubleClick clicks twice on the spot where an element is, whatever is there by the second time.
func (tab consoleTab) doubleClick(selector string, gap time.Duration) {
	tab.t.Helper()
	tab.until(fmt.Sprintf("document.querySelector(%q)", selector))
	at, err := chromedp.Run(tab.ctx, chromedp.Evaluate[[2]float64](fmt.Sprintf(`(element => {
		element.scrollIntoView({block: "nearest"});
		const box = element.getBoundingClientRect();
		return [box.x + box.width / 2, box.y + box.height / 2];
	})(document.querySelector(%q))`, selector)))
	must(tab.t, err)
	afterReading(tab.ctx)
	for count := range int64(2) {
		time.Sleep(gap * time.Duration(count))
		for _, kind := range []input.DispatchMouseEventType{input.DispatchMouseEventTypeMousePressed, input.DispatchMouseEventTypeMouseReleased} {
			_, err := chromedp.Call(tab.ctx, input.DispatchMouseEvent, input.DispatchMouseEventParams{
				Type: kind, X: at[0], Y: at[1], Button: input.MouseButtonLeft, ClickCount: count + 1,
			})
			must(tab.t, err)
		}
	}
}
