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

	// rushSample is how many unproven posts are looked through for a flood's own.
	rushSample = 20_000
)

// noteFloods records the floods that the change begins or ends.
func (c *change) noteFloods() {
	for _, site := range c.store.options.Sites {
		withdrawals.mendClock(c, site)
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

	// Rushes hold the unproven posts that came faster than people write, and Size counts those.
	// Others counts the waiting posts that are neither among them, nor proven, nor a regular's.
	Rushes       []Span
	Size, Others int
}

// Flood describes the site's flood, if it has one or if much of its last one still waits.
func (s *Store) Flood(ctx context.Context, u Usage) (f Flood, found bool, err error) {
	f = Flood{Usage: u, Since: timeOf(Key(u.floodBegan)), Others: u.Pending() - u.ProvenOrRegular}
	upTo := Range{Below: Key(u.floodBegan) + 1, Reverse: true, Limit: rushSample}
	switch {
	case !u.Flooded() && (u.floodBegan == 0 || 2*f.Others < u.ChallengeAbove):
		return Flood{}, false, nil
	case u.Flooded() && u.floodBegan <= u.floodEnded: // the bound was lowered, and nothing has changed since
		f.Since, upTo.Below = s.options.Now(), 0
	}
	keys, err := s.Keys(ctx, nil, Filter{Site: u.Site, State: Pending, Standing: Unproven}, upTo)
	if err != nil {
		return Flood{}, false, err
	}
	var posts []arrival
	if err := s.db.Select(ctx, &posts, `SELECT seq, created_at AS at FROM submissions WHERE seq = ANY($1) ORDER BY seq`, keys); err != nil {
		return Flood{}, false, err
	}
	rushes := rushesOf(posts, min(10, max(1, u.ChallengeAbove/2)))
	all := slices.Concat(rushes...)
	large := len(all) > 0 && 2*len(all) >= u.ChallengeAbove
	reachedBound := len(all) > 0 && u.Waiting >= u.ChallengeAbove && timeOf(Key(u.floodBegan)).Sub(timeOf(all[len(all)-1].Seq)).Abs() < mostPause
	if !large && !reachedBound { // as when a crowd wrote long before
		return f, u.Flooded(), nil
	}
	for _, rush := range rushes {
		f.Rushes = append(f.Rushes, Span{rush[0].Seq, rush[len(rush)-1].Seq})
	}
	f.Since, f.Size, f.Others = all[0].At.Time(), len(all), max(0, f.Others-len(all))
	return f, true, nil
}
