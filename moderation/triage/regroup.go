package triage

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"postern/internal/db"
	"postern/internal/panics"
	"postern/moderation"
	"postern/moderation/detect"
)

// membership is a post's place in a group of near-copies. The zero value is for a post by itself.
type membership struct {
	group    moderation.Key // a number, which is no submission's key but is named as one
	likeness int            // to the rest of the group, up to detect.MaxLikeness
	model    moderation.Key // a typical member with the same wording
}

// ungrouped is the group of a new near-copy until its step ends.
const ungrouped = -1

// near reports whether the difference between two memberships is not worth a write.
func (m membership) near(other membership) bool {
	return m.group == other.group && max(m.likeness-other.likeness, other.likeness-m.likeness) <= 2+(detect.MaxLikeness-m.likeness)/4
}

// saveNew stores the step's new posts. Their sites' recent near-copies are grouped again with
// them, since a wave shows only as it grows: an earlier post may join a group, or leave one.
func (u *update) saveNew(ctx context.Context) error {
	moved, err := u.regroup(ctx)
	if err != nil {
		return err
	}
	earlier := maps.Clone(moved)
	for _, p := range u.added {
		delete(earlier, p.key)
	}
	posts := u.added
	if len(earlier) > 0 {
		stored, err := readPosts(ctx, u, db.Where(`seq = ANY(?)`, slices.Collect(maps.Keys(earlier))))
		if err != nil {
			return err
		}
		for _, p := range stored {
			u.count(p, -1)
			posts = append(posts, p)
		}
	}
	rescored := map[moderation.Key]*post{} // they gain or lose the signal NearCopy
	for i := range posts {
		p := &posts[i]
		if to, moves := moved[p.key]; moves {
			if (p.group == 0) != (to.group == 0) && p.State == moderation.Pending {
				rescored[p.key] = p
			}
			p.membership = to
		}
	}
	if err := u.score(ctx, rescored); err != nil {
		return err
	}
	return u.savePosts(ctx, posts)
}

// regroup returns the new membership of each post whose stored one no longer holds.
func (u *update) regroup(ctx context.Context) (map[moderation.Key]membership, error) {
	bySite := map[string][]*recentPost{}
	for _, p := range u.added {
		if p.group == ungrouped {
			bySite[p.site] = nil
		}
	}
	if len(bySite) == 0 {
		return nil, nil
	}
	r := u.index.recent
	if err := u.recallGroups(ctx, r); err != nil {
		return nil, err
	}
	for _, p := range r.copies {
		if posts, wanted := bySite[p.site]; wanted {
			bySite[p.site] = append(posts, p)
		}
	}
	moved := map[moderation.Key]membership{}
	for _, posts := range bySite {
		for i, to := range u.membershipsOf(posts) {
			if p := posts[i]; !p.fixed && !p.near(to) {
				p.membership, moved[p.key] = to, to
			}
		}
	}
	r.trim()
	return moved, nil
}

// recallGroups reads the memberships of the recent copies, if another process may have changed them.
func (u *update) recallGroups(ctx context.Context, r *recent) error {
	known := r.step == u.Regrouped
	if r.step, u.Regrouped = u.Step, u.Step; known {
		return nil
	}
	keys := make([]moderation.Key, len(r.copies))
	for i, p := range r.copies {
		keys[i] = p.key
	}
	stored, err := readPosts(ctx, u, db.Where(`seq = ANY(?)`, keys))
	for _, p := range r.copies {
		if row, known := stored[p.key]; known {
			p.membership = row.membership
		}
	}
	return err
}

// membershipsOf groups the posts of one site. A group keeps the number that most of its
// members had, unless another group has more of those.
func (u *update) membershipsOf(posts []*recentPost) []membership {
	traits := make([]*detect.Traits, len(posts))
	for i, p := range posts {
		traits[i] = &p.traits
	}
	var groups [][]detect.Member
	if panics.Catch(func() error { groups = detect.Group(traits); return nil }) != nil {
		return make([]membership, len(posts)) // each stands alone, and holds up none after it
	}

	type claim struct {
		group  int
		number moderation.Key
	}
	votes := map[claim]int{}
	for i, members := range groups {
		for _, m := range members {
			if number := posts[m.Post].group; number > 0 {
				votes[claim{i, number}]++
			}
		}
	}
	numbers, taken := make([]moderation.Key, len(groups)), map[moderation.Key]bool{}
	for _, c := range slices.SortedFunc(maps.Keys(votes), func(a, b claim) int {
		return cmp.Or(votes[b]-votes[a], cmp.Compare(a.number, b.number), a.group-b.group)
	}) {
		if numbers[c.group] == 0 && !taken[c.number] {
			numbers[c.group], taken[c.number] = c.number, true
		}
	}

	memberships := make([]membership, len(posts))
	for i, members := range groups {
		if numbers[i] == 0 {
			u.LastGroup++
			numbers[i] = u.LastGroup
		}
		for _, m := range members {
			memberships[m.Post] = membership{numbers[i], m.Likeness, posts[m.Model].key}
		}
	}
	return memberships
}
