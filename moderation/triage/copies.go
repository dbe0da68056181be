package triage

import (
	"context"
	"hash/maphash"
	"slices"

	"postern/moderation"
	"postern/moderation/detect"
)

// recentTexts is how many distinct texts a new post is compared with. A wave of
// spam is close together in time, and an index of every text on disk would cost
// several random writes for each post.
const recentTexts = 8192

// recent finds near-copies among the latest texts. It holds their prints, not their words.
type recent struct {
	texts [recentTexts]recentText // a ring
	next  uint16
	// byKey leads to the last text that had a key. A print has several, so one that
	// another key overwrites does no harm.
	byKey [16 * recentTexts]uint16
	seed  maphash.Seed

	newest moderation.Key // that it has seen
	erased int64          // as in state; when that changes, it starts afresh
}

type recentText struct {
	print      detect.Print
	site       uint64
	key, group moderation.Key
}

func (r *recent) slot(t *recentText, key int64) *uint16 {
	return &r.byKey[maphash.Comparable(r.seed, uint64(key)^t.site)%uint64(len(r.byKey))]
}

// like returns the remembered texts that t is a near-copy of, and whether one of its keys leads to none.
func (r *recent) like(t *recentText) (alike []*recentText, novel bool) {
	for _, key := range t.print.Keys() {
		switch other := &r.texts[*r.slot(t, key)]; {
		case slices.Contains(alike, other):
		case other.site == t.site && other.key != t.key && detect.Similar(t.print, other.print):
			alike = append(alike, other)
		default:
			novel = true
		}
	}
	return alike, novel
}

func (r *recent) remember(t *recentText) {
	r.texts[r.next] = *t
	for _, key := range t.print.Keys() {
		*r.slot(t, key) = r.next
	}
	r.next = (r.next + 1) % recentTexts
}

// sketch returns nil for a post that is never grouped.
func (r *recent) sketch(s *moderation.Submission) *recentText {
	r.newest = max(r.newest, s.Key)
	t := &recentText{print: detect.Sketch(comparedText(s)), site: maphash.String(r.seed, s.Site), key: s.Key}
	if s.Origin == moderation.FromStaff || t.print == (detect.Print{}) {
		return nil
	}
	return t
}

// add puts a post into the oldest group that it resembles, along with the texts
// like it that were alone so far, and notes the group of each of them in joined.
func (r *recent) add(s *moderation.Submission, joined map[moderation.Key]moderation.Key) {
	t := r.sketch(s)
	if t == nil {
		return
	}
	alike, novel := r.like(t)
	for _, other := range alike {
		if other.group != 0 && (t.group == 0 || other.group < t.group) {
			t.group = other.group
		}
	}
	for _, other := range alike {
		if t.group == 0 {
			t.group = other.key
		}
		if other.group == 0 {
			other.group, joined[other.key] = t.group, t.group
		}
		joined[t.key] = t.group
	}
	if novel {
		r.remember(t)
	}
}

// recentTexts returns this process's memory of texts, after adding the last of those
// that another process analysed, or this one before a restart.
func (u *update) recentTexts(ctx context.Context) (*recent, error) {
	x := u.index
	if x.recent == nil || x.recent.erased != u.Erased {
		x.recent = &recent{erased: u.Erased, seed: maphash.MakeSeed()}
	}
	if x.recent.newest >= u.Newest {
		return x.recent, nil
	}
	missed, err := x.store.Keys(ctx, nil, moderation.Filter{}, moderation.Range{Above: x.recent.newest, Below: u.Newest + 1, Reverse: true, Limit: recentTexts / 4})
	if err != nil {
		return nil, err
	}
	slices.Reverse(missed)
	err = x.eachAnalysed(ctx, u, missed, func(s *moderation.Submission, p post) {
		if t := x.recent.sketch(s); t != nil {
			t.group = p.group
			x.recent.remember(t)
		}
	})
	x.recent.newest = u.Newest
	return x.recent, err
}
