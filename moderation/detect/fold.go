package detect

import (
	"strings"
	"sync"
	"sync/atomic"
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
	afterPause                             // follows a comma, colon, dash, quote or line break
	afterColon
	afterSpace
	capital
	spaceless
	digit
	nonLatin // whatever it looks like

	// Entries of the fold table that are not letters.
	separator
	silent // leaves no trace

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
		block := table[r>>8].Load() // lookup, which is too long to be inlined
		if block == nil {
			block = table.fill(r)
		}
		switch l := block[byte(r)]; {
		case !l.is(silent | separator):
			dst = append(dst, l|pending)
			pending = l & startsWord // a letter that is a word by itself also ends one
		case l.is(separator):
			pending |= l &^ separator
		}
	}
	return dst
}

// commentLetters sizes the stack buffers that spare ordinary comments an allocation.
const commentLetters = 448

// cutWord splits text after its first word.
func cutWord(text []letter) (word, rest []letter) {
	end := wordEnd(text, 1)
	return text[:end], text[end:]
}

// wordEnd returns the first word boundary at or after i.
func wordEnd(text []letter, i int) int {
	for i < len(text) && !text[i].is(startsWord) {
		i++
	}
	return i
}

// folding holds the letter of each code point, in blocks of 256 that are worked
// out when a text first needs them.
type folding [(unicode.MaxRune + 1) >> 8]atomic.Pointer[[256]letter]

var foldTable = sync.OnceValue(func() *folding { return new(folding) })

func (t *folding) lookup(r rune) letter {
	block := t[r>>8].Load()
	if block == nil {
		block = t.fill(r)
	}
	return block[byte(r)]
}

func (t *folding) fill(r rune) *[256]letter {
	var block [256]letter
	for i := range block {
		block[i] = foldRune(r&^0xFF | rune(i))
	}
	t[r>>8].Store(&block)
	return &block
}

// lookAlikes lists, after each Latin letter, the letters that pass for it and
// have no decomposition that says so. Real Cyrillic and Greek fold the same
// way, which is harmless because folded text meets only folded text.
const lookAlikes = "aаαɑᴀ bвβʙƅ cсϲᴄƈ dԁđᴅɗ eеεєᴇɛ fꜰƒ gɡɢԍ hнһΗʜħհ iіιıɪɩӏ jјϳᴊȷ kкκᴋ lłʟ mмΜᴍ nηΝɴո " +
	"oоοøᴏօ pрρᴘ qԛǫ rʀ sѕꜱß tтτᴛ uυᴜս vνѵᴠ wԝωᴡ xхχ yуүΥʏγ zΖᴢ σς"

func foldRune(r rune) letter {
	switch {
	case unicode.IsSpace(r):
		return punctuation(r) | afterSpace
	case sanitize.Invisible(r):
		return silent
	case r == 'ـ', r == '\'', r == '’':
		return silent
	case r >= 0x20000 && r < 0x40000: // ideographs, some newer than Go's tables
		return letter(r) | spaceless | startsWord
	case r >= 0x40000:
		return punctuation(r)
	case r >= 0x1F150 && r <= 0x1F189: // white-on-black circles and squares
		return letter('a'+(r-0x1F150)%32) | capital
	case r >= 0x1F1E6 && r <= 0x1F1FF: // regional indicators
		return letter('a'+r-0x1F1E6) | capital
	}
	r = baseOf(r)
	switch {
	case unicode.IsMark(r) && (r < 0x900 || unicode.Is(unicode.Inherited, r) || r == '़'):
		return silent // accents and vowel points; the marks of Indic scripts are spelling
	case r == '@' || r == '$': // they stand in for letters, and mark addresses and prices
		return letter(r) | startsWord
	case !unicode.In(r, unicode.L, unicode.M, unicode.Nd):
		return punctuation(r)
	case unicode.IsDigit(r):
		return letter(r) | digit
	case sanitize.Spaceless(r):
		return letter(r) | spaceless | startsWord
	}
	l := letter(latinFor(r))
	if unicode.IsUpper(r) {
		l |= capital
	}
	if !unicode.Is(unicode.Latin, r) {
		l |= nonLatin
	}
	return l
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
	case strings.ContainsRune(".!?。؟।", r):
		return separator | startsWord | startsClause
	case r == ':':
		return separator | startsWord | afterPause | afterColon
	case r == '\n', strings.ContainsRune(`,;、،–—([]<>"“”„«»「」#*`, r):
		return separator | startsWord | afterPause
	}
	return separator | startsWord
}

// unleet reads digits and signs as the letters they stand in for, and l as i, which
// capital I imitates.
func unleet(r rune) rune {
	if uint32(r) < utf8.RuneSelf {
		return rune(unleeted[r])
	}
	return r
}

var unleeted = func() (ascii [utf8.RuneSelf]byte) {
	for c := range ascii {
		ascii[c] = byte(c)
		if at := strings.IndexByte("013457l@$", byte(c)); at >= 0 {
			ascii[c] = "oieastias"[at]
		}
	}
	return ascii
}()

// width is roughly how many Latin letters it takes to say as much as l.
func (l letter) width() int {
	switch r := l.rune(); {
	case r >= 0x3400 && r <= 0x9FFF, r >= 0xAC00 && r <= 0xD7A3: // Han, Hangul
		return 2
	default:
		return 1
	}
}

func isNumber(word []letter) bool {
	for _, l := range word {
		if !l.is(digit) {
			return false
		}
	}
	return true
}

// hashWord hashes the letters of a word, without their flags.
func hashWord(word []letter) uint64 {
	var h uint64
	for _, l := range word {
		h = mix(h, uint64(l.rune()))
	}
	return h
}

// mix adds v to the hash h.
func mix(h, v uint64) uint64 {
	h = (h ^ v) * 0x9E3779B97F4A7C15
	return h ^ h>>29
}
