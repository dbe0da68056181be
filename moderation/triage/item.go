package triage

import (
	"context"

	"postern/internal/db"
	"postern/moderation"
)

// Item is a submission with what the index knows of it. Its signals include NearCopy.
type Item struct {
	moderation.Item
	Rank     int           // likeness to this site's spam, 0 to 100
	Group    moderation.ID // names its group of near-copies, if it has any
	Likeness int           // to the rest of that group, up to detect.MaxLikeness
	Copies   int           // pending near-copies in its lane, itself included; 0 outside a group
}

// Item returns one submission as a list would show it, or moderation.ErrNotFound.
func (x *Index) Item(ctx context.Context, sites moderation.Sites, id moderation.ID) (Item, error) {
	s, _, err := x.await(ctx)
	if err != nil {
		return Item{}, err
	}
	keys := []moderation.Key{x.store.KeyOfID(id)}
	items, err := x.items(ctx, sites, s, keys)
	if err != nil {
		items, err = x.items(ctx, sites, state{}, keys)
	}
	if err != nil {
		return Item{}, err
	}
	if len(items) == 0 {
		return Item{}, moderation.ErrNotFound
	}
	return items[0], nil
}

func (x *Index) items(ctx context.Context, sites moderation.Sites, s state, keys []moderation.Key) ([]Item, error) {
	stored, err := x.store.Items(ctx, sites, keys)
	if err != nil {
		return nil, err
	}
	items := make([]Item, len(stored))
	for i := range stored {
		items[i].Item = stored[i]
	}
	if s.Newest == 0 || len(items) == 0 {
		return items, nil
	}
	posts, err := readPosts(ctx, x.tables, db.Where(`seq = ANY(?) AND seq <= ?`, keys, s.Newest))
	if err != nil {
		return nil, err
	}
	groups := []moderation.Key{}
	for _, p := range posts {
		groups = append(groups, p.group)
	}
	sizes, err := groupSizes(ctx, x.tables, groups)
	if err != nil {
		return nil, err
	}
	for i := range items {
		item, p := &items[i], posts[items[i].Key]
		item.Signals |= p.allSignals()
		item.Rank, item.Group, item.Likeness = int(p.score), x.store.IDOfKey(p.group), p.likeness
		item.Copies = sizes[groupLane{p.group, item.Lane}]
	}
	return items, nil
}

// AddSignals gives NearCopy to those of the submissions that the index has found to be one.
// If it cannot be read, they keep only their own signals.
func (x *Index) AddSignals(ctx context.Context, subs []moderation.Submission) {
	posts, _ := postsOf(ctx, x.tables, subs)
	for i := range subs {
		subs[i].Signals |= posts[subs[i].Key].allSignals()
	}
}
