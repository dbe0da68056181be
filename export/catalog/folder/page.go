package folder

import (
	"cmp"
	"math"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"postern/export/catalog"
	"postern/export/catalog/markdown"
	"postern/internal/db"
)

// content turns the published documents into entries.
func (r *reading) content() catalog.Content {
	links := newLinks(r.SiteURL, r.documents)
	pages := make([]*catalog.Entry, len(r.documents))
	inParallel(len(pages), func(i int) { pages[i] = r.documents[i].page(links) })

	site := catalog.Entry{Title: markdown.Line(r.title), Summary: markdown.Line(r.summary), Language: languageTag(r.language), Path: r.url}
	type group struct{ language, section string }
	titles := map[group]string{}
	for i, d := range r.documents {
		switch {
		case pages[i].Path == "/":
			site.Title, site.Summary = cmp.Or(site.Title, pages[i].Title), cmp.Or(site.Summary, pages[i].Summary, pages[i].Excerpt)
			pages[i].Weight = math.MinInt64
		case d.index && d.section != "" && d.dir() == d.section:
			titles[group{d.language, d.section}] = pages[i].Title
			pages[i].Weight = math.MinInt64
		}
	}
	for i, d := range r.documents {
		pages[i].Section = cmp.Or(titles[group{d.language, d.section}], spell(d.section))
	}
	return catalog.Content{Site: site, Pages: pages}
}

func (d *document) page(links links) *catalog.Entry {
	parsed := markdown.Parse(d.body)
	if body := d.withoutRemarks(parsed); body != d.body {
		parsed = markdown.Parse(body)
	}
	heading, rest := parsed.Heading()
	e := &catalog.Entry{
		Kind: catalog.Page, Source: strings.ToValidUTF8(d.name, "?"), Path: d.address, Title: d.titleWith(heading),
		Summary:   markdown.Line(d.front.text("description", "summary", "excerpt", "subtitle")),
		Language:  languageTag(cmp.Or(d.front.text("lang"), d.language)),
		Tags:      strings.Join(d.tags(), "\n"),
		Published: db.At(d.published), Updated: db.At(d.updated),
	}
	e.Weight, _ = strconv.ParseInt(d.front.text("weight", "order", "nav_order", "sidebar_position"), 10, 64)
	if e.Summary == "" {
		e.Excerpt = parsed.Excerpt()
	}
	if heading == e.Title { // exports would show it twice
		parsed = rest
	}
	e.Body = parsed.Close(links.resolve(d, parsed))
	d.head, d.body = "", ""
	return e
}

func (d *document) title() string {
	heading, _ := markdown.Parse(d.body).Heading()
	return d.titleWith(heading)
}

func (d *document) titleWith(heading string) string {
	name := d.stem()
	if named := datedName.FindStringSubmatch(name); named != nil {
		name = named[2]
	} else if d.index || name == "index" {
		name = path.Base("/" + d.dir())
	}
	return cmp.Or(markdown.Line(d.front.text("title")), heading, spell(strings.TrimPrefix(name, "/")), "Home")
}

// spell makes a title of a file's name.
func spell(name string) string {
	name = markdown.Line(strings.NewReplacer("-", " ", "_", " ").Replace(strings.ToValidUTF8(name, "?")))
	if first, size := utf8.DecodeRuneInString(name); size > 0 {
		return string(unicode.ToTitle(first)) + name[size:]
	}
	return ""
}

func (d *document) tags() []string {
	tags := listOf[string](d.front, "tags")
	if text := d.front.text("tags"); strings.Contains(text, ",") {
		tags = strings.Split(text, ",")
	} else if text != "" {
		tags = strings.Fields(text)
	}
	for i, tag := range tags {
		tags[i] = markdown.Line(tag)
	}
	return slices.DeleteFunc(tags, func(tag string) bool { return tag == "" })
}

var tagShape = regexp.MustCompile(`^[A-Za-z]{2,3}([-_][A-Za-z0-9]{1,8})*$`)

func languageTag(text string) string { return strings.ReplaceAll(tagShape.FindString(text), "_", "-") }

var (
	remarks    = regexp.MustCompile(`(?s)<!--.*?-->|\{%-?\s*comment\s*-?%\}.*?\{%-?\s*endcomment\s*-?%\}|\{::comment\}.*?\{:/(?:comment)?\}`)
	mdxRemarks = regexp.MustCompile(remarks.String() + `|\{/\*.*?\*/\}|(?m:^import\s(?:[^;'"\n]*\{[^{}]*\})?[^;'"\n]*['"][^'"\n]+['"];?$)`)
)

// withoutRemarks drops what the author wrote for no reader: comments, and MDX imports.
func (d *document) withoutRemarks(parsed markdown.Document) string {
	pattern := remarks
	if strings.EqualFold(path.Ext(d.name), ".mdx") {
		pattern = mdxRemarks
	} else if !strings.Contains(d.body, "<!--") && !strings.Contains(d.body, "endcomment") && !strings.Contains(d.body, "{::comment") {
		return d.body
	}
	return parsed.Replace(pattern, func([]string) string { return "" })
}
