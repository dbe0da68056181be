package review

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/runenames"

	"postern/sanitize"
)

// namedInPlace is the longest run of invisible characters that is spelled out inside the text.
const namedInPlace = 3

// piece is a stretch of an original. Its text holds nothing that a browser would hide.
type piece struct {
	Kind  sanitize.Kind // empty for what cleaning keeps
	Text  string
	Title string
}

// unseen is one kind of invisible character, and how often a post holds it.
type unseen struct {
	Code, Name string
	Count      int
}

// revealer makes all of a stranger's bytes visible, and counts the invisible ones.
type revealer struct{ counts map[unseen]int }

// pieces splits any bytes into what cleaning keeps and what it removes.
func (v *revealer) pieces(original string) []piece {
	result, _ := sanitize.Clean(original, sanitize.Limits{}) // a refused text is accounted for too
	var pieces []piece
	at := 0
	for _, removal := range result.Removed {
		pieces = v.visible(pieces, "", original[at:removal.Start])
		if removed := original[removal.Start:removal.End]; removal.Kind == sanitize.KindInvisible {
			pieces = v.invisible(pieces, removed)
		} else {
			pieces = v.visible(pieces, removal.Kind, removed)
		}
		at = removal.End
	}
	return v.visible(pieces, "", original[at:])
}

// visible adds text as it is, except for bytes that are not UTF-8.
func (v *revealer) visible(pieces []piece, kind sanitize.Kind, text string) []piece {
	for text != "" {
		valid := prefix(text, true)
		if valid > 0 && kind == sanitize.KindExcessMarks {
			pieces = append(pieces, piece{Kind: kind, Text: fmt.Sprintf("+%d marks", utf8.RuneCountInString(text[:valid]))})
		} else if valid > 0 {
			pieces = append(pieces, piece{Kind: kind, Text: text[:valid]})
		}
		end := valid + prefix(text[valid:], false)
		pieces, text = v.invisible(pieces, text[valid:end]), text[end:]
	}
	return pieces
}

// prefix returns the length of the valid, or invalid, UTF-8 that text starts with.
func prefix(text string, valid bool) int {
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRuneInString(text[i:])
		if (r != utf8.RuneError || size > 1) != valid {
			return i
		}
		i += size
	}
	return len(text)
}

// invisible adds the names of a run of characters, or its length if it is long.
func (v *revealer) invisible(pieces []piece, run string) []piece {
	if v.counts == nil {
		v.counts = map[unseen]int{}
	}
	length := utf8.RuneCountInString(run)
	for run != "" {
		character, size := nameOf(run)
		v.counts[character]++
		if length <= namedInPlace {
			pieces = append(pieces, piece{sanitize.KindInvisible, character.Code, character.Name})
		}
		run = run[size:]
	}
	if length > namedInPlace {
		pieces = append(pieces, piece{sanitize.KindInvisible, fmt.Sprintf("%d invisible", length), "Named in the list below"})
	}
	return pieces
}

// nameOf names the first character of text, and returns its size.
func nameOf(text string) (unseen, int) {
	r, size := utf8.DecodeRuneInString(text)
	code, name := fmt.Sprintf("U+%04X", r), runenames.Name(r)
	switch {
	case r == utf8.RuneError && size == 1:
		code, name = fmt.Sprintf("0x%02X", text[0]), "a byte that is not UTF-8"
	case r == 0:
		name = "NULL"
	case r == '\x1b':
		name = "ESCAPE"
	case unicode.IsControl(r):
		name = "a control character"
	case name == "":
		name = "an unassigned invisible character"
	}
	return unseen{Code: code, Name: name}, size
}

// found lists the invisible characters of every text so far, in code order.
func (v *revealer) found() []unseen {
	var all []unseen
	for character, count := range v.counts {
		character.Count = count
		all = append(all, character)
	}
	slices.SortFunc(all, func(a, b unseen) int {
		if len(a.Code) != len(b.Code) {
			return len(a.Code) - len(b.Code)
		}
		return strings.Compare(a.Code, b.Code)
	})
	return all
}
