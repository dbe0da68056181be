package review

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gofiber/fiber/v2"

	"postern/internal/web"
	"postern/moderation"
	"postern/moderation/triage"
)

// A pick is a form's name for what the moderator saw, in about 100 bytes:
//
//	id.version.sha256                    one submission
//	id.version.sha256.group.lane.mark    and the near-copies that its card counted
//	mark/?query                          all that a list matched
//
// A form chooses with the field pick, and leaves out with spare, which also takes a bare id.
// Its field since is the mark at which its list was first shown, and counted is how many posts
// it stands for before bare ids are left out.

func pickOf(item *triage.Item) string {
	return fmt.Sprintf("%s.%d.%s", item.ID, item.Version, item.SHA256)
}

func groupPickOf(item *triage.Item, mark triage.Mark) string {
	return fmt.Sprintf("%s.%s.%s.%s", pickOf(item), item.Group, item.Lane, mark)
}

// selection reads what a form chose.
func (r *Review) selection(c *fiber.Ctx) (moderation.Selection, error) {
	all := func(name string) string {
		return string(bytes.Join(c.Request().PostArgs().PeekMulti(name), []byte(" ")))
	}
	return r.parseSelection(all("pick"), all("spare"), field(c, "since"))
}

// selected returns up to limit of the submissions that a form chose, and what it left out because they have changed.
func (r *Review) selected(c *fiber.Ctx, limit int) ([]moderation.Submission, moderation.Outcome, error) {
	chosen, err := r.selection(c)
	if err != nil {
		return nil, moderation.Outcome{}, err
	}
	return r.store.Selected(c.UserContext(), actorOf(c).Sites, chosen, limit)
}

// parseSelection reads picks that are separated by spaces.
func (r *Review) parseSelection(picks, spares, since string) (moderation.Selection, error) {
	var chosen moderation.Selection
	for _, pick := range slices.Compact(slices.Sorted(strings.FieldsSeq(picks))) {
		if !r.addPick(&chosen, pick) {
			return moderation.Selection{}, web.ErrMalformed
		}
	}
	for spare := range strings.FieldsSeq(spares) {
		if !r.addSpare(&chosen, spare) {
			return moderation.Selection{}, web.ErrMalformed
		}
	}
	if since == "" {
		return chosen, nil
	}
	mark, err := triage.ParseMark(since)
	for i := range chosen.Lists {
		chosen.Lists[i].Since = min(mark.InStore(), chosen.Lists[i].Mark)
	}
	return chosen, err
}

func (r *Review) addPick(chosen *moderation.Selection, pick string) bool {
	addMatching := func(to *[]moderation.Matching, q triage.Query, text string) bool {
		mark, err := triage.ParseMark(text)
		*to = append(*to, r.index.Matching(q, mark))
		return err == nil
	}
	if mark, list, ok := strings.Cut(pick, "/"); ok {
		q, err := r.parseQuery(strings.TrimPrefix(list, "?"))
		return err == nil && addMatching(&chosen.Lists, q.filter, mark)
	}
	parts := strings.Split(pick, ".")
	if len(parts) != 3 && len(parts) != 6 {
		return false
	}
	version, err := strconv.ParseInt(parts[1], 10, 64)
	if err != nil {
		return false
	}
	chosen.Seen = append(chosen.Seen, moderation.Seen{ID: moderation.ID(parts[0]), Version: version, SHA256: parts[2]})
	if len(parts) == 3 {
		return true
	}
	group := triage.Query{Filter: moderation.Filter{State: moderation.Pending, Lane: moderation.Lane(parts[4])}, Group: moderation.ID(parts[3])}
	lanes := []moderation.Lane{moderation.Ordinary, moderation.Attempts, moderation.Blocked}
	return group.Group != "" && slices.Contains(lanes, group.Lane) && addMatching(&chosen.Groups, group, parts[5])
}

func (r *Review) addSpare(chosen *moderation.Selection, spare string) bool {
	parts := strings.Split(spare, ".")
	chosen.Spared = append(chosen.Spared, moderation.ID(parts[0]))
	if r.store.KeyOfID(moderation.ID(parts[0])) == 0 {
		return false
	}
	if len(parts) != 6 {
		return len(parts) == 1 || len(parts) == 3
	}
	mark, err := triage.ParseMark(parts[5])
	chosen.SparedGroups = append(chosen.SparedGroups, r.index.MayHaveHeld(moderation.ID(parts[3]), mark))
	return err == nil
}

// shortfall returns how many of the posts that a form counted its outcome does not account for.
func shortfall(c *fiber.Ctx, o moderation.Outcome) int {
	counted, _ := strconv.Atoi(field(c, "counted")) // none, unless groups or lists were counted
	for _, spare := range c.Request().PostArgs().PeekMulti("spare") {
		if !bytes.ContainsRune(spare, '.') {
			counted--
		}
	}
	return max(0, counted-o.Done-len(o.Stale)-o.Skipped-o.Already)
}
