package review

import (
	"errors"
	"fmt"
	"strings"

	"github.com/gofiber/fiber/v2"

	"postern/internal/reader"
	"postern/internal/web"
	"postern/moderation"
	"postern/sanitize"
	"postern/ui/console"
)

// verdicts gives, for each button, the state that it leads to and how to report it.
var verdicts = map[string]struct {
	state moderation.State
	done  string
}{
	"approve":  {moderation.Approved, "Approved %s."},
	"reject":   {moderation.Rejected, "Rejected %s."},
	"withdraw": {moderation.Rejected, "Withdrew %s."},
	"flag":     {moderation.Flagged, "Flagged %s."},
	"requeue":  {moderation.Pending, "Returned %s to the queue."},
}

func (r *Review) decide(c *fiber.Ctx) error {
	chosen, err := r.selection(c)
	verdict, known := verdicts[field(c, "verdict")]
	switch draft := field(c, "text"); {
	case err != nil || !known:
		return web.ErrMalformed
	case len(chosen.Seen)+len(chosen.Lists) == 0:
		return r.back(c, console.Warning("Select some posts first."))
	case strings.TrimSpace(draft) != "" && len(chosen.Seen) == 1:
		c.Status(fiber.StatusUnprocessableEntity)
		return r.showEvidence(c, chosen.Seen[0].ID, draft, console.Warning("Nothing was changed: this post has a reply that you have not sent. Send it, or empty its box."))
	}
	outcome, err := r.store.DecideAll(c.UserContext(), actorOf(c), verdict.state, chosen)
	done := fmt.Sprintf(verdict.done, console.Plural(outcome.Done, "post"))
	if outcome.Blocked > 0 {
		done += " Blocked " + console.Plural(outcome.Blocked, "sender") + "."
	}
	notice, err := r.report(c, done, outcome, err)
	if err != nil {
		return err
	}
	var notices []console.Notice
	if n := shortfall(c, outcome); n > 0 && verdict.state != moderation.Approved && notice.Kind != "bad" {
		notices = append(notices, console.Warning("Not reached: "+console.Plural(n, "post")+" that had meanwhile been regrouped, withdrawn or erased."))
	}
	if outcome.StillBlocked > 0 {
		notices = append(notices, stillBlocked(outcome))
	}
	return r.back(c, append(notices, notice)...)
}

func stillBlocked(outcome moderation.Outcome) console.Notice {
	notice := console.Warning("Its sender is still blocked.")
	if outcome.Done > 1 {
		notice.Text = "For " + console.Number(outcome.StillBlocked) + " of them, the sender is still blocked."
	}
	notice.Link, notice.Label = "/blocks", "Blocks"
	return notice
}

func (r *Review) reply(c *fiber.Ctx) error {
	chosen, err := r.selection(c)
	if err != nil || len(chosen.Seen) != 1 {
		return web.ErrMalformed
	}
	seen, draft := chosen.Seen[0], field(c, "text")
	outcome, err := r.store.Reply(c.UserContext(), actorOf(c), seen, reader.New(draft))
	if refusal, ok := errors.AsType[sanitize.Refusal](err); ok {
		c.Status(fiber.StatusUnprocessableEntity)
		return r.showEvidence(c, seen.ID, draft, console.Failed(replyRefusal(refusal)))
	}
	done := "Published your reply."
	if outcome.Done > 0 {
		done = "Approved 1 post and published your reply."
	}
	notice, failure := r.report(c, done, outcome, err)
	switch {
	case failure != nil:
		return failure
	case err != nil:
		c.Status(fiber.StatusConflict)
		return r.showEvidence(c, seen.ID, draft, notice)
	}
	return r.back(c, notice)
}

func replyRefusal(refusal sanitize.Refusal) string {
	switch refusal {
	case sanitize.Empty:
		return "Nothing was changed: the reply is empty."
	case sanitize.TooLong:
		return "Nothing was changed: a reply has at most " + console.Number(moderation.MaxReplyChars) + " characters."
	}
	return "Nothing was changed: the reply is not valid text."
}
