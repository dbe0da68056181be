package triage

import (
	"context"
	"slices"

	"postern/internal/db"
	"postern/moderation"
)

// Outlier is a member of a group that is unlike the rest.
type Outlier struct {
	*moderation.Submission
	Model *moderation.Submission // a typical member with the same wording, if there is one
}

// Outliers returns, for each card of a listing that stands for a group, up to n of the other
// posts that it stands for: those least like the rest of the whole group, the least first.
// A post that joined the group after the listing's mark, or has since been decided, is not among them.
func (x *Index) Outliers(ctx context.Context, sites moderation.Sites, cards []*Item, mark Mark, n int) ([][]Outlier, error) {
	rows := make([][]struct{ Seq, Model moderation.Key }, len(cards))
	var keys []moderation.Key
	for i, card := range cards {
		w := db.Where(`copy_group <> 0 AND lane <> '' AND copy_group = ? AND lane = ? AND grouped <= ? AND seq <> ?`,
			x.store.KeyOfID(card.Group), card.Lane, mark.step, card.Key)
		if err := x.tables.Select(ctx, &rows[i], `SELECT seq, model FROM `+x.posts("by_likeness")+w.Ordered("likeness, seq", n), w.Args...); err != nil {
			if x.tables.Broken(err) {
				x.broken.Store(true)
			}
			return nil, err
		}
		for _, row := range rows[i] {
			keys = append(keys, row.Seq, row.Model)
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
		for _, row := range rows[i] {
			o := Outlier{Submission: byKey[row.Seq]}
			if row.Model != row.Seq {
				o.Model = byKey[row.Model]
			}
			if o.Submission != nil && o.Place == card.Place {
				outliers[i] = append(outliers[i], o)
			}
		}
	}
	return outliers, nil
}
