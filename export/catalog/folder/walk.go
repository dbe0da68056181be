package folder

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
)

func isMarkdown(name string) bool {
	return slices.Contains([]string{".md", ".markdown", ".mdx", ".mdown", ".mkd", ".mkdn", ".mdoc"}, strings.ToLower(path.Ext(name)))
}

// inside returns name's path in dir, which is "" for dir itself.
func inside(dir, name string) (string, bool) {
	switch dir {
	case name:
		return "", true
	case ".", "":
		return name, true
	}
	return strings.CutPrefix(name, dir+"/")
}

func (r *reading) wants(file string) bool {
	_, ok := inside(r.within, file)
	return ok
}

// walk lists a root's Markdown files that are within the folder asked for.
func (r *reading) walk(root root) {
	_ = fs.WalkDir(r.files, root.dir, func(file string, entry fs.DirEntry, err error) error {
		if err != nil {
			if !errors.Is(err, fs.ErrNotExist) {
				r.faults = append(r.faults, &Fault{File: file, Problem: err.Error()})
			}
			return nil
		}
		name, _ := inside(root.dir, file)
		wanted := r.wants(file)
		if _, onTheWay := inside(file, r.within); name == "" || onTheWay && r.ignores(name, true) == "" {
			return nil
		}
		if !wanted && entry.Type().IsRegular() && isMarkdown(name) && strings.HasPrefix(entry.Name(), "_index.") {
			r.documents = append(r.documents, &document{file: file, name: name, root: root}) // for what it cascades
		}
		if wanted && !strings.HasPrefix(entry.Name(), ".") && entry.Name() != "node_modules" && !r.ownRoot(file) {
			reason := r.unwanted(file, name, entry)
			switch {
			case reason != "":
				r.skipped = append(r.skipped, Skipped{file, reason})
			case entry.IsDir():
				return nil
			case isMarkdown(name):
				r.documents = append(r.documents, &document{file: file, name: name, root: root, language: root.language})
			}
		}
		if entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
}

func (r *reading) ownRoot(dir string) bool {
	return slices.ContainsFunc(r.roots, func(root root) bool { return root.dir == dir })
}

func (r *reading) unwanted(file, name string, entry fs.DirEntry) string {
	if !entry.IsDir() && !entry.Type().IsRegular() {
		if info, err := fs.Stat(r.files, file); err != nil || !info.Mode().IsRegular() {
			return "not a file in the project"
		}
	}
	if entry.IsDir() || isMarkdown(name) {
		return r.ignores(name, entry.IsDir())
	}
	return ""
}
