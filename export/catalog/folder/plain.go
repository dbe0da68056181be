package folder

import (
	"path"
	"regexp"
	"strings"
)

// plain applies the conventions that generators share to a folder without settings.
type plain struct {
	posts    jekyll
	sections *hugo
}

func plainProject() *project {
	return &project{rules: plain{sections: &hugo{globs: map[string]*regexp.Regexp{}}}, generator: "plain Markdown", roots: []root{{dir: "."}}}
}

func (plain) ignores(name string, dir bool) string {
	base := strings.ToLower(path.Base(name))
	switch {
	case dir && (base == "_drafts" || base == "drafts"):
		return "drafts"
	case strings.HasPrefix(base, "_") && base != "_posts" && base != "_pages" && !strings.HasPrefix(base, "_index."):
		return "its name starts with _"
	}
	return ""
}

func (p plain) prepare(d *document, all tree) string {
	if isPost(d) {
		return p.posts.prepare(d, all)
	}
	d.index = folderPage(d, all)
	return p.sections.descend(d, all)
}

func (p plain) address(d *document, all tree) (string, error) {
	own, slug := ownAddress(d, "url", "permalink"), d.front.text("slug")
	dir, name := strings.TrimPrefix(d.dir()+"/", "_pages/"), d.stem()
	switch {
	case isPost(d) || strings.Contains(own, "/:"):
		return p.posts.address(d, all)
	case own != "":
		return own, nil
	case strings.HasPrefix(slug, "/"):
		return slug + "/", nil
	case d.index && (slug == "" || d.dir() == "" || name == "_index"):
		return dir, nil
	case d.index:
		dir, name = path.Dir(d.dir()), slug
	case slug != "":
		name = slug
	}
	return dir + "/" + strings.Join(strings.Fields(name), "-") + "/", nil
}
