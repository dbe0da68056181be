package detect

import "slices"

// An honest compliment stands to the spam that borrows it as a part to the whole: the others
// with its words have a tail, or a link. The phrases at the two ends of a post show that.
const (
	phraseWeight  = 11 // and at least two words
	phrasesPerEnd = 10

	// The outermost phrases decide. Each has a vote for every other post that has it.
	votesPerPhrase = 10
	votesPerEnd    = 20

	// The weights that count as something more. A greeting is less than a sentence.
	fewWords = 10
	sentence = 18

	majority  = 0.55
	nearlyAll = 0.75
)

// The ends of a text.
const (
	textStart = iota
	textEnd
)

// A phrase is a few words of a post, and the weight of those between it and each end.
type phrase struct {
	hash   uint64
	margin [2]int
}

func phrasesOf(terms []term) []phrase {
	phrases, total, before := make([]phrase, 0, len(terms)), weigh(terms), 0
	for i, first := range terms {
		hash, weight := mix(0, uint64(first)), first.weight()
		for _, t := range terms[i+1:] {
			if hash, weight = mix(hash, uint64(t)), weight+t.weight(); weight >= phraseWeight {
				phrases = append(phrases, phrase{hash, [2]int{before, total - before - weight}})
				break
			}
		}
		before += first.weight()
	}
	return phrases
}

// A concordance knows where each phrase stands in some posts.
type concordance map[uint64]*places

// places holds a phrase's margins at each end, sorted, in the posts without signals and in those with.
type places struct {
	plain, signalled [2][]int
	last             *candidate
}

func concordanceOf(posts []*candidate) concordance {
	c := concordance{}
	for _, p := range posts {
		p.phrases = phrasesOf(p.shared)
		for _, ph := range p.phrases {
			at := c[ph.hash]
			if at == nil {
				at = new(places)
				c[ph.hash] = at
			}
			if at.last != p { // a post counts once
				at.last = p
				for end, margin := range ph.margin {
					at.peersOf(p)[end] = append(at.peersOf(p)[end], margin)
				}
			}
		}
	}
	for _, at := range c {
		for end := range at.plain {
			slices.Sort(at.plain[end])
			slices.Sort(at.signalled[end])
		}
	}
	return c
}

func (at *places) peersOf(p *candidate) *[2][]int {
	if p.signals != 0 {
		return &at.signalled
	}
	return &at.plain
}

// lacksWords reports whether most of the posts that end like p go on with a tail, or nearly all
// have a sentence more in front or in between. A link to the wave's host makes up for that.
func (c concordance) lacksWords(p *candidate) bool {
	longer := func(from, towards, by int) float64 {
		return c.share(p, from, 0, func(at *places, ph phrase) (some, all int) {
			peers := at.peersOf(p)[towards]
			noLonger, _ := slices.BinarySearch(peers, ph.margin[towards]+by)
			return len(peers) - noLonger, len(peers)
		})
	}
	return !p.sharesHost && (longer(textEnd, textEnd, fewWords) > majority || longer(textStart, textStart, sentence) > nearlyAll ||
		longer(textStart, textEnd, sentence) > nearlyAll && longer(textEnd, textStart, sentence) > majority)
}

// lacksSignal reports whether p has no signal, and most of the posts with its words have one.
func (c concordance) lacksSignal(p *candidate) bool {
	if p.signals != 0 {
		return false
	}
	signalled := func(at *places, _ phrase) (some, all int) {
		return len(at.signalled[textStart]), len(at.signalled[textStart]) + len(at.plain[textStart])
	}
	atStart := c.share(p, textStart, 0, signalled)
	return (atStart+c.share(p, textEnd, atStart, signalled))/2 > majority
}

// share returns the share that some posts are of all the others with the phrases at one end
// of p. The guess has one vote, and so stands where no other post has any of them.
func (c concordance) share(p *candidate, end int, guess float64, tally func(*places, phrase) (some, all int)) float64 {
	shares, allVotes := guess, 1
	for i := 0; i < min(len(p.phrases), phrasesPerEnd) && allVotes < votesPerEnd; i++ {
		ph := p.phrases[i]
		if end == textEnd {
			ph = p.phrases[len(p.phrases)-1-i]
		}
		if some, all := tally(c[ph.hash], ph); all > 1 {
			votes := min(all-1, votesPerPhrase)
			shares, allVotes = shares+float64(votes*some)/float64(all-1), allVotes+votes
		}
	}
	return shares / float64(allVotes)
}
