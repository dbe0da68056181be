package folder

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"postern/internal/site"
)

// maxClimb is how many folders above the one asked for may hold its settings.
const maxClimb = 4

// project is what a generator's settings say about a site.
type project struct {
	rules
	generator                     string
	roots                         []root
	title, summary, url, language string
	zone                          *time.Location // of dates that state none
}

// root is a folder of content in the project.
type root struct{ dir, language string }

// rules are all that differs between generators. Names are paths in a root.
type rules interface {
	// ignores returns why the generator passes over a file or folder, or "".
	ignores(name string, dir bool) string
	// prepare applies inherited front matter, and returns why the document is no page, or "".
	prepare(d *document, all tree) string
	// address returns the path of a dated document.
	address(d *document, all tree) (string, error)
}

// findProject looks in dir and above it for the settings of a generator whose
// content dir belongs to. It returns the project's folder, and dir's path in it.
func findProject(dir string) (top, within string, p *project, fault *Fault) {
	top, within = dir, "."
	for range maxClimb + 1 {
		for _, detect := range []func(fs.FS) (*project, *Fault){detectMkDocs, detectAstro, detectHugo, detectJekyll} {
			if p, fault = detect(os.DirFS(top)); fault != nil || p != nil && p.covers(within) {
				return top, within, p, fault
			}
		}
		if _, err := os.Stat(filepath.Join(top, ".git")); err == nil || filepath.Dir(top) == top {
			break
		}
		top, within = filepath.Dir(top), path.Join(filepath.Base(top), within)
	}
	if filepath.Base(dir) == "_posts" {
		return filepath.Dir(dir), "_posts", plainProject(), nil
	}
	return dir, ".", plainProject(), nil
}

func (p *project) covers(dir string) bool {
	return slices.ContainsFunc(p.roots, func(root root) bool {
		_, below := inside(root.dir, dir)
		_, above := inside(dir, root.dir)
		return below || above
	})
}

func exists(files fs.FS, name string) bool {
	_, err := fs.Stat(files, name)
	return err == nil
}

// readSettings reads the first of the files that exists. It returns nil if none does.
func readSettings(files fs.FS, names ...string) (table, *Fault) {
	for _, name := range names {
		if !exists(files, name) {
			continue
		}
		text, fault := readText(files, name)
		if fault != nil {
			return nil, fault
		}
		settings, fault := decode(path.Ext(name), text)
		if fault != nil {
			fault.File = name
		}
		return settings.inherit(nil), fault
	}
	return nil, nil
}

// siteURL returns an absolute address in its usual form, and "" for anything else.
func siteURL(address string) string {
	if u, err := site.ParseURL(address); err == nil {
		return u.String()
	}
	return ""
}

// zone returns the named time zone, or nil if there is none or this system does not know it.
func zone(name string) *time.Location {
	if name == "" {
		return nil
	}
	location, _ := time.LoadLocation(name)
	return location
}

// glob compiles a pattern in which * stays within a folder and ** does not.
func glob(pattern string) *regexp.Regexp {
	expression := strings.NewReplacer(`\*\*/`, "(.*/)?", `\*\*`, ".*", `\*`, "[^/]*", `\?`, "[^/]", `\{`, "(", `\}`, ")", ",", "|", `\[!`, "[^", `\[`, "[", `\]`, "]").
		Replace(regexp.QuoteMeta(pattern))
	compiled, err := regexp.Compile("(?i)^(" + expression + ")$")
	if err != nil {
		return regexp.MustCompile("(?i)^" + regexp.QuoteMeta(pattern) + "$")
	}
	return compiled
}

// under compiles a pattern that also matches everything in the folders that it names.
func under(pattern string) *regexp.Regexp { return glob(strings.Trim(pattern, "/") + "{,/**}") }

func anyMatches(patterns []*regexp.Regexp, name string) bool {
	return slices.ContainsFunc(patterns, func(p *regexp.Regexp) bool { return p.MatchString(name) })
}

// slugify joins the runs of letters, digits and kept characters with hyphens. Other
// characters split a run if splits says so, and vanish otherwise.
func slugify(text, kept string, splits func(rune) bool) string {
	return strings.Join(strings.Fields(strings.Map(func(r rune) rune {
		switch {
		case unicode.In(r, unicode.L, unicode.M, unicode.Nd) || strings.ContainsRune(kept, r):
			return r
		case splits(r):
			return ' '
		}
		return -1
	}, text)), "-")
}

// ownAddress returns the path that a page claims in its front matter, or "".
// Some themes use the same keys for a link to another site.
func ownAddress(d *document, keys ...string) string {
	for _, key := range keys {
		if address := d.front.text(key); address != "" && !strings.Contains(address, "://") {
			return address
		}
	}
	return ""
}

// folderPage reports whether a document is the page of its folder: an index file,
// or a README where there is none.
func folderPage(d *document, all tree) bool {
	switch strings.ToLower(d.stem()) {
	case "index", "_index":
		return true
	case "readme":
		return cmp.Or(all.find(d.root, d.dir(), "index"), all.find(d.root, d.dir(), "_index")) == nil
	}
	return false
}
