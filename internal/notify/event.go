// Package notify tells the operator what happened, by mail, webhook and log. It
// owns the alert outbox. Its messages are made of counts, fixed words and the
// operator's own settings, so reader text has no field to travel in.
package notify

import (
	"context"
	"math/rand/v2"
	"time"

	"postern/internal/db"
)

// Kind is what happened. It is stored, so a number never changes its meaning.
type Kind int

// Pending goes into the digest, and the others go out at once.
const (
	Pending   Kind = iota + 1 // an ordinary post waits for review
	Attempt                   // a post, accepted or refused, looks like an attempt to steer a model
	Flagged                   // a moderator confirmed an attempt
	Denial                    // the assistant asked for something outside its grant
	Canary                    // the assistant called the canary tool
	Proposal                  // the assistant's proposal waits for approval
	QueueFull                 // a post was turned away because the queue is full
	Test                      // the operator is checking delivery
	Flood                     // so many posts have come that more need a proof of work
)

// Event is something that happened Count times; a zero Count means once.
type Event struct {
	At      time.Time
	Kind    Kind
	Site    string // shown only if it names a configured site
	Signals uint32 // a bit set, which Options.SignalNames reads
	Count   int
}

const insertEvents = `INSERT INTO alert_events (id, at, kind, site, signals, total) VALUES ...`

// Enqueue records events, which commit or vanish with tx. It adds one row for
// each kind and site among them, and takes no lock.
func Enqueue(ctx context.Context, tx *db.Tx, events ...Event) error {
	var rows [][]any
	for _, e := range merge(events) {
		rows = append(rows, []any{rand.Int64(), int64(db.At(e.At)), int64(e.Kind), e.Site, int64(e.Signals), e.Count})
	}
	_, err := tx.Insert(ctx, insertEvents, rows)
	return err
}

// merge sums the events of each kind and site, keeping the earliest time.
func merge(events []Event) []Event {
	var merged []Event
next:
	for _, e := range events {
		e.Count = max(e.Count, 1)
		for i := range merged {
			if sum := &merged[i]; sum.Kind == e.Kind && sum.Site == e.Site {
				sum.Count += e.Count
				sum.Signals |= e.Signals
				if e.At.Before(sum.At) {
					sum.At = e.At
				}
				continue next
			}
		}
		merged = append(merged, e)
	}
	return merged
}
