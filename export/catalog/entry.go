// Package catalog stores what a site's owner and staff wrote for agents: pages
// synced from files, and pages and notes typed in the console. It must never see
// reader text, nor import a package that holds any.
package catalog

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/url"
	"path"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"postern/internal/db"
)

// Kind says what an entry is.
type Kind string

// The kinds of entry.
const (
	Page Kind = "page"
	Note Kind = "note" // an editor's note about the page at its path
	Site Kind = "site" // the site's title, summary and language; its path is the site's URL, if known
)

// Origin says how an entry came into the catalog.
type Origin string

// The two ways in.
const (
	Files   Origin = "owner_file"
	Console Origin = "console"
)

// Owner is the role of whoever wrote the synced files.
const Owner = "owner"

// Entry is one text of the catalog. Entries from a Store are shared; do not change them.
type Entry struct {
	ID      string // follows from Origin, Kind and Path
	Version string // changes with any field below

	Kind   Kind
	Origin Origin
	Role   string // of the author: Owner, "admin" or "moderator"
	Source string // the file, folder or user that it came from; never exported

	Path      string // below the site's URL, in the form of ParsePath
	Title     string
	Summary   string // as the author gave it
	Excerpt   string // of the body, when there is no summary
	Section   string
	Language  string
	Tags      string // one a line
	Weight    int64  // orders a section; zero comes last
	Published db.Time
	Updated   db.Time
	Body      string // Markdown
}

// ID returns the id of the entry of that origin and kind at a path.
func ID(origin Origin, kind Kind, path string) string {
	if kind == Site {
		path = ""
	}
	sum := sha256.Sum256(fmt.Append(nil, origin, "\x00", kind, "\x00", Key(path)))
	return hex.EncodeToString(sum[:8])
}

// content lists the fields that Version covers, in the order of contentColumns.
func (e *Entry) content() []any {
	return []any{
		string(e.Kind), string(e.Origin), e.Role, e.Source, e.Path, e.Title, e.Summary, e.Excerpt,
		e.Section, e.Language, e.Tags, e.Weight, int64(e.Published), int64(e.Updated), e.Body,
	}
}

// seal sets ID and Version.
func (e *Entry) seal() {
	h := sha256.New()
	for _, field := range e.content() {
		fmt.Fprint(h, field, "\x00")
	}
	e.ID, e.Version = ID(e.Origin, e.Kind, e.Path), hex.EncodeToString(h.Sum(nil)[:16])
}

// Text joins the entry's prose, a field to a line.
func (e *Entry) Text() string {
	return strings.Join([]string{e.Path, e.Section, e.Tags, e.Title, e.Summary, e.Excerpt, e.Body}, "\n")
}

const maxPath = 2048

// ErrPath is the error for anything that cannot be a page's address.
var ErrPath = errors.New("an address is a path such as /guides/install/, of at most 2,048 bytes and without control characters")

// ParsePath returns a path decoded and cleaned, with a leading slash. It keeps a
// final slash, as the site spells it.
func ParsePath(address string) (string, error) {
	if decoded, err := url.PathUnescape(address); err == nil {
		address = decoded
	}
	if len(address) > maxPath || !utf8.ValidString(address) || strings.ContainsFunc(address, unicode.IsControl) {
		return "", ErrPath
	}
	clean := path.Clean("/" + norm.NFC.String(address))
	if strings.HasSuffix(address, "/") && clean != "/" {
		clean += "/"
	}
	return clean, nil
}

// Key is equal for the spellings of one page's path: with or without a final
// slash or index file.
func Key(path string) string {
	return strings.TrimSuffix(strings.TrimSuffix(path, "/index.html"), "/")
}

// EscapePath encodes a path so that it can end neither a Markdown link nor a header.
func EscapePath(path string) string {
	return strings.ReplaceAll((&url.URL{Path: path}).EscapedPath(), "&", "%26")
}
