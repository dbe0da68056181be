package sanitize

import "strings"

// edit replaces text[start:end]. A step returns its edits in order, without overlap.
type edit struct {
	start, end int
	with       string
	cause      cause
}

// cause is a Kind in one byte.
type cause uint8

const (
	respelled cause = iota // nothing is lost
	causeInvisible
	causeLink
	causeMarks
)

var kinds = [...]Kind{causeInvisible: KindInvisible, causeLink: KindLink, causeMarks: KindExcessMarks}

// draft is a text under cleaning that remembers where its bytes came from.
// It allocates nothing until it is edited.
type draft struct {
	text   string
	origin []int   // for each byte of text, and for its end, an offset in the original
	lost   []cause // for each byte of the original, the first reason to remove it
}

// apply makes the edits and reports whether there were any.
func (d *draft) apply(edits []edit) bool {
	if len(edits) == 0 {
		return false
	}
	if d.origin == nil {
		d.lost = make([]cause, len(d.text))
	}
	var text strings.Builder
	text.Grow(len(d.text))
	origin := make([]int, 0, len(d.text)+1)
	done := 0
	for _, e := range edits {
		text.WriteString(d.text[done:e.start])
		text.WriteString(e.with)
		origin = d.appendOrigins(origin, done, e.start)
		for range len(e.with) {
			origin = append(origin, d.originOf(e.start))
		}
		for i := d.originOf(e.start); i < d.originOf(e.end); i++ {
			if d.lost[i] == respelled {
				d.lost[i] = e.cause
			}
		}
		done = e.end
	}
	text.WriteString(d.text[done:])
	d.text, d.origin = text.String(), d.appendOrigins(origin, done, len(d.text)+1)
	return true
}

func (d *draft) originOf(i int) int {
	if d.origin == nil {
		return i
	}
	return d.origin[i]
}

func (d *draft) appendOrigins(dst []int, from, to int) []int {
	if d.origin != nil {
		return append(dst, d.origin[from:to]...)
	}
	for i := from; i < to; i++ {
		dst = append(dst, i)
	}
	return dst
}

func (d *draft) removals() (all []Removal) {
	for i, cause := range d.lost {
		switch {
		case cause == respelled:
		case i > 0 && d.lost[i-1] == cause:
			all[len(all)-1].End++
		default:
			all = append(all, Removal{Start: i, End: i + 1, Kind: kinds[cause]})
		}
	}
	return all
}
