package notify

import (
	"context"
	"slices"
	"time"

	"postern/internal/db"
)

// A burst becomes one alert: it is held until it has paused for settle, but no
// longer than longestHold.
const (
	settle      = 1500 * time.Millisecond
	longestHold = 10 * time.Second
)

// tally is what a channel has yet to be told of one kind of event on one site.
type tally struct {
	Kind             Kind
	Site             string
	Signals          uint32
	Total            int
	At, Latest, Told db.Time
}

func eventsOf(tallies []tally) []Event {
	events := make([]Event, len(tallies))
	for i, t := range tallies {
		events[i] = Event{At: t.At.Time(), Kind: t.Kind, Site: t.Site, Signals: t.Signals, Count: t.Total}
	}
	return events
}

const (
	selectTallies = `SELECT kind, site, signals, total, at, latest, told FROM alert_tallies WHERE channel = $1 AND total > 0`
	emptyTallies  = `UPDATE alert_tallies SET total = 0, signals = 0, told = $2 WHERE channel = $1 AND total > 0`
)

// due returns all of a channel's tallies if any of them calls for a message.
func (d *Dispatcher) due(ctx context.Context, q db.Querier, channel string) ([]tally, error) {
	var tallies []tally
	if err := q.Select(ctx, &tallies, selectTallies, channel); err != nil {
		return nil, err
	}
	age := func(t db.Time) time.Duration { return d.Now().Sub(t.Time()) }
	ripe := slices.ContainsFunc(tallies, func(t tally) bool {
		if t.Kind == Pending {
			return age(t.At) >= d.Digest
		}
		return age(t.Told) >= d.Quiet && (age(t.Latest) >= settle || age(t.At) >= longestHold)
	})
	if !ripe {
		return nil, nil
	}
	return tallies, nil
}

// withoutCleared drops the ordinary posts of the sites where none waits any more.
func (d *Dispatcher) withoutCleared(ctx context.Context, events []Event) []Event {
	return slices.DeleteFunc(events, func(e Event) bool {
		if e.Kind != Pending || d.Waiting == nil {
			return false
		}
		waiting, err := d.Waiting(ctx, e.Site)
		return err == nil && !waiting
	})
}
