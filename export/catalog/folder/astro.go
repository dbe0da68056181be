package folder

import (
	"cmp"
	"io/fs"
	"path"
	"regexp"
	"strings"
)

// astro follows https://docs.astro.build/en/guides/routing/ for src/pages. The
// routes of collections are code, so it assumes the usual /COLLECTION/ID/.
type astro struct{ starlight bool }

func detectAstro(files fs.FS) (*project, *Fault) {
	for _, extension := range []string{"mjs", "ts", "js", "mts", "cjs"} {
		name := "astro.config." + extension
		if !exists(files, name) {
			continue
		}
		code, fault := readText(files, name)
		setting := func(key string) string {
			match := regexp.MustCompile(`(?m)(?:^|[{,])\s*` + key + `:\s*["']([^"'\n]*)["']`).FindStringSubmatch(code)
			if match == nil {
				return ""
			}
			return match[1]
		}
		a := astro{starlight: strings.Contains(code, "@astrojs/starlight")}
		p := &project{
			rules: a, generator: "Astro", roots: []root{{dir: "src/pages"}, {dir: "src/content"}, {dir: "src/data"}},
			url: siteURL(strings.TrimSuffix(setting("site"), "/") + path.Join("/", setting("base"))),
		}
		if a.starlight {
			p.title = setting("title")
		}
		return p, fault
	}
	return nil, nil
}

func (astro) ignores(name string, _ bool) string {
	if strings.HasPrefix(path.Base(name), "_") {
		return "its name starts with _"
	}
	return ""
}

func (a astro) prepare(d *document, _ tree) string {
	if a.starlight && d.section == "docs" {
		d.section, _, _ = strings.Cut(strings.TrimPrefix(d.dir()+"/", "docs/"), "/")
	}
	d.index = d.stem() == "index"
	d.front = d.front.inherit(table{"weight": d.front.table("sidebar")["order"]})
	return ""
}

func (a astro) address(d *document, _ tree) (string, error) {
	id := strings.TrimSuffix(path.Join("/", d.dir(), d.stem()), "/index")
	if d.root.dir == "src/pages" {
		return id + "/", nil
	}
	collection := ""
	if d.dir() != "" {
		collection, id, _ = strings.Cut(id[1:], "/")
	}
	if a.starlight && collection == "docs" {
		collection = ""
	}
	never := func(rune) bool { return false }
	id = strings.ToLower(slugify(strings.ReplaceAll(id, " ", "-"), "/_-", never))
	return path.Join(collection, cmp.Or(d.front.text("slug"), id)) + "/", nil
}
