package sanitize

import (
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	zwnj           = '\u200c'
	zwj            = '\u200d'
	textStyle      = '\ufe0e'
	emojiStyle     = '\ufe0f'
	vowelSeparator = '\u180e'
)

// maxMarks bounds the nonspacing marks on one base and, separately, whatever else attaches to it.
const maxMarks = 8

// invisibles returns the edits that unify white space and remove excess marks
// and the invisible characters that spelling does not need.
func invisibles(s string) (edits []edit) {
	remove := func(start, end int, why cause) {
		if n := len(edits) - 1; n >= 0 && edits[n].end == start && edits[n].cause == why {
			edits[n].end = end
		} else {
			edits = append(edits, edit{start: start, end: end, cause: why})
		}
	}
	var (
		base                property // of the last character that stands by itself
		previous            rune     // the last visible character
		nonspacing, spacing int      // marks on base
	)
	for i := 0; i < len(s); {
		r, size := utf8.DecodeRuneInString(s[i:])
		p := properties(r)
		switch {
		case p.has(invisible):
			// Of a whole gap, at most a selector at its start and one joiner stay.
			gap := s[i : len(s)-len(strings.TrimLeftFunc(s[i:], Invisible))]
			next, _ := utf8.DecodeRuneInString(s[i+len(gap):])
			joined := false
			for at, r := range gap {
				switch {
				case at == 0 && selects(previous, r) && nonspacing < maxMarks:
					nonspacing++
				case !joined && joins(base, previous, r, next):
					joined = true
				default:
					remove(i+at, i+at+utf8.RuneLen(r), causeInvisible)
				}
			}
			i += len(gap)
			continue
		case p.has(attached):
			n := p.nonspacingMarks()
			if nonspacing+n > maxMarks || n == 0 && spacing == maxMarks {
				remove(i, i+size, causeMarks)
				i += size
				previous = 0 // a joiner that follows has nothing to join
				continue
			}
			if nonspacing += n; n == 0 {
				spacing++
			}
		default:
			base, nonspacing, spacing = p, p.nonspacingMarks(), 0
			if p.has(oddSpace) {
				edits = append(edits, plainSpace(s, i, r))
				size = edits[len(edits)-1].end - i
			} else if p.has(pictographic) {
				size = max(size, emojiLength(s[i:]))
				r, _ = utf8.DecodeLastRuneInString(s[:i+size])
			}
		}
		previous = r
		i += size
	}
	return edits
}

// plainSpace turns r, the white space at s[i], into a newline or a space.
func plainSpace(s string, i int, r rune) edit {
	e := edit{start: i, end: i + utf8.RuneLen(r), with: "\n"}
	switch {
	case r == '\t' || r == '\v' || r == '\f':
		e.with = " "
	case strings.HasPrefix(s[i:], "\r\n"):
		e.end++
	}
	return e
}

// selects reports whether r is a variation selector that previous can take.
func selects(previous, r rune) bool {
	switch r {
	case textStyle, emojiStyle:
		return properties(previous).has(variationBase)
	case '\u180b', '\u180c', '\u180d', '\u180f':
		return properties(previous).has(mongolian)
	}
	return false
}

// joins reports whether r is part of the spelling between two visible characters.
func joins(base property, previous, r, next rune) bool {
	before, after := properties(previous), properties(next)
	switch {
	case r == vowelSeparator:
		return before.has(mongolian) && after.has(mongolian)
	case r != zwj && r != zwnj:
		return false
	case before.has(virama):
		return r == zwj || indic(next)
	case indic(previous):
		return before.has(letter|nukta) && indic(next) && after.has(mark)
	}
	return r == zwnj && base.has(joinsForward) && after.has(joinsBack)
}

func indic(r rune) bool { return 0x0900 <= r && r <= 0x0DFF }

// emojiLength returns the length of the longest listed joiner or tag sequence
// that starts s, or 0. Keyboards differ in where they send U+FE0F, so it is
// optional after each character that can take it.
func emojiLength(s string) (length int) {
	_, size := first(s)
	if next, _ := first(s[size:]); !next.has(invisible | attached) {
		return 0
	}
	var buffer [64]byte
	key, candidates := buffer[:0], emojiSequences[:]
	var previous rune
	for i, r := range s {
		selector := r == emojiStyle && selects(previous, r)
		if previous = r; selector {
			continue
		}
		key = utf8.AppendRune(key, r)
		at, listed := slices.BinarySearchFunc(candidates, 0, func(sequence string, _ int) int {
			return compare(sequence, key)
		})
		candidates = candidates[at:]
		if listed {
			length = i + utf8.RuneLen(r)
		} else if len(candidates) == 0 || !strings.HasPrefix(candidates[0], string(key)) {
			break
		}
	}
	return length
}

// compare is strings.Compare without the copy of b.
func compare(a string, b []byte) int {
	switch {
	case a < string(b):
		return -1
	case a > string(b):
		return 1
	}
	return 0
}
