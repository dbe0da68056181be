package editor

import (
	"errors"
	"html/template"
	"net/http"

	"github.com/gofiber/fiber/v2"

	"postern/export/catalog"
	"postern/export/catalog/markdown"
	"postern/internal/web"
	"postern/ui/console"
)

type editView struct {
	desk
	form
	Draft    draft
	Seen     string // the version that the draft started from
	Problems map[string]string

	Page     *catalog.Entry // that a note is about
	Feedback string
	Preview  template.HTML
	Repeated []piece
	Theirs   *catalog.Entry // what someone else saved meanwhile
}

// Limit is the most bytes that the form's fields may take, with room for those of a sign-in.
func (editView) Limit() int { return console.MaxForm - 8<<10 }

// open shows a form. The address names an entry only by id, so that no link can
// put a stranger's words into it.
func (e *editor) open(c *fiber.Ctx, f form) error {
	d, err := e.desk(c, c.Query("site"))
	if err != nil {
		return err
	}
	view := editView{desk: d, form: f, Draft: draft{}}
	if id := c.Query("id"); id != "" {
		named := d.Catalog.Entry(id)
		if named == nil {
			return web.ErrNotFound
		}
		view.Draft["path"] = named.Path
	}
	if own := d.Catalog.Entry(catalog.ID(catalog.Console, f.Kind, view.Draft["path"])); own != nil && (f.Kind == catalog.Site || c.Query("id") != "") {
		view.Draft, view.Seen = draftOf(own), own.Version
	}
	return e.show(c, view)
}

func (e *editor) show(c *fiber.Ctx, view editView, notices ...console.Notice) error {
	if path, err := view.path(view.Draft["path"]); err == nil && view.Kind == catalog.Note {
		view.Page, view.Feedback = view.Catalog.Page(path), e.feedback(view.desk, path)
	}
	e.con.ExpectLongForm(c)
	return e.pages.Render(c, "edit", "Catalog: "+view.Noun, view, notices...)
}

// submit previews or saves a draft. Whatever goes wrong, the draft comes back.
func (e *editor) submit(c *fiber.Ctx, f form) error {
	d, err := e.desk(c, posted(c, "site"))
	if err != nil {
		return err
	}
	view := editView{desk: d, form: f, Draft: f.read(c), Seen: posted(c, "seen")}
	var entry catalog.Entry
	entry, view.Problems = f.entry(view.Draft, d)
	if f.Kind == catalog.Page && view.Seen == "" && len(view.Problems) == 0 && d.Catalog.Page(entry.Path) != nil {
		view.Problems["path"] = "The catalog already has a page at this address."
	}
	if len(view.Problems) > 0 {
		return e.show(c.Status(http.StatusUnprocessableEntity), view)
	}
	if posted(c, "preview") != "" {
		preview, err := markdown.HTML(entry.Body)
		if err != nil {
			return err
		}
		view.Preview = template.HTML(preview)
		return e.show(c, view)
	}
	if err := e.save(c, view, entry); err != nil {
		problem := web.AsProblem(c, e.con.Log, err)
		return e.show(c.Status(problem.Status), view, console.Failed("Not saved. "+problem.Detail))
	}
	return nil
}

func (e *editor) save(c *fiber.Ctx, view editView, entry catalog.Entry) error {
	ctx, user := c.UserContext(), console.UserOf(c)
	texts := []string{view.text(view.Draft)}
	if pasted := view.text(view.pasted(c)); visible(pasted) != pasted { // an attempt may lie in what was dropped
		texts = append(texts, pasted)
	}
	for _, text := range texts {
		spans, err := e.Check.Repeated(ctx, text, view.Catalog.Texts())
		if err != nil {
			return err
		}
		if len(spans) > 0 {
			view.Repeated = mark(text, spans)
			return e.show(c.Status(http.StatusUnprocessableEntity), view)
		}
	}
	entry.Role, entry.Source = string(user.Role), user.Name
	switch err := e.Store.Save(ctx, view.Site.Name, entry, view.Seen); {
	case errors.Is(err, catalog.ErrStale):
		return e.conflict(c, view, catalog.ID(catalog.Console, entry.Kind, entry.Path))
	case err != nil:
		return err
	}
	saved := "Saved the " + view.Noun
	if entry.Kind != catalog.Site {
		saved += " for " + markdown.Shorten(entry.Path, 100)
	}
	return e.con.Redirect(c, view.Home(), console.Done(saved+". It is in the exports now."))
}

// conflict shows the draft beside the present version, which saving again replaces.
func (e *editor) conflict(c *fiber.Ctx, view editView, id string) (err error) {
	if view.desk, err = e.desk(c, view.Site.Name); err != nil {
		return err
	}
	c.Status(http.StatusConflict)
	if view.Theirs, view.Seen = view.Catalog.Entry(id), ""; view.Theirs == nil {
		return e.show(c, view, console.Warning("Not saved: someone removed this meanwhile. Save again to bring it back."))
	}
	view.Seen = view.Theirs.Version
	return e.show(c, view)
}

func (e *editor) remove(c *fiber.Ctx, f form) error {
	d, err := e.desk(c, posted(c, "site"))
	if err != nil {
		return err
	}
	id := catalog.ID(catalog.Console, f.Kind, posted(c, "path"))
	switch err := e.Store.Remove(c.UserContext(), d.Site.Name, console.UserOf(c).Name, id, posted(c, "seen")); {
	case errors.Is(err, catalog.ErrStale):
		return e.con.Redirect(c, d.Home(), console.Failed("Nothing was removed: someone changed it meanwhile."))
	case err != nil:
		return err
	}
	return e.con.Redirect(c, d.Home(), console.Done("Removed the "+f.Noun+"."))
}
