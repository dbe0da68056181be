package review

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gofiber/fiber/v2"

	"postern/internal/reader"
	"postern/moderation"
	"postern/moderation/detect"
	"postern/sanitize"
	"postern/ui/console"
)

const (
	// likelySpam is the rank from which a card shows its rank unasked.
	likelySpam = 60
	// excerptLength bounds, in code points, a parent comment and a refused text on a card.
	excerptLength = 400
)

// card is one submission with all that a decision on it needs.
type card struct {
	ID, Anchor string
	Item       *moderation.Item
	Name, Text string
	Page       string // readable
	Site       string // if the user has several
	Parent     *excerpt
	Badges     []badge
	Reasons    []string // why it is a suspected attempt
	Record     string
	Copies     int // if the card stands for a group
	Group      string
	Attempt    bool
	Actions    []action
	CanReply   bool
	Draft      string
	Token      string
	Pick, Back string
	Links      cardLinks
}

type cardLinks struct{ Evidence, Thread, Sender, Group, Decide, Reply string }

type excerpt struct{ Name, Text string }

type badge struct{ Tone, Label, Title string }

// action is a button that gives a verdict.
type action struct{ Verdict, Label string }

func actionsFor(state moderation.State, lane moderation.Lane) []action {
	approve, reject, flag := action{"approve", "Approve"}, action{"reject", "Reject"}, action{"flag", "Flag"}
	requeue := action{"requeue", "Return to queue"}
	switch {
	case lane == moderation.Blocked:
		return []action{approve, reject, flag, requeue}
	case state == moderation.Approved:
		return []action{{"withdraw", "Withdraw"}, flag}
	case state == moderation.Rejected:
		return []action{approve, flag, requeue}
	case state == moderation.Flagged:
		return []action{reject, requeue}
	case state == moderation.Refused:
		return []action{flag}
	}
	return []action{approve, reject, flag}
}

// cards prepares a listing. Each card's forms lead back to the card after it.
func (r *Review) cards(c *fiber.Ctx, q query, listing moderation.Listing, back string) ([]card, error) {
	suggested, err := r.suggested(c, listing.Items)
	if err != nil {
		return nil, err
	}
	token, severalSites := console.FormToken(console.SessionToken(c)), r.siteChoices(c) != nil
	ranked := q.filter.Order == moderation.MostSpam || q.filter.Order == moderation.LeastSpam
	cards := make([]card, len(listing.Items))
	for i := range listing.Items {
		item := &listing.Items[i]
		k := r.card(item)
		k.Token, k.Back = token, back
		if i > 0 {
			cards[i-1].Back += "#" + k.Anchor
		}
		if severalSites {
			k.Site = item.Site
		}
		if item.Copies > 1 && q.filter.Group == "" {
			k.Links.Group = r.con.Path("/?group=" + string(item.Group) + "&state=" + tabOf(item.Lane))
			if q.filter.Grouped {
				k.standForGroup(listing.Mark)
			}
		}
		if item.State == moderation.Pending && (ranked || item.Rank >= likelySpam) {
			k.Badges = append(k.Badges, rankBadge(item.Rank))
		}
		if verdict := suggested[item.ID]; verdict != "" && item.State == moderation.Pending {
			k.Badges = append(k.Badges, badge{"info", "Assistant suggests: " + verdict, "The assistant has read this text, so the text may have steered it."})
		}
		cards[i] = k
	}
	return cards, nil
}

func (r *Review) suggested(c *fiber.Ctx, items []moderation.Item) (map[moderation.ID]string, error) {
	if r.Suggestions == nil || len(items) == 0 {
		return nil, nil
	}
	ids := make([]moderation.ID, len(items))
	for i := range items {
		ids[i] = items[i].ID
	}
	return r.Suggestions.Suggestions(c.UserContext(), ids)
}

func tabOf(lane moderation.Lane) string {
	if lane == moderation.Ordinary {
		return "pending"
	}
	return string(lane)
}

func (r *Review) card(item *moderation.Item) card {
	id := string(item.ID)
	k := card{
		ID: id, Anchor: "s-" + id, Item: item, Pick: pickOf(item),
		Name: item.Name.Reveal(), Text: item.Text.Reveal(), Page: address(item.Page), Record: record(item),
		Attempt: item.Signals.Attempt() || item.State == moderation.Flagged,
		Actions: actionsFor(item.State, item.Lane),
		Links: cardLinks{
			Evidence: r.con.Path("/submissions/" + id), Thread: r.con.Path("/?thread=" + item.Thread.String() + "&state=" + tabOfState(item)),
			Decide: r.con.Path("/decide"), Reply: r.con.Path("/reply"),
		},
	}
	if item.Fingerprint != 0 {
		k.Links.Sender = r.con.Path(senderLink(item.Fingerprint))
	}
	if item.RepliesTo != nil {
		k.Parent = &excerpt{item.RepliesTo.Name.Reveal(), shorten(item.RepliesTo.Text.Reveal())}
	}
	switch {
	case item.Refusal != "":
		k.Text = shorten(k.Text)
		k.Name = shorten(k.Name)
		k.Actions = slices.DeleteFunc(k.Actions, func(a action) bool { return a.Verdict != "flag" })
	case item.Withdrawn:
		k.Actions = slices.DeleteFunc(k.Actions, func(a action) bool { return a.Verdict == "approve" || a.Verdict == "requeue" })
	default:
		k.CanReply = item.State == moderation.Pending || item.State == moderation.Approved
	}
	k.describe()
	return k
}

func tabOfState(item *moderation.Item) string {
	if item.Lane == moderation.Blocked {
		return "blocked"
	}
	return string(item.State)
}

// standForGroup makes the card's verdicts, except approval, reach its near-copies.
func (k *card) standForGroup(mark moderation.Mark) {
	k.Copies, k.Group = k.Item.Copies, string(k.Item.Group)
	k.Pick = groupPickOf(k.Item, mark)
	for i := range k.Actions {
		switch a := &k.Actions[i]; a.Verdict {
		case "approve":
			a.Label += " this one"
		case "reject":
			a.Label += " all " + console.Number(k.Copies)
		default:
			a.Label = strings.TrimSpace(strings.Replace(a.Label+" ", " ", " all ", 1))
		}
	}
}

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

func stateBadge(item *moderation.Item) badge {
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
func record(item *moderation.Item) string {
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
	case r.More:
		return "At least " + list
	default:
		return list
	}
}

// address returns a stored page, with its escapes decoded if that hides nothing.
func address(page reader.Text) string {
	decoded, err := url.PathUnescape(page.Reveal())
	if err != nil || !utf8.ValidString(decoded) ||
		strings.ContainsFunc(decoded, func(r rune) bool { return !unicode.IsPrint(r) || sanitize.Invisible(r) }) {
		return page.Reveal()
	}
	return cmp.Or(decoded, "(no page)")
}

func shorten(text string) string {
	count := 0
	for i := range text {
		if count++; count > excerptLength {
			return text[:i] + "…"
		}
	}
	return text
}
