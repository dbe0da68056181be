package folder

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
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
	if exists(files, "content") || exists(files, "archetypes") { // many programs have a config.toml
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
	for dir := d.dir(); ; dir = strings.TrimPrefix(path.Dir("/"+dir), "/") {
		if dir != "" && h.bundle(d, all, dir, "index") != nil && (stem != "index" || dir != d.dir()) {
			return "a resource of a page bundle"
		}
		if branch := h.bundle(d, all, dir, "_index"); branch != nil {
			h.cascade(d, branch.front)
		}
		if dir == "" {
			break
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

// permalink returns the pattern that the settings give a page, or "".
func (h *hugo) permalink(d *document, settings table) string {
	for _, rule := range listOf[table](settings, "permalinks") {
		if rule.text("pattern") != "" && h.targets(d, rule.table("target")) {
			return rule.text("pattern")
		}
	}
	patterns, section := settings.table("permalinks"), cmp.Or(strings.ToLower(d.section), "/")
	if d.index {
		return patterns.table(h.kind(d)).text(section)
	}
	return cmp.Or(patterns.table("page").text(section), patterns.text(section))
}

func (h *hugo) address(d *document, all tree) (address string, err error) {
	language := cmp.Or(d.language, h.language)
	settings := h.in(language)
	own := ownAddress(d, "url")
	if pattern := cmp.Or(own, h.permalink(d, settings)); pattern != "" {
		address, err = h.expand(pattern, d, all)
	} else if dir, name := h.place(d); d.index {
		address = path.Join(dir, name)
	} else {
		address = path.Join(dir, cmp.Or(d.front.text("slug"), name))
	}
	if own == "" {
		address = h.urlize(address)
	}
	switch {
	case own != "" && path.Ext(own) != "":
	case own == "" && !d.index && (settings.is("uglyurls", true) || settings.table("uglyurls").is(d.section, true)):
		address = strings.TrimSuffix(address, "/") + ".html"
	case path.Ext(address) != ".html":
		address += "/"
	}
	if !strings.HasPrefix(own, "/") && (language != h.language || settings.is("defaultcontentlanguageinsubdir", true)) {
		address = language + "/" + address
	}
	return address, err
}

func (h *hugo) urlize(text string) string {
	if !h.settings.is("disablepathtolower", true) {
		text = strings.ToLower(text)
	}
	slug := slugify(text, `./\_#+~-@`, unicode.IsSpace)
	if strings.Contains(text, " -") || strings.Contains(text, "- ") { // a space beside a hyphen adds no second one
		slug = strings.NewReplacer("---", "-", "--", "-").Replace(slug)
	}
	return slug
}

var hugoToken = regexp.MustCompile(`:(\w+)(?:\[(\w*)(:?)(\w*)\])?`)

func (h *hugo) expand(pattern string, d *document, all tree) (address string, err error) {
	_, name := h.place(d)
	slug, title, at := d.front.text("slug"), strings.ReplaceAll(cmp.Or(d.front.text("title"), name), "/", "-"), d.published
	values := map[string]string{
		"year": at.Format("2006"), "month": at.Format("01"), "monthname": at.Format("January"), "day": at.Format("02"),
		"weekday": strconv.Itoa(int(at.Weekday())), "weekdayname": at.Format("Monday"), "yearday": strconv.Itoa(at.YearDay()),
		"title": title, "slug": cmp.Or(slug, title), "section": d.section,
		"filename": name, "contentbasename": name, "slugorfilename": cmp.Or(slug, name), "slugorcontentbasename": cmp.Or(slug, name),
	}
	address = hugoToken.ReplaceAllStringFunc(pattern, func(token string) string {
		m := hugoToken.FindStringSubmatch(token)
		value, known := values[m[1]]
		switch {
		case m[1] == "sections" || m[1] == "sectionslugs":
			value = path.Join(slice(h.sections(d, all, m[1] == "sectionslugs"), m[2], m[3] != "", m[4])...)
		case m[1] == "sectionslug":
			value = cmp.Or(h.sections(d, all, true)...)
		case !known:
			if value = at.Format(m[1]); value == m[1] && strings.Trim(m[1], "0123456789") != "" && len(m[1]) > 3 {
				err = fmt.Errorf("the permalink %q has an unknown token %s", pattern, token)
			}
		}
		return h.urlize(value)
	})
	return address, err
}

// sections lists a page's folders down to the last that is a section.
func (h *hugo) sections(d *document, all tree, slugs bool) []string {
	if d.section == "" {
		return nil
	}
	dirs := strings.Split(d.dir(), "/")
	names, depth := slices.Clone(dirs), 1
	for i := range dirs {
		if branch := h.bundle(d, all, path.Join(dirs[:i+1]...), "_index"); branch != nil {
			if depth = i + 1; slugs {
				names[i] = cmp.Or(branch.front.text("slug", "title"), dirs[i])
			}
		}
	}
	return names[:depth]
}

// slice applies the bounds of a token such as :sections[1:last].
func slice(all []string, from string, isRange bool, to string) []string {
	bound := func(text string, otherwise int) int {
		n, err := strconv.Atoi(text)
		if text == "last" {
			n = len(all) - 1
		} else if err != nil {
			n = otherwise
		}
		return max(0, min(n, len(all)))
	}
	start, end := bound(from, 0), bound(to, len(all))
	if from != "" && !isRange {
		end = min(start+1, len(all))
	}
	return all[start:max(start, end)]
}
