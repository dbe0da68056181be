package editor

import (
	"slices"
	"strings"

	"github.com/gofiber/fiber/v2"

	"postern/export/catalog"
	"postern/export/catalog/markdown"
)

const pageSize = 50

type listView struct {
	desk
	Sites          []string
	Exports        string
	Search         string
	Pages, Notes   int
	Rows           []row
	Previous, Next int // page numbers; zero for none
}

// row is an address with its page, its note, or both.
type row struct {
	Path       string
	Page, Note *catalog.Entry
	Gist       string // of the note
	Feedback   string
}

func (e *editor) list(c *fiber.Ctx) error {
	d, err := e.desk(c, c.Query("site"))
	if err != nil {
		return err
	}
	view := listView{desk: d, Sites: e.con.SitesOf(c).Names(), Exports: e.Exports(d.Site), Search: markdown.Line(c.Query("q"))}
	var noted, others []row
	named, _ := d.path(view.Search)
	for _, entry := range d.Catalog.Entries {
		r := row{Path: entry.Path, Page: entry, Note: d.Catalog.Note(entry.Path)}
		if entry.Kind == catalog.Page {
			view.Pages++
		} else if view.Notes++; d.Catalog.Page(entry.Path) != nil {
			continue // it is in its page's row
		} else {
			r.Page = nil
		}
		switch {
		case entry.Path != named && !strings.Contains(strings.ToLower(entry.Title+"\n"+entry.Path), strings.ToLower(view.Search)):
		case r.Note != nil || entry.Origin == catalog.Console:
			noted = append(noted, r)
		default:
			others = append(others, r)
		}
	}
	rows := slices.Concat(noted, others)
	number := max(1, min(c.QueryInt("page"), (len(rows)+pageSize-1)/pageSize))
	view.Rows, view.Previous = rows[(number-1)*pageSize:min(number*pageSize, len(rows))], number-1
	if number*pageSize < len(rows) {
		view.Next = number + 1
	}
	for i, r := range view.Rows {
		view.Rows[i].Feedback = e.feedback(d, r.Path)
		if r.Note != nil {
			view.Rows[i].Gist = markdown.Shorten(r.Note.Excerpt, 90)
		}
	}
	return e.pages.Render(c, "catalog", "Catalog", view)
}
