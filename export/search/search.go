// Package search finds catalog entries by their words. An index is built from
// entries alone and never changes, so equal catalogs give equal answers.
package search

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"postern/export/catalog"
	"postern/internal/words"
)

// Ranking is BM25, with words outside the body counted several times.
const (
	saturation   = 1.2
	lengthEffect = 0.75

	titleCount   = 6
	summaryCount = 2
	prefixWorth  = 0.4 // of a word that only starts with the term
)

// Index is an inverted index of entries.
type Index struct {
	entries []*catalog.Entry
	terms   []*term   // sorted
	damping []float32 // of each entry, from its length
}

type term struct {
	text     string
	postings []posting // by entry
}

type posting struct {
	entry int32
	count float32
}

// New indexes every word, and in spaceless scripts every character and every pair.
func New(entries []*catalog.Entry) *Index {
	x := &Index{entries: entries, damping: make([]float32, len(entries))}
	byText := map[string]*term{}
	var total float32
	for i, e := range entries {
		count := func(text []byte, times float32) {
			t := byText[string(text)]
			if t == nil {
				t = &term{text: string(text)}
				byText[t.text], x.terms = t, append(x.terms, t)
			}
			if last := len(t.postings) - 1; last >= 0 && t.postings[last].entry == int32(i) {
				t.postings[last].count += times
			} else {
				t.postings = append(t.postings, posting{int32(i), times})
			}
		}
		add := func(text string, times float32) {
			var pair []byte // starts with the spaceless character before
			words.Each(text, func(word []byte, _, _ int) bool {
				count(word, times)
				x.damping[i]++
				if !words.Spaceless(word) {
					pair = pair[:0]
					return true
				}
				if len(pair) > 0 {
					count(append(pair, word...), times)
				}
				pair = append(pair[:0], word...)
				return true
			})
		}
		add(e.Title, titleCount)
		add(e.Summary+"\n"+e.Tags+"\n"+e.Path, summaryCount)
		add(e.Body, 1)
		total += x.damping[i]
	}
	for i, length := range x.damping {
		x.damping[i] = saturation * (1 - lengthEffect + lengthEffect*length*float32(len(entries))/max(total, 1))
	}
	slices.SortFunc(x.terms, func(a, b *term) int { return strings.Compare(a.text, b.text) })
	return x
}

// Find returns the best entries that match every term, and how many do.
func (x *Index) Find(query Query, limit int) (best []*catalog.Entry, total int) {
	var (
		scores = make([]float32, len(x.entries))
		counts = make([]float32, len(x.entries))
		hits   = make([]int, len(x.entries))
	)
	for _, wanted := range query {
		holders := x.count(wanted, counts)
		if holders == 0 {
			return nil, 0
		}
		rarity := float32(math.Log(1 + (float64(len(x.entries)-holders)+0.5)/(float64(holders)+0.5)))
		for i, count := range counts {
			if count > 0 {
				scores[i] += rarity * count / (count + x.damping[i])
				hits[i]++
			}
		}
	}
	var top []int
	for i, matched := range hits {
		if matched < len(query) {
			continue
		}
		total++
		if at, _ := slices.BinarySearchFunc(top, i, func(a, b int) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), a-b) }); at < limit {
			top = slices.Insert(top, at, i)
			top = top[:min(len(top), limit)]
		}
	}
	for _, i := range top {
		best = append(best, x.entries[i])
	}
	return best, total
}

// count sets how often each entry holds a term, and returns how many do.
func (x *Index) count(wanted string, counts []float32) (holders int) {
	clear(counts)
	first, _ := slices.BinarySearchFunc(x.terms, wanted, func(t *term, text string) int { return strings.Compare(t.text, text) })
	for _, t := range x.terms[first:] {
		if !matches(wanted, t.text) {
			break
		}
		worth := float32(1)
		if t.text != wanted {
			worth = prefixWorth
		}
		for _, p := range t.postings {
			if counts[p.entry] == 0 {
				holders++
			}
			counts[p.entry] += worth * p.count
		}
	}
	return holders
}
