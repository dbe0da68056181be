package moderation

import "postern/moderation/detect"

// State is where a submission stands.
type State string

// The states. A verdict is the state that it leads to.
const (
	Pending  State = "pending"
	Approved State = "approved"
	Rejected State = "rejected"
	Flagged  State = "flagged" // a moderator confirmed an attempt
	Refused  State = "refused" // turned away at the door, and kept as evidence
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

// shelf is a state and a lane in one stored number. The partial indexes, and the
// queries that use them, spell these numbers out.
type shelf int64

const (
	shelfOrdinary shelf = iota
	shelfAttempts
	shelfBlocked
	shelfApproved
	shelfRejected
	shelfFlagged
	shelfRefused
	shelfCount
)

func (sh shelf) pending() bool { return sh < shelfApproved }

func (sh shelf) state() State {
	return [shelfCount]State{Pending, Pending, Pending, Approved, Rejected, Flagged, Refused}[sh]
}

func (sh shelf) lane() Lane { return [shelfCount]Lane{Ordinary, Attempts, Blocked}[sh] }

// shelfFor returns the shelf of a submission in that state whose sender is not blocked.
func shelfFor(state State, signals detect.Signals) shelf {
	switch {
	case state == Approved:
		return shelfApproved
	case state == Rejected:
		return shelfRejected
	case state == Flagged:
		return shelfFlagged
	case signals.Attempt():
		return shelfAttempts
	}
	return shelfOrdinary
}

// shelvesOf returns the shelves that a state and a lane select. Either may be empty.
// The pending state alone means the main queue, without blocked senders.
func shelvesOf(state State, lane Lane) []shelf {
	var chosen []shelf
	for sh := range shelfCount {
		mainQueueOnly := state == Pending && lane == ""
		if (state == "" || sh.state() == state) && (lane == "" || sh.lane() == lane) && (sh != shelfBlocked || !mainQueueOnly) {
			chosen = append(chosen, sh)
		}
	}
	return chosen
}

// Tally counts submissions by state, and the pending ones by lane.
type Tally struct {
	Ordinary, Attempts, Blocked          int
	Approved, Rejected, Flagged, Refused int
}

// Pending is the depth of the main queue.
func (t Tally) Pending() int { return t.Ordinary + t.Attempts }

func (t *Tally) add(sh shelf, n int) {
	*[shelfCount]*int{&t.Ordinary, &t.Attempts, &t.Blocked, &t.Approved, &t.Rejected, &t.Flagged, &t.Refused}[sh] += n
}
