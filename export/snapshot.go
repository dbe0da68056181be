// Package export turns a catalog into an immutable snapshot of files, and serves
// that over HTTP and MCP or writes it to a folder. Every byte follows from the
// catalog, the settings and the signing key: it reads no clock and no request, and
// must not import a package that holds reader text.
package export

import (
	"cmp"
	"crypto/sha256"
	_ "embed"
	"encoding/hex"
	"net/url"
	"slices"
	"strings"
	"sync"

	"postern/export/catalog"
	"postern/export/search"
)

// The files that every snapshot has.
const (
	indexFile     = "llms.txt"
	fullFile      = "llms-full.txt"
	catalogFile   = "catalog.json"
	schemaFile    = "catalog.schema.json"
	feedFile      = "feed.json"
	keyFile       = "minisign.pub"
	manifestFile  = "manifest.json"
	signatureFile = "manifest.json.minisig"
)

var fixedFiles = []string{indexFile, fullFile, catalogFile, schemaFile, feedFile, keyFile, manifestFile, signatureFile}

const (
	plainText    = "text/plain; charset=utf-8"
	markdownText = "text/markdown; charset=utf-8"

	large = 4 << 20 // bytes

	defaultSummary = "Pages and editor's notes by this site's owner and staff."
)

//go:embed catalog.schema.json
var schema []byte

// Place says whose exports these are and where they will be found. URLs have no final slash.
type Place struct {
	Site     string // its name
	SiteURL  string // of its pages; may be empty
	Language string // may be empty
	Base     string // of the folder that holds llms.txt
	MCP      string
}

// File is one export. Nothing may change it.
type File struct {
	Name   string // below Place.Base, not escaped
	Type   string
	Body   []byte
	SHA256 string

	variants [len(encodings)]variant
}

// Snapshot is every export of one catalog.
type Snapshot struct {
	// Files ends with the manifest and its signature.
	Files []*File

	place                    Place
	catalog                  *catalog.Catalog
	title, summary, language string
	items                    []*item // in reading order
	byID                     map[string]*item
	byName                   map[string]*File
	index                    func() *search.Index
}

// item is an entry with its place among the exports.
type item struct {
	record
	entry *catalog.Entry
	twin  string // the name of its Markdown file
}

// Render builds a snapshot. The same arguments give the same bytes.
func Render(c *catalog.Catalog, place Place, key Key) *Snapshot {
	place.SiteURL = catalog.SiteURL(place.SiteURL, c.URL)
	s := &Snapshot{
		place: place, catalog: c, byName: map[string]*File{},
		title:    cmp.Or(c.Title, host(place.SiteURL), "Site catalog"),
		summary:  cmp.Or(c.Summary, defaultSummary),
		language: cmp.Or(c.Language, place.Language),
		index:    sync.OnceValue(func() *search.Index { return search.New(c.Entries) }),
	}
	s.list()

	var (
		side                  sync.WaitGroup
		catalogJSON, feedJSON *File
	)
	side.Go(func() {
		catalogJSON = newFile(catalogFile, "application/json", s.catalogJSON())
		feedJSON = newFile(feedFile, "application/feed+json", s.feed())
	})
	full, twins := s.fullText()
	s.add(newFile(indexFile, plainText, s.indexText()), newFile(fullFile, plainText, full))
	for i, it := range s.items {
		s.add(newFile(it.twin, markdownText, twins[i]))
	}
	side.Wait()
	s.add(catalogJSON, newFile(schemaFile, "application/schema+json", schema), feedJSON, newFile(keyFile, plainText, key.public))

	manifest := s.manifest()
	s.add(newFile(manifestFile, "application/json", manifest), newFile(signatureFile, plainText, key.sign(manifest, place.Site)))
	return s
}

func host(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return u.Host
}

func newFile(name, mediaType string, body []byte) *File {
	return &File{Name: name, Type: mediaType, Body: slices.Clip(body), SHA256: digest(body)}
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

func (s *Snapshot) add(files ...*File) {
	for _, f := range files {
		s.Files, s.byName[f.Name] = append(s.Files, f), f
	}
}

// link returns the URL of an export.
func (s *Snapshot) link(name string) string { return s.place.Base + "/" + catalog.EscapePath(name) }

// list gives every entry its record and a twin of its own.
func (s *Snapshot) list() {
	s.byID = make(map[string]*item, len(s.catalog.Entries))
	taken := map[string]bool{}
	for _, e := range s.catalog.Entries {
		name := twinName(e)
		if taken[strings.ToLower(name)] || !portable(name) {
			name = "entries/" + e.ID + ".md"
		}
		taken[strings.ToLower(name)] = true
		it := &item{entry: e, twin: name, record: s.record(e, name)}
		s.items, s.byID[e.ID] = append(s.items, it), it
	}
	for _, it := range s.items {
		if note := s.catalog.Note(it.Path); note != nil && it.Kind == catalog.Page {
			it.NoteURL = s.byID[note.ID].MarkdownURL
		}
	}
}

// twinName puts an entry's Markdown beside its page.
func twinName(e *catalog.Entry) string {
	name := strings.TrimSuffix(e.Path[1:], ".html")
	if name == "" || strings.HasSuffix(name, "/") {
		name += "index"
	}
	if e.Kind == catalog.Note {
		name += ".note"
	}
	return name + ".md"
}

// reservedFolders hold Postern's own routes, and the twins that have no other place.
var reservedFolders = []string{"console", "sites", "receipt", "entries"}

// portable reports whether a twin's name works as a file on every system and as a
// route, whatever other twins there are.
func portable(name string) bool {
	parts := strings.Split(strings.ToLower(name), "/")
	if len(name) > 800 || strings.ContainsAny(name, `<>:"\|?*%`) || slices.Contains(fixedFiles, parts[0]) {
		return false
	}
	if slices.Contains(reservedFolders, parts[0]) {
		return false
	}
	for i, part := range parts {
		if len(part) > 200 || strings.HasPrefix(part, ".") || i < len(parts)-1 && strings.HasSuffix(part, ".md") {
			return false
		}
	}
	return true
}

// File returns the export of that name, or nil. A twin is also found under the
// other names that agents try: page.md, page/index.md and page.html.md.
func (s *Snapshot) File(name string) *File {
	if f := s.byName[name]; f != nil {
		return f
	}
	page, ok := strings.CutSuffix("/"+name, ".md")
	if !ok {
		return nil
	}
	page = strings.TrimSuffix(page, "/index")
	if e := s.catalog.Page(page); e != nil {
		return s.byName[s.byID[e.ID].twin]
	}
	return nil
}
