package main

import (
	"testing"

	"github.com/chromedp/chromedp"

	"postern/internal/account"
	"postern/internal/db/dbtest"
	"postern/internal/testkit/browser"
	"postern/moderation"
)

func TestOneBoxLeavesOutAllOfABystandersPosts(t *testing.T) {
	t.Parallel()
	tab, g := browser.Start(t), startGateway(t, dbtest.SQLite(t), nil)
	from := stranger()
	g.arrive(fields{"from": from, "name": "Max", "text": "Cheap watches."},
		fields{"from": from, "name": "Ida", "text": "An honest remark."}, fields{"from": from, "name": "Ida", "text": "And another one."})
	g.signIn(account.Admin).open(tab, "/erase?sender="+g.queue("pending")[0].ID)
	must(t, chromedp.Do(tab, chromedp.Click(`input.all`)))
	count, err := chromedp.Run(tab, chromedp.Evaluate[string](`document.querySelector('#ticked').value`))
	if must(t, err); count != "1 of 3 ticked" {
		t.Errorf("the count is %q", count)
	}
	must(t, chromedp.Do(tab, chromedp.Click(`.confirm button`), chromedp.WaitVisible(`#notices .good`)))
	g.wantTally(moderation.Tally{Ordinary: 2})
}
