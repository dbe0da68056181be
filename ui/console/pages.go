package console

import (
	"embed"
	"fmt"
	"html/template"
	"io/fs"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/gofiber/fiber/v2"

	"postern/internal/account"
)

//go:embed templates/*.html
var templates embed.FS

// View is the dot of every page.
type View struct {
	Title   string
	User    account.User
	Notices []Notice
	Nav     []NavLink
	Here    string // the console path and query of this page
	Back    string // where a form that is on every page returns to
	Undo    *Undoable
	Data    any // what the handler passed to Render
	// CSRF is what every POST form needs; see Console.CSRF.
	CSRF template.HTML
}

// Undoable is the latest thing that the user did and can take back.
type Undoable struct {
	Name, Value string // of the button's field
	Deed        string // as in "You rejected 3 posts"
	Path        string // that shows it
	At          time.Time
}

// NavLink is a NavItem as one user sees it on one page.
type NavLink struct {
	NavItem
	Current, Gap bool
	Count        int
}

// Pages are a sub-package's templates, each parsed into the layout on first use.
type Pages struct {
	con    *Console
	byName map[string]func() (*template.Template, error)
}

// Pages prepares the files templates/NAME.html. Each is the body of a page, and
// may define "head" to add to the layout's. Files named templates/_*.html hold
// definitions that all of them share. Beside the funcs given, they may call:
//
//	path "/users"          the link to a console path
//	asset "console.css"    the link to a static file
//	icon "check"           a symbol of assets/icons.svg
//	ago T                  a <time> such as "5 min ago" or "in 3 days"
//	date T                 a <time> such as "2 Jan 2027, 08:30 UTC"
//	number 1200            "1,200"
//	plural 2 "post"        "2 posts"
func (con *Console) Pages(files fs.FS, funcs template.FuncMap) *Pages {
	pages := &Pages{con: con, byName: map[string]func() (*template.Template, error){}}
	bodies, _ := fs.Glob(files, "templates/[^_]*.html") // the patterns are well formed
	shared, _ := fs.Glob(files, "templates/_*.html")
	for _, file := range bodies {
		pages.byName[strings.TrimSuffix(path.Base(file), ".html")] = sync.OnceValues(func() (*template.Template, error) {
			page, err := template.New("_layout.html").Funcs(con.funcs()).Funcs(funcs).ParseFS(templates, "templates/_layout.html")
			if err == nil && len(shared) > 0 {
				_, err = page.ParseFS(files, shared...)
			}
			if err != nil {
				return nil, err
			}
			body, err := fs.ReadFile(files, file)
			if err == nil {
				_, err = page.New("content").Parse(string(body))
			}
			return page, err
		})
	}
	return pages
}

// Render answers with a page, keeping any status already set. The title is the
// window's, and must not be reader text: a page writes its own <h1>.
func (p *Pages) Render(c *fiber.Ctx, name, title string, data any, notices ...Notice) error {
	parse, ok := p.byName[name]
	if !ok {
		return fmt.Errorf("the console has no page %q", name)
	}
	page, err := parse()
	if err != nil {
		return err
	}
	view := View{
		Title: title, User: UserOf(c), Notices: append(p.con.takeNotices(c), notices...),
		Nav: p.con.navFor(c), Here: Location(c), Back: Location(c), Data: data, CSRF: p.con.CSRF(c),
	}
	if c.Method() == fiber.MethodPost {
		view.Back, view.Notices = "/", notices // any others were left by a redirect that nobody followed
	}
	if view.User.ID != "" && p.con.LastDecision != nil {
		view.Undo, _ = p.con.LastDecision(c) // the page that reports a failing store goes without
	}
	c.Type("html", "utf-8").Response().ResetBody()
	return page.Execute(c, view)
}

// navFor lists the links that the user may follow, and marks the nearest one.
func (con *Console) navFor(c *fiber.Ctx) []NavLink {
	var links []NavLink
	current := -1
	for _, item := range con.nav {
		if !item.Access.admits(UserOf(c)) {
			continue
		}
		if strings.HasPrefix(here(c)+"/", item.Path+"/") || here(c) == item.Path {
			if current < 0 || len(item.Path) > len(links[current].Path) {
				current = len(links)
			}
		}
		link := NavLink{NavItem: item, Gap: len(links) > 0 && links[len(links)-1].Order/100 != item.Order/100}
		if item.Waiting != nil {
			link.Count, _ = item.Waiting(c) // the page that reports a failing store has a menu too
		}
		links = append(links, link)
	}
	if current >= 0 {
		links[current].Current = true
	}
	return links
}
