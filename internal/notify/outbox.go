package notify

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
	"unicode"

	"postern/internal/db"
)

const (
	sendTimeout = 20 * time.Second
	lease       = 3 * sendTimeout // after which another replica takes a message over
	firstRetry  = 2 * time.Second
	lastRetry   = 5 * time.Minute
)

// letter is a row of the outbox. Its ID is zero if the channel has none.
type letter struct {
	ID, Tries       int64
	Events, Failure string
	Created         db.Time
	NextTry         db.Time `db:"next_try"`
}

const (
	selectLetter = `SELECT id, tries, events, failure, created, next_try FROM alert_outbox WHERE channel = $1`
	claimLetter  = `
		INSERT INTO alert_outbox (channel, id, created, events, tries, next_try, failure) VALUES ($1, $2, $3, $4, $5, $6, '')
		ON CONFLICT (channel) DO UPDATE SET tries = excluded.tries, next_try = excluded.next_try`
	deleteLetter   = `DELETE FROM alert_outbox WHERE channel = $1 AND id = $2`
	postponeLetter = `UPDATE alert_outbox SET next_try = $4, failure = $5 WHERE channel = $1 AND id = $2 AND tries = $3`
)

// Deliver sends the channel's next message, if one is due. A failed message is
// tried again, ever more slowly, until it goes through; the error is the store's.
// Delivery is at least once, and no transaction is open while it waits.
func (d *Dispatcher) Deliver(ctx context.Context, channel Channel) error {
	name := channel.Name()
	l, err := d.claim(ctx, name)
	if err != nil || l.ID == 0 {
		return err
	}
	m, err := d.compose(ctx, l)
	if err == nil && len(m.Lines) > 0 {
		err = send(ctx, channel, m)
	}
	query, args := deleteLetter, []any{name, l.ID}
	switch {
	case errors.Is(err, errPartly):
		d.Log.Error("alert not delivered", "channel", name, "error", err)
	case err != nil && ctx.Err() != nil: // stopping: the next start sends it
		query, args = postponeLetter, append(args, l.Tries, int64(db.At(d.Now())), l.Failure)
	case err != nil:
		wait := min(firstRetry<<min(l.Tries-1, 16), lastRetry)
		d.Log.Error("alert not delivered", "channel", name, "tries", l.Tries, "retry_in", wait, "error", err)
		query, args = postponeLetter, append(args, l.Tries, int64(db.At(d.Now().Add(wait))), err.Error())
	case l.Failure != "":
		d.Log.Info("alert delivered", "channel", name, "tries", l.Tries)
	}
	ctx = context.WithoutCancel(ctx)
	return d.write(ctx, func(tx *db.Tx) error {
		_, err := tx.Exec(ctx, query, args...)
		return err
	})
}

// claim takes the lease on the letter that is due, if there is one.
func (d *Dispatcher) claim(ctx context.Context, channel string) (letter, error) {
	l, err := d.next(ctx, d.db, channel)
	if err != nil || l.ID == 0 {
		return l, err
	}
	err = d.write(ctx, func(tx *db.Tx) error {
		if l, err = d.next(ctx, tx, channel); err != nil || l.ID == 0 {
			return err
		}
		if l.Tries++; l.Tries == 1 {
			if _, err := tx.Exec(ctx, emptyTallies, channel, int64(l.Created)); err != nil {
				return err
			}
		}
		_, err = tx.Exec(ctx, claimLetter, channel, l.ID, int64(l.Created), l.Events, l.Tries, int64(db.At(d.Now().Add(lease))))
		return err
	})
	return l, err
}

// next returns the stored letter if it is due. If none is stored, it drafts one
// from the tallies that are.
func (d *Dispatcher) next(ctx context.Context, q db.Querier, channel string) (letter, error) {
	l, err := readLetter(ctx, q, channel)
	if err != nil || l.NextTry > db.At(d.Now()) {
		return letter{}, err
	}
	if l.ID != 0 {
		return l, nil
	}
	tallies, err := d.due(ctx, q, channel)
	if len(tallies) == 0 {
		return letter{}, err
	}
	events, err := json.Marshal(eventsOf(tallies))
	return letter{ID: rand.Int64() | 1, Created: db.At(d.Now()), Events: string(events)}, err
}

func readLetter(ctx context.Context, q db.Querier, channel string) (letter, error) {
	var l letter
	if err := q.Get(ctx, &l, selectLetter, channel); !errors.Is(err, sql.ErrNoRows) {
		return l, err
	}
	return letter{}, nil
}

func (d *Dispatcher) compose(ctx context.Context, l letter) (Message, error) {
	var events []Event
	if err := json.Unmarshal([]byte(l.Events), &events); err != nil {
		return Message{}, err
	}
	m := Message{ID: l.ID, At: l.Created.Time(), Base: d.Base, signalNames: d.SignalNames}
	for _, e := range d.withoutCleared(ctx, events) {
		m.Lines = append(m.Lines, newLine(e, d.Sites))
	}
	slices.SortFunc(m.Lines, func(a, b Line) int {
		return cmp.Or(cmp.Compare(a.Kind.rank(), b.Kind.rank()), cmp.Compare(a.siteName(), b.siteName()))
	})
	return m, nil
}

func send(ctx context.Context, channel Channel, m Message) error {
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	err := channel.Send(ctx, m)
	if err == nil {
		return nil
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fmt.Errorf("no answer within %s", sendTimeout)
	}
	return failure{err}
}

// errPartly marks a message that is not tried again, because those who did get
// it would get it for ever.
var errPartly = errors.New("some recipients were refused for good")

// failure may quote the receiver, so it prints as one short line without control characters.
type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

func (f failure) Error() string {
	pieces := strings.FieldsFunc(strings.ToValidUTF8(f.error.Error(), "?"), func(r rune) bool { return !unicode.IsPrint(r) })
	return fmt.Sprintf("%.300s", strings.Join(pieces, " "))
}

// Stuck is an alert that a channel has failed to deliver so far.
type Stuck struct {
	Since, NextTry time.Time
	Tries          int
	Failure        string
}

// Stuck returns the channel's undelivered alert, or nil if no try has failed.
func (d *Dispatcher) Stuck(ctx context.Context, channel Channel) (*Stuck, error) {
	l, err := readLetter(ctx, d.db, channel.Name())
	if err != nil || l.Failure == "" {
		return nil, err
	}
	return &Stuck{Since: l.Created.Time(), NextTry: l.NextTry.Time(), Tries: int(l.Tries), Failure: l.Failure}, nil
}
