package moderation

import "context"

// KeySet is some of the submissions. It returns their keys in a range.
type KeySet func(context.Context, Range) ([]Key, error)

// KeySet returns the submissions that match a filter.
func (s *Store) KeySet(sites Sites, f Filter) KeySet {
	return func(ctx context.Context, r Range) ([]Key, error) { return s.Keys(ctx, sites, f, r) }
}

// stride is the fewest keys that And asks a set for.
const stride = 500

// And returns what two sets share, for ranges with a limit. Nobody knows which has fewer, so
// they take turns: one gives its next keys, and the other says which of those it has too.
func (set KeySet) And(other KeySet) KeySet {
	return func(ctx context.Context, r Range) (found []Key, err error) {
		limit := r.Limit
		r.Limit = max(limit, stride)
		for a, b := set, other; len(found) < limit; a, b = b, a {
			next, err := a(ctx, r)
			if err != nil {
				return nil, err
			}
			if len(next) == 0 {
				break
			}
			shared, err := b(ctx, Range{Among: next, Reverse: r.Reverse})
			if err != nil {
				return nil, err
			}
			if found = append(found, shared...); len(next) < r.Limit {
				break
			}
			r = r.Past(next[len(next)-1])
		}
		return found[:min(len(found), limit)], nil
	}
}

// eachPart calls visit with all the keys in a range, r.Limit at a time. It may change them.
func (set KeySet) eachPart(ctx context.Context, r Range, visit func([]Key) error) error {
	for {
		keys, err := set(ctx, r)
		if err != nil {
			return err
		}
		if len(keys) == 0 {
			return nil
		}
		r = r.Past(keys[len(keys)-1])
		if err := visit(keys); err != nil {
			return err
		}
	}
}
