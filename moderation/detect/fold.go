package detect

import (
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"postern/sanitize"
)

// A letter is a letter or digit with its case, accents and styling folded
// away, and flags for what folding would otherwise lose.
type letter uint32

const (
	startsWord   letter = 1 << (21 + iota) // also set on every letter of a script without spaces
	startsClause                           // the first letter, or one after punctuation that ends a sentence
	afterPause                             // follows a comma, colon or dash
	capital
	spaceless

	// Entries of the fold table that are not letters.
	separator
	silent

	runeBits = startsWord - 1
)

func (l letter) rune() rune          { return rune(l & runeBits) }
func (l letter) is(flag letter) bool { return l&flag != 0 }

// fold appends the letters of s to dst. Spaces, punctuation and emoji become
// flags on the next letter; invisible characters and accents leave no trace.
func fold(dst []letter, s string) []letter {
	table := foldTable()
	pending := startsWord | startsClause
	for _, r := range s {
		l := table.lookup(r)
		switch {
		case l.is(silent):
		case l.is(separator):
			pending |= l &^ separator
		default:
			dst = append(dst, l|pending)
			pending = 0
			if l.is(spaceless) {
				pending = startsWord
			}
		}
	}
	return dst
}

// commentLetters sizes the stack buffers that spare ordinary comments an allocation.
const commentLetters = 448

// eachWord calls yield with each word of text.
func eachWord(text []letter) func(yield func([]letter) bool) {
	return func(yield func([]letter) bool) {
		for start := 0; start < len(text); {
			end := wordEnd(text, start+1)
			if !yield(text[start:end]) {
				return
			}
			start = end
		}
	}
}

// wordEnd returns the first word boundary at or after i.
func wordEnd(text []letter, i int) int {
	for i < len(text) && !text[i].is(startsWord) {
		i++
	}
	return i
}

// folding holds the letter of each code point of the first two planes, in
// blocks of 256 that are worked out when a text first needs them.
type folding [0x200]func() *[256]letter

var foldTable = sync.OnceValue(func() *folding {
	var table folding
	for block := range table {
		table[block] = sync.OnceValue(func() *[256]letter {
			var letters [256]letter
			for i := range letters {
				letters[i] = foldRune(rune(block<<8 | i))
			}
			return &letters
		})
	}
	return &table
})

func (t *folding) lookup(r rune) letter {
	switch {
	case int(r>>8) < len(t):
		return t[r>>8]()[r&0xFF]
	case sanitize.Invisible(r):
		return silent
	}
	return letter(r) | spaceless | startsWord // the higher planes hold ideographs
}

// lookAlikes lists, after each Latin letter, the letters that pass for it and
// have no decomposition that says so. Real Cyrillic and Greek fold the same
// way, which is harmless because folded text meets only folded text.
const lookAlikes = "aаαɑᴀ bвβʙƅ cсϲᴄƈ dԁđᴅɗ eеεєᴇɛ fꜰƒ gɡɢԍ hнһΗʜħհ iіιıɪɩӏ jјϳᴊȷ kкκᴋ lłʟ mмΜᴍ nηΝɴո " +
	"oоοøᴏօ pрρᴘ qԛǫ rʀ sѕꜱß tтτᴛ uυᴜս vνѵᴠ wԝωᴡ xхχ yуүΥʏγ zΖᴢ σς"

func foldRune(r rune) letter {
	switch {
	case unicode.IsSpace(r):
		return punctuation(r)
	case sanitize.Invisible(r), r == 'ـ', r == '\'', r == '’':
		return silent
	case r >= 0x1F150 && r <= 0x1F189: // white-on-black circles and squares
		return letter('a'+(r-0x1F150)%32) | capital
	case r >= 0x1F1E6 && r <= 0x1F1FF: // regional indicators
		return letter('a'+r-0x1F1E6) | capital
	}
	r = baseOf(r)
	switch {
	case unicode.IsMark(r) && (r < 0x900 || unicode.Is(unicode.Inherited, r) || r == '़'):
		return silent // accents and vowel points; the marks of Indic scripts are spelling
	case !unicode.In(r, unicode.L, unicode.M, unicode.Nd):
		return punctuation(r)
	case sanitize.Spaceless(r):
		return letter(r) | spaceless | startsWord
	case unicode.IsUpper(r):
		return letter(latinFor(r)) | capital
	}
	return letter(latinFor(r))
}

// baseOf strips accents and styling: é, ｅ, ⓔ and 𝐞 all give e.
func baseOf(r rune) rune {
	if unicode.In(r, unicode.Hangul, unicode.Hiragana, unicode.Katakana, unicode.Thai) {
		return r // their decompositions are not accents
	}
	parts := strings.Trim(norm.NFKD.String(string(r)), "()")
	base, size := utf8.DecodeRuneInString(parts)
	if size == 0 || strings.ContainsFunc(parts[size:], unicode.IsLetter) {
		return r
	}
	return base
}

func latinFor(r rune) rune {
	if r < utf8.RuneSelf {
		return unicode.ToLower(r)
	}
	for _, form := range []rune{r, unicode.ToLower(r)} {
		if at := strings.IndexRune(lookAlikes, form); at >= 0 {
			latin, _ := utf8.DecodeRuneInString(lookAlikes[strings.LastIndexByte(lookAlikes[:at], ' ')+1:])
			return latin
		}
	}
	return unicode.ToLower(r)
}

func punctuation(r rune) letter {
	switch {
	case strings.ContainsRune("\n.!?。؟।", r):
		return separator | startsWord | startsClause
	case strings.ContainsRune(",:;、،–—()[]<>", r):
		return separator | startsWord | afterPause
	}
	return separator | startsWord
}

// unleet reads digits as the letters they stand in for, and l as i, which
// capital I imitates.
func unleet(r rune) rune {
	switch {
	case r >= '0' && r <= '9':
		return rune("oi2eas6t89"[r-'0'])
	case r == 'l':
		return 'i'
	}
	return r
}

// mix adds v to the hash h. Prints are stored, so it must never change.
func mix(h, v uint64) uint64 {
	h = (h ^ v) * 0x9E3779B97F4A7C15
	return h ^ h>>29
}
