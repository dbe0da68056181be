package review

import (
	"slices"
	"time"

	"github.com/gofiber/fiber/v2"

	"postern/moderation"
	"postern/ui/console"
)

// span is a stretch of history that the overview can show.
type span struct {
	Name, Label string
	period      time.Duration
	periods     int
	layout      string // of a period's start
}

var spans = []span{
	{"day", "24 hours", time.Hour, 24, "15:04 UTC"},
	{"month", "30 days", 24 * time.Hour, 30, "2 Jan"},
	{"quarter", "90 days", 24 * time.Hour, 90, "2 Jan"},
}

// overviewPage is the data of templates/overview.html.
type overviewPage struct {
	moderation.Overview
	Warnings warnings
	Wait     string
	Charts   []chart
	Spans    []span
	Span     string
	Sites    []string
	Site     string
}

func (r *Review) overview(c *fiber.Ctx) error {
	shown := spans[1]
	if i := slices.IndexFunc(spans, func(s span) bool { return s.Name == c.Query("span") }); i >= 0 {
		shown = spans[i]
	}
	page := overviewPage{Spans: spans, Span: shown.Name, Sites: r.siteChoices(c), Site: c.Query("site")}
	sites, err := scope(c, page.Site)
	if err != nil {
		return err
	}
	if page.Overview, err = r.store.Overview(c.UserContext(), sites, shown.period, shown.periods); err != nil {
		return err
	}
	if page.Warnings, err = r.warnings(c, sites, moderation.Filter{}.Places()); err != nil {
		return err
	}
	if !page.Oldest.IsZero() {
		page.Wait = console.Span(max(0, r.con.Now().Sub(page.Oldest)))
	}
	page.Charts = charts(page.Periods, shown.layout)
	return r.pages.Render(c, "overview", "Overview", page)
}

func (r *Review) pause(c *fiber.Ctx) (err error) {
	actor, paused := actorOf(c), field(c, "paused") == "true"
	if actor.Sites, err = scope(c, field(c, "site")); err != nil {
		return err
	}
	if err := r.store.SetPaused(c.UserContext(), actor, paused); err != nil {
		return err
	}
	if paused {
		return r.back(c) // every list says so for as long as it lasts
	}
	return r.back(c, console.Done("Intake is open again."))
}
