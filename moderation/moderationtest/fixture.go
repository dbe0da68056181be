// Package moderationtest gives tests a store of submissions, a clock to move, and short
// ways to post and decide. Only tests import it.
package moderationtest

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"postern/internal/audit"
	"postern/internal/db"
	"postern/internal/db/dbtest"
	"postern/internal/reader"
	"postern/moderation"
)

// Day is 24 hours.
const Day = 24 * time.Hour

// Two moderators of every site.
var (
	Ana = moderation.Actor{Name: "ana", DisplayName: "Ana"}
	Ben = moderation.Actor{Name: "ben"}
)

// Failer is what testing.TB and rapid.T share.
type Failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// Fixture is a store with the default settings and the sites "default" and "shop".
type Fixture struct {
	*moderation.Store
	T   Failer
	Ctx context.Context
	DB  *db.DB

	elapsed atomic.Int64
}

// New opens a store as a process of its own would.
func New(t testing.TB, d *db.DB, adjust ...func(*moderation.Options)) *Fixture {
	t.Helper()
	f := &Fixture{T: t, Ctx: context.Background(), DB: d}
	options := moderation.Options{
		Sites: []string{"default", "shop"}, Now: f.Now,
		Bounds: moderation.Bounds{MaxPending: 500_000, MaxEvidence: 2000, MaxEvidencePerSender: 10}, BlockFor: 30 * Day,
		Keep: moderation.Retention{Fingerprints: 30 * Day, Rejected: 30 * Day, Originals: 30 * Day, Refused: 90 * Day},
	}
	for _, fn := range adjust {
		fn(&options)
	}
	store, err := moderation.Open(f.Ctx, d, options)
	f.OK(err)
	f.Store = store
	return f
}

// Each runs test on both databases, and then checks the store's counts and its audit chain.
func Each(t *testing.T, test func(t *testing.T, f *Fixture), adjust ...func(*moderation.Options)) {
	t.Helper()
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, d *db.DB) {
		f := New(t, d, adjust...)
		test(t, f)
		f.CheckCounts()
	})
}

// CheckCounts fails unless the counts match the rows and the audit chain is whole.
func (f *Fixture) CheckCounts() {
	f.T.Helper()
	wrong, err := f.Miscounted(f.Ctx)
	f.OK(err)
	Equal(f.T, "wrong counts", wrong, 0)
	_, err = audit.Verify(f.Ctx, f.DB)
	f.OK(err)
}

// Now is the store's clock, which stands still but for Wait.
func (f *Fixture) Now() time.Time {
	return time.Date(2030, 3, 1, 12, 0, 0, 0, time.UTC).Add(time.Duration(f.elapsed.Load()))
}

// Wait moves the clock.
func (f *Fixture) Wait(d time.Duration) { f.elapsed.Add(int64(d)) }

// OK fails on an error.
func (f *Fixture) OK(err error) {
	f.T.Helper()
	if err != nil {
		f.T.Fatalf("%v", err)
	}
}

// Fails fails on any other error, or none.
func (f *Fixture) Fails(err, want error) {
	f.T.Helper()
	if !errors.Is(err, want) {
		f.T.Fatalf("got %v, want %v", err, want)
	}
}

// Equal fails on a difference.
func Equal[T comparable](t Failer, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %+v, want %+v", what, got, want)
	}
}

// Read returns a submission that must exist.
func (f *Fixture) Read(id moderation.ID) moderation.Submission {
	f.T.Helper()
	sub, err := f.Get(f.Ctx, nil, id)
	f.OK(err)
	return sub
}

// Exists reports whether a submission is stored.
func (f *Fixture) Exists(id moderation.ID) bool {
	_, err := f.Get(f.Ctx, nil, id)
	return !errors.Is(err, moderation.ErrNotFound)
}

// Give has Ana give a verdict to the submissions as they are now.
func (f *Fixture) Give(verdict moderation.State, ids ...moderation.ID) moderation.Outcome {
	f.T.Helper()
	all, err := f.GetAll(f.Ctx, nil, ids)
	f.OK(err)
	seen := make([]moderation.Seen, len(ids))
	for i, id := range ids {
		seen[i] = all[id].Seen()
	}
	outcome, err := f.Decide(f.Ctx, Ana, verdict, seen...)
	f.OK(err)
	return outcome
}

// TakeBack has Ana undo a decision.
func (f *Fixture) TakeBack(outcome moderation.Outcome) moderation.Outcome {
	f.T.Helper()
	undone, err := f.Undo(f.Ctx, Ana, outcome.Batch)
	f.OK(err)
	return undone
}

// Listed returns all that match a filter, oldest first.
func (f *Fixture) Listed(filter moderation.Filter) []moderation.Item {
	f.T.Helper()
	keys, err := f.Keys(f.Ctx, nil, filter, moderation.Range{})
	f.OK(err)
	items, err := f.Items(f.Ctx, nil, keys)
	f.OK(err)
	return items
}

// Count tallies every site.
func (f *Fixture) Count() moderation.Tally {
	f.T.Helper()
	tally, err := f.Tally(f.Ctx, nil)
	f.OK(err)
	return tally
}

// Number runs a query that gives one.
func (f *Fixture) Number(query string, args ...any) (n int) {
	f.T.Helper()
	f.OK(f.DB.Get(f.Ctx, &n, query, args...))
	return n
}

// Exec runs a statement behind the store's back.
func (f *Fixture) Exec(statement string, args ...any) {
	f.T.Helper()
	f.OK(f.DB.Write(f.Ctx, func(tx *db.Tx) error {
		_, err := tx.Exec(f.Ctx, statement, args...)
		return err
	}))
}

// ThreadAt returns a page of a thread on the default site.
func (f *Fixture) ThreadAt(page string, from moderation.ID) moderation.Thread {
	f.T.Helper()
	thread, err := f.Thread(f.Ctx, "default", reader.New(page), from)
	f.OK(err)
	return thread
}

// Outline spells a page's comments as "a >b >>c d", with ? for one that is gone.
func (f *Fixture) Outline(page string) string {
	f.T.Helper()
	var parts []string
	for _, c := range f.ThreadAt(page, "").Items {
		text := c.Text.Reveal()
		if c.Gone {
			text = "?"
		}
		parts = append(parts, strings.Repeat(">", c.Depth)+text)
	}
	return strings.Join(parts, " ")
}
