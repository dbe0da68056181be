// Package detect says what is worth a moderator's notice in a post: its
// signals, the posts it resembles, and how much it looks like earlier spam.
//
// Everything here is a pure function of its arguments, with no database, clock
// or network. Results rank and alert; they never approve, refuse or rewrite.
package detect

// Version is stored with each result. It rises when a detector's verdicts change.
const Version = 2

// Signals is a stored bit set: a bit never changes its meaning.
type Signals uint32

// The signals. [List] gives each its name and sentence.
const (
	Instruction Signals = 1 << iota
	HiddenText
	LinksRemoved
	DisguisedLink
	EncodedBlob
	Honeypot
	StaffName
	NewPage
	NearCopy
)

// Has reports whether s holds any signal of other.
func (s Signals) Has(other Signals) bool { return s&other != 0 }

// Attempt reports whether s marks a suspected attempt to steer a model.
func (s Signals) Attempt() bool { return s.Has(Instruction | HiddenText) }

// Names returns the names of the signals in s, in the order of [List]; never nil.
func (s Signals) Names() []string {
	names := []string{}
	for _, d := range detectors {
		if s.Has(d.Signal) {
			names = append(names, d.Name)
		}
	}
	return names
}

// Parse returns the signal of that name.
func Parse(name string) (Signals, bool) {
	for _, d := range detectors {
		if d.Name == name {
			return d.Signal, true
		}
	}
	return 0, false
}
