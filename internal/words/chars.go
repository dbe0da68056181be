package words

import (
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

type class uint8

const (
	separator class = iota
	invisible
	letter
	spaceless
	mark
)

const (
	tableSize      = 1 << 16
	firstSpaceless = 0x0E00 // Thai

	dropped  rune = -1 // folds to nothing
	expanded rune = -2 // folds to several characters
)

// char is what Each needs to know of one character.
type char struct {
	folded   rune
	class    class
	composes bool // may combine with the character before it
}

// ascii holds the folded form of each letter and digit, and zero for other bytes.
var ascii = func() (table [256]byte) {
	for _, r := range "abcdefghijklmnopqrstuvwxyz0123456789" {
		table[r], table[unicode.ToUpper(r)] = byte(r), byte(r)
	}
	return table
}()

var chars = sync.OnceValue(func() *[tableSize]char {
	table := new([tableSize]char)
	for r := range rune(tableSize) {
		switch {
		case r >= 0x3400 && r <= 0x4DBF, r >= 0x4E00 && r <= 0x9FFF:
			table[r] = char{folded: r, class: spaceless}
		case r >= 0xAC00 && r <= 0xD7A3:
			table[r] = char{folded: r, class: letter}
		default:
			table[r] = describe(r)
		}
	}
	return table
})

func lookup(table *[tableSize]char, r rune) char {
	switch {
	case r < tableSize:
		return table[r]
	case r >= 0x1F300 && r < 0x1FB00: // emoji
		return char{}
	}
	return describe(r)
}

func (c char) appendFolded(word []byte, r rune) []byte {
	switch c.folded {
	case dropped:
		return word
	case expanded:
		return append(word, fold(r)...)
	}
	return utf8.AppendRune(word, c.folded)
}

func describe(r rune) char {
	if r == 'ـ' || unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) {
		return char{class: invisible}
	}
	written := unicode.In(r, unicode.L, unicode.N, unicode.Mn, unicode.Mc)
	if !written && !unicode.Is(unicode.So, r) {
		return char{}
	}
	folded := fold(r)
	first, size := utf8.DecodeRuneInString(folded)
	c := char{folded: first, class: letter, composes: size > 0 && !norm.NFC.PropertiesString(folded).BoundaryBefore()}
	switch {
	case !written && (size < len(folded) || !unicode.IsLetter(first)): // a symbol, unless it is a letter such as ⓐ
		return char{}
	case folded == "":
		return char{folded: dropped, class: mark}
	case unicode.IsMark(first):
		c.class = mark
	case first == 'ー' || unicode.In(first, unicode.Han, unicode.Hiragana, unicode.Katakana,
		unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar):
		c.class = spaceless
	}
	if size < len(folded) {
		c.folded = expanded
	}
	return c
}

// fold removes a character's case, width and optional marks: accents, and the
// vowel points of Hebrew and Arabic.
func fold(r rune) string {
	bare := norm.NFKD.String(cases.Fold().String(norm.NFKD.String(string(r))))
	return norm.NFC.String(strings.Map(func(r rune) rune {
		switch {
		case r == 'ı':
			return 'i'
		case r < 0x0700 && unicode.IsMark(r), !unicode.In(r, unicode.L, unicode.N, unicode.M):
			return -1
		}
		return unicode.ToLower(r)
	}, bare))
}
