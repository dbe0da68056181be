package moderation

import (
	"context"
	"slices"
	"time"

	"postern/internal/notify"
)

const (
	// sameFlood is how soon after a flood's end another raises no alert of its own: one that
	// goes on fills the queue again as soon as a moderator has cleared it.
	sameFlood = time.Hour

	// surgeSample is how many unproven posts are looked through for a flood's own.
	surgeSample = 20_000

	// leastPause is the shortest that sets posts apart from a flood.
	leastPause = 500 * time.Millisecond
)

// noteFloods records the floods that the change begins or ends.
func (c *change) noteFloods() {
	for _, site := range c.store.options.Sites {
		switch u := c.usage(site); {
		case u.Flooded() && u.floodBegan <= u.floodEnded:
			c.setTotal(total(site, totalFloodBegan), int(c.revision))
			if c.now.Sub(timeOf(Key(u.floodEnded))) >= sameFlood {
				c.events = append(c.events, notify.Event{At: c.now, Kind: notify.Flood, Site: site})
			}
		case !u.Flooded() && u.floodBegan > u.floodEnded:
			c.setTotal(total(site, totalFloodEnded), int(c.revision))
		}
	}
}

// Flood is what a moderator needs to clear one.
type Flood struct {
	Usage
	Since time.Time

	// Surge chooses the unproven posts that came in a rush, and Size counts them.
	// Apart counts the other unproven ones, which came before or after it.
	Surge       Filter
	Size, Apart int
}

// Flood describes the site's flood, if it has one or if much of its last one still waits.
func (s *Store) Flood(ctx context.Context, u Usage) (f Flood, found bool, err error) {
	unproven, began := u.Pending()-u.Proven, Key(u.floodBegan)
	switch {
	case !u.Flooded() && (began == 0 || 2*unproven < u.ChallengeAbove):
		return Flood{}, false, nil
	case u.Flooded() && u.floodBegan <= u.floodEnded: // the bound was lowered, and nothing has changed since
		began = keyAt(s.options.Now().Add(time.Microsecond))
	}
	f = Flood{Usage: u, Since: timeOf(began), Surge: Filter{Site: u.Site, State: Pending, Standing: Unproven}}
	keys, err := s.Keys(ctx, nil, f.Surge, Range{Below: began + 1, Reverse: true, Limit: surgeSample})
	if err != nil {
		return Flood{}, false, err
	}
	slices.Reverse(keys)
	surge := surgeOf(keys)
	if f.Size, f.Apart = len(surge), max(0, unproven-len(surge)); len(surge) == 0 {
		return f, u.Flooded(), nil
	}
	f.Since, f.Surge.First, f.Surge.Last = timeOf(surge[0]), surge[0], surge[len(surge)-1]
	reachedBound := timeOf(began).Sub(timeOf(f.Surge.Last)) < leastPause
	return f, u.Flooded() || reachedBound && 2*f.Size >= u.ChallengeAbove, nil
}

// surgeOf cuts ascending keys into runs at each pause that is far longer than the short ones.
// It returns those from the first long run to the last: one with a tenth of the longest's keys.
func surgeOf(keys []Key) []Key {
	if len(keys) < 2 {
		return keys
	}
	pauses := make([]time.Duration, len(keys)-1)
	for i := range pauses {
		pauses[i] = timeOf(keys[i+1]).Sub(timeOf(keys[i]))
	}
	unusual := max(leastPause, 500*slices.Sorted(slices.Values(pauses))[len(pauses)/50])
	starts, longest := []int{0}, 0
	for end := 1; end <= len(keys); end++ {
		if end == len(keys) || pauses[end-1] > unusual {
			starts, longest = append(starts, end), max(longest, end-starts[len(starts)-1])
		}
	}
	first, end := len(keys), 0
	for i, start := range starts[:len(starts)-1] {
		if run := starts[i+1] - start; run > 1 && 10*run >= longest {
			first, end = min(first, start), starts[i+1]
		}
	}
	return keys[first:end]
}
