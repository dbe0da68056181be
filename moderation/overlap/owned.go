package overlap

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"
)

const (
	// ownLetters is how much of a passage must be the reader's own when the rest is
	// the owner's. Less is what chance and markup add at the edges of a quotation.
	ownLetters = 16

	// runsPerPass bounds the memory for one reading of the owner's texts.
	runsPerPass = 1 << 21

	never = math.MaxInt64
)

// heldSince maps each run of leastRun letters to when the owner first had it.
// Unlike the index it forgets no copy, so no quotation of the owner is a finding.
type heldSince map[uint64]int64

// dropOwned returns the hits, by position, that the owner did not write first.
func (x *index) dropOwned(ctx context.Context, hits []hit, owner Owner) ([]hit, error) {
	slices.SortFunc(hits, func(a, b hit) int { return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(b.end, a.end)) })
	kept := hits[:0]
	for len(hits) > 0 {
		held, n := heldSince{}, 0
		for at := 0; n < len(hits) && len(held) < runsPerPass; n++ {
			first, end := x.runsTouching(hits[n])
			for at = max(at, first); at < end; at++ {
				held[x.run(x.letters[at:])] = never
			}
		}
		if err := x.readOwner(ctx, owner, held); err != nil {
			return nil, err
		}
		for _, h := range hits[:n] {
			if !x.owned(h, held) {
				kept = append(kept, h)
			}
		}
		hits = hits[n:]
	}
	return kept, nil
}

// runsTouching returns where the runs that overlap a hit begin. Those that reach
// beyond it count, since a quotation may take only the last words of an owner's text.
func (x *index) runsTouching(h hit) (first, end int) {
	return max(int(h.start)-leastRun+1, 0), min(int(h.end), len(x.letters)-leastRun+1)
}

func (x *index) readOwner(ctx context.Context, owner Owner, held heldSince) error {
	var l letters
	return owner(ctx, func(text string, since time.Time) error {
		eachView(unescape(text), func(view string, _ int) {
			l = l[:0].add(view)
			for at := 0; at+leastRun <= len(l); at++ {
				if key := x.run(l[at:]); held.after(key, since.UnixMicro()) {
					held[key] = since.UnixMicro()
				}
			}
		})
		return nil
	})
}

func (h heldSince) after(key uint64, moment int64) bool {
	since, wanted := h[key]
	return wanted && since > moment
}

func (x *index) owned(h hit, held heldSince) bool {
	arrived := h.source.Arrived.UnixMicro()
	if h.source.Field == Page { // readers can reach a page before the catalog does
		arrived = never - 1
	}
	first, end := x.runsTouching(h)
	own, ownersUntil := 0, int(h.start)
	for at := first; at < int(h.end) && own < ownLetters; at++ {
		if at < end && !held.after(x.run(x.letters[at:]), arrived) {
			ownersUntil = at + leastRun
		}
		if at >= ownersUntil {
			own++
		}
	}
	return own < ownLetters
}
