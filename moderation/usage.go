package moderation

import (
	"context"
	"math"
	"time"
)

// weightBytes is how much of a stored post counts as one post towards a bound. A comment within
// the default rules is smaller, unless it is padded with what cleaning removes.
const weightBytes = 8 << 10

// Weight returns as how many posts one with this content counts.
func (c Content) Weight() int { return 1 + (c.Fields.Size()+c.Original.Size())/weightBytes }

// Usage is how much of a site's bounds strangers have taken.
type Usage struct {
	Site string
	Tally
	Bounds

	Waiting         int // weight of the posts in the main queue, unless they are withdrawn
	Withdrawn       int // weight of the posts that were withdrawn unreviewed, halved for each day since
	Proofs          int // weight of the posts that came with a proof of work, halved for each minute since
	ProvenOrRegular int // posts in the main queue that came with a proof, or from a regular
	PerSecond       int // posts that were asked for a proof, in the last seconds

	floodBegan, floodEnded Mark // the latest
}

// Taken is the number that ChallengeAbove and MaxPending bound. Withdrawn posts count by
// themselves, so that a few of them change nothing for a queue that is nearly at a bound.
func (u Usage) Taken() int { return max(u.Waiting, u.Withdrawn) }

// Flooded reports whether so many posts have come that more need a proof of work.
func (u Usage) Flooded() bool { return u.ChallengeAbove > 0 && u.Taken() >= u.ChallengeAbove }

// NeedsProof reports whether a post from anyone but a regular needs a proof of work.
func (u Usage) NeedsProof() bool { return u.AlwaysChallenge || u.Flooded() }

// Full reports whether the site takes no more posts.
func (u Usage) Full() bool { return u.MaxPending > 0 && u.Taken() >= u.MaxPending }

// usageOf reads a site's usage from its running totals.
func (s *Store) usageOf(site string, now time.Time, totalOf func(counter) int) Usage {
	u := Usage{Site: site, Bounds: s.options.Bounds}
	for _, p := range places() {
		u.add(p, totalOf(total(site, p.counterName())))
	}
	u.Waiting = totalOf(total(site, totalWeight))
	u.Withdrawn = int(math.Round(withdrawals.value(site, now, totalOf)))
	u.Proofs = int(math.Round(proofs.value(site, now, totalOf)))
	u.PerSecond = challenges.perSecond(site, now, totalOf)
	u.ProvenOrRegular = totalOf(total(site, totalProven))
	u.floodBegan, u.floodEnded = Mark(totalOf(total(site, totalFloodBegan))), Mark(totalOf(total(site, totalFloodEnded)))
	return u
}

// usage includes what the change has done so far.
func (c *change) usage(site string) Usage { return c.store.usageOf(site, c.now, c.total) }

// Usage returns that of each configured site among the sites.
func (s *Store) Usage(ctx context.Context, sites Sites) ([]Usage, error) {
	totals, err := s.Totals(ctx)
	var all []Usage
	for _, site := range s.options.Sites {
		if sites.has(site) {
			all = append(all, s.usageOf(site, s.options.Now(), totals.of))
		}
	}
	return all, err
}
