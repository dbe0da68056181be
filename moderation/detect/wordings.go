package detect

import (
	"cmp"
	"math"
	"slices"
)

// A wording is the posts that were made from one text.
type wording struct {
	posts       []*candidate
	core        int  // the weight of the words that most of them have
	commonplace bool // many of them go on in words of their own, as people do
}

// A search is one pass over the words, for wordings of one size.
type search struct {
	leastPosts, mostPosts int     // that have the word from which the search starts
	core, recurring       float64 // the least shares of their text that is the core, and that a tenth of them have
}

// searches find waves, then a few close copies, then waves in which most words are spun, and then a few loose copies.
var searches = []search{
	{leastPosts: leastWave, mostPosts: math.MaxInt, core: 1.0 / 3},
	{leastPosts: 2, mostPosts: 2 * leastWave, core: 3.0 / 4},
	{leastPosts: 2 * leastWave, mostPosts: math.MaxInt, core: 1.0 / 8, recurring: 2.0 / 3},
	{leastPosts: 2, mostPosts: 2 * leastWave, core: 1.0 / 3},
}

const (
	// searchEffort bounds a search, in readings of all the posts.
	searchEffort = 48
	// leadWords is how many of a core's words are looked up to find the posts that have it.
	leadWords = 4

	leastCoreWeight = 8
)

// A vocabulary numbers the words of some posts, and knows which posts have each.
type vocabulary struct {
	words  []entry
	posts  int // how many there are
	size   int // the words of all the posts
	effort int // what the search has left
}

type entry struct {
	term
	posts             []*candidate
	tally, inCampaign int // zero between uses
}

// findWordings gives each post at most one wording. It takes the words in turn, the most
// frequent first, and asks whether the posts that have one share many others too.
func (v *vocabulary) findWordings() (found []*wording) {
	var frequent []int32
	for word := range v.words {
		if len(v.words[word].posts) > 1 {
			frequent = append(frequent, int32(word))
		}
	}
	slices.SortFunc(frequent, func(a, b int32) int { return v.byFrequency(b, a) })
	for _, s := range searches {
		v.effort = searchEffort * v.size
		for _, word := range frequent {
			if v.effort < 0 {
				break
			}
			if w := v.wordingAround(word, s); w != nil {
				for _, p := range w.posts {
					p.wording = w
				}
				found = append(found, w)
			}
		}
	}
	return found
}

// wordingAround starts from the posts that have a word. They may be an odd sample of a wording, so it gathers
// twice, and they may share only common words, so each set must have a core. It returns nil if one has none.
func (v *vocabulary) wordingAround(word int32, s search) *wording {
	w := &wording{posts: v.unplaced([]int32{word})}
	if len(w.posts) > s.mostPosts {
		return nil
	}
	for round := 0; ; round++ {
		core := v.coreOf(w.posts, s)
		if core == nil {
			return nil
		}
		if round == 2 {
			return w
		}
		v.gather(w, core)
	}
}

func vocabularyOf(posts []*candidate) *vocabulary {
	v, numbers := &vocabulary{posts: len(posts)}, map[term]int32{}
	for _, p := range posts {
		p.words, p.sequence = make([]int32, 0, len(p.terms)), make([]int32, 0, len(p.terms))
		for _, t := range p.terms {
			number, known := numbers[t.plain()]
			if !known {
				number = int32(len(v.words))
				numbers[t.plain()], v.words = number, append(v.words, entry{term: t.plain()})
			}
			p.sequence = append(p.sequence, number)
			if e := &v.words[number]; len(e.posts) == 0 || e.posts[len(e.posts)-1] != p {
				e.posts, p.words, p.distinct = append(e.posts, p), append(p.words, number), p.distinct+t.weight()
			}
		}
		v.size += len(p.words)
	}
	return v
}

// byFrequency does not depend on the order of the posts.
func (v *vocabulary) byFrequency(a, b int32) int {
	return cmp.Or(cmp.Compare(len(v.words[a].posts), len(v.words[b].posts)), cmp.Compare(v.words[a].term, v.words[b].term))
}

// unplaced returns the posts that have one of the words and no wording yet.
func (v *vocabulary) unplaced(words []int32) (posts []*candidate) {
	for _, word := range words {
		for _, p := range v.words[word].posts {
			if p.wording == nil && !p.listed {
				p.listed, posts = true, append(posts, p)
			}
		}
	}
	for _, p := range posts {
		p.listed = false
	}
	return posts
}

// gather replaces a wording's posts by all that have half of a core.
func (v *vocabulary) gather(w *wording, core []int32) {
	w.core = 0
	for _, word := range core {
		e := &v.words[word]
		e.tally, w.core = e.weight(), w.core+e.weight()
	}
	slices.SortFunc(core, v.byFrequency)
	w.posts = slices.DeleteFunc(v.unplaced(core[:min(len(core), leadWords)]), func(p *candidate) bool {
		p.missing, v.effort = w.core, v.effort-len(p.words)
		for _, word := range p.words {
			p.missing -= v.words[word].tally
		}
		return 2*p.missing > w.core
	})
	for _, word := range core {
		v.words[word].tally = 0
	}
}

// coreOf returns the words that more than three in five of the posts have, or nil if the search asks for more.
func (v *vocabulary) coreOf(posts []*candidate, s search) (core []int32) {
	if len(posts) < s.leastPosts {
		return nil
	}
	v.eachWord(posts, func(e *entry) { e.tally++ })
	var weight, recurring, total int
	for _, p := range posts {
		for _, word := range p.words {
			e := &v.words[word]
			if 5*e.tally > 3*len(posts) {
				core, weight = append(core, word), weight+e.weight()
			}
			if e.tally >= max(3, len(posts)/10) {
				recurring += e.tally * e.weight()
			}
			e.tally = 0
		}
		total, v.effort = total+p.distinct, v.effort-len(p.words)
	}
	if weight < leastCoreWeight || float64(weight*len(posts)) < s.core*float64(total) || float64(recurring) < s.recurring*float64(total) {
		return nil
	}
	return core
}

// eachWord visits a word's entry once for each of the posts that has it.
func (v *vocabulary) eachWord(posts []*candidate, visit func(*entry)) {
	for _, p := range posts {
		for _, word := range p.words {
			visit(&v.words[word])
		}
	}
}
