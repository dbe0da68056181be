// Package folder reads a Hugo, Jekyll, Astro, MkDocs or plain Markdown folder into
// catalog entries, at the addresses that the generator would give them. It reads
// only Markdown and settings: never HTML, where comments would be.
package folder

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"postern/export/catalog"
	"postern/export/catalog/markdown"
)

const maxFaults = 20 // that one error lists

// Options says how to read a folder.
type Options struct {
	Now     time.Time // pages dated later stay out
	SiteURL string    // where the site is, if the operator said
	Prefix  string    // goes before every address
}

// Result is what a folder holds.
type Result struct {
	catalog.Content
	Generator string // whose rules applied
	Skipped   []Skipped
}

// Skipped is a file or folder that stays out of the catalog.
type Skipped struct{ File, Reason string }

// Fault is something wrong in a file. Line is zero if it is the whole file.
type Fault struct {
	File    string
	Line    int
	Problem string
}

func (f *Fault) Error() string {
	if f.Line == 0 {
		return markdown.Line(f.File + ": " + f.Problem)
	}
	return markdown.Line(fmt.Sprintf("%s:%d: %s", f.File, f.Line, f.Problem))
}

// reading is one pass over a folder.
type reading struct {
	Options
	*project
	files     fs.FS  // the project; no link leads out of it
	within    string // the folder asked for, in the project
	documents []*document
	skipped   []Skipped
	faults    []*Fault
}

// Read returns the published pages under dir, or every fault that it finds. The
// folder may be a generator's project, its content folder, or one inside that.
func Read(dir string, options Options) (*Result, error) {
	absolute, err := filepath.Abs(dir)
	if err == nil {
		absolute, err = filepath.EvalSymlinks(absolute)
	}
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(absolute); err == nil && !info.IsDir() {
		return nil, fmt.Errorf("%s is a file; name the folder that holds your Markdown", dir)
	}
	top, within, p, fault := findProject(absolute)
	shown := func(file string) string { // as the user would name it
		relative, _ := filepath.Rel(absolute, filepath.Join(top, file))
		return filepath.Join(dir, relative)
	}
	if fault != nil {
		return nil, faultsError([]*Fault{fault}, shown)
	}
	confined, err := os.OpenRoot(top)
	if err != nil {
		return nil, err
	}
	defer confined.Close()

	r := &reading{Options: options, project: p, files: confined.FS(), within: within}
	r.SiteURL = catalog.SiteURL(r.SiteURL, p.url)
	for _, root := range p.roots {
		r.walk(root)
	}
	empty := !slices.ContainsFunc(r.documents, func(d *document) bool { return r.wants(d.file) })
	r.load()
	r.publish()
	if len(r.faults) > 0 {
		return nil, faultsError(r.faults, shown)
	}
	result := &Result{Content: r.content(), Generator: p.generator, Skipped: r.skipped}
	result.Empty, result.Site.Source = empty, strings.ToValidUTF8(absolute, "?")
	for i, s := range result.Skipped {
		result.Skipped[i].File = markdown.Line(shown(s.File))
	}
	return result, nil
}

func faultsError(faults []*Fault, shown func(string) string) error {
	slices.SortStableFunc(faults, func(a, b *Fault) int { return strings.Compare(a.File, b.File) })
	var all []error
	for _, fault := range faults[:min(len(faults), maxFaults)] {
		fault.File = shown(fault.File)
		all = append(all, fault)
	}
	if len(faults) > maxFaults {
		all = append(all, fmt.Errorf("and %d more", len(faults)-maxFaults))
	}
	return errors.Join(all...)
}

// load reads every document and its front matter.
func (r *reading) load() {
	faults := make([]*Fault, len(r.documents))
	inParallel(len(r.documents), func(i int) {
		d := r.documents[i]
		var text string
		if text, faults[i] = readText(r.files, d.file); faults[i] == nil {
			faults[i] = d.split(text)
		}
	})
	r.faults = append(r.faults, slices.DeleteFunc(faults, func(f *Fault) bool { return f == nil })...)
}

// publish keeps the documents that the site publishes, each at its own address.
func (r *reading) publish() {
	all := tree{}
	for _, d := range r.documents {
		all[strings.ToLower(strings.TrimSuffix(d.file, path.Ext(d.file)))] = d
	}
	taken := map[string]*document{}
	r.documents = slices.DeleteFunc(r.documents, func(d *document) bool {
		if !r.wants(d.file) {
			return true
		}
		reason, fault := r.admit(d, all)
		if reason == "" && fault == nil {
			key := catalog.Key(d.address)
			if other := taken[key]; other != nil {
				fault = d.fault(d.addressKey(), "its address %s is also that of %s", d.address, other.file)
			}
			taken[key] = d
		}
		if fault != nil {
			r.faults = append(r.faults, fault)
		} else if reason != "" {
			r.skipped = append(r.skipped, Skipped{d.file, reason})
		}
		return fault != nil || reason != ""
	})
}

// admit gives a document its dates and address, or says why it stays out.
func (r *reading) admit(d *document, all tree) (reason string, fault *Fault) {
	d.section, _, _ = strings.Cut(d.dir(), "/")
	if reason = r.prepare(d, all); reason != "" {
		return reason, nil
	}
	if reason, fault = d.withheld(); reason != "" || fault != nil {
		return reason, fault
	}
	if reason, fault = d.date(cmp.Or(r.zone, time.UTC), r.Now); reason != "" || fault != nil {
		return reason, fault
	}
	address, err := r.address(d, all)
	if err == nil {
		d.address, err = catalog.ParsePath(r.Prefix + "/" + address)
	}
	if err != nil {
		return "", d.fault(d.addressKey(), "%v", err)
	}
	if path.Base(d.address) == "index.html" {
		d.address = catalog.Key(d.address) + "/"
	}
	return "", nil
}

func (d *document) addressKey() string {
	for _, key := range []string{"permalink", "url"} {
		if d.front.text(key) != "" {
			return key
		}
	}
	return "slug"
}

// tree finds a document by its file in lower case, without the extension.
type tree map[string]*document

func (t tree) find(root root, dir, stem string) *document {
	return t[strings.ToLower(path.Join(root.dir, dir, stem))]
}

func inParallel(count int, do func(i int)) {
	var (
		next    atomic.Int64
		workers sync.WaitGroup
	)
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < count; i = int(next.Add(1)) - 1 {
				do(i)
			}
		})
	}
	workers.Wait()
}
