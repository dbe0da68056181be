package importer

import (
	"cmp"
	"maps"
	"slices"

	"postern/intake/page"
	"postern/internal/db"
	"postern/internal/reader"
)

// maxComment bounds a comment's name and text, with the source that it was rendered
// from. It is four times what WordPress stores.
const maxComment = 256 << 10

// place is where a thread of the source lands.
type place struct {
	link    string // as the source has it
	address reader.Text
	skip    Reason
}

// plan gives each comment its page and parent, counts those to skip, and returns the
// others oldest first, except that a parent always comes before its replies.
func (j *job) plan() ([]*entry, error) {
	type identity struct {
		id key
		at db.Time
	}
	var (
		places = map[key]*place{}
		counts = map[string]int{}
		seen   = make(map[identity]bool, len(j.entries))
		byID   = make(map[key]*entry, len(j.entries))
	)
	for i, e := range j.entries {
		if e.place = places[e.thread]; e.place == nil {
			var err error
			if e.place, err = j.locate(e.thread); err != nil {
				return nil, err
			}
			places[e.thread] = e.place
		}
		if e.skip = cmp.Or(e.skip, e.place.skip); e.skip == 0 && seen[identity{e.id, e.at}] {
			e.skip = Repeated
		}
		if bytes := int(e.texts.size + j.authors[e.author].size); e.skip == 0 && bytes > maxComment {
			e.skip = TooLarge
			j.report.TooLarge = append(j.report.TooLarge, LargeComment{Number: i + 1, Date: e.at.Time(), Bytes: bytes})
		}
		if first := byID[e.id]; first == nil || first.skip != 0 {
			byID[e.id] = e
		}
		if e.skip != 0 {
			j.report.skip(e.skip)
			continue
		}
		seen[identity{e.id, e.at}] = true
		counts[e.place.address.Reveal()]++
	}
	for _, address := range slices.Sorted(maps.Keys(counts)) {
		j.report.Pages = append(j.report.Pages, Page{reader.New(address), counts[address]})
	}
	for _, e := range j.entries {
		if e.parentID != 0 {
			e.parent = byID[e.parentID]
		}
	}
	slices.SortStableFunc(j.entries, func(a, b *entry) int { return cmp.Compare(a.at, b.at) })
	return parentsFirst(j.entries), nil
}

func (j *job) locate(k key) (*place, error) {
	t, found := j.threads[k]
	if !found {
		return &place{skip: NoPage}, nil
	}
	p := &place{skip: t.skip}
	if owner, found := j.threads[t.follows]; t.follows != 0 && (!found || owner.skip != 0) {
		p.skip = NotPublic
	}
	if err := j.get(t.link, &p.link); err != nil || p.skip != 0 {
		return p, err
	}
	var invalid error
	if p.address, invalid = page.Parse(p.link, j.Site.PageKeys); invalid == nil {
		p.address, invalid = j.Paths.apply(p.address)
	}
	if invalid != nil {
		*p = place{skip: NoPage}
	}
	return p, nil
}

const (
	unseen = iota
	climbing
	placed
)

// parentsFirst drops the skipped entries. A reply to one of them passes to the nearest
// ancestor that is kept. A reply whose parent is on another page, or that would close
// a circle, loses its parent.
func parentsFirst(entries []*entry) []*entry {
	order := make([]*entry, 0, len(entries))
	var line []*entry // a comment and its ancestors that are not placed yet
	for _, e := range entries {
		for line = line[:0]; e != nil && e.mark == unseen; e = e.parent {
			e.mark = climbing
			line = append(line, e)
			if e.parent != nil && e.parent.mark == climbing {
				e.parent = nil
			}
		}
		for _, e := range slices.Backward(line) {
			e.mark = placed
			if e.parent != nil && e.parent.skip != 0 {
				e.parent = e.parent.parent
			}
			if e.skip != 0 {
				continue
			}
			if e.parent != nil && e.parent.place.address.Reveal() != e.place.address.Reveal() {
				e.parent = nil
			}
			order = append(order, e)
		}
	}
	return order
}
