package review

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/gofiber/fiber/v2"

	"postern/internal/reader"
	"postern/internal/web"
	"postern/moderation"
	"postern/moderation/triage"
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
	switch {
	case err != nil || !known:
		return web.ErrMalformed
	case len(chosen.Seen)+len(chosen.Lists) == 0:
		return r.back(c, console.Warning("Select some posts first."))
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
	return r.back(c, notice)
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

func (r *Review) undo(c *fiber.Ctx) error {
	batch, err := strconv.ParseInt(field(c, "batch"), 10, 64)
	if err != nil {
		return web.ErrMalformed
	}
	outcome, err := r.store.Undo(c.UserContext(), actorOf(c), moderation.Batch(batch))
	done := "Undone for " + console.Plural(outcome.Done, "post") + "."
	if outcome.Blocked > 0 {
		done += " Lifted " + console.Plural(outcome.Blocked, "block") + "."
	}
	notice, err := r.report(c, done, outcome, err)
	if err != nil {
		return err
	}
	return r.back(c, notice)
}

// report words an outcome, and passes on only the errors that are no fault of the choice.
func (r *Review) report(c *fiber.Ctx, done string, outcome moderation.Outcome, err error) (console.Notice, error) {
	const nothing = "Nothing was changed"
	changed := outcome.Done > 0 || outcome.Reply != ""
	late, isLate := errors.AsType[*moderation.StaleError](err)
	notice := console.Done(done)
	switch {
	case isLate:
		return console.Warning(nothing + ": " + r.tooLate(c, late.Stale)), nil
	case errors.Is(err, moderation.ErrNotFound):
		return console.Warning(nothing + ": that post no longer exists."), nil
	case errors.Is(err, moderation.ErrVerdict), errors.Is(err, moderation.ErrUnseen), errors.Is(err, moderation.ErrNoUndo):
		return console.Warning(nothing + ": " + err.Error() + "."), nil
	case errors.Is(err, triage.ErrRebuilt) && !changed:
		return console.Warning(nothing + ": " + err.Error() + "."), nil
	case errors.Is(err, triage.ErrRebuilt):
		notice = console.Warning(done + " Left the rest alone: " + err.Error() + ".")
	case err != nil && !changed:
		return notice, err
	case err != nil: // a large action is several transactions, and the first ones stand
		notice = console.Failed(done + " The rest failed. " + web.AsProblem(c, r.con.Log, err).Detail)
	case !changed:
		return console.Warning(nothing + ": all of it was already decided."), nil
	case len(outcome.Stale) > 0:
		notice = console.Warning(done + " Left " + console.Number(len(outcome.Stale)) + " alone: " + r.tooLate(c, outcome.Stale))
	case outcome.Skipped > 0:
		notice = console.Warning(done + " Left " + console.Number(outcome.Skipped) + " alone: gone, or unable to take that verdict.")
	}
	if outcome.Batch != 0 {
		notice.Ref = strconv.FormatInt(int64(outcome.Batch), 10)
	}
	return notice, nil
}

// tooLate says who decided what before the user did.
func (r *Review) tooLate(c *fiber.Ctx, stale []moderation.Stale) string {
	const most = 4 // a notice has to fit in a cookie
	var order []string
	counts := map[string]int{}
	for _, s := range stale {
		deed := deedOf(s, actorOf(c).Name)
		if counts[deed]++; counts[deed] == 1 {
			order = append(order, deed)
		}
	}
	if len(stale) == 1 && stale[0].By != "" {
		return "it was " + order[0] + " " + console.Ago(r.con.Now().Sub(stale[0].At)) + "."
	}
	var parts []string
	for _, deed := range order[:min(most, len(order))] {
		parts = append(parts, console.Number(counts[deed])+" "+deed)
	}
	if len(order) > most {
		parts = append(parts, "and more")
	}
	return strings.Join(parts, ", ") + "."
}

func deedOf(s moderation.Stale, user string) string {
	by := " by " + who(s.By)
	if s.By == user {
		by = " by you"
	}
	switch {
	case s.By == "":
		return "changed since it was shown"
	case s.By == moderation.Author:
		return "withdrawn" + by
	case s.State == moderation.Pending:
		return "returned to the queue" + by
	}
	return "already " + string(s.State) + by
}
