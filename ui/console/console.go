// Package console is the shell around the moderators' pages: the route table,
// the checks that every route passes, the layout and the stylesheet. The pages
// are in its sub-packages. The shell itself never touches reader text.
//
// Every path in this package's API is relative to /console.
package console

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/gofiber/fiber/v2"

	"postern/internal/account"
	"postern/internal/site"
	"postern/internal/web"
)

// Root is the route under which the console is served.
const Root = "/console"

// Access says who may use a route. The zero value is the strictest.
type Access int

// The levels of access.
const (
	Admin Access = iota
	Moderator
	Anyone
)

// Route is one address of the console. Before Handle runs, the shell has checked
// the session, the role and, unless Method is GET, that the console's own page
// sent the request. A GET must change nothing.
type Route struct {
	Method, Path string
	Access       Access
	Handle       fiber.Handler

	// ShowsSecret marks a form that answers with a secret, which a second click or a reload
	// must show again. No other page is kept for a repeat, since it may show reader text.
	ShowsSecret bool
	// DraftButton marks a form whose typed text is held when it cannot be carried out, and
	// labels the button that sends it again. It must say what the form does: a held form is
	// shown apart from its page.
	DraftButton string
}

// WithSecret returns the route with ShowsSecret set.
func (r Route) WithSecret() Route {
	r.ShowsSecret = true
	return r
}

// WithDraft returns the route with that DraftButton.
func (r Route) WithDraft(button string) Route {
	r.DraftButton = button
	return r
}

// NavItem is a link in the navigation, shown to those who may follow it.
type NavItem struct {
	Label, Path string
	Access      Access
	Icon        string // a symbol of assets/icons.svg
	// Order sorts the links, and a gap separates each hundred: 0 is review,
	// 100 is exports and the assistant, 200 is administration.
	Order int
	// Waiting, if set, counts what awaits the user behind the link.
	Waiting func(*fiber.Ctx) (int, error)
}

// Section is what one sub-package adds to the console.
type Section struct {
	Nav    []NavItem
	Routes []Route
}

// Sessions finds who holds a session token. It returns account.ErrNoSession if nobody does.
type Sessions interface {
	Session(ctx context.Context, token string) (account.User, error)
}

// Passwords checks a signed-in user's password again.
type Passwords interface {
	Confirm(ctx context.Context, user account.User, password string) error
}

// Options are what the shell needs.
type Options struct {
	Base     web.Base
	Sites    site.Set
	Sessions Sessions
	Log      *slog.Logger
	Now      func() time.Time
	*Forms
}

// Console serves the sections added to it. Add them all before serving.
type Console struct {
	Options
	// LastDecision, if set, gives what every page offers to undo by a POST to /undo, or nil.
	LastDecision func(*fiber.Ctx) (*Undoable, error)

	app    *fiber.App
	routes []Route
	nav    []NavItem
	assets assets
	pages  *Pages

	editorKey []byte // signs editorCookie
}

// New mounts the shell on app.
func New(app *fiber.App, options Options) *Console {
	con := &Console{Options: options, app: app, assets: newAssets()}
	con.pages = con.Pages(templates, nil)
	app.Use(Root, con.frame)
	con.Add(Section{Routes: []Route{{Method: fiber.MethodGet, Path: "/assets/:version/:file", Access: Anyone, Handle: con.assets.serve}}})
	return con
}

// Add serves a section's routes and lists its links.
func (con *Console) Add(section Section) {
	for _, route := range section.Routes {
		con.routes = append(con.routes, route)
		con.app.Add(route.Method, Root+route.Path, con.guard(route))
		if route.Method == fiber.MethodGet {
			con.app.Head(Root+route.Path, con.guard(route))
		}
	}
	con.nav = append(con.nav, section.Nav...)
	slices.SortStableFunc(con.nav, func(a, b NavItem) int { return cmp.Compare(a.Order, b.Order) })
}

// Routes returns the route table.
func (con *Console) Routes() []Route { return slices.Clone(con.routes) }

// Path returns the link to a console path, sub-path included.
func (con *Console) Path(path string) string { return con.Base.Path(Root + path) }

// SitesOf returns the sites that the signed-in user may work on.
func (con *Console) SitesOf(c *fiber.Ctx) site.Set {
	user := UserOf(c)
	return slices.DeleteFunc(slices.Clone(con.Sites), func(s *site.Site) bool { return !user.May(s.Name) })
}

// ReturnPath returns next if it is a path inside the console, and "/" otherwise.
func ReturnPath(next string) string {
	path, _, _ := strings.Cut(next, "?")
	if !strings.HasPrefix(path, "/") || strings.Contains(path, "//") || strings.ContainsAny(path, `.%\`) ||
		strings.ContainsFunc(next, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "/"
	}
	return next
}

// here returns the console path of the request, without its query.
func here(c *fiber.Ctx) string { return cmp.Or(strings.TrimPrefix(c.Path(), Root), "/") }

// Location returns the console path and query of the request.
func Location(c *fiber.Ctx) string {
	if query := c.Request().URI().QueryString(); len(query) > 0 {
		return ReturnPath(here(c) + "?" + string(query))
	}
	return ReturnPath(here(c))
}
