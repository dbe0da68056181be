package notify

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"strings"
	"time"

	"postern/internal/db"
	"postern/internal/site"
	"postern/internal/web"
)

// Channel is one way of reaching the operator.
type Channel interface {
	// Name keys the channel's outbox, so it is the same on every replica.
	Name() string
	// Send returns soon after ctx ends. Its errors hold no secret.
	Send(ctx context.Context, m Message) error
}

// Options say where alerts go, and how often.
type Options struct {
	Channels []Channel
	// Quiet is the least time between alerts about one kind of event on one site.
	Quiet time.Duration
	// Digest is how long ordinary posts gather. Zero leaves them out of all alerts.
	Digest time.Duration
	// Waiting, if set, keeps the digest from announcing a queue that has been cleared.
	Waiting func(ctx context.Context, site string) (bool, error)

	SignalNames SignalNames
	Base        web.Base
	Sites       site.Set
	Log         *slog.Logger
	Now         func() time.Time
}

// Dispatcher turns events into alerts. Any number may share a database: each
// event is counted once, and each message is sent by one of them.
type Dispatcher struct {
	Options
	db *db.DB
}

// New returns a Dispatcher. Call Collect, and Deliver for each channel, about
// once a second and each on a goroutine of its own.
func New(d *db.DB, options Options) *Dispatcher { return &Dispatcher{Options: options, db: d} }

const (
	takeEvents = `
		DELETE FROM alert_events WHERE id IN (SELECT id FROM alert_events LIMIT 20000)
		RETURNING at, kind, site, signals, total`
	addToTallies = `
		INSERT INTO alert_tallies (channel, kind, site, at, latest, signals, total, told) VALUES ...
		ON CONFLICT (channel, kind, site) DO UPDATE SET
			at = CASE WHEN alert_tallies.total = 0 THEN excluded.at ELSE alert_tallies.at END,
			latest = excluded.latest,
			signals = alert_tallies.signals | excluded.signals,
			total = alert_tallies.total + excluded.total`
)

// write excludes other dispatchers, but never Enqueue.
func (d *Dispatcher) write(ctx context.Context, change func(*db.Tx) error) error {
	return d.db.Write(ctx, func(tx *db.Tx) error {
		if err := tx.Lock(ctx, db.LockKey("alerts")); err != nil {
			return err
		}
		return change(tx)
	})
}

// Collect moves new events into each channel's tallies, whose size depends only
// on the number of sites, and logs the alarming ones. While idle it only reads.
func (d *Dispatcher) Collect(ctx context.Context) error {
	var found bool
	if err := d.db.Get(ctx, &found, `SELECT EXISTS (SELECT 1 FROM alert_events)`); err != nil || !found {
		return err
	}
	var events []Event
	err := d.write(ctx, func(tx *db.Tx) error {
		var taken []tally
		if err := tx.Select(ctx, &taken, takeEvents); err != nil {
			return err
		}
		events = merge(eventsOf(taken))
		_, err := tx.Insert(ctx, addToTallies, d.tallyRows(events))
		return err
	})
	if err != nil {
		return err
	}
	for _, e := range events {
		if line := newLine(e, d.Sites); e.Kind.alarming() {
			d.Log.Warn(wordings[e.Kind.rank()].one, "site", line.siteName(), "count", line.Count, "signals", strings.Join(d.SignalNames(line.Signals), ","))
		}
	}
	return nil
}

func (d *Dispatcher) tallyRows(events []Event) [][]any {
	var rows [][]any
	for _, channel := range d.Channels {
		for _, e := range events {
			if e.Kind != Pending || d.Digest > 0 {
				rows = append(rows, []any{channel.Name(), int64(e.Kind), e.Site, int64(db.At(e.At)), int64(db.At(d.Now())), int64(e.Signals), e.Count, 0})
			}
		}
	}
	return rows
}

// Test sends a test alert on one channel now, past the outbox.
func (d *Dispatcher) Test(ctx context.Context, channel Channel) error {
	now := d.Now().UTC()
	return send(ctx, channel, Message{ID: rand.Int64(), At: now, Base: d.Base, signalNames: d.SignalNames, Lines: []Line{{Kind: Test, Count: 1, Since: now}}})
}
