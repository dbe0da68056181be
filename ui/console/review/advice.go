package review

import (
	"context"

	"github.com/gofiber/fiber/v2"

	"postern/moderation"
	"postern/ui/console"
)

// Assistant knows the verdicts that the operator's assistant has suggested.
type Assistant interface {
	// Suggestions gives "approve", "reject" or "flag" for each id that has one.
	Suggestions(ctx context.Context, ids []moderation.ID) (map[moderation.ID]string, error)
}

// advice is the assistant's part of a card.
type advice struct {
	Verdict string
	Trace   string // a link, for an admin
}

func (r *Review) addAdvice(c *fiber.Ctx, cards []card) error {
	if r.Assistant == nil || len(cards) == 0 {
		return nil
	}
	ids := make([]moderation.ID, len(cards))
	for i := range cards {
		ids[i] = cards[i].Item.ID
	}
	suggested, err := r.Assistant.Suggestions(c.UserContext(), ids)
	for i := range cards {
		k := &cards[i]
		if k.Item.State == moderation.Pending {
			k.Advice.Verdict = suggested[k.Item.ID]
		}
		if console.UserOf(c).Admin() {
			k.Advice.Trace = r.con.Path("/assistant/trace?hash=" + k.ID)
		}
	}
	return err
}
