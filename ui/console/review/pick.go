package review

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"postern/internal/web"
	"postern/moderation"
)

// A pick is a form's name for what the moderator saw, in about 100 bytes:
//
//	id.version.sha256                    one submission
//	id.version.sha256.group.lane.mark    and the near-copies that its card counted
//	mark/?query                          all that a list matched

func pickOf(item *moderation.Item) string {
	return fmt.Sprintf("%s.%d.%s", item.ID, item.Version, item.SHA256)
}

func groupPickOf(item *moderation.Item, mark moderation.Mark) string {
	return fmt.Sprintf("%s.%s.%s.%d", pickOf(item), item.Group, item.Lane, mark)
}

// parsePicks reads picks that are separated by spaces.
func parsePicks(picks string) (moderation.Selection, error) {
	var chosen moderation.Selection
	for _, pick := range slices.Compact(slices.Sorted(strings.FieldsSeq(picks))) {
		if !addPick(&chosen, pick) {
			return moderation.Selection{}, web.ErrMalformed
		}
	}
	return chosen, nil
}

func addPick(chosen *moderation.Selection, pick string) bool {
	if mark, list, ok := strings.Cut(pick, "/"); ok {
		q, err := parseQuery(strings.TrimPrefix(list, "?"))
		return err == nil && addMatching(chosen, q.filter, mark)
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
	group := moderation.Filter{State: moderation.Pending, Group: moderation.ID(parts[3]), Lane: moderation.Lane(parts[4])}
	lanes := []moderation.Lane{moderation.Ordinary, moderation.Attempts, moderation.Blocked}
	return group.Group != "" && slices.Contains(lanes, group.Lane) && addMatching(chosen, group, parts[5])
}

func addMatching(chosen *moderation.Selection, filter moderation.Filter, mark string) bool {
	n, err := strconv.ParseInt(mark, 10, 64)
	chosen.Matching = append(chosen.Matching, moderation.Matching{Filter: filter, Mark: moderation.Mark(n)})
	return err == nil
}
