package detect

import (
	"slices"
	"unicode"
	"unicode/utf8"
)

// leastScattered is the fewest symbols that are unlikely to spell words by chance.
const leastScattered = 32

// scattered finds data spread so thinly that a script could explain each of its
// characters. It counts only if together they read as words.
func scattered(s string) []payload {
	all := payload{carrier: &zeroWidth}
	for at, r := range s {
		if isZeroWidth(r) {
			if all.symbols == nil {
				all.start = at
			}
			all.symbols, all.end = append(all.symbols, r), at+utf8.RuneLen(r)
		}
	}
	if len(all.symbols) < leastScattered || !varies(all.symbols) {
		return nil
	}
	// Regular spelling decodes to one or two characters repeated.
	text := decodeDigits(all.symbols)
	if plainness(text) < 3*len(text) || len(slices.Compact(slices.Sorted(slices.Values([]rune(text))))) < 4 {
		return nil
	}
	return []payload{all}
}

// A code is one way to write text with a few symbols.
type code struct {
	base  rune
	width int // digits to a character; 0 if the digit after the base's last ends each
}

// codes lists the usual codes by their number of symbols.
var codes = [...][]code{2: {{2, 8}, {2, 7}, {2, 16}}, 3: {{2, 0}}, 4: {{4, 4}, {4, 8}}}

// decodeDigits reads invisible characters as the digits of a code. Encoders
// agree on nothing, so it tries each code with each way to number the symbols,
// and keeps the reading that is most like text.
func decodeDigits(symbols []rune) string {
	symbols, alphabet := trimStrays(symbols)
	if len(alphabet) >= len(codes) {
		return ""
	}
	best, bestScore := "", 0
	var points []rune
	permute(alphabet, 0, func() {
		for _, c := range codes[len(alphabet)] {
			points = c.read(points[:0], symbols, alphabet)
			if text := spell(points); plainness(text) > bestScore {
				best, bestScore = text, plainness(text)
			}
		}
	})
	return best
}

// trimStrays drops symbols that occur only at the ends, such as a final BOM
// or an encoder's brackets, and returns the rest with its distinct symbols.
func trimStrays(symbols []rune) (trimmed, alphabet []rune) {
	inner := symbols[1 : len(symbols)-1]
	alphabet = slices.Compact(slices.Sorted(slices.Values(inner)))
	if !slices.Contains(alphabet, symbols[0]) {
		symbols = symbols[1:]
	}
	if last := len(symbols) - 1; !slices.Contains(alphabet, symbols[last]) {
		symbols = symbols[:last]
	}
	return symbols, alphabet
}

// permute calls visit with items[from:] in each of their orders.
func permute(items []rune, from int, visit func()) {
	if from == len(items) {
		visit()
	}
	for i := from; i < len(items); i++ {
		items[from], items[i] = items[i], items[from]
		permute(items, from+1, visit)
		items[from], items[i] = items[i], items[from]
	}
}

// read appends the numbers that symbols spell, and gives up at one that no text holds.
func (c code) read(points, symbols, alphabet []rune) []rune {
	var value rune
	digits := 0
	for i, symbol := range symbols {
		digit := rune(slices.Index(alphabet, symbol))
		if digit < c.base {
			value, digits = value*c.base+digit, digits+1
		}
		if digits > 0 && (digits == c.width || c.width == 0 && (digit == c.base || i == len(symbols)-1)) {
			if value < ' ' && !unicode.IsSpace(value) {
				return points[:0]
			}
			points, value, digits = append(points, value), 0, 0
		}
	}
	return points
}

// spell reads numbers as the bytes of UTF-8 or, if any is too large, as code points.
func spell(points []rune) string {
	data := make([]byte, len(points))
	for i, r := range points {
		if r > 0xFF {
			return asText(string(points))
		}
		data[i] = byte(r)
	}
	return asText(string(data))
}

// plainness scores a reading: any text beats none, and words beat other text.
func plainness(text string) int {
	score := 0
	for _, r := range text {
		switch size := min(2, utf8.RuneLen(r)); {
		case r == ' ':
			score += 6
		case unicode.IsLower(r):
			score += 4 * size
		case unicode.IsLetter(r):
			score += 3 * size
		default:
			score++
		}
	}
	return score
}
