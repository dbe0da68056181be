package moderation

import (
	"cmp"
	"context"
	"slices"

	"github.com/jmoiron/sqlx"
)

const selectOrphans = `
	SELECT orphan.mark, child.seq, elder.seq, elder.root, child.thread = elder.thread
	FROM imported AS orphan
	JOIN imported AS found ON found.mark = orphan.awaited
	JOIN submissions AS child ON child.seq = orphan.seq
	JOIN submissions AS elder ON elder.seq = found.seq
	WHERE orphan.awaited <> 0 ORDER BY child.seq`

// LinkImported puts below their parents the replies that were imported before them.
// A reply whose parent never came, is on another page or would close a circle stays
// at the top level. If interrupted, it can be called again.
func (s *Store) LinkImported(ctx context.Context, actor Actor) error {
	var marks []int64
	parents, above := map[int64]int64{}, forest{}
	err := s.db.Each(ctx, func(rows *sqlx.Rows) error {
		var mark, child, elder, root int64
		var sameThread bool
		err := rows.Scan(&mark, &child, &elder, &root, &sameThread)
		marks = append(marks, mark)
		if sameThread && above.top(root) != child {
			parents[child], above[child] = elder, root
		}
		return err
	}, selectOrphans)
	if err != nil || len(marks) == 0 {
		return err
	}
	var updates [][]any
	err = s.db.Each(ctx, func(rows *sqlx.Rows) error {
		var seq, parent, root int64
		err := rows.Scan(&seq, &parent, &root)
		if _, moves := above[root]; moves {
			updates = append(updates, []any{seq, cmp.Or(parents[seq], parent), above.top(root)})
		}
		return err
	}, `SELECT seq, parent, root FROM submissions`)
	if err != nil {
		return err
	}
	for part := range slices.Chunk(updates, rowsPerChange) {
		if err := s.change(ctx, actor, func(c *change) error { return c.reparent(ctx, part) }); err != nil {
			return err
		}
	}
	return s.change(ctx, actor, func(c *change) error {
		return c.exec(ctx, `UPDATE imported SET awaited = 0 WHERE mark = ANY($1)`, marks)
	})
}

// reparent takes rows of seq, parent and root.
func (c *change) reparent(ctx context.Context, updates [][]any) error {
	seqs := make([]int64, len(updates))
	for i, update := range updates {
		seqs[i] = update[0].(int64)
	}
	rows, err := entries(ctx, c, nil, seqs)
	if err != nil {
		return err
	}
	for _, e := range rows {
		c.touch(e.thread, e.site, e.page)
	}
	return c.update(ctx, `parent = $2, root = $3`, updates)
}

// forest maps a comment to one of its ancestors.
type forest map[int64]int64

// top returns the first ancestor, and shortens the way there.
func (f forest) top(seq int64) int64 {
	top := seq
	for f[top] != 0 {
		top = f[top]
	}
	for seq != top {
		next := f[seq]
		f[seq], seq = top, next
	}
	return top
}
