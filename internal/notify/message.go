package notify

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"postern/internal/site"
	"postern/internal/web"
)

// Message is one alert. It has no text field: its words are the constants below,
// the names of signals, and the operator's own site names and public URL.
type Message struct {
	ID    int64 // the same on every try
	At    time.Time
	Lines []Line // gravest first, and never none
	Base  web.Base

	signalNames SignalNames
}

// SignalNames returns the fixed names of the signals in a bit set; never nil.
type SignalNames func(signals uint32) []string

// Line is how often one kind of thing has happened on one site.
type Line struct {
	Kind    Kind
	Site    *site.Site // nil if it is not a configured site
	Count   int
	Signals uint32
	Since   time.Time
}

type wording struct {
	kind            Kind
	name, one, many string
}

// wordings are in order of gravity.
var wordings = []wording{
	{Canary, "canary", "call to the assistant's canary tool", "calls to the assistant's canary tool"},
	{Denial, "denial", "denied request from the assistant", "denied requests from the assistant"},
	{Flagged, "flagged", "attempt confirmed by a moderator", "attempts confirmed by a moderator"},
	{Attempt, "attempt", "suspected attempt", "suspected attempts"},
	{Flood, "flood", "flood of posts", "floods of posts"},
	{QueueFull, "queue_full", "post turned away by a full queue", "posts turned away by a full queue"},
	{Proposal, "proposal", "proposal from the assistant", "proposals from the assistant"},
	{Pending, "pending", "new post to review", "new posts to review"},
	{Test, "test", "test alert", "test alerts"},
	{0, "other", "other event", "other events"}, // such as a newer replica's
}

func (k Kind) rank() int {
	if i := slices.IndexFunc(wordings, func(w wording) bool { return w.kind == k }); i >= 0 {
		return i
	}
	return len(wordings) - 1
}

// String returns the name that webhooks carry.
func (k Kind) String() string { return wordings[k.rank()].name }

// alarming reports whether k is a sign of an attack or an outage, and not routine.
func (k Kind) alarming() bool { return k.rank() <= QueueFull.rank() }

func newLine(e Event, sites site.Set) Line {
	line := Line{Kind: e.Kind, Count: e.Count, Signals: e.Signals, Since: e.At.UTC()}
	if e.Site != "" {
		line.Site, _ = sites.Lookup(e.Site)
	}
	return line
}

func (l Line) siteName() string {
	if l.Site == nil {
		return ""
	}
	return l.Site.Name
}

func (l Line) phrase() string {
	words := wordings[l.Kind.rank()]
	phrase := "1 " + words.one
	if l.Count != 1 {
		phrase = fmt.Sprintf("%d %s", l.Count, words.many)
	}
	if l.Site != nil && l.Site.Name != site.DefaultName {
		phrase += " on " + l.Site.Name
	}
	return phrase
}

func (m Message) key() string { return fmt.Sprintf("msg_%016x", m.ID) }

// link needs a sign-in, and opening it changes nothing.
func (m Message) link() string { return m.Base.URL("/console/") }

func (m Message) subject() string {
	subject := "Postern: " + m.Lines[0].phrase()
	if len(m.Lines) > 1 {
		subject += ", and more"
	}
	return subject
}

func (m Message) text() string {
	var text strings.Builder
	for _, line := range m.Lines {
		text.WriteString(line.phrase() + line.Since.Format(" since 2 Jan, 15:04 UTC"))
		if names := m.signalNames(line.Signals); len(names) > 0 {
			text.WriteString(". Signals: " + strings.Join(names, ", "))
		}
		if line.Kind == Flood {
			text.WriteString(". New posts need a proof of work, which visitors' browsers make by themselves")
		}
		text.WriteString(".\n")
	}
	return text.String() + "\nOpen the console: " + m.link() + "\n"
}
