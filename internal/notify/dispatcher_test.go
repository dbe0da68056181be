package notify

import (
	"context"
	"errors"
	"log/slog"
	"net/url"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"postern/internal/db"
	"postern/internal/db/dbtest"
	"postern/internal/site"
	"postern/internal/web"
)

// inbox is a channel that keeps what it is sent, unless before refuses it.
type inbox struct {
	name   string
	before func(Message) error
	mu     sync.Mutex
	got    []Message
}

func (b *inbox) Name() string { return b.name }

func (b *inbox) Send(_ context.Context, m Message) error {
	if b.before != nil {
		if err := b.before(m); err != nil {
			return err
		}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.got = append(b.got, m)
	return nil
}

// take sums up the messages since the last call.
func (b *inbox) take() string {
	var messages []string
	for _, m := range b.got {
		var phrases []string
		for _, line := range m.Lines {
			phrases = append(phrases, line.phrase())
		}
		messages = append(messages, strings.Join(phrases, ", "))
	}
	b.got = nil
	return strings.Join(messages, " | ")
}

var testBase = web.NewBase(&url.URL{Scheme: "https", Host: "example.com", Path: "/comments"})

type fixture struct {
	*Dispatcher
	t     *testing.T
	clock time.Time
	inbox *inbox
	log   strings.Builder
}

func each(t *testing.T, test func(t *testing.T, f *fixture)) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, d *db.DB) {
		f := &fixture{t: t, clock: time.Unix(1_800_000_000, 0), inbox: &inbox{name: "inbox"}}
		f.Dispatcher = New(d, Options{
			Channels: []Channel{f.inbox}, Quiet: 15 * time.Minute, Digest: time.Hour, Base: testBase, SignalNames: signalNames,
			Sites: site.Set{{Name: "default"}, {Name: "shop"}},
			Log:   slog.New(slog.NewTextHandler(&f.log, nil)), Now: func() time.Time { return f.clock },
		})
		test(t, f)
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Error(err)
	}
}

func (f *fixture) happen(kind Kind, site string, count int) {
	must(f.t, f.db.Write(f.t.Context(), func(tx *db.Tx) error {
		return Enqueue(f.t.Context(), tx, Event{At: f.clock, Kind: kind, Site: site, Count: count, Signals: instruction})
	}))
}

// wait collects, lets time pass and delivers.
func (f *fixture) wait(d time.Duration) {
	must(f.t, f.Collect(f.t.Context()))
	f.clock = f.clock.Add(d)
	for _, channel := range f.Channels {
		must(f.t, f.Deliver(f.t.Context(), channel))
	}
}

func (f *fixture) expect(after time.Duration, want string) {
	f.t.Helper()
	f.wait(after)
	if got := f.inbox.take(); got != want {
		f.t.Errorf("got %q, want %q", got, want)
	}
}

func TestBurstIsOneAlert(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		for range 5 {
			f.happen(Attempt, "default", 100)
			f.expect(time.Second, "")
		}
		f.expect(time.Second, "500 suspected attempts")
		f.expect(24*time.Hour, "")
	})
}

func TestLongWaveIsToldEarlyThenRarelyAndHidesNothingElse(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		for range 60 {
			f.happen(Attempt, "default", 1)
			f.wait(time.Second)
		}
		f.expect(time.Minute, "10 suspected attempts")
		f.expect(14*time.Minute, "50 suspected attempts")
		f.happen(Attempt, "default", 1)
		f.expect(time.Minute, "")
		f.happen(Canary, "shop", 1)
		f.expect(2*time.Second, "1 call to the assistant's canary tool on shop, 1 suspected attempt")
	})
}

func TestOrdinaryPostsWaitForTheDigest(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		f.happen(Pending, "default", 1)
		f.expect(59*time.Minute, "")
		f.happen(Pending, "default", 499)
		f.happen(Pending, "shop", 1)
		f.expect(time.Minute, "500 new posts to review, 1 new post to review on shop")

		f.Waiting = func(_ context.Context, site string) (bool, error) { return site == "shop", nil }
		f.happen(Pending, "default", 1)
		f.expect(time.Hour, "")
		f.happen(Pending, "shop", 2)
		f.expect(time.Hour, "2 new posts to review on shop")

		f.Digest = 0
		f.happen(Pending, "shop", 1)
		f.expect(time.Hour, "")
	})
}

func (f *fixture) rows() (n int) {
	must(f.t, f.db.Get(f.t.Context(), &n,
		`SELECT (SELECT count(*) FROM alert_events) + (SELECT count(*) FROM alert_tallies) + (SELECT count(*) FROM alert_outbox)`))
	return n
}

func TestDeadReceiverLosesNothingAndGrowsNothing(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		other := &inbox{name: "other"}
		f.Channels = append(f.Channels, other)
		tries := map[int64]int{}
		f.inbox.before = func(m Message) error {
			tries[m.ID]++
			f.happen(Pending, "default", 10_000) // would hang if sending held a transaction
			return errors.New("down\x00\x1b[2J\xff\n" + strings.Repeat("x", 1000))
		}
		for range 30 {
			f.happen(Attempt, "default", 1)
			f.wait(10 * time.Second)
		}
		stuck, err := f.Stuck(t.Context(), f.inbox)
		if err != nil || stuck == nil || len(tries) != 1 || stuck.Tries != 8 {
			t.Fatalf("got %+v, %v after the tries %v; want one message, tried with backoff", stuck, err, tries)
		}
		if !strings.HasPrefix(stuck.Failure, "down [2J? xxx") || len(stuck.Failure) > 300 {
			t.Errorf("the failure reads %q", stuck.Failure)
		}
		if got := other.take(); got != "1 suspected attempt" || f.rows() > 6 {
			t.Errorf("the working channel got %q, and the store holds %d rows", got, f.rows())
		}

		f.inbox.before = nil
		f.expect(lastRetry, "1 suspected attempt")
		f.expect(f.Quiet, "29 suspected attempts, 80000 new posts to review")
		if stuck, _ := f.Stuck(t.Context(), f.inbox); stuck != nil {
			t.Errorf("still stuck: %+v", stuck)
		}
	})
}

func TestReplicasTellEachEventOnce(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		f.Log = slog.New(slog.DiscardHandler)
		together := func(work func()) {
			var replicas sync.WaitGroup
			for range 8 {
				replicas.Go(work)
			}
			replicas.Wait()
		}
		together(func() {
			for range 5 {
				f.happen(Attempt, "default", 1)
				must(t, f.Collect(t.Context()))
			}
		})
		f.clock = f.clock.Add(settle)
		together(func() { must(t, f.Deliver(t.Context(), f.inbox)) })
		f.expect(time.Hour, "40 suspected attempts")
	})
}

func TestMessageOfADeadReplicaIsTakenOver(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		f.happen(Flagged, "default", 1)
		must(t, f.Collect(t.Context()))
		f.clock = f.clock.Add(settle)
		_, err := f.claim(t.Context(), "inbox")
		must(t, err)
		f.expect(lease-time.Second, "")
		f.expect(time.Second, "1 attempt confirmed by a moderator")
	})
}

func TestStoppingHandsTheMessageBack(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		f.happen(Denial, "", 2)
		must(t, f.Collect(t.Context()))
		f.clock = f.clock.Add(settle)
		ctx, stop := context.WithCancel(t.Context())
		f.inbox.before = func(Message) error { stop(); return ctx.Err() }
		must(t, f.Deliver(ctx, f.inbox))
		f.inbox.before = nil
		f.expect(0, "2 denied requests from the assistant")
	})
}

func TestAttemptIsLoggedWithNoChannel(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		f.Channels = nil
		f.happen(Attempt, "shop", 3)
		f.happen(Pending, "shop", 1)
		f.wait(0)
		if _, got, _ := strings.Cut(f.log.String(), " "); got != `level=WARN msg="suspected attempt" site=shop count=3 signals=instruction`+"\n" || f.rows() != 0 {
			t.Errorf("logged %q and kept %d rows", got, f.rows())
		}
	})
}

func TestNoTextReachesAMessage(t *testing.T) {
	for _, kind := range []reflect.Type{reflect.TypeFor[Message](), reflect.TypeFor[Line]()} {
		for field := range kind.Fields() {
			switch field.Type {
			case reflect.TypeFor[time.Time](), reflect.TypeFor[[]Line](), reflect.TypeFor[web.Base](), reflect.TypeFor[SignalNames](), reflect.TypeFor[*site.Site]():
			default:
				if value := reflect.Zero(field.Type); !value.CanInt() && !value.CanUint() {
					t.Errorf("%s.%s could hold text", kind, field.Name)
				}
			}
		}
	}
	each(t, func(t *testing.T, f *fixture) {
		f.happen(Attempt, "a stranger's words", 1)
		if f.expect(settle, "1 suspected attempt"); strings.Contains(f.log.String(), "stranger") {
			t.Errorf("logged %q", f.log.String())
		}
	})
}

func TestMergeKeepsEveryCountAndSignal(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		events := rapid.SliceOf(rapid.Custom(func(t *rapid.T) Event {
			return Event{
				Kind: Kind(rapid.IntRange(1, 3).Draw(t, "kind")), Site: rapid.StringMatching(`[ab]`).Draw(t, "site"),
				Signals: uint32(rapid.Uint8().Draw(t, "signals")), Count: rapid.IntRange(0, 9).Draw(t, "count"),
			}
		})).Draw(t, "events")
		want := map[Event]Event{}
		for _, e := range events {
			key := Event{Kind: e.Kind, Site: e.Site}
			want[key] = Event{Kind: e.Kind, Site: e.Site, Count: want[key].Count + max(e.Count, 1), Signals: want[key].Signals | e.Signals}
		}
		merged := merge(events)
		for _, e := range merged {
			if e != want[Event{Kind: e.Kind, Site: e.Site}] {
				t.Fatalf("got %+v", e)
			}
		}
		if len(merged) != len(want) {
			t.Fatalf("got %d rows, want %d", len(merged), len(want))
		}
	})
}
