// Package escape makes every byte of a text visible, for a page, an envelope or
// a terminal. It is pure, and removes nothing.
package escape

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"postern/sanitize"
)

// Hidden writes invisible characters, controls and broken bytes as in a Go
// string. Line breaks, tabs and backslashes stay.
func Hidden(text string) string {
	var out strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if r != '\n' && r != '\t' && (r == utf8.RuneError || !unicode.IsGraphic(r) || sanitize.Invisible(r)) {
			out.WriteString(strings.Trim(strconv.QuoteToASCII(text[:size]), `"`))
		} else {
			out.WriteRune(r)
		}
		text = text[size:]
	}
	return out.String()
}

// Exact is Hidden with backslashes doubled, so that a typed \u200b differs from the character.
func Exact(text string) string { return Hidden(strings.ReplaceAll(text, `\`, `\\`)) }
