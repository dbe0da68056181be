package detect

import (
	"io/fs"
	"math"
	"sync"
)

// A spelling knows which letters follow which in the words of the lexicon, all its languages together.
// That tells most words from random strings, also in other languages that are written with those letters.
type spelling struct {
	numbers map[letter]uint8 // of the letters outside a to z, which are 1 to 26; 0 is the edge of a word
	pairs   [256]followers
	triples [256]*[256]*followers // by the two letters before
}

// followers counts the letters that come after one letter, or after two.
type followers struct {
	counts         [64]uint16 // by number, modulo 64: the letters of one script are numbered close together
	all, different float32
}

func (f *followers) add(next uint8) {
	if f.counts[next%64] == 0 {
		f.different++
	}
	f.counts[next%64]++
	f.all++
}

// chance is that of a letter coming next. The less was seen, the nearer it is to the chance with less context.
func (f *followers) chance(next uint8, otherwise float32) float32 {
	if f == nil || f.all == 0 {
		return otherwise
	}
	doubt := 4 * f.different
	return (float32(f.counts[next%64]) + doubt*otherwise) / (f.all + doubt)
}

const (
	// alphabetSize is about how many letters a random string is drawn from, in any script.
	alphabetSize = 26
	// wordEnds is the chance that a word ends after any one letter.
	wordEnds = 1.0 / 8
	// surelyWord is the wordlikeness of what the spelling cannot judge.
	surelyWord = 64
)

var knownSpelling = sync.OnceValue(func() *spelling {
	s, seen := &spelling{numbers: map[letter]uint8{}}, map[uint64]bool{}
	names, _ := fs.Glob(lexiconFiles, "lexicon/*.txt") // the pattern is valid
	for _, name := range names {
		source, _ := lexiconFiles.ReadFile(name) // embedded files always read
		for rest := fold(nil, string(source)); len(rest) > 0; {
			var word []letter
			if word, rest = cutWord(rest); len(word) >= 3 && !seen[hashWord(word)] {
				seen[hashWord(word)] = true
				s.learn(word)
			}
		}
	}
	return s
})

func (s *spelling) learn(word []letter) {
	var before [2]uint8
	for i := range len(word) + 1 {
		var next uint8
		if i < len(word) {
			l := word[i]
			if free := 27 + len(s.numbers); s.number(l) == 0 && l.is(nonLatin) && l.width() == 1 && free <= math.MaxUint8 {
				s.numbers[l&(runeBits|nonLatin)] = uint8(free)
			}
			if next = s.number(l); next == 0 {
				return
			}
		}
		if i > 0 {
			if s.triples[before[0]] == nil {
				s.triples[before[0]] = new([256]*followers)
			}
			after := &s.triples[before[0]][before[1]]
			if *after == nil {
				*after = new(followers)
			}
			(*after).add(next)
			s.pairs[before[1]].add(next)
		}
		before = [2]uint8{before[1], next}
	}
}

// number returns 0 for a letter that the spelling does not know.
func (s *spelling) number(l letter) uint8 {
	if r := l.rune(); 'a' <= r && r <= 'z' && !l.is(nonLatin) {
		return uint8(r - 'a' + 1)
	}
	return s.numbers[l&(runeBits|nonLatin)]
}

// chance is that of a letter coming after two others, given its chance in a random string.
func (s *spelling) chance(before [2]uint8, next uint8, random float32) float32 {
	chance := s.pairs[before[1]].chance(next, random)
	if row := s.triples[before[0]]; row != nil {
		return row[before[1]].chance(next, chance)
	}
	return chance
}

// wordlikeness is how many bits likelier some letters are as a word than as a random string.
// Of all random strings, about one in 2^n at most has n or more.
func wordlikeness(word []letter) int8 {
	s, odds := knownSpelling(), 1.0
	var before [2]uint8
	for i, l := range word[:min(len(word), 40)] {
		next := s.number(l)
		if next == 0 {
			return surelyWord
		}
		if i > 0 {
			const even = (1 - wordEnds) / alphabetSize
			odds *= float64(s.chance(before, next, even) / even)
		}
		before = [2]uint8{before[1], next}
	}
	odds *= float64(s.chance(before, 0, wordEnds) / wordEnds)
	return int8(max(1-surelyWord, min(surelyWord, math.Ilogb(odds))))
}
