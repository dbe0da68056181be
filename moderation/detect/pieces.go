package detect

import (
	"slices"
	"strings"
	"unicode"
)

// A piece is a word, a number or a run of symbols, or several in a row. It may be padding.
type piece struct {
	hash         uint32
	from, to     uint16 // the terms that it covers; a number and symbols have none
	length       uint8  // in characters
	parts        uint8
	alphabet     alphabet
	wordlikeness int8 // of its most wordlike part
}

// An alphabet is the sorts of character in a piece.
type alphabet uint8

const (
	lowerCase alphabet = 1 << iota
	upperCase
	capitalised // stands for both, where only the first letter is a capital
	otherScript
	numerals
	symbols

	anyLetters = lowerCase | upperCase | capitalised | otherScript
)

const (
	// endLetters is how far from each end of a text its words are kept as pieces.
	endLetters = 32
	// shortText is the greatest weight of a text in which padding can outweigh the words.
	shortText = 48
	// leastOpening is the weight of the words at each end by which a short text is looked up.
	leastOpening = 4
	// fullOpening is the weight that they must agree in, if both texts have as much.
	fullOpening = 12
	// A text with more random words than these is not padded, but in a language that the spelling does not know.
	mostRandomWords = 3
)

// isRandom reports whether a piece is no word, or looks less like one than like a random string.
func (t piece) isRandom() bool { return t.wordlikeness < 0 }

func pieceOf(word []letter) piece {
	t := piece{hash: uint32(hashWord(word)), length: uint8(min(len(word), 255)), parts: 1, wordlikeness: -surelyWord}
	for i, l := range word {
		switch {
		case l.is(digit):
			t.alphabet |= numerals
		case l.is(capital) && i == 0:
			t.alphabet |= capitalised
		case l.is(capital):
			t.alphabet |= upperCase
		default:
			t.alphabet |= lowerCase
		}
		if l.is(nonLatin) {
			t.alphabet |= otherScript
		}
	}
	if t.alphabet&capitalised != 0 && t.alphabet&(upperCase|numerals) != 0 {
		t.alphabet = t.alphabet&^capitalised | upperCase
	}
	if t.alphabet&numerals == 0 {
		t.wordlikeness = wordlikeness(word)
	}
	return t
}

// join returns t followed by the next piece.
func (t piece) join(next piece) piece {
	t.hash, t.to, t.parts = uint32(mix(uint64(t.hash), uint64(next.hash))), next.to, t.parts+next.parts
	t.length = uint8(min(int(t.length)+int(next.length), 255))
	t.alphabet, t.wordlikeness = t.alphabet|next.alphabet, max(t.wordlikeness, next.wordlikeness)
	return t
}

// symbolsIn returns the piece for the emoji and symbols in a text, at the given term. One alone is none, and nor is punctuation.
func symbolsIn(text string, at int) []piece {
	t := piece{from: uint16(at), to: uint16(at), parts: 1, alphabet: symbols, wordlikeness: -surelyWord}
	for _, r := range text {
		if t.length < 255 && r != '\uFFFD' && !isSkinTone(r) && (unicode.IsSymbol(r) || strings.ContainsRune("*#%&@_", r)) {
			t.hash, t.length = uint32(mix(uint64(t.hash), uint64(r))), t.length+1
		}
	}
	if t.length < 2 {
		return nil
	}
	return []piece{t}
}

func isSkinTone(r rune) bool { return '\U0001F3FB' <= r && r <= '\U0001F3FF' }

// withSymbols returns a text's pieces, and those for the symbols before and after all its terms.
func withSymbols(pieces []piece, text string, terms int) []piece {
	noLetter := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	before, after := text[:len(text)-len(strings.TrimLeftFunc(text, noLetter))], text[len(strings.TrimRightFunc(text, noLetter)):]
	return slices.Concat(symbolsIn(before, 0), pieces, symbolsIn(after, terms))
}

// hostPiece describes a host by its longest label, and has a part for each label.
func hostPiece(host string) piece {
	labels := strings.Split(host, ".")
	longest := slices.MaxFunc(labels, func(a, b string) int { return len(a) - len(b) })
	t := pieceOf(fold(nil, longest))
	if t.parts = uint8(min(len(labels), 255)); strings.Contains(longest, "-") {
		t.alphabet |= symbols
	}
	return t
}

// Ends holds hashes of the first and the last words of a short text, without what looks like padding.
// It finds near-copies that are too short or too padded for a [Print]. The zero value is for any other text.
type Ends struct {
	least, full [2]uint64 // full is 0 if the text has too few words
	padded      bool      // it has a link, or something that looks like padding
}

// Ends returns the ends of a post's text.
func (t *Traits) Ends() Ends {
	if t.length > 2*shortText {
		return Ends{}
	}
	words, padded := slices.Clone(t.terms), t.marks&linkInText != 0
	for _, k := range slices.Backward(t.pieces) {
		if k.isRandom() {
			words, padded = slices.Delete(words, int(k.from), int(k.to)), true
		}
	}
	if weight := weigh(words); weight < leastOpening || weight > shortText || len(t.terms)-len(words) > mostRandomWords {
		return Ends{}
	}
	hashes := func(weight int) [2]uint64 {
		return [2]uint64{hashEnd(slices.All(words), weight), hashEnd(slices.Backward(words), weight)}
	}
	return Ends{hashes(leastOpening), hashes(fullOpening), padded}
}

// Keys returns the values to index and look up a text by. Texts that share one must still pass [Ends.Related].
func (e Ends) Keys() (keys []int64) {
	for i, hash := range [...]uint64{e.least[textStart], e.least[textEnd], e.full[textStart], e.full[textEnd]} {
		if hash != 0 {
			keys = append(keys, int64(mix(hash, uint64(i))))
		}
	}
	return keys
}

// Related reports whether two short texts start or end alike, and one of them is padded.
func (e Ends) Related(other Ends) bool {
	alike := func(end int) bool {
		return e.least[end] == other.least[end] && (e.full[end] == other.full[end] || e.full[end] == 0 || other.full[end] == 0)
	}
	return (e.padded || other.padded) && (alike(textStart) || alike(textEnd))
}
