package triage

import (
	"context"
	"hash/maphash"
	"slices"

	"postern/moderation"
	"postern/moderation/detect"
)

const (
	// recentTexts is how many distinct texts a new post is compared with. A wave of
	// spam is close together in time, and an index of every text on disk would cost
	// several random writes for each post.
	recentTexts = 8192

	// recentCopies is how many near-copies are kept from step to step, to be grouped again with
	// the new ones. The older half only bears on the rest: its own companions may be gone.
	recentCopies = 2048
)

// recent finds near-copies among the latest texts. It holds hashes of them, not their words.
type recent struct {
	texts [recentTexts]recentText // a ring
	next  uint16
	// byKey leads to the last text that had a key. A print has several, so one that
	// another key overwrites does no harm.
	byKey [16 * recentTexts]uint16
	seed  maphash.Seed

	copies []*recentPost // those that have a near-copy, in the order in which it was found

	newest moderation.Key // that it has seen
	erased int64          // as in state; when that changes, it starts afresh
	step   int64          // the last one whose groups it knows
}

type recentText struct {
	print detect.Print
	ends  detect.Ends
	post  *recentPost
}

func (t *recentText) related(other *recentText) bool {
	return t.ends.Related(other.ends) || detect.Related(t.print, other.print)
}

type recentPost struct {
	key    moderation.Key
	site   string
	traits detect.Traits
	membership
	listed bool // among the copies
	fixed  bool // it stays in its group, or out of any
}

func (r *recent) slot(site, key uint64) *uint16 {
	return &r.byKey[maphash.Comparable(r.seed, key^site)%uint64(len(r.byKey))]
}

// add remembers a post. If it has near-copies, they and it are listed among the copies.
// It returns nil for a post that is never grouped.
func (r *recent) add(s *moderation.Submission) *recentPost {
	r.newest = max(r.newest, s.Key)
	if s.Origin == moderation.FromStaff {
		return nil
	}
	p := &recentPost{key: s.Key, site: s.Site, traits: detect.TraitsOf(comparedText(s), s.Name().Reveal(), LinkHost(s).Reveal(), s.Signals)}
	text := recentText{detect.Sketch(comparedText(s)), p.traits.Ends(), p}
	site, keys, novel := maphash.String(r.seed, s.Site), append(text.print.Keys(), text.ends.Keys()...), false
	if len(keys) == 0 {
		return nil
	}
	var alike []*recentPost
	for _, key := range keys {
		switch other := &r.texts[*r.slot(site, uint64(key))]; {
		case slices.Contains(alike, other.post):
		case other.post != nil && other.post.site == p.site && other.post.key != p.key && text.related(other):
			alike = append(alike, other.post)
		default:
			novel = true
		}
	}
	for _, other := range alike {
		r.list(other)
		r.list(p)
	}
	if novel {
		r.texts[r.next] = text
		for _, key := range keys {
			*r.slot(site, uint64(key)) = r.next
		}
		r.next = (r.next + 1) % recentTexts
	}
	return p
}

func (r *recent) list(p *recentPost) {
	if !p.listed {
		p.listed, p.fixed, r.copies = true, p.fixed && p.group != 0, append(r.copies, p)
	}
}

// trim keeps the latest copies.
func (r *recent) trim() {
	for _, p := range r.copies[:max(0, len(r.copies)-recentCopies/2)] {
		p.fixed = true
	}
	dropped := max(0, len(r.copies)-recentCopies)
	for _, p := range r.copies[:dropped] {
		p.listed = false
	}
	r.copies = slices.Delete(r.copies, 0, dropped)
}

// recallTexts adds to this process's memory of texts the last of those
// that another process analysed, or this one before a restart.
func (u *update) recallTexts(ctx context.Context) error {
	x := u.index
	if x.recent == nil || x.recent.erased != u.Erased {
		x.recent = &recent{erased: u.Erased, seed: maphash.MakeSeed()}
	}
	r := x.recent
	if r.newest >= u.Newest {
		return nil
	}
	missed, err := x.store.Keys(ctx, nil, moderation.Filter{}, moderation.Range{Above: r.newest, Below: u.Newest + 1, Reverse: true, Limit: recentCopies})
	if err != nil {
		return err
	}
	slices.Reverse(missed)
	err = x.eachAnalysed(ctx, u, missed, func(s *moderation.Submission, stored post) {
		if p := r.add(s); p != nil {
			p.membership, p.fixed = stored.membership, len(missed) == recentCopies && s.Key < missed[recentCopies/2]
		}
	})
	r.newest = u.Newest
	r.trim()
	return err
}
