package review

import (
	"strings"

	"postern/moderation"
	"postern/moderation/detect"
	"postern/moderation/triage"
	"postern/ui/console"
)

type badge struct{ Tone, Label, Title string }

// describe words the state, the origin and the signals.
func (k *card) describe() {
	item := k.Item
	add := func(when bool, b badge) {
		if when {
			k.Badges = append(k.Badges, b)
		}
	}
	add(item.State != moderation.Pending, stateBadge(item))
	add(item.Withdrawn && item.DecidedBy != moderation.Author, badge{Label: "Withdrawn by its author"})
	add(item.Origin == moderation.FromStaff, badge{Tone: "info", Label: "Staff"})
	add(item.Origin == moderation.FromAssistant, badge{Tone: "info", Label: "Written by the assistant"})
	add(item.Origin == moderation.FromImport, badge{Label: "Imported"})
	add(item.Standing == moderation.Proven, badge{Label: "Proven", Title: "It came with a proof of work, which a program can make too."})
	add(!item.Sender.BlockedUntil.IsZero(), badge{Tone: "bad", Label: "Sender blocked"})
	add(item.Locked, badge{Label: "Thread locked"})
	add(item.Parent != "" && item.RepliesTo == nil, badge{Label: "Reply to an erased comment"})
	if item.Signals == 0 {
		return
	}
	for _, d := range detect.List() {
		switch {
		case !item.Signals.Has(d.Signal), d.Signal == detect.NearCopy && item.Copies > 1:
		case d.Signal.Attempt():
			k.Reasons = append(k.Reasons, d.Sentence)
		case d.Signal == detect.NewPage, d.Signal == detect.NearCopy:
			add(true, badge{"", signalLabel(d), d.Sentence})
		default:
			add(true, badge{"warn", signalLabel(d), d.Sentence})
		}
	}
}

func stateBadge(item *triage.Item) badge {
	switch {
	case item.State == moderation.Refused:
		return badge{Label: "Refused: " + strings.ToLower(ruleLabel(item.Refusal))}
	case item.DecidedBy == moderation.Author:
		return badge{Label: "Withdrawn by its author"}
	}
	b := badge{Label: capital(string(item.State))}
	if item.DecidedBy != "" && item.Origin != moderation.FromStaff {
		b.Label += " by " + who(item.DecidedBy)
	}
	switch item.State {
	case moderation.Approved:
		b.Tone = "good"
	case moderation.Flagged:
		b.Tone = "bad"
	}
	return b
}

func rankBadge(rank int) badge {
	b := badge{"", "Spam rank " + console.Number(rank), "From 0 to 100: how much it is like what this site's moderators rejected."}
	if rank >= likelySpam {
		b.Tone = "warn"
	}
	return b
}

// record words what else the sender has posted on the site.
func record(item *triage.Item) string {
	if item.Fingerprint == 0 {
		return ""
	}
	r := item.Sender
	waiting, total := r.Pending()+r.Blocked, 0
	var parts []string
	for _, part := range []struct {
		n    int
		what string
	}{{r.Approved, "approved"}, {r.Rejected, "rejected"}, {r.Flagged, "flagged"}, {r.Refused, "refused"}, {waiting, "pending"}} {
		if total += part.n; part.n > 0 {
			parts = append(parts, console.Number(part.n)+" "+part.what)
		}
	}
	switch list := strings.Join(parts, ", "); {
	case item.Shared:
		return "Shared address"
	case total <= 1:
		return "New sender"
	default:
		return list
	}
}
