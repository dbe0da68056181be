package moderation

import (
	"cmp"
	"context"
	"slices"
	"time"
)

// Refused attempts and set-aside posts wait for no moderator, so nothing but trimming bounds them.

// TrimInterval is how long a server waits between calls of TrimIfDue. Each may read all that
// a site keeps, so it is longer where that is more.
func (b Bounds) TrimInterval() time.Duration {
	return max(100*time.Millisecond, time.Duration(b.MaxEvidence)*25*time.Microsecond)
}

// TrimIfDue deletes the refused attempts and the set-aside posts that exceed their bounds, and counts
// them. It looks at its first call, and whenever this process has stored more. Posts go on between its steps.
func (s *Store) TrimIfDue(ctx context.Context) error {
	if s.trimmed.Swap(true) {
		return nil
	}
	err := s.trimSites(ctx)
	if err != nil {
		s.trimmed.Store(false)
	}
	return err
}

func (s *Store) trimSites(ctx context.Context) error {
	all, err := s.Usage(ctx, nil)
	if err != nil {
		return err
	}
	for _, u := range all {
		if over(u.Refused, u.MaxEvidence) || over(u.Refused, u.MaxEvidencePerSender) {
			if err := s.trim(ctx, u.Site, Place{State: Refused}, u.MaxEvidence, u.MaxEvidencePerSender, totalOverflow); err != nil {
				return err
			}
		}
		if over(u.Blocked, u.MaxSetAside()) {
			if err := s.trim(ctx, u.Site, Place{Pending, Blocked}, u.MaxSetAside(), 0, totalSetAsideOverflow); err != nil {
				return err
			}
		}
	}
	return nil
}

func over(n, bound int) bool { return bound > 0 && n > bound }

func (s *Store) trim(ctx context.Context, site string, place Place, most, perSender int, counter string) error {
	var rows []held
	err := s.db.Select(ctx, &rows, `SELECT seq, fingerprint, neighbourhood FROM `+s.using("trimmed")+`
		WHERE (state = 'refused' OR lane = 'blocked') AND site = $1 AND state = $2 AND lane = $3`, site, place.State, place.Lane)
	if err != nil {
		return err
	}
	for part := range slices.Chunk(surplus(rows, most, perSender), rowsPerErasure) {
		err := s.changeAndRest(ctx, system(), func(c *change) error {
			subs, err := c.load(ctx, part)
			if err != nil {
				return err
			}
			subs = slices.DeleteFunc(subs, func(sub Submission) bool { return sub.Place != place }) // decided meanwhile
			c.counts[total(site, counter)] += len(subs)
			return c.remove(ctx, subs)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// held is a post that takes up some of a bound.
type held struct {
	Seq                        Key
	Fingerprint, Neighbourhood int64
	turn                       int
}

// A post whose fingerprint has expired is a sender and a neighbourhood by itself.
func (h held) sender() int64        { return cmp.Or(h.Fingerprint, h.Seq) }
func (h held) neighbourhood() int64 { return cmp.Or(h.Neighbourhood, h.sender()) }
func (h held) day() int64           { return timeOf(h.Seq).Unix() / (24 * 60 * 60) }

// surplus returns the posts that give way. Neighbourhoods take turns to keep one, so whichever has
// most loses first. Among equals, the day with most does, then the sender, then the oldest post.
func surplus(rows []held, most, perSender int) []Key {
	slices.SortFunc(rows, func(a, b held) int { return cmp.Compare(b.Seq, a.Seq) })
	takeTurns(rows, held.sender)
	keep := len(rows)
	for keep > 0 && over(rows[keep-1].turn+1, perSender) {
		keep--
	}
	if over(keep, most) {
		takeTurns(rows[:keep], held.day)
		takeTurns(rows[:keep], held.neighbourhood)
		keep = most
	}
	var keys []Key
	for _, row := range rows[keep:] {
		keys = append(keys, row.Seq)
	}
	slices.Sort(keys)
	return keys
}

// takeTurns puts the first row of each group first, then each second one, and so on.
func takeTurns(rows []held, groupOf func(held) int64) {
	taken := map[int64]int{}
	for i := range rows {
		group := groupOf(rows[i])
		rows[i].turn = taken[group]
		taken[group]++
	}
	slices.SortStableFunc(rows, func(a, b held) int { return cmp.Compare(a.turn, b.turn) })
}
