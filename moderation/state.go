package moderation

import (
	"strings"

	"postern/moderation/detect"
)

// State is where a submission stands.
type State string

// The states. A verdict is the state that it leads to.
const (
	Pending  State = "pending"
	Approved State = "approved"
	Rejected State = "rejected"
	Flagged  State = "flagged" // a moderator confirmed an attempt
	Refused  State = "refused" // turned away by the form, and kept as evidence
)

// States lists every state.
func States() []State { return []State{Pending, Approved, Rejected, Flagged, Refused} }

// Lane divides the pending submissions.
type Lane string

// The lanes.
const (
	Ordinary Lane = "ordinary"
	Attempts Lane = "attempts" // raised instruction or hidden_text
	Blocked  Lane = "blocked"  // from a blocked sender, and out of the main queue
)

// Origin is how a submission came in.
type Origin string

// The origins.
const (
	FromForm      Origin = "form"
	FromImport    Origin = "import"
	FromStaff     Origin = "staff"
	FromAssistant Origin = "assistant" // written by the assistant, approved by staff
)

// Standing is what set a post apart from a flood, as it arrived. Most posts have none.
type Standing string

// The standings.
const (
	Proven  Standing = "proven"  // it came with a proof of work. As a filter, this takes in Regular
	Regular Standing = "regular" // its sender had an approved comment on the site

	Unproven Standing = "unproven" // the filter for the form's posts that have no standing
)

// Place is a state and, for a pending submission, its lane.
type Place struct {
	State State
	Lane  Lane
}

func places() []Place {
	return []Place{{Pending, Ordinary}, {Pending, Attempts}, {Pending, Blocked}, {State: Approved}, {State: Rejected}, {State: Flagged}, {State: Refused}}
}

// placeFor returns the place of a submission in that state whose sender is not blocked.
func placeFor(state State, signals detect.Signals) Place {
	switch {
	case state != Pending:
		return Place{State: state}
	case signals.Attempt():
		return Place{Pending, Attempts}
	}
	return Place{Pending, Ordinary}
}

func (p Place) inMainQueue() bool { return p.State == Pending && p.Lane != Blocked }

// counterName is "approved", say, or "pending ordinary".
func (p Place) counterName() string { return strings.TrimSpace(string(p.State) + " " + string(p.Lane)) }

// Tally counts submissions by state, and the pending ones by lane.
type Tally struct {
	Ordinary, Attempts, Blocked          int
	Approved, Rejected, Flagged, Refused int
}

// Pending is the depth of the main queue.
func (t Tally) Pending() int { return t.Ordinary + t.Attempts }

func (t *Tally) add(p Place, n int) {
	switch {
	case p.Lane == Ordinary:
		t.Ordinary += n
	case p.Lane == Attempts:
		t.Attempts += n
	case p.Lane == Blocked:
		t.Blocked += n
	case p.State == Approved:
		t.Approved += n
	case p.State == Rejected:
		t.Rejected += n
	case p.State == Flagged:
		t.Flagged += n
	case p.State == Refused:
		t.Refused += n
	}
}
