package triage

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"postern/internal/reader"
	"postern/moderation"
	"postern/moderation/detect"
)

// Order is the order of a list.
type Order string

// The orders. Only pending submissions have a spam rank, and it orders no search and no list
// of proven posts: those take MostSpam as Newest and LeastSpam as Oldest. Posts that have no rank yet come
// last. Of a group's members with one rank, the least like the rest is the least like spam.
const (
	Oldest    Order = "oldest" // the default
	Newest    Order = "newest"
	MostSpam  Order = "spam"
	LeastSpam Order = "clean"
)

// Query is a filter with all that triage adds. Its Signal may also be NearCopy, by itself.
type Query struct {
	moderation.Filter
	Search reader.Text   // words that must all occur in the submission
	Group  moderation.ID // the members of a group of near-copies
	Order  Order

	// Grouped lists each group of pending near-copies once. It has no effect together
	// with a narrow filter, a group or a search.
	Grouped bool
}

// plain returns the part of the query that the store can answer.
func (q Query) plain() moderation.Filter {
	if q.Signal == detect.NearCopy {
		q.Signal = 0
	}
	return q.Filter
}

// derived reports whether the index has a say in which submissions match.
func (q Query) derived() bool {
	return !q.Search.Empty() || q.Group != "" || q.Signal == detect.NearCopy
}

func (q Query) reverse() bool { return q.Order == Newest || q.Order == MostSpam }

func (q Query) pendingOnly() bool {
	return !slices.ContainsFunc(q.Places(), func(p moderation.Place) bool { return p.State != moderation.Pending })
}

func (q Query) ranked() bool {
	return (q.Order == MostSpam || q.Order == LeastSpam) && q.pendingOnly() && q.Search.Empty() && q.Standing != moderation.Proven
}

func (q Query) grouped() bool { return q.Grouped && q.pendingOnly() && !q.Narrow() && !q.derived() }

// ErrCursor is the error for a cursor or a mark that no listing gave.
var ErrCursor = errors.New("not a position in this list")

// Cursor is a position in a list. It stays good when the rows around it change.
type Cursor string

// position is a row's place in an order. The zero value is before the first row.
type position struct {
	Score int64 // 0 unless the order is by rank; in a group, the likeness is part of it
	Seq   moderation.Key
}

func (x *Index) cursorAt(p position) Cursor {
	return Cursor(string(x.store.IDOfKey(p.Seq)) + "-" + strconv.FormatInt(p.Score, 10))
}

func (x *Index) positionOf(cursor Cursor) (position, error) {
	if cursor == "" {
		return position{}, nil
	}
	id, number, _ := strings.Cut(string(cursor), "-")
	score, err := strconv.ParseInt(number, 10, 64)
	p := position{score, x.store.KeyOfID(moderation.ID(id))}
	if err != nil || p.Seq == 0 {
		return position{}, ErrCursor
	}
	return p, nil
}

// Mark is the moment that a listing describes, in the store and in the index.
type Mark struct {
	store moderation.Mark
	step  int64
}

// String gives the mark in letters, digits and one dash, for a form.
func (m Mark) String() string {
	return strconv.FormatInt(int64(m.store), 36) + "-" + strconv.FormatInt(m.step, 36)
}

// ParseMark reverses String.
func ParseMark(text string) (Mark, error) {
	first, second, _ := strings.Cut(text, "-")
	store, storeErr := strconv.ParseUint(first, 36, 63)
	step, stepErr := strconv.ParseUint(second, 36, 63)
	if storeErr != nil || stepErr != nil {
		return Mark{}, ErrCursor
	}
	return Mark{moderation.Mark(store), int64(step)}, nil
}
