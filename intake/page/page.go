// Package page decides which addresses name the same page, and so the same thread.
package page

import (
	"errors"
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"postern/internal/reader"
)

// MaxLength bounds an address in bytes, as sent and as stored.
const MaxLength = 2048

// ErrInvalid is the error for anything that is not a page's address.
var ErrInvalid = errors.New("a page is an http or https URL or a path, of at most 2,048 bytes")

var indexFiles = []string{"index.html", "index.htm", "index.php"}

// Parse returns the one spelling of a URL or path: percent-encoded ASCII that
// starts with a single slash and has no host, fragment, index file or final
// slash. Of the query it keeps the identifying keys. The result is still a
// stranger's text, and Parse maps it to itself.
func Parse(address string, identifying []string) (reader.Text, error) {
	address = strings.TrimSpace(address)
	if address == "" || len(address) > MaxLength {
		return reader.Text{}, ErrInvalid
	}
	address, _, _ = strings.Cut(address, "#")
	address, query, _ := strings.Cut(address, "?")
	address, ok := withoutHost(address)
	if !ok {
		return reader.Text{}, ErrInvalid
	}
	canonical, ok := canonicalPath(address)
	if query != "" {
		canonical += canonicalQuery(query, identifying)
	}
	if !ok || len(canonical) > MaxLength {
		return reader.Text{}, ErrInvalid
	}
	return reader.New(canonical), nil
}

func withoutHost(address string) (string, bool) {
	scheme, rest, found := strings.Cut(address, ":")
	if !found || strings.Contains(scheme, "/") {
		return address, true
	}
	rest, found = strings.CutPrefix(rest, "//")
	host, rest, _ := strings.Cut(rest, "/")
	return rest, found && host != "" && (strings.EqualFold(scheme, "http") || strings.EqualFold(scheme, "https"))
}

func canonicalPath(raw string) (string, bool) {
	decoded, err := url.PathUnescape(raw)
	if err != nil {
		decoded = raw // browsers leave a lone % as it is
	}
	if strings.ContainsFunc(decoded, func(r rune) bool { return r < ' ' || r == 0x7f }) {
		return "", false
	}
	if utf8.ValidString(decoded) {
		decoded = norm.NFC.String(decoded)
	}
	decoded = path.Clean("/" + decoded)
	for slices.Contains(indexFiles, strings.ToLower(path.Base(decoded))) {
		decoded = path.Dir(decoded)
	}
	return (&url.URL{Path: decoded}).EscapedPath(), true
}

func canonicalQuery(raw string, identifying []string) string {
	all, _ := url.ParseQuery(raw) // it keeps the pairs that are well formed
	kept := url.Values{}
	for _, key := range identifying {
		if value := all.Get(key); value != "" {
			kept.Set(key, value)
		}
	}
	if len(kept) == 0 {
		return ""
	}
	return "?" + kept.Encode()
}
