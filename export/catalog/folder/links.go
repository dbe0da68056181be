package folder

import (
	"cmp"
	"net/url"
	"path"
	"regexp"
	"strings"

	"postern/export/catalog/markdown"
)

// links makes a page's links work away from the site, where exports are read.
type links struct {
	site   *url.URL          // nil when unknown
	byFile map[string]string // addresses
}

func newLinks(siteURL string, documents []*document) links {
	l := links{byFile: make(map[string]string, len(documents))}
	if siteURL != "" {
		l.site, _ = url.Parse(siteURL)
	}
	for _, d := range documents {
		l.byFile[d.file] = d.address
	}
	return l
}

// destination matches the end of an inline link or of a definition. A definition
// must look like a path, to tell it from a footnote.
var destination = regexp.MustCompile(`\](\(|: +)([^\s()<>{}\x00]+)([\s)]|$)`)

// resolve returns the body with its links to other files turned into links to
// their pages, and all links absolute. Without the site's URL they stay as written.
func (l links) resolve(d *document, parsed markdown.Document) string {
	if l.site == nil || !strings.Contains(d.body, "](") && !strings.Contains(d.body, "]: ") {
		return parsed.Body()
	}
	return parsed.Replace(destination, func(m []string) string {
		target, err := url.Parse(m[2])
		if err != nil || target.Scheme != "" || target.Host != "" || target.Path == "" || m[1] != "(" && !strings.Contains(m[2], "/") && !isMarkdown(target.Path) {
			return m[0]
		}
		base := *l.site
		base.Path += d.address
		if address := cmp.Or(l.byFile[path.Join(path.Dir(d.file), target.Path)], l.byFile[path.Join(d.root.dir, target.Path)]); address != "" {
			target.Path, target.RawPath = l.site.Path+address, ""
		} else if d.linksFromFile {
			base.Path = l.site.Path + "/" + d.name
		}
		return "]" + m[1] + base.ResolveReference(target).String() + m[3]
	})
}
