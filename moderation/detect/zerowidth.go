package detect

import (
	"bytes"
	"slices"
	"strings"
)

// decodeDigits reads invisible characters as the digits of a code. Encoders
// agree on nothing, so it tries each way to number two to four symbols, with
// fixed widths or one symbol as the separator, and keeps the most text-like.
func decodeDigits(symbols []rune) string {
	symbols, alphabet := trimStrays(symbols)
	if len(alphabet) > 4 {
		return ""
	}
	best, bestScore := "", 0
	digits := make([]byte, len(symbols))
	for _, order := range permutations(alphabet) {
		for i, r := range symbols {
			digits[i] = byte(slices.Index(order, r))
		}
		for _, text := range readings(digits, len(order)) {
			if score := plainness(text); score > bestScore {
				best, bestScore = text, score
			}
		}
	}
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

func permutations(items []rune) [][]rune {
	if len(items) <= 1 {
		return [][]rune{items}
	}
	var all [][]rune
	for i, first := range items {
		for _, rest := range permutations(slices.Concat(items[:i], items[i+1:])) {
			all = append(all, append([]rune{first}, rest...))
		}
	}
	return all
}

// readings returns what digits may say when there are so many kinds of them.
func readings(digits []byte, kinds int) []string {
	fixed := func(width int) string { return spell(slices.Collect(slices.Chunk(digits, width)), kinds) }
	switch kinds {
	case 2:
		return []string{fixed(8), fixed(7), fixed(16)}
	case 3:
		return []string{spell(bytes.FieldsFunc(digits, func(d rune) bool { return d == 2 }), 2)}
	}
	return []string{fixed(4), fixed(8)}
}

// spell reads each group of digits as a byte of UTF-8 or, if any is too large
// for that, as a code point.
func spell(groups [][]byte, base int) string {
	points, data, wide := make([]rune, len(groups)), make([]byte, len(groups)), false
	for i, group := range groups {
		for _, digit := range group {
			points[i] = points[i]*rune(base) + rune(digit)
		}
		data[i], wide = byte(points[i]), wide || points[i] > 0xFF
	}
	if wide {
		return asText(string(points))
	}
	return asText(string(data))
}

// plainness scores a reading: any text beats none, and plain words beat other text.
func plainness(text string) int {
	score := len(text) + 4*strings.Count(text, " ")
	for _, c := range []byte(text) {
		if c >= 'a' && c <= 'z' {
			score += 3
		} else if c >= 'A' && c <= 'Z' {
			score += 2
		}
	}
	return score
}
