package folder

import (
	"cmp"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// mkdocs follows https://www.mkdocs.org/user-guide/configuration/.
type mkdocs struct {
	flat     bool // page.html, not page/
	excluded []exclusion
	nav      map[string]int // each file's place in the navigation
	blog     table          // the settings of Material's blog plugin
}

// exclusion is a line in the style of .gitignore.
type exclusion struct {
	pattern *regexp.Regexp
	negated bool
}

func detectMkDocs(files fs.FS) (*project, *Fault) {
	settings, fault := readSettings(files, "mkdocs.yml", "mkdocs.yaml")
	if settings == nil || fault != nil {
		return nil, fault
	}
	m := &mkdocs{flat: settings.is("use_directory_urls", false), nav: map[string]int{}}
	for line := range strings.Lines("/templates/\n" + settings.text("exclude_docs") + "\n" + settings.text("draft_docs")) {
		line, _, _ = strings.Cut(" "+line, " #")
		line, negated := strings.CutPrefix(strings.TrimSpace(line), "!")
		if line == "" {
			continue
		}
		if !strings.Contains(strings.TrimSuffix(line, "/"), "/") {
			line = "**/" + line
		}
		m.excluded = append(m.excluded, exclusion{under(line), negated})
	}
	m.readNav(settings["nav"], new(int))
	if slices.Contains(listOf[string](settings, "plugins"), "blog") {
		m.blog = table{}
	}
	for _, plugin := range listOf[table](settings, "plugins") {
		if _, ok := plugin["blog"]; ok {
			m.blog = plugin.table("blog").inherit(nil)
		}
	}
	docs := path.Clean(cmp.Or(settings.text("docs_dir"), "docs"))
	if !fs.ValidPath(docs) {
		return nil, nil
	}
	return &project{
		rules: m, generator: "MkDocs", roots: []root{{dir: docs}},
		title: settings.text("site_name"), summary: settings.text("site_description"),
		url: siteURL(settings.text("site_url")), language: settings.table("theme").text("language", "locale"),
	}, nil
}

// maxNav bounds the items read, since YAML aliases can repeat a list without end.
const maxNav = 1 << 20

func (m *mkdocs) readNav(item any, position *int) {
	if *position++; *position > maxNav {
		return
	}
	switch item := item.(type) {
	case string:
		m.nav[path.Clean(item)] = *position
	case []any:
		for _, child := range item {
			m.readNav(child, position)
		}
	case table:
		for _, key := range item.keys() {
			m.readNav(item[key], position)
		}
	}
}

func (m *mkdocs) ignores(name string, dir bool) string {
	for _, line := range slices.Backward(m.excluded) {
		if !dir && line.pattern.MatchString(name) {
			if line.negated {
				break
			}
			return "excluded in the settings"
		}
	}
	return ""
}

func (m *mkdocs) prepare(d *document, all tree) string {
	d.index, d.linksFromFile = folderPage(d, all), true
	if !d.index && strings.EqualFold(d.stem(), "readme") {
		return "its folder has an index file"
	}
	d.front = d.front.inherit(table{"weight": strconv.Itoa(m.nav[d.name])})
	return ""
}

func (m *mkdocs) address(d *document, _ tree) (string, error) {
	address := path.Join(d.dir(), d.stem())
	blog := cmp.Or(m.blog.text("blog_dir"), "blog")
	if _, post := inside(path.Join(blog, "posts"), d.name); post && m.blog != nil && !d.published.IsZero() {
		address = path.Join(blog, strings.NewReplacer(
			"{date}", d.published.Format("2006/01/02"),
			"{file}", d.stem(),
			"{slug}", cmp.Or(d.front.text("slug"), strings.ToLower(slugify(d.title(), "_-", unicode.IsSpace))),
			"{categories}", strings.ToLower(slugify(cmp.Or(listOf[string](d.front, "categories")...), "_-", unicode.IsSpace)),
		).Replace(cmp.Or(m.blog.text("post_url_format"), "{date}/{slug}")))
	} else if d.index {
		return d.dir() + "/", nil
	}
	if m.flat {
		return address + ".html", nil
	}
	return address + "/", nil
}
