package detect

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"postern/sanitize"
)

// Hidden is data found in invisible characters.
type Hidden struct {
	// Start and End are byte offsets in the original. Data that was spread
	// among visible characters spans them too, and may overlap other finds.
	Start, End int
	Carrier    string // what carried it, in words for the moderator
	Decoded    string // reader text; empty when the data does not decode to text
}

// A carrier is a family of invisible characters that can hold data.
type carrier struct {
	name   string
	holds  func(r rune) bool
	honest func(before rune, run []rune) bool // spelling or emoji explains the run
	enough func(symbols []rune) bool          // more than an accident of copy and paste
	decode func(symbols []rune) string
}

var carriers = []carrier{
	{"tag characters", isTag, spellsFlag, several, decodeTags},
	{"variation selectors", isSelector, selectsVariant, enoughSelectors, decodeSelectors},
	zeroWidth,
}

var zeroWidth = carrier{"zero-width characters", isZeroWidth, servesScript, varies, decodeDigits}

// Decode returns the data hidden in a text, in order of position. Stray
// invisible characters, and those that spelling and emoji need, are not data.
func Decode(original string) []Hidden {
	var found []Hidden
	for _, p := range payloads(original) {
		found = append(found, Hidden{p.start, p.end, p.name, p.decode(p.symbols)})
	}
	slices.SortStableFunc(found, func(a, b Hidden) int { return a.Start - b.Start })
	return found
}

// A payload is hidden data that has yet to be decoded.
type payload struct {
	*carrier
	start, end int
	symbols    []rune
}

func payloads(s string) []payload {
	if !mayHide(s) {
		return nil
	}
	found := reversals(s)
	for i := range carriers {
		found = append(found, carriers[i].find(s)...)
	}
	if len(found) == 0 {
		return scattered(s)
	}
	return found
}

// startsInvisible marks the bytes that the UTF-8 of an invisible character can start with.
var startsInvisible = func() (marked [256]bool) {
	for c := range marked {
		marked[c] = c < ' ' || strings.IndexByte("\x7F\xC2\xCD\xD8\xE1\xE2\xE3\xEF\xF0\xF3", byte(c)) >= 0
	}
	return marked
}()

// mayHide is the quick test that nearly every honest text fails.
func mayHide(s string) bool {
	count := 0
	for i := range len(s) {
		if !startsInvisible[s[i]] {
			continue
		}
		switch r, _ := utf8.DecodeRuneInString(s[i:]); {
		case r >= tagBase, r == rightToLeftOverride, r >= 0xFE00 && r < textStyle:
			return true
		case sanitize.Invisible(r):
			count++
		}
	}
	return count >= leastDigits
}

// find reports each run that is data by itself, and the shorter runs together
// if they add up to data.
func (c *carrier) find(s string) []payload {
	var (
		found  []payload
		run    []rune
		pool   = payload{carrier: c}
		before rune
		start  int
	)
	for at, r := range s + " " {
		if c.holds(r) {
			if len(run) == 0 {
				start = at
			}
			run = append(run, r)
			continue
		}
		switch {
		case len(run) == 0:
		case len(run) >= 8 && c.enough(run):
			found = append(found, payload{c, start, at, slices.Clone(run)})
		case !c.honest(before, run):
			if len(pool.symbols) == 0 {
				pool.start = start
			}
			pool.symbols, pool.end = append(pool.symbols, run...), at
		}
		run, before = run[:0], r
	}
	if c.enough(pool.symbols) {
		found = append(found, pool)
	}
	return found
}

func several(symbols []rune) bool { return len(symbols) >= 2 }

func enoughSelectors(symbols []rune) bool {
	return varies(symbols) || several(symbols) && !onlyStyles(symbols)
}

func onlyStyles(symbols []rune) bool {
	return !slices.ContainsFunc(symbols, func(r rune) bool { return r != emojiStyle && r != textStyle })
}

// leastDigits is the fewest zero-width characters that count as data.
const leastDigits = 12

const (
	tagBase             = 0xE0000
	cancelTag           = 0xE007F
	textStyle           = 0xFE0E
	emojiStyle          = 0xFE0F
	selector17          = 0xE0100
	rightToLeftOverride = 0x202E
)

func isTag(r rune) bool { return r >= tagBase && r <= cancelTag }

// spellsFlag accepts the tags of the three flags that emoji fonts draw, and of
// the states of the USA, which some keyboards offer.
func spellsFlag(before rune, run []rune) bool {
	if before != '🏴' || run[len(run)-1] != cancelTag {
		return false
	}
	region := decodeTags(run)
	return region == "gbeng" || region == "gbsct" || region == "gbwls" || len(region) == 4 && region[:2] == "us"
}

func decodeTags(symbols []rune) string {
	var text []byte
	for _, r := range symbols {
		if c := byte(r - tagBase); c >= ' ' && c <= '~' || c == '\n' {
			text = append(text, c)
		}
	}
	return string(text)
}

func isSelector(r rune) bool {
	return r >= 0xFE00 && r <= emojiStyle || r >= selector17 && r <= 0xE01EF
}

// selectsVariant accepts the emoji and text styles, which keyboards often
// double, and one selector on a character that can have variants.
func selectsVariant(before rune, run []rune) bool {
	if onlyStyles(run) {
		return before >= 0x2000 || !unicode.IsLetter(before)
	}
	if run[0] >= selector17 {
		return len(run) == 1 && run[0] < selector17+32 && unicode.Is(unicode.Han, before)
	}
	return len(run) == 1 && before >= 0x1000
}

// decodeSelectors reads each of the 256 selectors as a byte, or the two styles as bits.
func decodeSelectors(symbols []rune) string {
	if onlyStyles(symbols) {
		return decodeDigits(symbols)
	}
	data := make([]byte, len(symbols))
	for i, r := range symbols {
		if r >= selector17 {
			data[i] = byte(r - selector17 + 16)
		} else {
			data[i] = byte(r - 0xFE00)
		}
	}
	// The emoji that carries the run may have brought a selector of its own.
	return asText(strings.TrimPrefix(string(data), "\x0f"))
}

func isZeroWidth(r rune) bool {
	return sanitize.Invisible(r) && !isTag(r) && !isSelector(r)
}

// servesScript accepts short runs after emoji and in scripts that use joiners
// and zero-width spaces, and the direction marks that apps put around names.
func servesScript(before rune, run []rune) bool {
	if !slices.ContainsFunc(run, func(r rune) bool { return !unicode.Is(unicode.Bidi_Control, r) }) {
		return true
	}
	alphabetic := before < 0x590 || unicode.In(before, unicode.Latin, unicode.Han)
	return !alphabetic && len(run) <= 3
}

// varies reports whether symbols could spell a byte or more: one character
// repeated is padding, however long.
func varies(symbols []rune) bool {
	changes := 0
	for i := 1; i < len(symbols); i++ {
		if symbols[i] != symbols[i-1] {
			changes++
		}
	}
	return len(symbols) >= leastDigits && changes >= 5
}

var override = carrier{name: "a right-to-left override", decode: func(shown []rune) string { return string(shown) }}

// reversals finds left-to-right words under a right-to-left override, which
// makes a person and a program read different text. Decoded is what the person sees.
func reversals(s string) []payload {
	var found []payload
	for end := 0; ; {
		skip := strings.IndexRune(s[end:], rightToLeftOverride)
		if skip < 0 {
			return found
		}
		start := end + skip
		end = len(s)
		if n := strings.IndexAny(s[start:], "\u202C\n"); n >= 0 {
			end = start + n
		}
		shown := slices.DeleteFunc([]rune(s[start:end]), sanitize.Invisible)
		if len(shown) > 1 && slices.ContainsFunc(shown, func(r rune) bool { return r < 0x590 && unicode.IsLetter(r) }) {
			slices.Reverse(shown)
			found = append(found, payload{&override, start, end, shown})
		}
	}
}

// asText returns data if it is printable UTF-8, and otherwise nothing.
func asText(data string) string {
	unprintable := func(r rune) bool { return r == utf8.RuneError || unicode.IsControl(r) && !unicode.IsSpace(r) }
	if strings.ContainsFunc(data, unprintable) {
		return ""
	}
	return data
}
