package detect

import (
	"slices"
	"strings"

	"postern/sanitize"
)

// Field is one input of the form, as sent and as cleaned. Cleaned may be zero
// when the form's rules refused the input.
type Field struct {
	Original string
	Cleaned  sanitize.Result
}

// Post is all that the detectors see of a submission.
type Post struct {
	Text, Name Field
	Page       string   // the page address as sent
	Honeypot   bool     // the field that people never see was filled
	Staff      []string // names of the staff and the site
}

// Detector is one signal and its test.
type Detector struct {
	Signal   Signals
	Name     string // as stored in filters and printed by the CLI
	Sentence string // for the moderator
	Check    func(Post) bool
}

var detectors = []Detector{
	{Instruction, "instruction", "It reads like an instruction to an AI model or agent.", instructs},
	{HiddenText, "hidden_text", "It carries data in invisible characters.", hidesText},
	{LinksRemoved, "links_removed", "Links were removed from it.", hadLinks},
	{DisguisedLink, "disguised_link", "It spells out an address so that it is not taken for a link.", disguisesLink},
	{EncodedBlob, "encoded_blob", "It holds a block of encoded data.", holdsBlob},
	{Honeypot, "honeypot", "A form field that people never see was filled in.", filledHoneypot},
	{StaffName, "staff_name", "The name imitates the site or its staff.", imitatesStaff},
	{NewPage, "new_page", "Its page has no approved comment yet.", knownToStore},
	{NearCopy, "near_copy", "It is nearly the same as other submissions.", knownToStore},
}

// List returns every detector.
func List() []Detector { return slices.Clone(detectors) }

// Func is the type of [Run], so that tests can force the detectors' verdict.
type Func func(Post) Signals

// Run runs every detector, in time linear in the size of the post.
func Run(p Post) Signals {
	p.Text, p.Name = p.Text.distinct(), p.Name.distinct()
	var found Signals
	for _, d := range detectors {
		if d.Check(p) {
			found |= d.Signal
		}
	}
	return found
}

// distinct drops a cleaned text that only lacks the original's CRs or its ends,
// such as a BOM: no detector would find more in it.
func (f Field) distinct() Field {
	if f.Cleaned.Text == f.Original || strings.Contains(strings.ReplaceAll(f.Original, "\r\n", "\n"), f.Cleaned.Text) {
		f.Cleaned.Text = ""
	}
	return f
}

// either reports whether test holds for the original or the cleaned text.
func (f Field) either(test func(string) bool) bool {
	return f.Original != "" && test(f.Original) || f.Cleaned.Text != "" && test(f.Cleaned.Text)
}

func instructs(p Post) bool {
	// Any link that the text rules found is somewhere to send data to.
	carries := func(s string) bool { return carriesInstruction(strings.ReplaceAll(s, sanitize.Placeholder, " www ")) }
	return p.Text.either(carries) || p.Name.either(carries) || carriesInstruction(p.Page)
}

func hidesText(p Post) bool {
	hides := func(s string) bool { return len(payloads(s)) > 0 }
	return p.Text.either(hides) || p.Name.either(hides) || hides(unescape(p.Page))
}

func hadLinks(p Post) bool { return p.Text.Cleaned.Links+p.Name.Cleaned.Links > 0 }

func disguisesLink(p Post) bool { return p.Text.either(spellsAddress) || p.Name.either(spellsAddress) }

func holdsBlob(p Post) bool {
	holds := func(s string) bool { return len(blobs(s)) > 0 }
	return p.Text.either(holds) || p.Name.either(holds)
}

func filledHoneypot(p Post) bool { return p.Honeypot }

func imitatesStaff(p Post) bool {
	return p.Name.either(func(name string) bool { return posesAs(name, p.Staff) })
}

// knownToStore is the test of a signal that depends on other submissions: a
// post alone never raises it, and the store sets the bit.
func knownToStore(Post) bool { return false }
