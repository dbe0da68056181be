package policy

import (
	"maps"
	"slices"
	"strings"
)

// recipientArguments count as destinations of an outward call even if the
// operator declared only one of them.
var recipientArguments = []string{"to", "cc", "bcc"}

// Handling is how the operator classed a call.
type Handling struct {
	ReadOnly bool   // otherwise the call is outward
	Labels   Labels // that its result carries
}

// Exception replaces a tool's Handling when an argument names one of some destinations.
type Exception struct {
	Argument string
	Matches  Patterns
	Handling
}

// Tool is the operator's declaration of a fronted tool.
type Tool struct {
	Handling
	Destination []string // the arguments that say where a call goes
	Exceptions  []Exception
}

// Effect is what one call of a fronted tool would do.
type Effect struct {
	Class        Class
	Labels       Labels
	Destinations []Destination
	// Arguments are the call's, with every destination in its canonical spelling.
	Arguments map[string]any
}

// Classify works out a call's effect under a grant that permits those
// destinations. A destination that is missing, doubtful or not permitted makes
// the call Outside. Where its destinations are handled differently, the call is
// outward if any is, and carries the labels of all.
func (t Tool) Classify(arguments map[string]any, permitted Patterns) Effect {
	effect := Effect{Arguments: maps.Clone(arguments)}
	var handlings []Handling
	var excepted []Destination // a read needs no permission for these
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		addressed := slices.Contains(t.Destination, name) || !t.ReadOnly && slices.Contains(recipientArguments, strings.ToLower(name))
		if !addressed && !slices.ContainsFunc(t.Exceptions, func(e Exception) bool { return e.Argument == name }) {
			continue
		}
		found, canonical, ok := destinationsIn(arguments[name])
		if !ok {
			return Effect{}
		}
		effect.Arguments[name] = canonical
		for _, d := range found {
			handling, exception := t.handling(name, d)
			handlings = append(handlings, handling)
			if addressed || !handling.ReadOnly {
				effect.Destinations = append(effect.Destinations, d)
			}
			if exception {
				excepted = append(excepted, d)
			}
		}
	}
	if len(handlings) == 0 {
		handlings = []Handling{t.Handling}
	}
	effect.Class = Read
	for _, handling := range handlings {
		effect.Labels |= handling.Labels
		if !handling.ReadOnly {
			effect.Class, excepted = Outward, nil
		}
	}
	forbidden := func(d Destination) bool { return !permitted.Hold(d) && !slices.Contains(excepted, d) }
	if len(t.Destination) > 0 && len(effect.Destinations) == 0 || slices.ContainsFunc(effect.Destinations, forbidden) {
		return Effect{}
	}
	return effect
}

func (t Tool) handling(argument string, d Destination) (handling Handling, exception bool) {
	for _, e := range t.Exceptions {
		if e.Argument == argument && e.Matches.Hold(d) {
			return e.Handling, true
		}
	}
	return t.Handling, false
}

// destinationsIn reads a JSON string or list of strings, and respells it in the same shape.
func destinationsIn(value any) (found []Destination, canonical any, ok bool) {
	if value == nil || value == "" {
		return nil, value, true
	}
	entries, isList := value.([]any)
	if !isList {
		entries = []any{value}
	}
	spelled := []string{}
	for _, entry := range entries {
		text, _ := entry.(string)
		parsed, err := ParseDestinations(text)
		if found = append(found, parsed...); err != nil || len(found) > maxRecipients {
			return nil, nil, false
		}
		for _, d := range parsed {
			spelled = append(spelled, string(d))
		}
	}
	if isList {
		return found, spelled, true
	}
	return found, strings.Join(spelled, ", "), true
}

// MayGoOutward reports whether any call of the tool can be outward.
func (t Tool) MayGoOutward() bool {
	return !t.ReadOnly || slices.ContainsFunc(t.Exceptions, func(e Exception) bool { return !e.ReadOnly })
}
