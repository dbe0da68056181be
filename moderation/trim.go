package moderation

import (
	"cmp"
	"context"
	"slices"
	"time"
)

// Refused attempts and set-aside posts wait for no moderator, so nothing but Trim bounds them.

// TrimInterval is how often a server calls TrimIfDue.
const TrimInterval = 100 * time.Millisecond

// TrimIfDue calls Trim if this process has stored something for it since the last time.
func (s *Store) TrimIfDue(ctx context.Context) error {
	if !s.trimDue.Swap(false) {
		return nil
	}
	err := s.Trim(ctx)
	if err != nil {
		s.trimDue.Store(true)
	}
	return err
}

// Trim deletes the refused attempts and the set-aside posts that exceed their bounds,
// and counts them. Posts go on between its steps.
func (s *Store) Trim(ctx context.Context) error {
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
	err := s.db.Select(ctx, &rows, `SELECT seq, fingerprint, network FROM `+s.using("trimmed")+`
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
	Seq                  Key
	Fingerprint, Network int64
	turn                 int
}

// A post whose fingerprint has expired is a sender and a network by itself.
func (h held) sender() int64  { return cmp.Or(h.Fingerprint, h.Seq) }
func (h held) network() int64 { return cmp.Or(h.Network, h.sender()) }
func (h held) day() int64     { return timeOf(h.Seq).Unix() / (24 * 60 * 60) }

// surplus returns the posts that give way. Networks take turns to keep one, so whichever has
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
		takeTurns(rows[:keep], held.network)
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
