package moderation

import (
	"context"
	"hash/maphash"
	"maps"
	"slices"

	"github.com/jmoiron/sqlx"

	"postern/internal/db"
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

	newest int64 // the highest seq that it has seen
	erased int   // submissions, by any process; when that changes, it starts afresh
	seed   maphash.Seed
}

type recentText struct {
	print      detect.Print
	site       uint64
	seq, group int64
}

func (r *recent) slot(t *recentText, key int64) *uint16 {
	return &r.byKey[maphash.Comparable(r.seed, uint64(key)^t.site)%uint64(len(r.byKey))]
}

// like returns the remembered texts that t is a near-copy of, and whether one of its keys leads to none.
func (r *recent) like(t *recentText) (alike []*recentText, novel bool) {
	for _, key := range t.print.Keys() {
		switch other := &r.texts[*r.slot(t, key)]; {
		case slices.Contains(alike, other):
		case other.site == t.site && other.seq != t.seq && detect.Similar(t.print, other.print):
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

func (r *recent) sketch(p *post) *recentText {
	r.newest = max(r.newest, p.seq)
	return &recentText{detect.Sketch(p.text.Reveal()), maphash.String(r.seed, p.site), p.seq, p.group}
}

// add puts a post into the oldest group that it resembles, along with the texts
// like it that were alone so far, and notes each of them in groups.
func (r *recent) add(p *post, groups map[int64]int64) {
	t := r.sketch(p)
	alike, novel := r.like(t)
	for _, other := range alike {
		if other.group != 0 && (t.group == 0 || other.group < t.group) {
			t.group = other.group
		}
	}
	for _, other := range alike {
		if t.group == 0 {
			t.group = other.seq
		}
		if other.group == 0 {
			other.group, groups[other.seq] = t.group, t.group
		}
		groups[t.seq] = t.group
	}
	if novel {
		r.remember(t)
	}
}

// findCopies returns the group of each new post that has one, and of each older post that gains one.
func (s *Store) findCopies(ctx context.Context, posts []post) (map[int64]int64, error) {
	totals, err := readTotals(ctx, s.db)
	if err != nil {
		return nil, err
	}
	if erased := totals[total("", totalErased)]; s.indexer.recent == nil || s.indexer.recent.erased != erased {
		s.indexer.recent = &recent{erased: erased, seed: maphash.MakeSeed()}
	}
	r := s.indexer.recent
	// What another process indexed, or this one before a restart.
	w := where{}.and(`seq > ? AND seq < ?`, r.newest, posts[0].seq)
	missed, _, err := s.posts(ctx, `submissions`+w.ordered(`seq DESC`, recentTexts/4), w.args...)
	if err != nil {
		return nil, err
	}
	for _, p := range slices.Backward(missed) {
		if t := r.sketch(&p); p.origin != FromStaff && t.print != (detect.Print{}) {
			r.remember(t)
		}
	}
	groups := map[int64]int64{}
	for i := range posts {
		if posts[i].origin != FromStaff {
			r.add(&posts[i], groups)
		}
	}
	return groups, nil
}

// join puts a row that had no group into one, unless that is 0, and returns whether it follows.
func (c *change) join(e *entry, group int64) (follows bool) {
	if group == 0 {
		return false
	}
	e.signals |= detect.NearCopy
	if e.shelf.pending() {
		c.groups[groupShelf{group, e.site, e.shelf}]++
	}
	return e.shelf.pending()
}

// adopt puts rows that are already indexed into the groups found for them.
func (c *change) adopt(ctx context.Context, groups map[int64]int64) error {
	if len(groups) == 0 {
		return nil
	}
	rows, err := entries(ctx, c, nil, slices.Collect(maps.Keys(groups)))
	if err != nil {
		return err
	}
	var updates [][]any
	for _, e := range rows {
		if e.indexed && e.group == 0 {
			follows := c.join(&e, groups[e.seq])
			updates = append(updates, []any{e.seq, c.revision, groups[e.seq], int64(e.signals), follows})
		}
	}
	return c.update(ctx, `revision = $2, copy_group = $3, signals = $4, follows = $5`, updates)
}

// groupShelf is the part of a group that a list shows as one row.
type groupShelf struct {
	group int64
	site  string
	shelf shelf
}

const addToGroups = `
	INSERT INTO copy_groups (copy_group, site, shelf, size) VALUES ...
	ON CONFLICT (copy_group, site, shelf) DO UPDATE SET size = copy_groups.size + excluded.size`

// saveGroups stores the sizes of the groups that changed. Where one has lost its
// lead, the row that stands for it, its oldest member takes over.
func (c *change) saveGroups(ctx context.Context) error {
	if len(c.groups) == 0 {
		return nil
	}
	var rows [][]any
	var groups []int64
	for g, n := range c.groups {
		rows = append(rows, []any{g.group, g.site, int64(g.shelf), n})
		groups = append(groups, g.group)
	}
	if _, err := c.Insert(ctx, addToGroups, rows); err != nil {
		return err
	}
	if err := c.exec(ctx, `DELETE FROM copy_groups WHERE copy_group = ANY($1) AND size = 0`, groups); err != nil {
		return err
	}
	var leads []int64
	err := c.Select(ctx, &leads, `
		SELECT (SELECT seq FROM `+c.store.using("by_group")+`
			WHERE copy_group <> 0 AND shelf < 3 AND copy_group = g.copy_group AND site = g.site AND shelf = g.shelf
			ORDER BY follows, seq LIMIT 1)
		FROM copy_groups AS g WHERE g.copy_group = ANY($1)`, groups)
	if err != nil {
		return err
	}
	return c.exec(ctx, `UPDATE submissions SET follows = FALSE WHERE seq = ANY($1) AND follows`, leads)
}

func groupSizes(ctx context.Context, q db.Querier, groups []int64) (map[groupShelf]int, error) {
	sizes := map[groupShelf]int{}
	if len(groups) == 0 {
		return sizes, nil
	}
	err := q.Each(ctx, func(rows *sqlx.Rows) error {
		var g groupShelf
		var size int
		err := rows.Scan(&g.group, &g.site, &g.shelf, &size)
		sizes[g] = size
		return err
	}, `SELECT copy_group, site, shelf, size FROM copy_groups WHERE copy_group = ANY($1)`, groups)
	return sizes, err
}
