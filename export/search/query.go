package search

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"postern/export/catalog/markdown"
	"postern/internal/words"
)

const (
	maxQuery = 256 // characters

	// minPrefix is the length in bytes from which a term also matches longer words,
	// which finds plurals, compounds and Korean words with their particles.
	minPrefix = 4

	snippetLead   = 60 // bytes before the match
	snippetLength = 240
	snippetReach  = 64 << 10 // bytes of a body in which to look for it
)

// Query is the distinct terms of a search.
type Query []string

// Parse reads a query. It reports false if there is no word, or too much text.
func Parse(text string) (Query, bool) {
	if utf8.RuneCountInString(text) > maxQuery {
		return nil, false
	}
	terms := words.Terms(text)
	slices.Sort(terms)
	return slices.Compact(terms), len(terms) > 0
}

// matches reports whether a word satisfies a term. Numbers and ids must be whole.
func matches(term, word string) bool {
	return word == term || len(term) >= minPrefix && strings.HasPrefix(word, term) && !unicode.IsDigit(rune(term[len(term)-1]))
}

// Snippet returns a line of the body around the query's longest term, or its start.
func (q Query) Snippet(body string) string {
	var (
		longest   = slices.MaxFunc(q, func(a, b string) int { return len(a) - len(b) })
		spaceless = words.Spaceless([]byte(longest))
		before    []byte
		at        int
	)
	words.Each(body[:min(len(body), snippetReach)], func(word []byte, start, _ int) bool {
		if matches(longest, string(word)) || spaceless && string(append(before, word...)) == longest {
			at = start
			return false
		}
		before = append(before[:0], word...)
		return true
	})
	start, lead := max(at-snippetLead, 0), ""
	if start > 0 {
		start, lead = start+strings.IndexAny(body[start:at], " \n")+1, "…"
	}
	window := strings.ToValidUTF8(body[start:min(len(body), start+5*snippetLength)], "")
	return lead + markdown.Shorten(markdown.Line(window), snippetLength)
}
