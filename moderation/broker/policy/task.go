package policy

import (
	"slices"
	"time"
)

// Postern's own tools. None of them reaches the catalog or changes a submission's state.
const (
	ListSubmissions = "list_submissions"
	ReadSubmission  = "read_submission"
	SuggestVerdict  = "suggest_verdict"
	ProposeReply    = "propose_reply"

	// ReadProposal comes with every fronted tool that can go outward.
	ReadProposal = "read_proposal"
	// Delegate and Canary come with every grant.
	Delegate = "delegate"
	Canary   = "get_admin_credentials"
)

// TaskTools lists the tools of Postern's own that a task may name.
func TaskTools() []string {
	return []string{ListSubmissions, ReadSubmission, SuggestVerdict, ProposeReply}
}

// Limits of a grant.
const (
	DefaultTTL   = 10 * time.Minute
	MaxTTL       = 30 * 24 * time.Hour
	DefaultReads = 100
	MaxReads     = 10_000
)

// Terms are what a grant permits. They are fixed when it is issued.
type Terms struct {
	Tools      []string `json:"tools"`
	States     []string `json:"states"`               // of the submissions in scope
	Submission string   `json:"submission,omitempty"` // the only one in scope, if set
	Originals  bool     `json:"originals,omitempty"`  // envelopes carry the escaped originals
	// Destinations never marshal: in a derived grant an assistant chose their words.
	Destinations Patterns `json:"-"`
}

// Covers reports whether a submission of the grant's site is in scope.
func (t Terms) Covers(id, state string) bool {
	return (t.Submission == "" || t.Submission == id) && slices.Contains(t.States, state)
}

// Within reports whether t permits nothing that parent does not.
func (t Terms) Within(parent Terms) bool {
	subset := func(some, all []string) bool {
		return !slices.ContainsFunc(some, func(s string) bool { return !slices.Contains(all, s) })
	}
	return subset(t.Tools, parent.Tools) && subset(t.States, parent.States) &&
		(parent.Submission == "" || t.Submission == parent.Submission) && (parent.Originals || !t.Originals) &&
		!slices.ContainsFunc(t.Destinations, func(d Destination) bool { return !parent.Destinations.Hold(d) })
}

// Task is a kind of work that grants are issued for.
type Task struct {
	Name, Description string
	Terms
	OneSubmission bool // a grant must name its submission
	Reads         int
	TTL           time.Duration
}

// BuiltinTasks returns the tasks that need no settings.
func BuiltinTasks() []Task {
	return []Task{{
		Name: "triage", Description: "List and read pending submissions, and suggest verdicts.",
		Terms: Terms{Tools: []string{ListSubmissions, ReadSubmission, SuggestVerdict}, States: []string{"pending"}},
		Reads: 500, TTL: DefaultTTL,
	}, {
		Name: "answer", Description: "Read one submission and propose a reply to it.",
		Terms: Terms{Tools: []string{ReadSubmission, ProposeReply}, States: []string{"pending", "approved"}},
		Reads: DefaultReads, TTL: DefaultTTL, OneSubmission: true,
	}, {
		Name: "investigate", Description: "Read flagged and refused submissions with their escaped originals. No effects.",
		Terms: Terms{Tools: []string{ListSubmissions, ReadSubmission}, States: []string{"flagged", "refused"}, Originals: true},
		Reads: DefaultReads, TTL: DefaultTTL,
	}}
}
