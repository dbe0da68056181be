package detect

import (
	"encoding/binary"
	"errors"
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
	printBytes = printBits/8 + 4*keyCount
)

// Print is a sketch of a text, for finding its near-copies. The zero Print
// stands for a text too short to tell; it has no keys and resembles nothing.
type Print struct {
	grams [printBits / 64]uint64 // one bit for each short run of letters
	keys  [keyCount]uint32       // the least hashes of the long runs
}

// Sketch returns the print of a cleaned text. Case, accents, look-alike
// letters, spacing, punctuation, emoji and the value of numbers do not count.
func Sketch(cleaned string) Print {
	var (
		letters [commentLetters]letter
		buffer  [printUnits + 1]rune
		p       Print
	)
	text := appendUnits(buffer[:0], fold(letters[:0], cleaned))
	if len(text) < leastUnits {
		return p
	}
	for i := range p.keys {
		p.keys[i] = math.MaxUint32
	}
	for i := range len(text) - shortGram + 1 {
		h := hashUnits(0, text[i:i+shortGram])
		p.grams[h%printBits/64] |= 1 << (h % 64)
		if i+longGram > len(text) {
			continue
		}
		h = hashUnits(h, text[i+shortGram:i+longGram])
		for k := range p.keys {
			p.keys[k] = min(p.keys[k], uint32(mix(h, uint64(k))>>32))
		}
	}
	return p
}

// appendUnits appends what prints are made of: the letters of all words but
// numbers, twice for a character that says as much as two.
func appendUnits(dst []rune, text []letter) []rune {
	for len(text) > 0 {
		var word []letter
		word, text = cutWord(text)
		if isNumber(word) {
			continue
		}
		for _, l := range word {
			if len(dst) >= printUnits {
				return dst
			}
			dst = append(dst, unleet(l.rune()))
			if l.width() > 1 {
				dst = append(dst, l.rune())
			}
		}
	}
	return dst
}

func hashUnits(h uint64, units []rune) uint64 {
	for _, u := range units {
		h = mix(h, uint64(u))
	}
	return h
}

// Keys returns the values to index and look up a print by. Near-copies very
// likely share one; texts that share one must still pass [Similar].
func (p Print) Keys() []int64 {
	if p == (Print{}) {
		return nil
	}
	keys := make([]int64, keyCount)
	for i, key := range p.keys {
		keys[i] = int64(i)<<32 | int64(key)
	}
	return keys
}

// Similar reports whether two prints come from near-copies. Short texts must
// agree more closely than long ones, since they agree more often by chance.
func Similar(a, b Print) bool {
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
	return 2*shared/total >= min(0.9, 0.35+14/total)
}

// gramsBehind estimates how many distinct runs it took to set so many bits.
func gramsBehind(ones int) float64 {
	return -printBits * math.Log1p(-float64(ones)/(printBits+1))
}

// MarshalBinary returns the stored form of p: 176 bytes, or none for the zero Print.
func (p Print) MarshalBinary() ([]byte, error) {
	data := make([]byte, 0, printBytes)
	if p == (Print{}) {
		return data, nil
	}
	for _, word := range p.grams {
		data = binary.LittleEndian.AppendUint64(data, word)
	}
	for _, key := range p.keys {
		data = binary.LittleEndian.AppendUint32(data, key)
	}
	return data, nil
}

// UnmarshalBinary reads what [Print.MarshalBinary] wrote.
func (p *Print) UnmarshalBinary(data []byte) error {
	*p = Print{}
	if len(data) == 0 {
		return nil
	}
	if len(data) != printBytes {
		return errors.New("detect: not a stored print")
	}
	for i := range p.grams {
		p.grams[i] = binary.LittleEndian.Uint64(data[8*i:])
	}
	for i := range p.keys {
		p.keys[i] = binary.LittleEndian.Uint32(data[printBits/8+4*i:])
	}
	return nil
}
