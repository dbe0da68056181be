package overlap

import (
	"encoding/binary"
	"math/bits"
	"math/rand/v2"
	"runtime"
	"slices"

	"postern/internal/progress"
)

// Two texts that share leastRun letters share an anchor: of every window of
// neighbouring seeds, each text picks the one with the lowest hash, which is
// known as winnowing. Spacing has no part in the choice.
const (
	seed     = 16
	window   = 7
	leastRun = seed + window - 1

	// A seed has at most crowd entries. Further copies are filed under the seed
	// and the one after it, and so on, so boilerplate cannot slow a search.
	crowd = 8
	depth = 3

	// leastSlots leaves a short text's table nearly empty, so that most searches end at their first slot.
	leastSlots = 1 << 14
)

// hasher is keyed, so that a stranger cannot write texts that collide.
type hasher [2]uint64

func newHasher() hasher { return hasher{rand.Uint64(), rand.Uint64()} }

// sum folds the seed that starts l into an earlier sum.
func (h hasher) sum(earlier uint64, l letters) uint64 {
	const mask = letterBits * 0x0101010101010101
	high, low := bits.Mul64(binary.LittleEndian.Uint64(l)&mask^h[0]^earlier, binary.LittleEndian.Uint64(l[8:])&mask^h[1])
	return (high ^ low) * 0x9E3779B97F4A7C15
}

// run hashes the leastRun letters that start l.
func (h hasher) run(l letters) uint64 { return h.sum(h.sum(0, l), l[leastRun-seed:]) }

// eachAnchor yields the positions of the anchors of l, in order.
func (h hasher) eachAnchor(l letters, yield func(at int)) {
	var recent [window + 1]uint64
	lowest, last := 0, -1
	for at := 0; at+seed <= len(l); at++ {
		recent[at&window] = h.sum(0, l[at:])
		if lowest <= at-window {
			lowest++
			for i := lowest + 1; i < at; i++ {
				if recent[i&window] < recent[lowest&window] {
					lowest = i
				}
			}
		}
		if recent[at&window] < recent[lowest&window] {
			lowest = at
		}
		if at >= window-1 && lowest != last {
			last = lowest
			yield(lowest)
		}
	}
}

// index finds the runs of letters that other texts share with its own. It is an
// open-addressed table, with the tags apart because most searches read only those.
type index struct {
	hasher
	letters letters
	tags    []uint16 // zero where a slot is free
	places  []uint32
}

func newIndex(l letters, bar *progress.Bar) *index {
	x := &index{hasher: newHasher(), letters: l}
	anchors := 0
	x.eachAnchor(l, func(int) { anchors++ })
	slots := max(anchors*3/2+1, leastSlots)
	x.tags, x.places = make([]uint16, slots), make([]uint32, slots)
	done := 0
	x.eachFetchedAnchor(l, func(at int) {
		if slot, tag := x.lookup(l[at:], func(int) {}); tag != 0 {
			x.tags[slot], x.places[slot] = tag, uint32(at)
		}
		if at-done > 1<<16 {
			bar.Add(int64(at - done))
			done = at
		}
	})
	return x
}

// eachFetchedAnchor is eachAnchor for a caller that looks each anchor up. It first
// reads the slots of several together, so that their cache misses overlap.
func (x *index) eachFetchedAnchor(l letters, yield func(at int)) {
	anchors := make([]int, 0, 32)
	flush := func() {
		var read uint16
		for _, at := range anchors {
			read |= x.tags[x.home(x.sum(0, l[at:]))]
		}
		runtime.KeepAlive(read)
		for _, at := range anchors {
			yield(at)
		}
		anchors = anchors[:0]
	}
	x.eachAnchor(l, func(at int) {
		if anchors = append(anchors, at); len(anchors) == cap(anchors) {
			flush()
		}
	})
	flush()
}

// home returns the first slot to try. It passes over the sum's top bits, which
// are low in an anchor.
func (x *index) home(sum uint64) uint64 {
	slot, _ := bits.Mul64(bits.RotateLeft64(sum, 20), uint64(len(x.tags)))
	return slot
}

// lookup yields the places that may begin as l does. It returns the slot and tag
// for one more, or a zero tag if there are enough.
func (x *index) lookup(l letters, yield func(place int)) (slot uint64, tag uint16) {
	var sum uint64
	for level := 0; level < depth && len(l) >= seed; level, l = level+1, l[seed:] {
		sum = x.sum(sum, l)
		slot, tag = x.home(sum), max(1, uint16(sum>>44)^uint16(sum))
		found := 0
		for x.tags[slot] != 0 && found < crowd {
			if x.tags[slot] == tag {
				found++
				yield(int(x.places[slot]))
			}
			if slot++; slot == uint64(len(x.tags)) {
				slot = 0
			}
		}
		if found < crowd {
			return slot, tag
		}
	}
	return 0, 0
}

// run is a stretch of letters that begins at place in the index and at start in another text.
type run struct{ place, start, length int }

// eachRun yields the longest runs, of leastRun letters or more, that l shares with the index.
func (x *index) eachRun(l letters, yield func(run)) {
	var open []run // those that reach the present anchor
	x.eachFetchedAnchor(l, func(at int) {
		open = slices.DeleteFunc(open, func(r run) bool { return r.start+r.length <= at })
		x.lookup(l[at:], func(place int) {
			if len(open) >= maxOpen || slices.ContainsFunc(open, func(r run) bool { return r.place-r.start == place-at }) {
				return
			}
			if r := x.extend(l, place, at); r.length >= leastRun {
				open = append(open, r)
				yield(r)
			}
		})
	})
}

// maxOpen bounds the runs followed at once, which only a text that repeats itself reaches.
const maxOpen = 256

func (x *index) extend(l letters, place, at int) run {
	before, after := 0, 0
	for at+after < len(l) && place+after < len(x.letters) && (l[at+after]^x.letters[place+after])&letterBits == 0 {
		after++
	}
	for after >= seed && before < min(at, place) && (l[at-before-1]^x.letters[place-before-1])&letterBits == 0 {
		before++
	}
	return run{place - before, at - before, before + after}
}
