package main

import (
	"context"
	"fmt"
	"time"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
	"github.com/valyala/fasthttp"
)

// receiptPatience is how long a visitor waits after the click.
const receiptPatience = 30 * time.Second

// startChromium starts a headless browser that can reach only this machine.
// chromedp gives it an empty profile, and adds --no-sandbox only for root.
func startChromium(ctx context.Context, program string) (browser context.Context, stop func(), err error) {
	ctx, stop = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(program),
		chromedp.WSURLReadTimeout(time.Minute),
		chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))...)
	browser, _ = chromedp.NewContext(ctx) // ends with its parent
	if err := chromedp.Do(browser); err != nil {
		stop()
		return nil, nil, fmt.Errorf("start Chromium: %w", err)
	}
	return browser, stop, nil
}

// watchForReceipt sets receiptAfter to a promise of the milliseconds from the next click to a receipt, or 0 for none in time.
var watchForReceipt = fmt.Sprintf(`void (window.receiptAfter = new Promise(resolve => addEventListener("click", click => {
	new MutationObserver(() => document.querySelector(".receipt") && resolve(performance.now() - click.timeStamp))
		.observe(document.body, { childList: true, subtree: true });
	setTimeout(resolve, %d, 0);
}, { capture: true })))`, receiptPatience.Milliseconds())

// postInBrowser has a new visitor, with nothing cached, open a thread and post through its form.
// It returns the time from the click to the receipt, or 0 if none came.
func postInBrowser(browser context.Context, thread, address, text string) (time.Duration, error) {
	tab, closeTab := chromedp.NewContext(browser, chromedp.WithNewBrowserContext())
	defer closeTab()
	tab, cancel := context.WithTimeout(tab, 3*receiptPatience)
	defer cancel()
	headers := network.SetExtraHTTPHeadersParams{Headers: network.Headers{fasthttp.HeaderXForwardedFor: address}}
	if _, err := chromedp.Call(tab, network.SetExtraHTTPHeaders, headers); err != nil {
		return 0, err
	}
	err := chromedp.Do(tab,
		chromedp.Navigate(thread),
		chromedp.SendKeys(chromedp.CSS("#text"), text),
		chromedp.Evaluate[chromedp.Void](watchForReceipt),
		chromedp.Click(chromedp.CSS("#send")))
	if err != nil {
		return 0, fmt.Errorf("post in Chromium: %w", err)
	}
	took, err := chromedp.Run(tab, chromedp.Evaluate[float64]("receiptAfter", chromedp.EvalAwaitPromise))
	return time.Duration(took * float64(time.Millisecond)), err
}
