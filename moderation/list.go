package moderation

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"postern/internal/db"
	"postern/internal/reader"
	"postern/moderation/detect"
)

// ErrCursor is the error for a cursor that no listing gave.
var ErrCursor = errors.New("not a position in this list")

// Order is the order of a list.
type Order string

// The orders. Only pending submissions have a spam rank, and it orders no
// search and no group's members: those lists take MostSpam as Newest and LeastSpam as Oldest.
const (
	Oldest    Order = "oldest" // the default
	Newest    Order = "newest"
	MostSpam  Order = "spam"
	LeastSpam Order = "clean"
)

// Filter chooses submissions. Empty fields match all.
type Filter struct {
	Site   string
	State  State // Pending without a Lane leaves out blocked senders
	Lane   Lane
	Thread ThreadKey
	Signal detect.Signals // any of them
	Sender Fingerprint
	Group  ID          // the pending members of a group of near-copies
	Search reader.Text // words that must all occur in the text or the name
	Order  Order

	// Grouped lists each group of pending near-copies once. It has no effect
	// together with Thread, Signal, Sender, Group or Search.
	Grouped bool
}

// Cursor is a position in a list. It stays good when the rows around it change.
type Cursor string

// Mark is a moment in the queue's history.
type Mark int64

// Listing is one page of a list.
type Listing struct {
	Items     []Item
	Next      Cursor // empty on the last page
	Total     int    // submissions that match, on all pages and inside groups
	More      bool   // counting stopped at Total
	Mark      Mark   // bounds a decision on all of them, or on a group
	Unindexed int    // new posts on these sites that no list shows yet
}

// List returns the page of up to limit submissions that follows the cursor.
func (s *Store) List(ctx context.Context, sites Sites, filter Filter, after Cursor, limit int) (Listing, error) {
	from, err := s.positionOf(after)
	if err != nil {
		return Listing{}, err
	}
	s.settle(ctx)
	var listing Listing
	err = s.db.Snapshot(ctx, func(q db.Querier) error {
		revision, err := db.Revision(ctx, q, topicQueue)
		if err != nil {
			return err
		}
		p, err := s.plan(ctx, q, sites, filter)
		if err != nil {
			return err
		}
		listing.Mark, listing.Unindexed = Mark(revision), p.totals.unindexed(p.sites)
		if listing.Total, listing.More, err = p.count(ctx); err != nil {
			return err
		}
		limit = pageSize(limit)
		found, err := p.next(ctx, from, limit+1)
		if err != nil {
			return err
		}
		if len(found) > limit {
			found = found[:limit]
			listing.Next = s.cursorAt(found[limit-1])
		}
		listing.Items, err = s.items(ctx, q, seqsAt(found))
		return err
	})
	return listing, err
}

// position is a row's place in an order. The zero value is before the first row.
type position struct {
	Score int64
	Seq   int64
}

func seqsAt(positions []position) []int64 {
	seqs := make([]int64, len(positions))
	for i, p := range positions {
		seqs[i] = p.Seq
	}
	return seqs
}

func (s *Store) cursorAt(p position) Cursor {
	return Cursor(string(s.names.id(p.Seq)) + "-" + strconv.FormatInt(p.Score, 10))
}

func (s *Store) positionOf(cursor Cursor) (position, error) {
	if cursor == "" {
		return position{}, nil
	}
	id, number, _ := strings.Cut(string(cursor), "-")
	score, err := strconv.ParseInt(number, 10, 64)
	p := position{score, s.names.seq(ID(id))}
	if err != nil || p.Seq == 0 {
		return position{}, ErrCursor
	}
	return p, nil
}
