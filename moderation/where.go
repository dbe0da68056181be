package moderation

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"postern/internal/db"
)

// where is a list of conditions and the values that they bind.
type where struct {
	sql  string
	args []any
}

// and returns w with one more condition, in which each ? stands for an argument.
func (w where) and(condition string, args ...any) where {
	w.args = slices.Clip(w.args)
	for _, arg := range args {
		w.args = append(w.args, arg)
		condition = strings.Replace(condition, "?", "$"+strconv.Itoa(len(w.args)), 1)
	}
	if w.sql == "" {
		return where{" WHERE " + condition, w.args}
	}
	return where{w.sql + " AND " + condition, w.args}
}

func (w where) onSites(sites Sites) where {
	if len(sites) == 0 {
		return w
	}
	return w.and(`site = ANY(?)`, []string(sites))
}

// ordered returns the end of a query: its conditions, order and limit.
func (w where) ordered(order string, limit int) string {
	return w.sql + " ORDER BY " + order + " LIMIT " + strconv.Itoa(limit)
}

// everyRow returns the keys of the rows that meet a condition: those that the index
// holds, and those that the indexer has yet to reach.
func (s *Store) everyRow(ctx context.Context, q db.Querier, index, condition string, args ...any) ([]int64, error) {
	var seqs []int64
	err := q.Select(ctx, &seqs, s.indexedOrNot(index, condition), args...)
	return seqs, err
}

func (s *Store) indexedOrNot(index, condition string) string {
	return `SELECT seq FROM ` + s.using(index) + ` WHERE indexed AND ` + condition +
		` UNION ALL SELECT seq FROM ` + s.using("unindexed") + ` WHERE NOT indexed AND ` + condition
}
