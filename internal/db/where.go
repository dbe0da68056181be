package db

import (
	"slices"
	"strconv"
	"strings"
)

// Conditions is a WHERE clause and the values that it binds. The zero value is empty.
type Conditions struct {
	SQL  string
	Args []any
}

// Where starts a clause with one condition, in which each ? stands for an argument.
func Where(condition string, args ...any) Conditions { return Conditions{}.And(condition, args...) }

// And returns w with one more condition.
func (w Conditions) And(condition string, args ...any) Conditions {
	w.Args = slices.Clip(w.Args)
	for _, arg := range args {
		w.Args = append(w.Args, arg)
		condition = strings.Replace(condition, "?", "$"+strconv.Itoa(len(w.Args)), 1)
	}
	if w.SQL == "" {
		return Conditions{" WHERE " + condition, w.Args}
	}
	return Conditions{w.SQL + " AND " + condition, w.Args}
}

// AndIf is And for a condition that only sometimes applies.
func (w Conditions) AndIf(applies bool, condition string, args ...any) Conditions {
	if !applies {
		return w
	}
	return w.And(condition, args...)
}

// Ordered returns the end of a query: its conditions, order and limit. Zero is no limit.
func (w Conditions) Ordered(order string, limit int) string {
	if limit == 0 {
		return w.SQL + " ORDER BY " + order
	}
	return w.SQL + " ORDER BY " + order + " LIMIT " + strconv.Itoa(limit)
}

// Using names a table in a FROM clause. SQLite, which keeps no statistics here, is made
// to read it through the index called table_index, or by its key if index is empty.
func (d *DB) Using(table, index string) string {
	switch {
	case d.Postgres():
		return table
	case index == "":
		return table + " NOT INDEXED"
	}
	return table + " INDEXED BY " + table + "_" + index
}
