package editor

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/gofiber/fiber/v2"

	"postern/export/catalog"
	"postern/export/catalog/markdown"
	"postern/intake/page"
	"postern/sanitize"
	"postern/ui/console"
)

// form describes how one kind of entry is written.
type form struct {
	Kind        catalog.Kind
	Noun, About string
	access      console.Access
	Fields      []field
}

// field is one box of a form.
type field struct {
	Name, Label, Hint string
	Required          bool
	Rows              int // zero for one line
	most              int // characters
}

var pathField = field{Name: "path", Label: "Address", Hint: "The page’s path on your site, as in /guides/install/.", Required: true, most: 500}

var forms = []form{
	{catalog.Note, "editor’s note", "What readers’ feedback taught you about a page, in your own words, for agents.", console.Moderator, []field{
		pathField,
		{Name: "body", Label: "Note", Hint: "Markdown. Text that repeats a comment or an assistant’s draft is refused.", Required: true, Rows: 10, most: 5000},
	}},
	{catalog.Page, "page", "A page for agents that is not among your files. A sync leaves it alone.", console.Admin, []field{
		pathField,
		{Name: "title", Label: "Title", Required: true, most: 200},
		{Name: "section", Label: "Section", Hint: "The heading that it goes under in llms.txt.", most: 80},
		{Name: "summary", Label: "Summary", Hint: "Shown beside its link. Default: its first paragraph.", most: 300},
		{Name: "body", Label: "Text", Hint: "Markdown, up to 50,000 characters; sync longer pages from files.", Required: true, Rows: 18, most: 50_000},
	}},
	{catalog.Site, "title and summary", "They open llms.txt, and take the place of those in your site’s own settings.", console.Admin, []field{
		{Name: "title", Label: "Title", most: 200},
		{Name: "summary", Label: "Summary", Hint: "A sentence or two on what the site is.", Rows: 3, most: 1000},
	}},
}

// draft is what a form holds, by the fields' names.
type draft map[string]string

func draftOf(e *catalog.Entry) draft {
	return draft{"path": e.Path, "title": e.Title, "section": e.Section, "summary": e.Summary, "body": e.Body}
}

func posted(c *fiber.Ctx, name string) string { return string(c.Request().PostArgs().Peek(name)) }

// pasted returns the fields with their invisible characters still in them.
func (f form) pasted(c *fiber.Ctx) draft {
	d := draft{}
	for _, field := range f.Fields {
		d[field.Name] = markdown.Lines(strings.ToValidUTF8(posted(c, field.Name), "\ufffd"))
	}
	return d
}

func (f form) read(c *fiber.Ctx) draft {
	d := f.pasted(c)
	for _, field := range f.Fields {
		text := visible(d[field.Name])
		if d[field.Name] = markdown.Trim(text); field.Name != "body" {
			d[field.Name] = markdown.Line(text)
		}
	}
	return d
}

// visible drops the invisible characters that no spelling needs. A paste can
// carry a whole hidden message that its editor never saw.
func visible(text string) string {
	cleaned, _ := sanitize.Clean(text, sanitize.Limits{}) // only an empty text is refused
	var kept strings.Builder
	at := 0
	for _, removal := range cleaned.Removed {
		if removal.Kind == sanitize.KindInvisible {
			kept.WriteString(text[at:removal.Start])
			at = removal.End
		}
	}
	return kept.String() + text[at:]
}

// entry checks a draft, and returns it as an entry or what is wrong with its fields.
func (f form) entry(d draft, at desk) (catalog.Entry, map[string]string) {
	problems := map[string]string{}
	for _, field := range f.Fields {
		if length := utf8.RuneCountInString(d[field.Name]); length > field.most {
			problems[field.Name] = fmt.Sprintf("This has %s characters, and at most %s fit.", console.Number(length), console.Number(field.most))
		} else if field.Required && strings.TrimSpace(d[field.Name]) == "" {
			problems[field.Name] = "Fill this in."
		}
	}
	e := catalog.Entry{Kind: f.Kind, Title: d["title"], Section: d["section"], Summary: d["summary"]}
	if f.Kind == catalog.Site || len(problems) > 0 {
		return e, problems
	}
	var err error
	if e.Path, err = at.path(d["path"]); err != nil {
		problems["path"] = "This names no page: " + err.Error() + "."
	}
	body := markdown.Parse(d["body"])
	if e.Body = body.Close(d["body"]); e.Summary == "" {
		e.Excerpt = body.Excerpt()
	}
	return e, problems
}

var errQuery = errors.New("only its query tells that page from others, and the catalog knows pages by their paths")

// path reads a page's address as the rest of the console does, and spells it as the catalog does.
func (d desk) path(address string) (string, error) {
	if known := cmp.Or(d.Catalog.Page(address), d.Catalog.Note(address)); known != nil { // already decoded
		return known.Path, nil
	}
	canonical, err := page.Typed(address, d.Site, d.sites)
	if err != nil {
		return "", err
	}
	if strings.Contains(canonical.Reveal(), "?") {
		return "", errQuery
	}
	slash := ""
	if spelled := address[:strings.IndexAny(address+"?", "?#")]; strings.HasSuffix(spelled, "/") {
		slash = "/"
	}
	path, err := catalog.ParsePath(canonical.Reveal() + slash)
	if err != nil {
		return "", err
	}
	if base, err := url.Parse(catalog.SiteURL(d.Site.URL, d.Catalog.URL)); err == nil && strings.HasPrefix(path+"/", base.Path+"/") {
		path = cmp.Or(path[len(base.Path):], "/")
	}
	if known := cmp.Or(d.Catalog.Page(path), d.Catalog.Note(path)); known != nil {
		return known.Path, nil
	}
	return path, nil
}

// text joins all that was typed.
func (f form) text(d draft) string {
	var values []string
	for _, field := range f.Fields {
		if d[field.Name] != "" {
			values = append(values, d[field.Name])
		}
	}
	return strings.Join(values, "\n")
}

// piece is part of a refused text.
type piece struct {
	Text   string
	Marked bool
}

// mark cuts text into its repeated passages and a few words around each.
func mark(text string, spans []Span) []piece {
	const margin = 80 // characters
	var pieces []piece
	at := 0
	for i, span := range append(spans, Span{len(text), len(text)}) {
		between := []rune(text[at:span.Start])
		gap := string(between)
		if len(between) > 2*margin {
			gap = "…"
			if i > 0 {
				gap = string(between[:margin]) + gap
			}
			if i < len(spans) {
				gap += string(between[len(between)-margin:])
			}
		}
		pieces, at = append(pieces, piece{gap, false}, piece{text[span.Start:span.End], true}), span.End
	}
	return pieces[:len(pieces)-1]
}
