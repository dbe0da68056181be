package review

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"postern/internal/web"
	"postern/moderation"
	"postern/moderation/triage"
)

// A pick is a form's name for what the moderator saw, in about 100 bytes:
//
//	id.version.sha256                    one submission
//	id.version.sha256.group.lane.mark    and the near-copies that its card counted
//	mark/?query                          all that a list matched

func pickOf(item *triage.Item) string {
	return fmt.Sprintf("%s.%d.%s", item.ID, item.Version, item.SHA256)
}

func groupPickOf(item *triage.Item, mark triage.Mark) string {
	return fmt.Sprintf("%s.%s.%s.%s", pickOf(item), item.Group, item.Lane, mark)
}

// parsePicks reads picks that are separated by spaces.
func (r *Review) parsePicks(sites moderation.Sites, picks string) (moderation.Selection, error) {
	var chosen moderation.Selection
	for _, pick := range slices.Compact(slices.Sorted(strings.FieldsSeq(picks))) {
		if !r.addPick(&chosen, sites, pick) {
			return moderation.Selection{}, web.ErrMalformed
		}
	}
	return chosen, nil
}

func (r *Review) addPick(chosen *moderation.Selection, sites moderation.Sites, pick string) bool {
	addMatching := func(to *[]moderation.Matching, q triage.Query, text string) bool {
		mark, err := triage.ParseMark(text)
		*to = append(*to, r.index.Matching(sites, q, mark))
		return err == nil
	}
	if mark, list, ok := strings.Cut(pick, "/"); ok {
		q, err := parseQuery(strings.TrimPrefix(list, "?"))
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
