package sanitize

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// hasInnerSeparator reports whether s has a dot or colon with no space after it, as every link has.
func hasInnerSeparator(s string) bool {
	var previous property
	for _, r := range s {
		p := properties(r)
		if previous.has(separator) && !p.has(invisible) && !unicode.IsSpace(r) {
			return true
		}
		if !p.has(invisible) {
			previous = p
		}
	}
	return false
}

// disguises returns the edits that show s as a browser's address bar reads it:
// variants of ASCII folded and joiners dropped. The punctuation of Chinese and
// Japanese sentences is left as it is.
func disguises(s string) (edits []edit) {
	var (
		previous rune
		latest   uint32 // a byte for each of the last characters, in lower case
		declared bool   // a scheme or "www." has begun a host that has no dot yet
	)
	for i, r := range s {
		p, end := properties(r), i+utf8.RuneLen(r)
		if p.has(invisible) {
			edits = append(edits, edit{start: i, end: end})
			continue
		}
		afterWWW := latest&0xFFFFFF == 'w'<<16|'w'<<8|'w'
		if p.has(asciiVariant) || r == '。' || r == '｡' {
			c := fold(s[i:])
			next := fold(strings.TrimLeftFunc(s[end:], Invisible))
			var inAddress bool
			switch {
			case r == '。' || r == '｡':
				c, inAddress = '.', spacedLetter(next) &&
					(declared || afterWWW || spacedLetter(previous) && (!unicode.IsUpper(next) || unicode.IsUpper(previous)))
			case c == '.':
				inAddress = spacedLetter(next) || declared || afterWWW
			case c == '[' || c == ']':
				inAddress = declared
			case c == ':' || c == '?':
				inAddress = previous < utf8.RuneSelf && next < utf8.RuneSelf
			default:
				inAddress = alphanumeric(c) || strings.ContainsRune(`/\@-_=&#%+`, c)
			}
			if inAddress {
				r = c
				edits = append(edits, edit{start: i, end: end, with: string(c)})
			}
		}
		previous, latest = r, latest<<8|uint32(min(r, 0xFF)|('a'-'A'))
		switch {
		case p.has(letter):
		case r == '.':
			declared = afterWWW
		case r <= ' ' || r >= utf8.RuneSelf && !p.has(digit|mark):
			declared = false
		case latest&0xFFFFFF == ':'<<16|'/'<<8|'/':
			declared = true
		}
	}
	return edits
}

// spacedLetter reports whether r is a letter or digit of a script that no ideographic full stop ends.
func spacedLetter(r rune) bool {
	p := properties(r)
	return p.has(letter|digit) && !unspaced(p)
}

// fold returns the first character of s, as ASCII if it is a variant of that.
func fold(s string) rune {
	r, _ := utf8.DecodeRuneInString(s)
	if properties(r).has(asciiVariant) {
		if ascii := norm.NFKD.PropertiesString(s).Decomposition(); len(ascii) == 1 {
			return rune(ascii[0])
		}
	}
	return r
}
