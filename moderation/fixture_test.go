package moderation

import (
	"context"
	"errors"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"postern/internal/audit"
	"postern/internal/db"
	"postern/internal/db/dbtest"
	"postern/internal/reader"
	"postern/moderation/detect"
)

const day = 24 * time.Hour

var (
	ana = Actor{Name: "ana"}
	ben = Actor{Name: "ben"}
)

// failer is what testing.TB and rapid.T share.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// fixture is a store with the default settings and a clock that the test moves.
type fixture struct {
	*Store
	t       failer
	ctx     context.Context
	elapsed *atomic.Int64
}

func newFixture(t testing.TB, d *db.DB, adjust ...func(*Options)) *fixture {
	t.Helper()
	f := &fixture{t: t, ctx: context.Background(), elapsed: new(atomic.Int64)}
	options := Options{
		Sites: []string{"default", "shop"},
		Now: func() time.Time {
			return time.Date(2030, 3, 1, 12, 0, 0, 0, time.UTC).Add(time.Duration(f.elapsed.Load()))
		},
		MaxPending: 500_000, MaxEvidence: 2000, MaxEvidencePerSender: 10, BlockFor: 30 * day,
		Keep: Retention{Fingerprints: 30 * day, Rejected: 30 * day, Originals: 30 * day, Refused: 90 * day},
	}
	for _, fn := range adjust {
		fn(&options)
	}
	store, err := Open(f.ctx, d, options)
	f.ok(err)
	f.Store = store
	return f
}

// each runs test on both databases, and then checks that the store is consistent.
func each(t *testing.T, test func(t *testing.T, f *fixture), adjust ...func(*Options)) {
	t.Helper()
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, d *db.DB) {
		f := newFixture(t, d, adjust...)
		test(t, f)
		f.checkConsistency()
	})
}

func (f *fixture) ok(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatalf("%v", err)
	}
}

func (f *fixture) fails(err, want error) {
	f.t.Helper()
	if !errors.Is(err, want) {
		f.t.Fatalf("got %v, want %v", err, want)
	}
}

func equal[T comparable](t failer, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %+v, want %+v", what, got, want)
	}
}

func (f *fixture) wait(d time.Duration) { f.elapsed.Add(int64(d)) }

type option func(*Arrival)

func from(sender Fingerprint) option { return func(a *Arrival) { a.Fingerprint = sender } }
func on(page string) option          { return func(a *Arrival) { a.Page = reader.New(page) } }
func at(site string) option          { return func(a *Arrival) { a.Site = site } }
func below(parent ID) option         { return func(a *Arrival) { a.Parent = parent } }
func sentAs(original string) option  { return func(a *Arrival) { a.Original = reader.New(original) } }
func raising(s detect.Signals) option {
	return func(a *Arrival) { a.Signals |= s }
}
func shared(a *Arrival)  { a.Shared = true }
func refused(a *Arrival) { a.Refusal, a.Signals = "too_long", detect.Instruction }

func (f *fixture) arrival(text string, options ...option) *Arrival {
	a := &Arrival{At: f.options.Now(), Site: "default", Page: reader.New("/p"), Text: reader.New(text), Fingerprint: Fingerprint(rand.Int64() | 1)}
	for _, set := range options {
		set(a)
	}
	return a
}

// send takes one batch through a door, and returns the last refusal.
func (f *fixture) send(arrivals ...*Arrival) (receipts []Receipt, refusal error) {
	f.t.Helper()
	f.ok(f.db.Write(f.ctx, func(tx *db.Tx) error {
		door, err := f.OpenDoor(f.ctx, tx, arrivals)
		if err != nil {
			return err
		}
		for _, a := range arrivals {
			if a.Refusal != "" {
				door.Keep(a)
			} else if receipt, err := door.Admit(a); err != nil {
				refusal = err
			} else {
				receipts = append(receipts, receipt)
			}
		}
		return door.Close(f.ctx)
	}))
	return receipts, refusal
}

func (f *fixture) try(text string, options ...option) error {
	f.t.Helper()
	_, err := f.send(f.arrival(text, options...))
	return err
}

func (f *fixture) receipt(text string, options ...option) Receipt {
	f.t.Helper()
	receipts, err := f.send(f.arrival(text, options...))
	f.ok(err)
	return receipts[0]
}

func (f *fixture) post(text string, options ...option) ID {
	f.t.Helper()
	return f.IDOf(f.receipt(text, options...))
}

func (f *fixture) postAll(texts []string, options ...option) []ID {
	f.t.Helper()
	var arrivals []*Arrival
	for _, text := range texts {
		arrivals = append(arrivals, f.arrival(text, options...))
	}
	receipts, err := f.send(arrivals...)
	f.ok(err)
	ids := make([]ID, len(receipts))
	for i, receipt := range receipts {
		ids[i] = f.IDOf(receipt)
	}
	return ids
}

func (f *fixture) publish(text string, options ...option) ID {
	f.t.Helper()
	id := f.post(text, options...)
	f.decide(Approved, id)
	return id
}

func (f *fixture) get(id ID) Submission {
	f.t.Helper()
	sub, err := f.Get(f.ctx, nil, id)
	f.ok(err)
	return sub
}

func (f *fixture) exists(id ID) bool {
	_, err := f.Get(f.ctx, nil, id)
	return !errors.Is(err, ErrNotFound)
}

func (f *fixture) decide(verdict State, ids ...ID) Outcome {
	f.t.Helper()
	var seen []Seen
	for _, id := range ids {
		seen = append(seen, f.get(id).Seen())
	}
	outcome, err := f.Decide(f.ctx, ana, verdict, seen...)
	f.ok(err)
	return outcome
}

func (f *fixture) undo(outcome Outcome) Outcome {
	f.t.Helper()
	undone, err := f.Undo(f.ctx, ana, outcome.Batch)
	f.ok(err)
	return undone
}

func (f *fixture) list(filter Filter) Listing {
	f.t.Helper()
	listing, err := f.List(f.ctx, nil, filter, "", 1000)
	f.ok(err)
	return listing
}

func (f *fixture) tally() Tally {
	f.t.Helper()
	tally, err := f.Tally(f.ctx, nil)
	f.ok(err)
	return tally
}

func (f *fixture) number(query string, args ...any) (n int) {
	f.t.Helper()
	f.ok(f.db.Get(f.ctx, &n, query, args...))
	return n
}

func (f *fixture) thread(page string, from ID) Thread {
	f.t.Helper()
	thread, err := f.Thread(f.ctx, "default", reader.New(page), from)
	f.ok(err)
	return thread
}

// outline spells a page's comments as "a >b >>c d", with ? for one that is gone.
func (f *fixture) outline(page string) string {
	f.t.Helper()
	var parts []string
	for _, c := range f.thread(page, "").Items {
		text := c.Text.Reveal()
		if c.Gone {
			text = "?"
		}
		parts = append(parts, strings.Repeat(">", c.Depth)+text)
	}
	return strings.Join(parts, " ")
}

// checkConsistency works out again all that the store derives from its rows.
func (f *fixture) checkConsistency() {
	f.t.Helper()
	const pendingGroups = `SELECT copy_group, site, shelf, count(*) FROM submissions WHERE copy_group <> 0 AND shelf < 3 GROUP BY 1, 2, 3`
	for what, pair := range map[string][2]string{
		"counters": {
			`SELECT site, CASE WHEN indexed THEN 'shelf ' ELSE 'unindexed ' END || shelf, count(*) FROM submissions GROUP BY 1, 2`,
			`SELECT site, name, sum(n) FROM counters WHERE name LIKE 'shelf %' OR name LIKE 'unindexed %' GROUP BY 1, 2 HAVING sum(n) <> 0`,
		},
		"group sizes": {pendingGroups, `SELECT copy_group, site, shelf, size FROM copy_groups`},
		"one lead in each group": {
			`SELECT copy_group, site, shelf, count(*) FROM submissions WHERE copy_group <> 0 AND shelf < 3 AND NOT follows GROUP BY 1, 2, 3`,
			`SELECT copy_group, site, shelf, 1 FROM copy_groups`,
		},
		"followers are pending copies": {
			`SELECT seq FROM submissions WHERE follows`, `SELECT seq FROM submissions WHERE follows AND copy_group <> 0 AND shelf < 3`,
		},
		"threads": {
			`SELECT thread, site, page, count(*) FROM submissions WHERE shelf = 3 GROUP BY 1, 2, 3`,
			`SELECT thread, site, page, comments FROM threads WHERE comments <> 0`,
		},
	} {
		for i := range pair {
			equal(f.t, what, f.number(`SELECT count(*) FROM (`+pair[i]+` EXCEPT `+pair[1-i]+`) AS differing`), 0)
		}
	}
	_, err := audit.Verify(f.ctx, f.db)
	f.ok(err)
}

// prose returns sentences that are not near-copies of each other. Its made-up words
// are about as unevenly frequent as real ones, and some sentences are not in Latin letters.
func prose(random *rand.Rand, n int) []string {
	alphabets := [][]rune{[]rune("etaoinshrdlucmfwypvbgk"), []rune("оеаинтсрвлкмдпуяыьгзбч"), []rune("的一是不了人我在有他这中大来上国个到说们为子")}
	frequent := rand.NewZipf(random, 1.1, 2, 50_000)
	texts := make([]string, n)
	for i := range texts {
		script := max(0, random.IntN(10)-7)
		var text []rune
		for range 10 + random.IntN(45-15*script) {
			rank := frequent.Uint64()
			spelling := rand.New(rand.NewPCG(rank, 1))
			for range 2 + min(rank/5, uint64(spelling.IntN(8-3*script))) {
				text = append(text, alphabets[script][spelling.IntN(22)])
			}
			if script < 2 {
				text = append(text, ' ')
			}
		}
		texts[i] = strings.TrimSpace(string(text))
	}
	return texts
}

// variants returns n versions of the texts, each with a word replaced, one added and a number.
func variants(random *rand.Rand, n int, texts ...string) []string {
	extras := strings.Fields("wow now today friends really hurry best free amazing hello")
	all := make([]string, n)
	for i := range all {
		words := strings.Fields(texts[i%len(texts)])
		words[random.IntN(len(words))] = extras[random.IntN(len(extras))]
		all[i] = strings.Join(words, " ") + " " + extras[random.IntN(len(extras))] + strings.Repeat("!", random.IntN(4)) + " " + string(rune('0'+i%10))
	}
	return all
}

var spam = []string{
	"Earn five thousand a week from your sofa with this one simple trading robot, message me for the details",
	"Cheap designer watches and handbags shipped worldwide, visit my profile and claim your discount code",
	"I recovered all my lost coins thanks to a brilliant expert, write to him and he will help you as well",
}

func seeded() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }
