package review

import (
	"context"
	"strings"

	"github.com/gofiber/fiber/v2"

	"postern/moderation"
	"postern/moderation/broker"
	"postern/moderation/triage"
	"postern/sanitize/escape"
	"postern/ui/console"
)

// draftsShown bounds the drafts on one card. The Proposals page has the rest.
const draftsShown = 3

// Assistant knows what the operator's assistant has suggested and drafted.
type Assistant interface {
	Advice(ctx context.Context, ids []moderation.ID) (map[moderation.ID]broker.Advice, error)
}

// advice is the assistant's part of a card.
type advice struct {
	Verdict, Reason string
	Withheld        bool // the reason may quote private data, and the user is no admin
	Drafts          []draftReply
	MoreDrafts      int
	Trace           string // a link, for an admin
}

type draftReply struct {
	ID, Approval, Text string
	Warnings           []string
}

func (r *Review) addAdvice(c *fiber.Ctx, cards []card) error {
	if r.Assistant == nil || len(cards) == 0 {
		return nil
	}
	ids := make([]moderation.ID, len(cards))
	for i := range cards {
		ids[i] = cards[i].Item.ID
	}
	offered, err := r.Assistant.Advice(c.UserContext(), ids)
	admin := console.UserOf(c).Admin()
	for i := range cards {
		k := &cards[i]
		if k.advise(offered[k.Item.ID], admin); admin {
			k.Advice.Trace = r.con.Path("/assistant/trace?hash=" + k.ID)
		}
	}
	return err
}

func (k *card) advise(offered broker.Advice, admin bool) {
	a := &k.Advice
	if k.Item.State == moderation.Pending {
		a.Verdict, a.Withheld = offered.Verdict, offered.Confidential() && !admin
		if !a.Withheld {
			a.Reason = console.Shorten(escape.Hidden(offered.Reason.Reveal()), excerptLength)
		}
	}
	shown := offered.Drafts[:min(len(offered.Drafts), draftsShown)]
	for _, p := range shown {
		p.Post = &k.Item.Submission // the approval is for the post as this card shows it
		a.Drafts = append(a.Drafts, draftReply{p.ID, p.Approval(), p.Draft().Reveal(), k.warnings(p)})
	}
	a.MoreDrafts = len(offered.Drafts) - len(shown)
}

// Warnings returns what has to stand beside a proposal's Approve: for a reply, all that its post's card warns of.
func (r *Review) Warnings(c *fiber.Ctx, p broker.Proposal) ([]string, error) {
	if p.Post == nil {
		return grantWarnings(p), nil
	}
	item, err := r.index.Item(c.UserContext(), actorOf(c).Sites, p.Post.ID)
	if err != nil {
		return nil, err
	}
	cards, err := r.cards(c, query{}, triage.Listing{Items: []triage.Item{item}}, "/")
	if err != nil {
		return nil, err
	}
	return cards[0].warnings(p), nil
}

func (k *card) warnings(p broker.Proposal) (sentences []string) {
	if len(k.Reasons) > 0 {
		sentences = append(sentences, "The post is a suspected attempt. "+strings.Join(k.Reasons, " "))
	}
	if k.Item.Lane == moderation.Blocked {
		sentences = append(sentences, "The post is set aside, out of the main queue.")
	}
	var labels []string
	for _, b := range k.Badges {
		if b.Tone == "warn" || b.Tone == "bad" {
			labels = append(labels, b.Label)
		}
	}
	if len(labels) > 0 {
		sentences = append(sentences, "The post is marked: "+strings.Join(labels, ", ")+".")
	}
	if k.Item.Locked {
		sentences = append(sentences, "The thread is locked.")
	}
	return append(sentences, grantWarnings(p)...)
}

func grantWarnings(p broker.Proposal) []string {
	if !p.Confidential() {
		return nil
	}
	return []string{"The assistant has read private data under this grant. Check that the text gives none away."}
}
