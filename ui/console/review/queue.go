package review

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/gofiber/fiber/v2"

	"postern/moderation"
	"postern/moderation/detect"
	"postern/moderation/triage"
	"postern/ui/console"
)

const (
	pageSize = 25
	// attemptsShown is how many suspected attempts stand above the pending list.
	attemptsShown = 5
)

// queuePage is the data of templates/queue.html.
type queuePage struct {
	query
	triage.Listing
	Warnings        warnings
	Tabs            []tabLink
	Chips           []chip
	Sites           []string
	Signals, Orders []option
	Order           string

	Cards, Attempts []card
	AttemptsTotal   int
	MoreAttempts    bool

	At       time.Time
	Arrivals string // where to ask for new posts; empty for a list that gets none

	Back    string
	Actions []action // for the selection
	Shown   string   // the picks of all the cards
	All     string   // the pick of everything that matches; empty if the cards are all of it
}

type tabLink struct {
	Label, Path    string
	Count          int
	Current, Alarm bool
}

// chip is a filter that came from a link, with the way out of it.
type chip struct{ Kind, Value, Without, Thread string }

// listOf returns the list that a request's address describes, and the sites that it is on.
func (r *Review) listOf(c *fiber.Ctx) (query, moderation.Sites, error) {
	q, err := r.parseQuery(string(c.Request().URI().QueryString()))
	if err != nil {
		return query{}, nil, err
	}
	sites, err := scope(c, q.filter.Site)
	return q, sites, err
}

func (r *Review) queue(c *fiber.Ctx) error {
	q, sites, err := r.listOf(c)
	if err != nil {
		return err
	}
	ctx := c.UserContext()
	page := queuePage{
		query: q, At: r.con.Now(), Sites: r.siteChoices(c), Signals: signalOptions(), Orders: q.orders(), Order: string(q.filter.Order),
		Back: q.With("after", q.Get("after")), Actions: actionsFor(q.state, q.lane),
	}
	if page.Listing, err = r.index.List(ctx, sites, q.filter, triage.Cursor(q.Get("after")), pageSize); err != nil {
		return err
	}
	if page.Cards, err = r.cards(c, q, page.Listing, page.Back); err != nil {
		return err
	}
	tally, err := r.store.Tally(ctx, sites)
	if err != nil {
		return err
	}
	if q.filter.Lane == moderation.Ordinary && q.Get("after") == "" && tally.Attempts > 0 {
		if err := r.addAttempts(c, sites, &page); err != nil {
			return err
		}
	}
	if page.Warnings, err = r.warnings(c, sites, []moderation.Place{{State: q.state, Lane: q.lane}}); err != nil {
		return err
	}
	if page.Chips, err = r.chips(ctx, sites, q); err != nil {
		return err
	}
	page.Tabs = q.tabLinks(tally)
	page.offerSelections()
	if q.state == moderation.Pending || q.state == "" {
		page.Arrivals = "/arrivals?" + q.values.Encode()
	}
	return r.pages.Render(c, "queue", queueTitle(q, tally), page)
}

func queueTitle(q query, tally moderation.Tally) string {
	if n := q.count(tally); n > 0 && !q.Narrowed() {
		return q.Label + " (" + console.Number(n) + ")"
	}
	return q.Label
}

func (r *Review) addAttempts(c *fiber.Ctx, sites moderation.Sites, page *queuePage) error {
	q := page.query
	q.filter.Lane, q.filter.Order = moderation.Attempts, triage.Oldest
	listing, err := r.index.List(c.UserContext(), sites, q.filter, "", attemptsShown)
	if err != nil {
		return err
	}
	page.AttemptsTotal, page.MoreAttempts = listing.Total, listing.Next != ""
	page.Attempts, err = r.cards(c, q, listing, page.Back)
	return err
}

func (p *queuePage) offerSelections() {
	picks := make([]string, len(p.Cards))
	for i := range p.Cards {
		picks[i] = p.Cards[i].Pick
	}
	p.Shown = strings.Join(picks, " ")
	if p.Next != "" || p.Get("after") != "" {
		p.All = p.Mark.String() + p.With()
	}
}

// tabLinks keeps the filters from tab to tab. The counts know only whole tabs.
func (q query) tabLinks(tally moderation.Tally) []tabLink {
	links := make([]tabLink, len(tabs))
	for i, t := range tabs {
		links[i] = tabLink{Label: t.Label, Path: q.With("state", t.Name, "order", "", "group", ""), Current: t.Name == q.Name}
		if !q.Narrowed() {
			links[i].Count, links[i].Alarm = t.count(tally), t.lane == moderation.Attempts
		}
	}
	return links
}

func (r *Review) chips(ctx context.Context, sites moderation.Sites, q query) ([]chip, error) {
	var chips []chip
	if q.filter.Thread != 0 {
		thread, err := r.store.FindThread(ctx, sites, q.filter.Thread)
		switch {
		case errors.Is(err, moderation.ErrNotFound): // the catalog links to every page's posts
			chips = append(chips, chip{Kind: "Page", Value: "one without posts", Without: q.With("thread", "")})
		case err != nil:
			return nil, err
		default:
			chips = append(chips, chip{"Page", address(thread.Page), q.With("thread", ""), threadPath(thread.Key)})
		}
	}
	if q.filter.Sender != 0 {
		chips = append(chips, chip{Kind: "Sender", Value: senderLabel(q.filter.Sender), Without: q.With("sender", "")})
	}
	if q.filter.Standing != "" {
		chips = append(chips, chip{Kind: "Posts", Value: standingLabels[q.filter.Standing], Without: q.With("standing", "", "came", "")})
	}
	if q.filter.Spans != nil {
		chips = append(chips, chip{Kind: "Came", Value: "in a rush", Without: q.With("came", "")})
	}
	if q.filter.Group != "" {
		chips = append(chips, chip{Kind: "Group", Value: "near-copies", Without: q.With("group", "")})
	}
	return chips, nil
}

func signalOptions() []option {
	var options []option
	for _, d := range detect.List() {
		options = append(options, option{d.Name, signalLabel(d)})
	}
	return options
}
