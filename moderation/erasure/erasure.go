// Package erasure is the one way in which a person erases: posts, a sender's posts, or all that
// a purge reaches. A Preview lists what would go, and changes nothing. The person leaves some of
// it out, and Erase carries out the resulting Order, and no more.
//
// It keeps nothing itself. The store deletes the rows, and the broker what grants hold of them.
package erasure

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"postern/internal/db"
	"postern/moderation"
	"postern/moderation/broker"
	"postern/moderation/triage"
)

// Eraser previews and erases, on every site.
type Eraser struct {
	Store  *moderation.Store
	Index  *triage.Index
	Broker *broker.Broker
	Now    func() time.Time
	// Limit is the most posts that one preview lists.
	Limit int
}

// Moment is when a preview was made. What arrives or changes later is no part of it.
type Moment struct {
	mark moderation.Mark // for posts
	at   db.Time         // for blocks and grants
}

// Moment returns the present one. Take it before reading what a preview will list.
func (e *Eraser) Moment(ctx context.Context) (Moment, error) {
	totals, err := e.Store.Totals(ctx)
	return Moment{totals.Mark(), db.At(e.Now())}, err
}

func (m Moment) String() string {
	return strconv.FormatInt(int64(m.mark), 36) + "-" + strconv.FormatInt(int64(m.at), 36)
}

var errNotCopied = errors.New("it must be copied from a preview")

// UnmarshalText reverses String.
func (m *Moment) UnmarshalText(text []byte) error {
	first, second, _ := strings.Cut(string(text), "-")
	mark, badMark := strconv.ParseInt(first, 36, 64)
	at, badTime := strconv.ParseInt(second, 36, 64)
	if badMark != nil || badTime != nil {
		return errNotCopied
	}
	*m = Moment{moderation.Mark(mark), db.Time(at)}
	return nil
}

func (m Moment) saw(block moderation.Block) bool { return db.At(block.At) <= m.at }
