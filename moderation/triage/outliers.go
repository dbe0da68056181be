package triage

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"postern/internal/db"
	"postern/moderation"
)

// Outlier is a member of a group that is unlike the rest.
type Outlier struct {
	*moderation.Submission
	Likeness int                    // to the rest of the group, up to detect.MaxLikeness
	Model    *moderation.Submission // a typical member with the same wording, if there is one
}

// Outliers returns, for each card of a listing that stands for a group, up to n of the other
// posts that it stands for: those least like the rest of the whole group, the least first.
// A post that joined the group after the listing's mark, or has since been decided, is not among them.
func (x *Index) Outliers(ctx context.Context, sites moderation.Sites, cards []*Item, mark Mark, n int) ([][]Outlier, error) {
	rows, err := x.leastLike(ctx, cards, mark, n+1) // one may be the card's own post
	if x.tables.Broken(err) {
		x.broken.Store(true)
	}
	if err != nil {
		return nil, err
	}
	members := make([][]post, len(cards))
	var keys []moderation.Key
	for i, card := range cards {
		group := x.store.KeyOfID(card.Group)
		for _, p := range rows {
			if p.group == group && p.Lane == card.Lane && p.key != card.Key && len(members[i]) < n {
				members[i], keys = append(members[i], p), append(keys, p.key, p.model)
			}
		}
	}
	slices.Sort(keys)
	subs, err := x.store.Load(ctx, sites, slices.Compact(keys))
	if err != nil {
		return nil, err
	}
	byKey := make(map[moderation.Key]*moderation.Submission, len(subs))
	for i := range subs {
		byKey[subs[i].Key] = &subs[i]
	}
	outliers := make([][]Outlier, len(cards))
	for i, card := range cards {
		for _, p := range members[i] {
			o := Outlier{Submission: byKey[p.key], Likeness: p.likeness}
			if p.model != p.key {
				o.Model = byKey[p.model]
			}
			if o.Submission != nil && o.Place == card.Place {
				outliers[i] = append(outliers[i], o)
			}
		}
	}
	return outliers, nil
}

// leastLike returns the n least typical rows of each lane of the cards' groups, the least first.
// It asks for all the groups at once, since a page of them would otherwise wait for 25 round trips.
func (x *Index) leastLike(ctx context.Context, cards []*Item, mark Mark, n int) ([]post, error) {
	if len(cards) == 0 {
		return nil, nil
	}
	groups, nth := make([]moderation.Key, len(cards)), make([]string, n)
	for i, card := range cards {
		groups[i] = x.store.KeyOfID(card.Group)
	}
	for i := range nth {
		nth[i] = fmt.Sprintf(`SELECT coalesce((SELECT seq FROM %s
			WHERE likeness > 0 AND lane <> '' AND copy_group = g.copy_group AND lane = g.lane AND grouped <= $1 ORDER BY likeness, seq LIMIT 1 OFFSET %d), 0)
			FROM triage_groups AS g WHERE g.copy_group = ANY($2)`, x.posts("by_likeness"), i)
	}
	var keys []moderation.Key
	if err := x.tables.Select(ctx, &keys, strings.Join(nth, ` UNION ALL `), mark.step, groups); err != nil {
		return nil, err
	}
	rows, err := readPosts(ctx, x.tables, db.Where(`seq = ANY(?)`, keys))
	return slices.SortedFunc(maps.Values(rows), func(a, b post) int { return cmp.Or(a.likeness-b.likeness, cmp.Compare(a.key, b.key)) }), err
}
