// Package review holds the console's pages on submissions: the queue, evidence, history,
// threads, blocks and the overview. It is one of the exits of reader text, which
// it writes only into page bodies: never into a link, title, notice or error.
//
// Every call to the store names the user's sites, and the store enforces them.
package review

import (
	"context"
	"embed"
	"errors"
	"html/template"
	"slices"

	"github.com/gofiber/fiber/v2"

	"postern/internal/web"
	"postern/moderation"
	"postern/moderation/triage"
	"postern/ui/console"
)

//go:embed templates/*.html
var templates embed.FS

// Review serves the pages. Set its fields before serving; both may stay nil.
type Review struct {
	Assistant Assistant
	// ProxyFault returns what is wrong with the proxy in front, with its fix, or "".
	ProxyFault func(context.Context) (string, error)

	con   *console.Console
	store *moderation.Store
	index *triage.Index
	pages *console.Pages
}

// Mount adds the pages to the console.
func Mount(con *console.Console, store *moderation.Store, index *triage.Index) *Review {
	r := &Review{con: con, store: store, index: index}
	r.pages = con.Pages(templates, template.FuncMap{"address": address, "sender": senderLabel, "senderLink": senderLink, "who": who, "nameOfMove": nameOfMove})
	con.LastDecision = r.lastDecision
	get := func(path string, handle fiber.Handler) console.Route {
		return console.Route{Method: fiber.MethodGet, Path: path, Access: console.Moderator, Handle: explained(handle)}
	}
	post := func(path string, access console.Access, handle fiber.Handler) console.Route {
		return console.Route{Method: fiber.MethodPost, Path: path, Access: access, Handle: explained(handle)}
	}
	con.Add(console.Section{
		Nav: []console.NavItem{
			{Label: "Queue", Path: "/", Access: console.Moderator, Icon: "queue", Order: 1},
			{Label: "History", Path: "/history", Access: console.Moderator, Icon: "undo", Order: 2},
			{Label: "Overview", Path: "/overview", Access: console.Moderator, Icon: "chart", Order: 3},
			{Label: "Threads", Path: "/threads", Access: console.Moderator, Icon: "thread", Order: 4},
			{Label: "Blocks", Path: "/blocks", Access: console.Moderator, Icon: "block", Order: 5},
		},
		Routes: []console.Route{
			get("/", r.queue),
			get("/arrivals", r.arrivals),
			post("/decide", console.Moderator, r.decide),
			post("/reply", console.Moderator, r.reply).WithDraft("Publish the reply"),
			post("/undo", console.Moderator, r.undo),
			get("/history", r.history),
			get("/history/moves", r.moves),
			get("/history/:batch", r.decision),
			get("/submissions/:id", r.evidence),
			post("/submissions/:id/block", console.Moderator, r.block),
			get("/blocks", r.blocks),
			post("/blocks/lift", console.Moderator, r.lift),
			get("/threads", r.threads),
			post("/threads", console.Moderator, r.lockPage).WithDraft("Lock the page"),
			get("/threads/:key", r.onThread(r.thread)),
			post("/threads/:key/lock", console.Moderator, r.onThread(r.lock)),
			post("/threads/:key/move", console.Moderator, r.onThread(r.move)).WithDraft("Move the thread"),
			get("/overview", r.overview),
			post("/pause", console.Moderator, r.pause),
		},
	})
	return r
}

// explained turns the store's refusals of an address into pages. Another site's
// submission looks the same as one that never existed.
func explained(handle fiber.Handler) fiber.Handler {
	return func(c *fiber.Ctx) error {
		err := handle(c)
		switch {
		case errors.Is(err, moderation.ErrNotFound):
			return web.ErrNotFound
		case errors.Is(err, triage.ErrCursor):
			return web.ErrMalformed
		}
		return err
	}
}

func actorOf(c *fiber.Ctx) moderation.Actor {
	user := console.UserOf(c)
	return moderation.Actor{Name: user.Name, DisplayName: user.DisplayName, Sites: user.Sites, Admin: user.Admin()}
}

// scope narrows the user's sites to the named one, if one is named.
func scope(c *fiber.Ctx, site string) (moderation.Sites, error) {
	switch user := console.UserOf(c); {
	case site == "":
		return user.Sites, nil
	case user.May(site):
		return moderation.Sites{site}, nil
	}
	return nil, web.ErrNotFound
}

// siteChoices lists the user's sites, or nothing if there is no choice to make.
func (r *Review) siteChoices(c *fiber.Ctx) []string {
	if sites := r.con.SitesOf(c); len(sites) > 1 {
		return sites.Names()
	}
	return nil
}

// field reads a form's field from the body alone. The string outlives the request.
func field(c *fiber.Ctx, name string) string { return string(c.Request().PostArgs().Peek(name)) }

// back returns to the page that the form was on. One that failed midway can be sent again for the rest.
func (r *Review) back(c *fiber.Ctx, notices ...console.Notice) error {
	if slices.ContainsFunc(notices, func(n console.Notice) bool { return n.Kind == "bad" }) {
		return r.con.RedirectRefused(c, console.ReturnPath(field(c, "back")), notices...)
	}
	return r.con.Redirect(c, console.ReturnPath(field(c, "back")), notices...)
}
