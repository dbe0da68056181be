package triage

import (
	"context"

	"github.com/jmoiron/sqlx"

	"postern/internal/db"
	"postern/moderation"
)

// groupLane is the part of a group that one card stands for.
type groupLane struct {
	group moderation.Key
	lane  moderation.Lane
}

const addToGroups = `
	INSERT INTO triage_groups (copy_group, lane, size) VALUES ...
	ON CONFLICT (copy_group, lane) DO UPDATE SET size = triage_groups.size + excluded.size`

// saveGroups stores the sizes of the groups that changed. Where one has lost the post on
// its card, its oldest member takes over.
func (u *update) saveGroups(ctx context.Context) error {
	if len(u.groups) == 0 {
		return nil
	}
	var rows [][]any
	var groups []moderation.Key
	for g, n := range u.groups {
		rows, groups = append(rows, []any{g.group, string(g.lane), n}), append(groups, g.group)
	}
	if _, err := u.Insert(ctx, addToGroups, rows); err != nil {
		return err
	}
	if _, err := u.Exec(ctx, `DELETE FROM triage_groups WHERE copy_group = ANY($1) AND size = 0`, groups); err != nil {
		return err
	}
	var cards []moderation.Key
	err := u.Select(ctx, &cards, `
		SELECT coalesce((SELECT seq FROM `+u.index.posts("waiting_copies")+`
			WHERE copy_group <> 0 AND lane <> '' AND copy_group = g.copy_group AND lane = g.lane ORDER BY behind, seq LIMIT 1), 0)
		FROM triage_groups AS g WHERE g.copy_group = ANY($1)`, groups)
	if err != nil {
		return err
	}
	_, err = u.Exec(ctx, `UPDATE triage_posts SET behind = FALSE WHERE seq = ANY($1) AND behind`, cards)
	return err
}

func groupSizes(ctx context.Context, q db.Querier, groups []moderation.Key) (map[groupLane]int, error) {
	sizes := map[groupLane]int{}
	err := q.Each(ctx, func(rows *sqlx.Rows) error {
		var g groupLane
		var size int
		err := rows.Scan(&g.group, &g.lane, &size)
		sizes[g] = size
		return err
	}, `SELECT copy_group, lane, size FROM triage_groups WHERE copy_group = ANY($1)`, groups)
	return sizes, err
}
