package moderation

import "slices"

// NearBound is a bound that a site has reached, or is within a fifth of.
type NearBound struct {
	Site         string
	What         string // is counted
	Taken, Bound int
	Then         string // what happens at the bound
	Fix          string
	Refuses      bool  // posts, from everyone
	Place        Place // of what is trimmed at the bound
}

// State is "near" or "reached".
func (b NearBound) State() string {
	if b.Taken < b.Bound {
		return "near"
	}
	return "reached"
}

// Cause words what Taken counts just now, and the fix up to the name of a setting.
func (u Usage) Cause() (what, fix string) {
	if u.Withdrawn > u.Waiting {
		return "withdrawn posts", "wait, since that count halves each day, or raise "
	}
	return "waiting posts", "decide on them in the console, or raise "
}

// NearBounds words those that are near, for the console and the command line.
// A flood has a notice of its own.
func (u Usage) NearBounds() []NearBound {
	queue, clearing := u.Cause()
	const trimmed = "the oldest give way, from the addresses that have sent most"
	near := []NearBound{
		{u.Site, queue, u.Taken(), u.MaxPending, "every post is refused", clearing + "--max-pending", true, Place{}},
		{u.Site, "refused attempts", u.Refused, u.MaxEvidence, trimmed, "flag those that must stay, or raise --max-evidence", false, Place{State: Refused}},
		{u.Site, "set-aside posts", u.Blocked, u.MaxSetAside(), trimmed, "approve those that are honest, or raise --max-evidence", false, Place{Pending, Blocked}},
	}
	if !u.NeedsProof() {
		near = append(near, NearBound{u.Site, queue, u.Taken(), u.ChallengeAbove, "a post needs a proof of work", clearing + "--challenge-above", false, Place{}})
	}
	return slices.DeleteFunc(near, func(b NearBound) bool { return b.Bound == 0 || 5*b.Taken < 4*b.Bound })
}
