package sanitize

import (
	"unicode"
	"unicode/utf8"
)

// property is a set of facts about a code point. generate.mjs assigns them.
type property uint32

const (
	invisible       property = 1 << iota // removed unless spelling needs it; has no other property
	oddSpace                             // becomes a space or a newline
	letter                               // category L
	digit                                // category Nd
	mark                                 // category M
	attached                             // hangs on the character before: marks, skin tones, trailing jamo
	clusters                             // can share a grapheme cluster with a neighbour
	replaced                             // never occurs in NFC
	composesForward                      // NFC may compose it with what follows
	composesBack                         // NFC may compose it with what precedes
	reorders                             // has a combining class
	virama                               // of U+0900-0DFF
	nukta                                // of U+0900-0DFF
	joinsForward                         // a cursive letter that joins the next
	joinsBack                            // a cursive letter that joins the previous
	mongolian                            // a letter of that script
	hangul                               // of that script
	spaceless                            // of a script written without spaces
	endsRun                              // ends an unbroken string
	pictographic                         // can start an emoji sequence
	variationBase                        // takes U+FE0E or U+FE0F
	asciiVariant                         // a full-width, circled or mathematical form of an ASCII character
	separator                            // a dot or a colon, in any form

	marksShift = iota // the bits from here on hold the count that nonspacingMarks returns
)

func (p property) has(anyOf property) bool { return p&anyOf != 0 }

// nonspacingMarks counts those that the character is or contains, so that
// every normal form of a text has the same total.
func (p property) nonspacingMarks() int { return int(p >> marksShift) }

func properties(r rune) property {
	if uint32(r) > unicode.MaxRune {
		return 0
	}
	return classes[blocks[int(blockIndex[uint32(r)/blockSize])*blockSize+int(uint32(r)%blockSize)]-firstClass]
}

// Invisible reports whether r is of the removable class: a control other than
// white space, a Default_Ignorable code point, or U+FFF9-FFFB. Clean keeps one
// only where spelling or a listed emoji needs it; [Result.Removed] lists the rest.
func Invisible(r rune) bool { return properties(r).has(invisible) }

// Spaceless reports whether r belongs to a script written without spaces
// between words, such as Han, kana or Thai.
func Spaceless(r rune) bool { return properties(r).has(spaceless) }

// first returns the properties and size of the first character of s, and zeros if there is none.
func first(s string) (property, int) {
	r, size := utf8.DecodeRuneInString(s)
	return properties(r), size
}

// last is first from the other end.
func last(s string) (property, int) {
	r, size := utf8.DecodeLastRuneInString(s)
	return properties(r), size
}

// survey returns every property that occurs in s, which tells the steps with nothing to do,
// and whether s is UTF-8.
func survey(s string) (all property, valid bool) {
	valid = true
	for i := 0; i < len(s); {
		if c := s[i]; ' ' <= c && c <= '~' {
			i++
			continue
		}
		r, size := utf8.DecodeRuneInString(s[i:])
		if size == 1 && r == utf8.RuneError {
			valid = false
		}
		all |= properties(r)
		i += size
	}
	return all, valid
}
