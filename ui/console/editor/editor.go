// Package editor holds the console's pages for writing into the catalog: editor's
// notes, pages, and the site's title and summary. It is the only road from readers
// to agents, so it shows no reader text, and stores nothing that Options.Check finds.
package editor

import (
	"context"
	"embed"
	"iter"
	"net/url"

	"github.com/gofiber/fiber/v2"

	"postern/export/catalog"
	"postern/internal/site"
	"postern/internal/web"
	"postern/ui/console"
)

//go:embed templates/*.html
var templates embed.FS

// Span is a range of bytes.
type Span struct{ Start, End int }

// Checker finds the passages of a text that repeat stored reader text and none of
// the owner's texts. They are in order and do not overlap.
type Checker interface {
	Repeated(ctx context.Context, text string, owners iter.Seq[string]) ([]Span, error)
}

// Options are what the pages need.
type Options struct {
	Store *catalog.Store
	Check Checker
	// Exports returns the URL of the folder that holds a site's llms.txt.
	Exports func(*site.Site) string
	// Feedback returns the console path that lists the approved comments on a page.
	Feedback func(one *site.Site, pageURL string) string
}

type editor struct {
	Options
	con   *console.Console
	pages *console.Pages
}

// Mount adds the pages to the console.
func Mount(con *console.Console, options Options) {
	e := &editor{Options: options, con: con, pages: con.Pages(templates, nil)}
	routes := []console.Route{{Method: fiber.MethodGet, Path: "/catalog", Access: console.Moderator, Handle: e.list}}
	for _, f := range forms {
		path := "/catalog/" + string(f.Kind)
		handle := func(do func(*fiber.Ctx, form) error) fiber.Handler {
			return func(c *fiber.Ctx) error { return do(c, f) }
		}
		routes = append(routes,
			console.Route{Method: fiber.MethodGet, Path: path, Access: f.access, Handle: handle(e.open)},
			console.Route{Method: fiber.MethodPost, Path: path, Access: f.access, Handle: handle(e.submit), DraftButton: "Save and publish"},
			console.Route{Method: fiber.MethodPost, Path: path + "/remove", Access: f.access, Handle: handle(e.remove)})
	}
	con.Add(console.Section{
		Nav:    []console.NavItem{{Label: "Catalog", Path: "/catalog", Access: console.Moderator, Icon: "note", Order: 100}},
		Routes: routes,
	})
}

// desk is the site that a request works on, with its catalog.
type desk struct {
	Site    *site.Site
	Catalog *catalog.Catalog
	sites   site.Set // all of them
}

// desk opens the site of that name, or the user's first. Other users' sites do not exist.
func (e *editor) desk(c *fiber.Ctx, name string) (desk, error) {
	one, ok := e.con.SitesOf(c).Lookup(name)
	if !ok {
		return desk{}, web.ErrNotFound
	}
	current, err := e.Store.Current(c.UserContext(), one.Name)
	return desk{one, current, e.con.Sites}, err
}

// Home is the console path of the site's list.
func (d desk) Home() string { return "/catalog?site=" + url.QueryEscape(d.Site.Name) }

func (e *editor) feedback(d desk, path string) string {
	return e.Feedback(d.Site, catalog.SiteURL(d.Site.URL, d.Catalog.URL)+catalog.EscapePath(path))
}
