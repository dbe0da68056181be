package review

import (
	"errors"
	"strings"

	"github.com/gofiber/fiber/v2"

	"postern/internal/web"
	"postern/moderation"
	"postern/moderation/triage"
	"postern/ui/console"
)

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
	case !changed && outcome.Already > 0:
		return console.Warning(nothing + ": all of it was already decided."), nil
	case !changed:
		return console.Warning(nothing + ": none of the selected posts is left."), nil
	case len(outcome.Stale) > 0:
		notice = console.Warning(done + " Left " + console.Number(len(outcome.Stale)) + " alone: " + r.tooLate(c, outcome.Stale))
	case outcome.Skipped > 0:
		notice = console.Warning(done + " Left " + console.Number(outcome.Skipped) + " alone: gone, or unable to take that verdict.")
	}
	notice.Undo = int64(outcome.Batch)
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
	by := " by " + whoFor(user, s.By)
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
