package moderation

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"testing"
	"time"

	"postern/internal/db"
	"postern/internal/db/dbtest"
	"postern/internal/reader"
	"postern/moderation/detect"
)

const busySender Fingerprint = 42

// large returns a store of POSTERN_BENCH_ROWS submissions, a million unless set. It is
// SQLite, or the PostgreSQL at POSTERN_BENCH_DATABASE_URL. That database, or the
// folder POSTERN_BENCH_DATA, keeps the rows for the next run.
func large(b *testing.B) *fixture {
	rows, err := strconv.Atoi(cmp.Or(os.Getenv("POSTERN_BENCH_ROWS"), "1000000"))
	if err != nil {
		b.Fatal(err)
	}
	store := db.Options{Dir: cmp.Or(os.Getenv("POSTERN_BENCH_DATA"), b.TempDir()), URL: os.Getenv("POSTERN_BENCH_DATABASE_URL")}
	f := newFixture(b, dbtest.Open(b, store), func(o *Options) { o.MaxPending, o.Now = 0, time.Now })
	const step = 10_000
	for stored := f.number(`SELECT count(*) FROM submissions`); stored < rows; stored += step {
		var seen [3][]Seen
		for batch := range slices.Chunk(f.traffic(step), 1000) {
			receipts, _ := f.send(batch...)
			for i, receipt := range receipts {
				if stored >= rows/2 { // the older half is decided
					break
				}
				verdict := i % 2
				if i == 500 {
					verdict = 2
				}
				seen[verdict] = append(seen[verdict], Seen{f.IDOf(receipt), 1, fmt.Sprintf("%x", digest(batch[i].Text))})
			}
		}
		for i, verdict := range []State{Approved, Rejected, Flagged} {
			_, err := f.Decide(f.ctx, ana, verdict, seen[i]...)
			f.ok(err)
		}
		f.ok(f.Index(f.ctx))
		f.ok(f.Rerank(f.ctx))
	}
	f.ok(f.Index(f.ctx))
	return f
}

// traffic is n posts on 10,000 pages. A fifth is spam and a fifth is on one page. Of a
// million, one sender has all that the quota allows before fingerprints expire.
func (f *fixture) traffic(n int) []*Arrival {
	random := rand.New(rand.NewPCG(rand.Uint64(), 0))
	texts := append(prose(random, n-n/5), variants(random, n/5, spam...)...)
	random.Shuffle(n, func(i, j int) { texts[i], texts[j] = texts[j], texts[i] })
	arrivals := make([]*Arrival, n)
	for i, text := range texts {
		a := f.arrival(text, on("/posts/"+strconv.Itoa(max(0, random.IntN(12_500)-2500))))
		a.Name, a.OriginalPage = reader.New("A Reader"), reader.New("https://blog.example"+a.Page.Reveal())
		if random.IntN(460) == 0 {
			a.Fingerprint, a.Shared = busySender, true
		}
		switch chance := random.IntN(10_000); {
		case chance < 1:
			a.Signals = detect.StaffName
		case chance < 20:
			a.Signals = detect.Instruction
		case chance < 1000:
			a.Signals = detect.LinksRemoved
		}
		arrivals[i] = a
	}
	return arrivals
}

func BenchmarkLarge(b *testing.B) {
	f := large(b)
	b.Run("list", f.benchmarkLists)
	timed := func(name string, fn func() error) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				f.ok(fn())
			}
		})
	}
	timed("overview", func() error { _, err := f.Overview(f.ctx, nil, day, 30); return err })
	timed("threads", func() error { _, err := f.Threads(f.ctx, nil, reader.Text{}, 0, 0); return err })
	timed("thread", func() error { _, err := f.Thread(f.ctx, "default", reader.New("/posts/0"), ""); return err })
	timed("idle sweep", func() error { _, err := f.Sweep(f.ctx); return err })
	b.Run("reject 10000", func(b *testing.B) {
		var seen []Seen
		for after := Cursor(""); len(seen) < 10_000; {
			listing, err := f.List(f.ctx, nil, Filter{State: Pending}, after, 1000)
			f.ok(err)
			for _, item := range listing.Items {
				seen = append(seen, item.Seen())
			}
			after = listing.Next
		}
		for b.Loop() {
			outcome, err := f.Decide(f.ctx, ana, Rejected, seen...)
			b.StopTimer()
			f.ok(err)
			equal(b, "restored", f.undo(outcome).Done, len(seen))
			for i := range seen {
				seen[i].Version += 2
			}
			b.StartTimer()
		}
	})
	b.Run("erase 100", func(b *testing.B) {
		for b.Loop() {
			b.StopTimer()
			var ids []ID
			for _, item := range f.list(Filter{State: Rejected}).Items[:100] {
				ids = append(ids, item.ID)
			}
			b.StartTimer()
			_, err := f.Erase(f.ctx, ana, ids...)
			f.ok(err)
		}
	})
	b.Run("post", f.benchmarkPosting)
}

func (f *fixture) benchmarkLists(b *testing.B) {
	first := f.list(Filter{State: Pending}).Items
	quiet := first[slices.IndexFunc(first, func(i Item) bool { return !i.Shared && i.Page.Reveal() != "/posts/0" })]
	group := first[slices.IndexFunc(first, func(i Item) bool { return i.Copies > 100 })].Group
	busyPage := f.KeyOf("default", reader.New("/posts/0"))
	deep := f.cursorAt(position{50, int64(f.number(`SELECT seq FROM submissions ORDER BY seq DESC LIMIT 1 OFFSET $1`, f.tally().Pending()/2))})
	for _, c := range []struct {
		name   string
		filter Filter
	}{
		{"queue", Filter{Grouped: true}},
		{"ungrouped", Filter{}},
		{"busy page", Filter{Thread: busyPage}},
		{"quiet page", Filter{Thread: quiet.Thread}},
		{"busy sender", Filter{Sender: busySender}},
		{"quiet sender", Filter{Sender: quiet.Fingerprint}},
		{"common signal", Filter{Signal: detect.LinksRemoved}},
		{"rare signal", Filter{Signal: detect.StaffName}},
		{"group", Filter{Group: group}},
		{"page and rare signal", Filter{Thread: busyPage, Signal: detect.StaffName}},
		{"page and sender", Filter{Thread: busyPage, Sender: busySender}},
		{"search common", Filter{Search: reader.New("and")}},
		{"search two", Filter{Search: reader.New("trading robot")}},
		{"search none", Filter{Search: reader.New("and unheardof")}},
		{"search page", Filter{Search: reader.New("and"), Thread: quiet.Thread}},
	} {
		for _, view := range []struct {
			state State
			order Order
			after Cursor
		}{{Pending, Oldest, ""}, {Pending, Newest, deep}, {Pending, MostSpam, ""}, {Pending, MostSpam, deep}, {Pending, LeastSpam, ""}, {Flagged, Newest, ""}, {"", Oldest, deep}} {
			c.filter.State, c.filter.Order = view.state, view.order
			b.Run(fmt.Sprint(c.name, "/", cmp.Or(view.state, "all"), ",", view.order, ",deep=", view.after != ""), func(b *testing.B) {
				fastest := time.Hour
				for b.Loop() {
					start := time.Now()
					_, err := f.List(f.ctx, nil, c.filter, view.after, 50)
					f.ok(err)
					fastest = min(fastest, time.Since(start))
				}
				b.ReportMetric(fastest.Seconds()*1000, "fastest-ms")
			})
		}
	}
}

// benchmarkPosting times the door, in batches of 32 with their commits, and then the indexer.
func (f *fixture) benchmarkPosting(b *testing.B) {
	const posts = 8000
	var door, index time.Duration
	for b.Loop() {
		arrivals := f.traffic(posts)
		start := time.Now()
		for batch := range slices.Chunk(arrivals, 32) {
			_, err := f.send(batch...)
			f.ok(err)
		}
		admitted := time.Now()
		f.ok(f.Index(f.ctx))
		door, index = door+admitted.Sub(start), index+time.Since(admitted)
	}
	b.ReportMetric(float64(door.Microseconds())/posts/float64(b.N), "door-µs/post")
	b.ReportMetric(float64(index.Microseconds())/posts/float64(b.N), "index-µs/post")
}
