package detect

import (
	"cmp"
	"slices"
)

// A wording is the posts that were made from one text.
type wording struct {
	posts       []*candidate
	core        int      // the weight of the words that most of them have
	commonplace bool     // many of them go on in words of their own, as people do
	campaign    *wording // leads, perhaps through others, to the wording that stands for its campaign
}

// A sweep is one search for wordings. Its core must be at least a share of their words.
type sweep struct {
	leastPosts int
	leastCore  float64
}

// sweeps find waves first, then waves with most words spun, then what few posts share.
var sweeps = []sweep{{leastWave, 1.0 / 3}, {leastWave, 1.0 / 8}, {2, 1.0 / 3}}

const (
	// searchEffort bounds the search for wordings, in readings of all the posts.
	searchEffort = 64
	// leadWords is how many of a core's words are looked up to find the posts that have it.
	leadWords = 4
)

// A vocabulary numbers the words of some posts, and knows which posts have each.
type vocabulary struct {
	words  []entry
	effort int // what is left of it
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
	for _, s := range sweeps {
		for _, word := range frequent {
			w := &wording{posts: v.unplaced([]int32{word})}
			for range 2 { // the first posts may be an odd sample of the wording
				v.gather(w, s)
			}
			if len(w.posts) >= s.leastPosts {
				for _, p := range w.posts {
					p.wording = w
				}
				found = append(found, w)
			}
			if v.effort < 0 {
				return found
			}
		}
	}
	return found
}

func vocabularyOf(posts []*candidate) *vocabulary {
	v, numbers := &vocabulary{}, map[term]int32{}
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
		v.effort += searchEffort * len(p.words)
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

// gather replaces a wording's posts by all that have half of their core. It leaves
// none if the core is too small a part of their words.
func (v *vocabulary) gather(w *wording, s sweep) {
	if len(w.posts) < s.leastPosts {
		return
	}
	core, total := v.coreOf(w.posts), 0
	for _, p := range w.posts {
		total += p.distinct
	}
	w.core = 0
	for _, word := range core {
		w.core += v.words[word].weight()
	}
	if w.core < leastUnits-2 || float64(w.core*len(w.posts)) < s.leastCore*float64(total) {
		w.posts = nil
		return
	}
	for _, word := range core {
		v.words[word].tally = v.words[word].weight()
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

// coreOf returns the words that more than three in five of the posts have.
func (v *vocabulary) coreOf(posts []*candidate) (core []int32) {
	enough := 3*len(posts)/5 + 1
	for _, p := range posts {
		for _, word := range p.words {
			if v.words[word].tally++; v.words[word].tally == enough {
				core = append(core, word)
			}
		}
		v.effort -= len(p.words)
	}
	v.eachWord(posts, func(e *entry) { e.tally = 0 })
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
