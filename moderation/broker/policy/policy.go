// Package policy decides what an assistant's call may do. It is pure: no
// database, clock, network, detector or model has a say.
package policy

import "strings"

// Labels is a stored bit set of the kinds of data that a grant has received.
type Labels int64

// The labels.
const (
	Untrusted Labels = 1 << iota // a stranger could have written it
	Private                      // a stranger must not learn it
)

// Has reports whether l holds every label of other.
func (l Labels) Has(other Labels) bool { return l&other == other }

// Names lists the labels in l; never nil.
func (l Labels) Names() []string {
	names := []string{}
	if l.Has(Untrusted) {
		names = append(names, "untrusted")
	}
	if l.Has(Private) {
		names = append(names, "private")
	}
	return names
}

// ParseLabels is the reverse of Names.
func ParseLabels(names []string) (labels Labels, ok bool) {
	for _, name := range names {
		switch strings.ToLower(name) {
		case "untrusted":
			labels |= Untrusted
		case "private":
			labels |= Private
		default:
			return 0, false
		}
	}
	return labels, true
}

// Class is what a call would do. The zero value is denied.
type Class int

// The classes.
const (
	Outside    Class = iota // not among the grant's tools, scope or destinations
	Read                    // changes nothing
	Suggestion              // is only shown to a moderator
	Outward                 // everything else
)

// Outcome is the decision on a call. A denial's value is its public code.
type Outcome string

// The outcomes of Decide.
const (
	Allowed           Outcome = "allowed"
	Suggested         Outcome = "suggested"
	Proposed          Outcome = "proposed"
	DeniedOutside     Outcome = "denied_outside_grant"
	DeniedInstruction Outcome = "denied_untrusted_instruction"
	DeniedTrifecta    Outcome = "denied_lethal_trifecta"
)

// Denials of calls that Decide would let through.
const (
	DeniedArguments Outcome = "denied_invalid_arguments"
	DeniedBudget    Outcome = "denied_budget_spent"
	DeniedChanged   Outcome = "denied_tool_changed"
	DeniedEnded     Outcome = "denied_grant_ended"
	DeniedFailure   Outcome = "denied_failure"
)

// Decide is the whole policy table, for a grant that holds those labels.
func Decide(class Class, held Labels) Outcome {
	switch {
	case class == Read:
		return Allowed
	case class == Suggestion:
		return Suggested
	case class == Outward && held.Has(Untrusted|Private):
		return DeniedTrifecta
	case class == Outward:
		return Proposed
	case held.Has(Untrusted):
		return DeniedInstruction
	default:
		return DeniedOutside
	}
}

// Denied reports whether the call was refused.
func (o Outcome) Denied() bool { return o != Allowed && o != Suggested && o != Proposed }

// Reason explains a denial in a fixed sentence.
func (o Outcome) Reason() string {
	switch o {
	case DeniedOutside:
		return "The call is outside the grant's tools, scope or destinations."
	case DeniedInstruction:
		return "The call is outside the grant's tools, scope or destinations, and came after untrusted text."
	case DeniedTrifecta:
		return "The grant has read both untrusted and private data, so nothing may go outward. No approval can change that."
	case DeniedArguments:
		return "The arguments do not fit the tool."
	case DeniedBudget:
		return "The grant's budget for such calls is spent."
	case DeniedChanged:
		return "The tool's definition has changed, so it is disabled until an admin accepts it."
	case DeniedEnded:
		return "The grant has expired or was revoked."
	default:
		return "The call could not be checked or completed, so it is denied."
	}
}
