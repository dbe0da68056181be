package detect

import (
	"math"
	"math/bits"
)

const (
	printBits  = 1024
	printUnits = 512 // only so much of a text is read, which keeps the bits sparse
	leastUnits = 12  // anyone might write a shorter text
	shortGram  = 4   // the runs of letters that prints are compared by
	longGram   = 7   // the runs that they are looked up by
	keyCount   = 12
)

// Print is a sketch of a text, for finding its near-copies. The zero Print
// stands for a text too short to tell; it has no keys and resembles nothing.
type Print struct {
	grams [printBits / 64]uint64 // one bit for each short run of letters
	keys  [keyCount]uint32       // the long runs are dealt among these; each keeps its greatest hash
}

// Sketch returns the print of a cleaned text. Case, accents, look-alike
// letters, spacing, punctuation, emoji and the value of numbers do not count.
func Sketch(cleaned string) Print {
	var (
		letters [commentLetters]letter
		sketch  sketcher
	)
	for text := fold(letters[:0], cleaned); len(text) > 0 && sketch.units < printUnits; {
		var word []letter
		if word, text = cutWord(text); !isNumber(word) {
			sketch.add(word[:min(len(word), printUnits-sketch.units)])
		}
	}
	if sketch.units < leastUnits {
		return Print{}
	}
	return sketch.Print
}

// A sketcher makes a print of units: one for each letter, and two for a
// character that says as much as two.
type sketcher struct {
	Print
	units  int
	latest uint64 // a byte for each of the last units
}

func (s *sketcher) add(word []letter) {
	units, latest := s.units, s.latest
	for _, l := range word {
		code := mix(0, uint64(unleet(l.rune())))
		for range l.width() {
			units, latest, code = units+1, latest<<8|code>>56, code<<8
			if units >= shortGram {
				bit := mix(0, latest<<(64-8*shortGram)>>(64-8*shortGram)) >> 32 % printBits
				s.grams[bit/64] |= 1 << (bit % 64)
			}
			if units >= longGram {
				h := mix(0, latest<<(64-8*longGram)>>(64-8*longGram))
				key := &s.keys[h>>32*keyCount>>32]
				*key = max(*key, uint32(h))
			}
		}
	}
	s.units, s.latest = units, latest
}

// Keys returns the values to index and look up a print by. Near-copies very
// likely share one; texts that share one must still pass [Similar].
func (p Print) Keys() []int64 {
	if p == (Print{}) {
		return nil
	}
	keys := make([]int64, 0, keyCount)
	for i, key := range p.keys {
		if key != 0 {
			keys = append(keys, int64(i)<<32|int64(key))
		}
	}
	return keys
}

// Similar reports whether two prints come from near-copies. Short texts must
// agree more closely than long ones, since they agree more often by chance.
func Similar(a, b Print) bool { return agree(a, b, 14) }

// Related is [Similar], but lets short texts differ more, as padding makes them. It finds the posts to give to [Group].
func Related(a, b Print) bool { return agree(a, b, 3) }

// agree reports whether two prints share 35% of their runs, and so many more.
func agree(a, b Print, more float64) bool {
	var inA, inB, inEither int
	for i := range a.grams {
		inA += bits.OnesCount64(a.grams[i])
		inB += bits.OnesCount64(b.grams[i])
		inEither += bits.OnesCount64(a.grams[i] | b.grams[i])
	}
	if inA == 0 || inB == 0 {
		return false
	}
	total := gramsBehind(inA) + gramsBehind(inB)
	shared := total - gramsBehind(inEither)
	return 2*shared/total >= min(0.9, 0.35+more/total)
}

// gramsBehind estimates how many distinct runs it took to set so many bits.
func gramsBehind(ones int) float64 {
	return -printBits * math.Log1p(-float64(ones)/(printBits+1))
}
