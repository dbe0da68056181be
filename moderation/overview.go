package moderation

import (
	"context"
	"math"
	"strings"
	"time"
)

// Overview is the state of the queue, and its recent history.
type Overview struct {
	Tally
	Oldest           time.Time // arrival of the longest-waiting post in the main queue; zero if it is empty
	Overflow         int       // refused attempts that gave way to others, or were only counted
	SetAsideOverflow int       // set-aside posts that gave way to others
	Periods          []Period  // oldest first, ending with the present one
}

// Period counts what arrived in one stretch of time.
type Period struct {
	Start    time.Time
	Posts    int            // accepted
	Attempts int            // suspected, whether accepted or refused
	Refusals map[string]int // by the rule's code
}

// Overview describes the sites over the last n periods. A period is a whole number
// of hours, and days start at midnight UTC.
func (s *Store) Overview(ctx context.Context, sites Sites, period time.Duration, n int) (Overview, error) {
	totals, err := s.Totals(ctx)
	if err != nil {
		return Overview{}, err
	}
	o := Overview{Tally: totals.tally(sites), Periods: make([]Period, n)}
	for _, site := range totals.Sites(sites, Filter{}) {
		o.Overflow += totals.of(total(site, totalOverflow))
		o.SetAsideOverflow += totals.of(total(site, totalSetAsideOverflow))
	}
	first, err := s.Keys(ctx, sites, Filter{State: Pending}, Range{Limit: 1})
	if err != nil {
		return Overview{}, err
	}
	oldest, err := s.Load(ctx, sites, first)
	if err != nil {
		return Overview{}, err
	}
	if len(oldest) > 0 {
		o.Oldest = oldest[0].Created
	}

	hours := max(1, int64(period/time.Hour))
	start := (hourly(s.options.Now(), "", "").hour/hours - int64(n) + 1) * hours
	for i := range o.Periods {
		o.Periods[i] = Period{Start: time.Unix((start+int64(i)*hours)*3600, 0).UTC(), Refusals: map[string]int{}}
	}
	history, err := readCounts(ctx, s.db, max(start, 1), math.MaxInt64)
	s.refusals.addTo(history)
	for key, count := range history {
		if i := (key.hour - start) / hours; key.hour >= start && i < int64(n) && sites.has(key.site) {
			o.Periods[i].add(key.name, count)
		}
	}
	return o, err
}

func (p *Period) add(counter string, n int) {
	switch counter {
	case countPosts:
		p.Posts += n
	case countAttempts:
		p.Attempts += n
	default:
		p.Refusals[strings.TrimPrefix(counter, countRefusal)] += n
	}
}
