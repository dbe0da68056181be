package review

import (
	"cmp"
	"html/template"
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gofiber/fiber/v2"

	"postern/internal/reader"
	"postern/moderation"
	"postern/moderation/triage"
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
	Item       *triage.Item
	Name, Text string
	Page       string // readable
	Host       string // of the first link that was removed
	Site       string // if the user has several
	Parent     *excerpt
	Badges     []badge
	Reasons    []string // why it is a suspected attempt
	Record     string
	Advice     advice
	Outliers   outliers
	Copies     int // if the card stands for a group
	Group      string
	Attempt    bool
	Actions    []action
	CanPublish bool // a reply that is given back can still be sent
	CanReply   bool
	Draft      string
	Signature  string // the name on a reply
	CSRF       template.HTML
	Pick, Back string
	Links      cardLinks
}

type cardLinks struct{ Evidence, Thread, Sender, Group, Decide, Reply string }

type excerpt struct{ Name, Text string }

// action is a button that gives a verdict.
type action struct {
	Verdict, Label string
	Leaves         bool // the card is sure to leave its list
}

func actionsFor(state moderation.State, lane moderation.Lane) []action {
	approve, reject, flag := action{Verdict: "approve", Label: "Approve"}, action{Verdict: "reject", Label: "Reject"}, action{Verdict: "flag", Label: "Flag"}
	requeue := action{Verdict: "requeue", Label: "Return to queue"}
	switch {
	case lane == moderation.Blocked:
		return []action{approve, reject, flag, requeue}
	case state == moderation.Approved:
		return []action{{Verdict: "withdraw", Label: "Withdraw"}, flag}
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
func (r *Review) cards(c *fiber.Ctx, q query, listing triage.Listing, back string) ([]card, error) {
	csrf, severalSites := r.con.CSRF(c), r.siteChoices(c) != nil
	ranked := q.filter.Order == triage.MostSpam || q.filter.Order == triage.LeastSpam
	cards := make([]card, len(listing.Items))
	for i := range listing.Items {
		item := &listing.Items[i]
		k := r.card(item)
		k.CSRF, k.Back, k.Signature = csrf, back, console.UserOf(c).DisplayName
		for j := range k.Actions {
			k.Actions[j].Leaves = q.state != ""
		}
		if i > 0 {
			cards[i-1].Back += "#" + k.Anchor
		}
		if severalSites {
			k.Site = item.Site
		}
		if item.Copies > 1 && q.filter.Group == "" {
			k.Links.Group = r.con.Path("/?group=" + string(item.Group) + "&state=" + laneTabs[item.Lane])
			if q.filter.Grouped {
				k.standForGroup(listing.Mark)
			}
		}
		if item.State == moderation.Pending && (ranked || item.Rank >= likelySpam) {
			k.Badges = append(k.Badges, rankBadge(item.Rank))
		}
		cards[i] = k
	}
	if err := r.addOutliers(c, cards, listing.Mark); err != nil {
		return nil, err
	}
	return cards, r.addAdvice(c, cards)
}

func (r *Review) card(item *triage.Item) card {
	id := string(item.ID)
	k := card{
		ID: id, Anchor: "s-" + id, Item: item, Pick: pickOf(item),
		Name: item.Name().Reveal(), Text: item.Text().Reveal(), Page: address(item.Page()), Record: record(item),
		Attempt: item.Signals.Attempt() || item.State == moderation.Flagged,
		Actions: actionsFor(item.State, item.Lane),
		Links: cardLinks{
			Evidence: r.con.Path("/submissions/" + id), Thread: r.con.Path("/?thread=" + item.Thread.String() + "&state=" + tabOf(item)),
			Decide: r.con.Path("/decide"), Reply: r.con.Path("/reply"),
		},
	}
	if item.Fingerprint != 0 {
		k.Links.Sender = r.con.Path(senderLink(item.Fingerprint))
	}
	if item.RepliesTo != nil {
		k.Parent = &excerpt{item.RepliesTo.Name().Reveal(), shorten(item.RepliesTo.Text().Reveal())}
	}
	switch {
	case item.Refusal != "":
		k.Name, k.Text = shorten(k.Name), shorten(k.Text)
		k.Actions = slices.DeleteFunc(k.Actions, func(a action) bool { return a.Verdict != "flag" })
	case item.Withdrawn:
		k.Actions = slices.DeleteFunc(k.Actions, func(a action) bool { return a.Verdict == "approve" || a.Verdict == "requeue" })
	default:
		k.CanPublish = item.State == moderation.Rejected
		k.CanReply = item.State == moderation.Pending || item.State == moderation.Approved
	}
	k.Host = shorten(triage.LinkHost(&item.Submission).Reveal())
	k.describe()
	return k
}

var laneTabs = map[moderation.Lane]string{moderation.Ordinary: "pending", moderation.Attempts: "attempts", moderation.Blocked: "blocked"}

// tabOf names the tab whose filtered lists hold an item.
func tabOf(item *triage.Item) string {
	if item.Lane == moderation.Blocked {
		return "blocked"
	}
	return string(item.State)
}

// standForGroup makes the card's verdicts, except approval, reach its near-copies.
func (k *card) standForGroup(mark triage.Mark) {
	k.Copies, k.Group = k.Item.Copies, string(k.Item.Group)
	k.Pick = groupPickOf(k.Item, mark)
	for i := range k.Actions {
		switch a := &k.Actions[i]; a.Verdict {
		case "approve":
			a.Label, a.Leaves = a.Label+" this one", false
		case "reject":
			a.Label += " all " + console.Number(k.Copies)
		default:
			a.Label = strings.TrimSpace(strings.Replace(a.Label+" ", " ", " all ", 1))
		}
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

func shorten(text string) string { return console.Shorten(text, excerptLength) }
