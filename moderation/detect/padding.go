package detect

import (
	"math/bits"
	"slices"
)

// Padding is what a spammer adds to make each post differ: a number, symbols, or a random string that hardly
// another post has, be it the host of a link. No post shows that by itself; many that have it alike do.
type padding struct {
	piece
	position position
}

// A position is where padding stands.
type position uint8

const (
	beforeText position = iota
	afterText
	withinText
	asHost
)

// mostWithRareWord is how many posts can have a word that is rare: a post may be sent twice.
const mostWithRareWord = 2

// leastWithin is the least length of padding within a text. A shorter number is a price or a count.
const leastWithin = 5

// A style is padding of one sort in one position.
type style struct {
	position position
	sort     alphabet // anyLetters, or else the whole alphabet
}

func (p padding) style() style {
	if p.alphabet&anyLetters != 0 {
		return style{p.position, anyLetters}
	}
	return style{p.position, p.alphabet}
}

// A pattern counts what stands in the position of one style, in posts that have nothing else of their own.
type pattern struct {
	spelled   map[alphabet]int // those with a part that is only letters
	lengths   []uint8          // of those that are random, in order
	alphabets map[alphabet]int
	parts     map[uint8]int
}

// least is how many pieces must have something for it to be part of the pattern.
func (s *pattern) least() int { return 1 + quorum(len(s.lengths))/2 }

func (s *pattern) usualLengths() (shortest, longest int) {
	return int(s.lengths[s.least()-1]), int(s.lengths[len(s.lengths)-s.least()])
}

// fitsButForLength reports whether a number may be one of the few far shorter ones among numbers
// that vary in length. Within a text, where only short posts set the pattern, they are taken to vary.
func (s *pattern) fitsButForLength(t padding) bool {
	shortest, longest := s.usualLengths()
	return t.alphabet&anyLetters == 0 && (shortest < longest || t.position == withinText) && s.parts[t.parts] >= s.least()
}

// fits reports whether a piece is like the random ones in length, alphabet and parts. It may look
// more like a word than they do, as far as chance explains among so many.
func (s *pattern) fits(t piece) bool {
	least := s.least()
	shortest, longest := s.usualLengths()
	return s.alphabets[t.alphabet] >= least && s.parts[t.parts] >= least &&
		shortest <= int(t.length) && int(t.length) <= longest+(longest-shortest)/4 &&
		int(t.wordlikeness) < max(0, bits.Len(uint(s.spelled[t.alphabet]))-5)
}

// removePadding takes the padding of waves out of their posts, and notes which posts lack it.
func (v *vocabulary) removePadding(posts []*candidate) {
	hosts := map[uint32]int{}
	for _, p := range posts {
		hosts[p.host]++
	}
	for _, p := range posts {
		p.padding = v.possiblePadding(p, p.host != 0 && hosts[p.host] <= mostWithRareWord)
	}
	patterns := v.patternsOf(posts)
	fits := func(pad padding) bool { s := patterns[pad.style()]; return s != nil && s.fits(pad.piece) }
	for _, p := range posts {
		p.hasRandom = slices.ContainsFunc(p.padding, padding.isRandom)
		p.nearlyPadded = slices.ContainsFunc(p.padding, func(pad padding) bool {
			if s := patterns[pad.style()]; s != nil && s.fitsButForLength(pad) {
				return true
			}
			return pad.position == withinText && (fits(padding{pad.piece, beforeText}) || fits(padding{pad.piece, afterText}))
		})
		p.padding = slices.DeleteFunc(p.padding, func(pad padding) bool { return !fits(pad) })
		for _, pad := range slices.Backward(p.padding) {
			v.remove(p, int(pad.from), int(pad.to))
		}
	}
	if len(patterns) > 0 {
		unsignalled, signalled := partition(posts, func(p *candidate) bool { return p.signals == 0 })
		v.findPaddedWords(unsignalled)
		v.findPaddedWords(signalled)
	}
}

// possiblePadding returns each row of numbers, symbols and rare words near the ends of p.
func (v *vocabulary) possiblePadding(p *candidate, rareHost bool) (found []padding) {
	for _, t := range p.pieces {
		switch last := len(found) - 1; {
		case t.from < t.to && !v.isRare(p.sequence[t.from]):
		case last >= 0 && found[last].to == t.from:
			found[last].piece = found[last].join(t)
		default:
			found = append(found, padding{t, withinText})
		}
	}
	for i, pad := range found {
		if pad.from == 0 {
			found[i].position = beforeText
		} else if int(pad.to) == len(p.terms) {
			found[i].position = afterText
		}
	}
	found = slices.DeleteFunc(found, func(pad padding) bool {
		return int(pad.to-pad.from) == len(p.terms)
	})
	if rareHost {
		found = append(found, padding{p.hostPiece, asHost})
	}
	return found
}

func (v *vocabulary) isRare(word int32) bool { return len(v.words[word].posts) <= mostWithRareWord }

// patternsOf returns the patterns of the styles that a wave has. Where many of a style's pieces look like
// words, they may be what people wrote, and it has none.
func (v *vocabulary) patternsOf(posts []*candidate) map[style]*pattern {
	pieces, padded := map[style][]piece{}, 0
	for _, p := range posts {
		if len(p.padding) == 0 || v.hasOtherRareWord(p) {
			continue
		}
		padded++
		for _, pad := range p.padding {
			if pad.position != withinText || p.length <= shortText && pad.length >= leastWithin {
				pieces[pad.style()] = append(pieces[pad.style()], pad.piece)
			}
		}
	}
	patterns := map[style]*pattern{}
	for style, all := range pieces {
		all = withoutRepeated(all)
		if s := patternOf(all); len(s.lengths) >= max(leastWave, padded/25, 3*len(all)/4) {
			patterns[style] = s
		}
	}
	return patterns
}

// withoutRepeated drops the pieces that several posts have, if most are rare: readers repeat "888", and a generator does not.
func withoutRepeated(pieces []piece) []piece {
	posts := map[uint32]int{}
	for _, t := range pieces {
		posts[t.hash]++
	}
	if 2*len(posts) < len(pieces) {
		return pieces
	}
	return slices.DeleteFunc(pieces, func(t piece) bool { return posts[t.hash] > mostWithRareWord })
}

func patternOf(pieces []piece) *pattern {
	s := &pattern{spelled: map[alphabet]int{}, alphabets: map[alphabet]int{}, parts: map[uint8]int{}}
	for _, t := range pieces {
		if t.wordlikeness > -surelyWord {
			s.spelled[t.alphabet]++
		}
		if t.isRandom() {
			s.lengths = append(s.lengths, t.length)
			s.alphabets[t.alphabet]++
			s.parts[t.parts]++
		}
	}
	slices.Sort(s.lengths)
	return s
}

func (v *vocabulary) hasOtherRareWord(p *candidate) bool {
	for i, word := range p.sequence {
		if v.isRare(word) && !slices.ContainsFunc(p.padding, func(pad padding) bool { return int(pad.from) <= i && i < int(pad.to) }) {
			return true
		}
	}
	return false
}

// remove takes some rare terms out of a post.
func (v *vocabulary) remove(p *candidate, from, to int) {
	if from == to {
		return
	}
	for _, word := range p.sequence[from:to] {
		if e, at := &v.words[word], slices.Index(p.words, word); at >= 0 {
			p.words, p.distinct = slices.Delete(p.words, at, at+1), p.distinct-e.weight()
			e.posts = slices.DeleteFunc(e.posts, func(other *candidate) bool { return other == p })
		}
	}
	p.length -= weigh(p.terms[from:to])
	p.terms, p.sequence = slices.Concat(p.terms[:from], p.terms[to:]), slices.Delete(p.sequence, from, to) // the terms are the caller's
}

// findPaddedWords finds the posts whose words mostly come with padding.
func (v *vocabulary) findPaddedWords(posts []*candidate) {
	padded, plain := partition(posts, (*candidate).isPadded)
	v.eachWord(padded, func(e *entry) { e.tally++ })
	v.eachWord(plain, func(e *entry) { e.tally-- })
	for _, p := range posts {
		weight := 0
		for _, word := range p.words {
			if e := &v.words[word]; e.tally > 0 || v.isRare(word) {
				weight += e.weight()
			}
		}
		p.amongPadded = len(padded) > 0 && 4*weight > 3*p.distinct && slices.ContainsFunc(p.words, func(word int32) bool { return v.words[word].tally > mostWithRareWord })
	}
	v.eachWord(posts, func(e *entry) { e.tally = 0 })
}

func (p *candidate) isPadded() bool { return len(p.padding) > 0 }

func (p *candidate) inPaddedWave() bool { return p.isPadded() && p.amongPadded }

// lacksPadding reports whether p has none, where most posts with its words have. A link to the wave's host makes up for that.
func (p *candidate) lacksPadding() bool {
	return p.amongPadded && !p.isPadded() && !p.nearlyPadded && !p.sharesHost
}

// paddedWordings gives a wording to the padded posts that have none because they have too few words: one for each text.
func paddedWordings(posts []*candidate) (found []*wording) {
	left, _ := partition(posts, func(p *candidate) bool { return p.wording == nil && p.isPadded() })
	for _, posts := range splitBy(left, (*candidate).hashText) {
		w := &wording{posts: posts}
		for _, p := range posts {
			p.wording, p.missing = w, 0
		}
		found = append(found, w)
	}
	return found
}
