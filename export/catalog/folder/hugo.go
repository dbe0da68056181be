package folder

import (
	"cmp"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
)

// hugo follows https://gohugo.io/content-management/urls/.
type hugo struct {
	settings table
	language string // the default one
	ignored  []*regexp.Regexp
	globs    map[string]*regexp.Regexp
}

func hugoFiles(stems ...string) (names []string) {
	for _, stem := range stems {
		names = append(names, stem+".toml", stem+".yaml", stem+".yml", stem+".json")
	}
	return names
}

func readHugoSettings(files fs.FS) (table, *Fault) {
	names := hugoFiles("hugo", "config/_default/hugo", "config/_default/config")
	// Many programs have a config.toml.
	if slices.ContainsFunc([]string{"content", "archetypes", "layouts", "themes"}, func(dir string) bool { return exists(files, dir) }) {
		names = append(names, hugoFiles("config")...)
	}
	settings, fault := readSettings(files, names...)
	for _, key := range []string{"languages", "permalinks", "params", "module"} {
		if settings == nil || fault != nil {
			break
		}
		var part table
		if part, fault = readSettings(files, hugoFiles("config/_default/"+key)...); part != nil {
			settings[key] = part
		}
	}
	return settings, fault
}

func detectHugo(files fs.FS) (*project, *Fault) {
	settings, fault := readHugoSettings(files)
	if settings == nil || fault != nil {
		return nil, fault
	}
	h := &hugo{settings: settings, globs: map[string]*regexp.Regexp{}}
	h.language = strings.ToLower(cmp.Or(settings.text("defaultcontentlanguage"), "en"))
	for _, pattern := range listOf[string](settings, "ignorefiles") {
		if compiled, err := regexp.Compile(pattern); err == nil {
			h.ignored = append(h.ignored, compiled)
		}
	}
	main := h.in(h.language)
	return &project{
		rules: h, generator: "Hugo", roots: h.roots(), zone: zone(main.text("timezone")), url: siteURL(main.text("baseurl")),
		title: main.text("title"), summary: cmp.Or(main.table("params").text("description"), settings.table("params").text("description")),
		language: main.text("locale", "languagecode", "defaultcontentlanguage"),
	}, nil
}

// in returns the settings as one language sees them.
func (h *hugo) in(language string) table {
	return h.settings.table("languages").table(language).inherit(h.settings)
}

func (h *hugo) roots() []root {
	var roots []root
	add := func(dir, language string) {
		if dir = path.Clean(dir); fs.ValidPath(dir) && !slices.ContainsFunc(roots, func(r root) bool { return r.dir == dir }) {
			roots = append(roots, root{dir, strings.ToLower(language)})
		}
	}
	for _, mount := range listOf[table](h.settings.table("module"), "mounts") {
		if mount.text("target") == "content" {
			add(mount.text("source"), cmp.Or(mount.text("lang"), cmp.Or(listOf[string](mount.table("sites").table("matrix"), "languages")...)))
		}
	}
	if len(roots) == 0 {
		add(cmp.Or(h.in(h.language).text("contentdir"), "content"), "")
	}
	for _, language := range h.settings.table("languages").keys() {
		if dir := h.settings.table("languages").table(language).text("contentdir"); dir != "" {
			add(dir, language)
		}
	}
	return roots
}

func (h *hugo) ignores(name string, _ bool) string {
	if anyMatches(h.ignored, "/content/"+name) {
		return "in ignoreFiles"
	}
	return ""
}

// stem returns the file's name without extension or language, and the language with its dot.
func (h *hugo) stem(d *document) (stem, suffix string) {
	suffix = path.Ext(d.stem())
	language := strings.ToLower(strings.TrimPrefix(suffix, "."))
	if _, known := h.settings.table("languages")[language]; !known && language != h.language {
		suffix = ""
	}
	return strings.TrimSuffix(d.stem(), suffix), suffix
}

// bundle returns the index file of that name in a folder, in the document's language.
func (h *hugo) bundle(d *document, all tree, dir, name string) *document {
	return cmp.Or(all.find(d.root, dir, name+"."+cmp.Or(d.language, h.language)), all.find(d.root, dir, name))
}

func (h *hugo) prepare(d *document, all tree) string {
	stem, suffix := h.stem(d)
	if suffix != "" {
		d.language = strings.ToLower(suffix[1:])
	}
	if slices.Contains(listOf[string](h.settings, "disablelanguages"), d.language) || h.in(d.language).is("disabled", true) {
		return "its language is disabled"
	}
	d.index = stem == "_index" || stem == "index" && d.dir() == ""
	if stem == "index" && d.section == d.dir() {
		d.section = ""
	}
	for _, dir := range d.folders() {
		if dir != "" && h.bundle(d, all, dir, "index") != nil && (stem != "index" || dir != d.dir()) {
			return "a resource of a page bundle"
		}
	}
	return h.descend(d, all)
}

// descend applies what the sections above a page cascade. A draft section keeps
// its pages out, as in older versions of Hugo; newer ones publish them.
func (h *hugo) descend(d *document, all tree) string {
	for _, dir := range d.folders() {
		if branch := h.bundle(d, all, dir, "_index"); branch != nil {
			if branch != d && dir != "" && branch.front.is("draft", true) {
				return "in a draft section"
			}
			h.cascade(d, branch.front)
		}
	}
	h.cascade(d, h.settings)
	return ""
}

func (h *hugo) cascade(d *document, from table) {
	for _, values := range listOf[table](from, "cascade") {
		if h.targets(d, values.table("target").inherit(values.table("_target"))) {
			d.front = d.front.inherit(values)
		}
	}
}

// targets applies a page matcher, as in a production build.
func (h *hugo) targets(d *document, matcher table) bool {
	matches := func(pattern, value string) bool {
		if h.globs[pattern] == nil {
			h.globs[pattern] = glob(pattern)
		}
		return pattern == "" || h.globs[pattern].MatchString(value)
	}
	language := cmp.Or(d.language, h.language)
	languages := append(listOf[string](matcher.table("sites").table("matrix"), "languages"), listOf[string](matcher, "lang")...)
	logical := "/" + path.Join(h.place(d))
	return (matches(matcher.text("path"), logical) || matches(matcher.text("path"), "/"+d.name)) &&
		matches(matcher.text("kind"), h.kind(d)) && matches(matcher.text("environment"), "production") &&
		(len(languages) == 0 || slices.ContainsFunc(languages, func(pattern string) bool { return matches(pattern, language) }))
}

func (h *hugo) kind(d *document) string {
	switch {
	case !d.index:
		return "page"
	case d.dir() == "":
		return "home"
	}
	return "section"
}

// place returns the folder above a page, and the page's name in it.
func (h *hugo) place(d *document) (dir, name string) {
	if stem, _ := h.stem(d); stem != "index" && stem != "_index" {
		return d.dir(), stem
	}
	dir, name = path.Split(d.dir())
	return strings.TrimSuffix(dir, "/"), name
}
