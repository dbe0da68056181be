package overlap

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"postern/internal/words"
)

// place is a word of a document.
type place struct {
	document int
	Span
}

// locate turns ranges of letters into ranges of bytes. It reads the documents
// again, which is cheaper than keeping an offset for every word.
func locate(documents []string, all letters, hits []hit) []Finding {
	if len(hits) == 0 {
		return nil
	}
	wanted := make([]uint32, 0, 2*len(hits))
	for i := range hits {
		hits[i] = all.trim(hits[i])
		wanted = append(wanted, hits[i].start, hits[i].end-1)
	}
	slices.Sort(wanted)
	wanted = slices.Compact(wanted)

	places := make([]place, 0, len(wanted))
	var l letters
	passed := 0
	for i, document := range documents {
		eachView(document, func(view string, offset int) {
			words.Each(view, func(word []byte, start, end int) bool {
				l = l[:0].addWord(word)
				for passed += len(l); len(places) < len(wanted) && int(wanted[len(places)]) < passed; {
					places = append(places, place{i, Span{offset + start, offset + end}})
				}
				return len(places) < len(wanted)
			})
			passed++ // the boundary
		})
	}

	findings := make([]Finding, len(hits))
	for i, h := range hits {
		first, _ := slices.BinarySearch(wanted, h.start)
		last, _ := slices.BinarySearch(wanted, h.end-1)
		findings[i] = Finding{*h.source, places[first].document, Span{places[first].Start, places[last].End}, all[h.start:h.end].key()}
	}
	return findings
}

// trim drops the few letters of a neighbouring word that a passage shares by chance.
func (l letters) trim(h hit) hit {
	const chance = 4
	for at := h.start; at <= h.start+chance; at++ {
		if l[at]&wordStart != 0 {
			h.start = at
			break
		}
	}
	for at := h.end; at >= h.end-chance; at-- {
		if l[at]&wordStart != 0 || l[at] == boundary {
			h.end = at
			break
		}
	}
	return h
}

func (l letters) key() string {
	sum := sha256.Sum256(l.bare())
	return hex.EncodeToString(sum[:8])
}

// joinRepeats makes one finding of those that overlap and have one source, as the
// cleaned and the original text do, and the views of a document.
func joinRepeats(findings []Finding) []Finding {
	slices.SortFunc(findings, func(a, b Finding) int {
		return cmp.Or(strings.Compare(a.ID, b.ID), cmp.Compare(a.Field, b.Field), a.Document-b.Document,
			a.Start-b.Start, b.End-a.End, strings.Compare(a.Key, b.Key))
	})
	joined := findings[:0]
	for _, f := range findings {
		if n := len(joined); n > 0 {
			last := &joined[n-1]
			if f.ID == last.ID && f.Field == last.Field && f.Document == last.Document && f.Start < last.End {
				last.End = max(last.End, f.End)
				continue
			}
		}
		joined = append(joined, f)
	}
	return joined
}
