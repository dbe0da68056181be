package detect

import (
	"io/fs"
	"math"
	"sync"
)

// A spelling knows how often one letter follows another in the words of the lexicon, all its languages
// together. That tells a word from a random string, even a word of a language that it has not seen.
type spelling struct {
	numbers map[letter]uint8 // of the letters outside a to z, which are 1 to 26; 0 is the edge of a word
	bits    [256][256]int8   // quarters of a bit: how much likelier a pair is in a word than in a random string
}

const (
	// alphabetSize is about how many letters a random string is drawn from, in any script.
	alphabetSize = 26
	// surelyWord is the wordlikeness of what the spelling cannot judge.
	surelyWord = 64
)

var knownSpelling = sync.OnceValue(func() *spelling {
	s, seen := &spelling{numbers: map[letter]uint8{}}, map[uint64]bool{}
	pairs, totals := new([256][256]float32), new([256]float64)
	names, _ := fs.Glob(lexiconFiles, "lexicon/*.txt") // the pattern is valid
	for _, name := range names {
		source, _ := lexiconFiles.ReadFile(name) // embedded files always read
		for rest := fold(nil, string(source)); len(rest) > 0; {
			var word []letter
			if word, rest = cutWord(rest); len(word) < 3 || seen[hashWord(word)] {
				continue
			}
			seen[hashWord(word)] = true
			previous := uint8(0)
			for _, l := range word {
				number := s.learn(l)
				pairs[previous][number]++
				totals[previous]++
				previous = number
			}
			pairs[previous][0]++
			totals[previous]++
		}
	}
	const unseen = 0.5 // is added to the count of each pair
	for a := range pairs {
		for b, n := range pairs[a] {
			ratio := (float64(n) + unseen) / (totals[a]/alphabetSize + unseen)
			switch {
			case a == 0: // words of all scripts start here
				ratio = 1
			case b == 0: // a random string ends after any letter, and a word after about eight
				ratio *= 8.0 / alphabetSize
			default:
				ratio *= 8.0 / 7
			}
			s.bits[a][b] = int8(math.Round(4 * math.Log2(ratio)))
		}
	}
	return s
})

// number returns 0 for a letter that the spelling does not know.
func (s *spelling) number(l letter) uint8 {
	if r := l.rune(); 'a' <= r && r <= 'z' && !l.is(nonLatin) {
		return uint8(r - 'a' + 1)
	}
	return s.numbers[l&(runeBits|nonLatin)]
}

func (s *spelling) learn(l letter) uint8 {
	if next := 27 + len(s.numbers); s.number(l) == 0 && l.is(nonLatin) && l.width() == 1 && next <= math.MaxUint8 {
		s.numbers[l&(runeBits|nonLatin)] = uint8(next)
	}
	return s.number(l)
}

// wordlikeness is how many bits likelier some letters are as a word than as a random string.
// Of all random strings, at most one in 2^n has more than n.
func wordlikeness(word []letter) int8 {
	s, quarters, previous := knownSpelling(), 0, uint8(0)
	for _, l := range word {
		number := s.number(l)
		if number == 0 || l.is(spaceless) {
			return surelyWord
		}
		quarters, previous = quarters+int(s.bits[previous][number]), number
	}
	return int8(max(-surelyWord, min(surelyWord, (quarters+int(s.bits[previous][0]))>>2)))
}
