package moderation_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	. "postern/moderation"
	. "postern/moderation/moderationtest"

	"postern/internal/db"
	"postern/internal/db/dbtest"
)

const marker = "qzxjvkwqzx"

func TestErasureLeavesNoTrace(t *testing.T) {
	t.Parallel()
	dbtest.EachStore(t, func(t *testing.T, store db.Options) {
		var forgotten []ID
		f := New(t, dbtest.Open(t, store), func(o *Options) {
			o.Forget = func(_ context.Context, _ *db.Tx, ids []ID) error { forgotten = append(forgotten, ids...); return nil }
		})
		marked := func(p *Post) {
			for _, set := range []Option{From(7), On("/" + marker), SentAs(marker + "!"), With(FieldName, marker, marker)} {
				set(p)
			}
		}
		bystanders := f.PostAll(Prose(Seeded(), 300))
		ids := []ID{f.Publish(marker, marked), f.Post(marker, marked), f.Post(marker, marked, At("shop"))}
		f.OK(f.Try(marker, marked, RefusedAttempt))
		f.Give(Flagged, ids[2])
		f.Post(marker, marked)
		ids = nil
		for _, item := range f.Listed(Filter{Sender: 7}) {
			ids = append(ids, item.ID)
		}
		if f.Traces(store, marker) == 0 {
			t.Fatal("the marker was never stored")
		}

		erased, err := f.Erase(f.Ctx, Ana, ids...)
		f.OK(err)
		Equal(t, "erased and forgotten", [2]int{erased, len(forgotten)}, [2]int{5, 5})
		Equal(t, "traces", f.Traces(store, marker), 0)
		Equal(t, "others", f.Count(), Tally{Ordinary: len(bystanders)})
		f.CheckCounts()
	})
}

// Decisions and erasures make SQLite move rows between pages, and leave copies of some behind.
func TestNoneOfManyErasedPostsStaysInTheFile(t *testing.T) {
	t.Parallel()
	store := dbtest.SQLite(t)
	f, random := New(t, dbtest.Open(t, store)), Seeded()
	texts := make([]string, 12_000)
	for i := range texts {
		if texts[i] = strings.Repeat("word ", random.IntN(5)); random.IntN(2) == 0 {
			texts[i] += marker
		}
	}
	ids := f.PostAll(texts)
	var shuffled, marked []ID
	for _, at := range random.Perm(len(ids)) {
		if shuffled = append(shuffled, ids[at]); strings.HasSuffix(texts[at], marker) {
			marked = append(marked, ids[at])
		}
	}
	f.Give(Approved, shuffled[:4000]...)
	f.Give(Rejected, shuffled[4000:8000]...)
	random.Shuffle(len(marked), func(i, j int) { marked[i], marked[j] = marked[j], marked[i] })
	ctx, interrupt := context.WithCancel(f.Ctx)
	f.AfterErasure(func(context.Context, []Key) error { interrupt(); return nil })
	_, err := f.Erase(ctx, Ana, marked...)
	f.Fails(err, ErrTraces)
	f.OK(f.DB.Scrub(f.Ctx))
	Equal(t, "copies after an interrupted erasure", f.Traces(store, marker) > 0, true)
	_, err = f.Sweep(f.Ctx)
	f.OK(err)
	Equal(t, "traces", f.Traces(store, marker), 0)
	var damage string
	f.OK(f.DB.Get(f.Ctx, &damage, `PRAGMA integrity_check`))
	Equal(t, "the file", damage, "ok")
	for _, item := range f.Listed(Filter{}) {
		Equal(t, "another post", item.Text().Reveal(), texts[slices.Index(ids, item.ID)])
	}
}

// No code knows the field "phone".
func TestAnyFieldIsStoredWrappedExpiredAndErased(t *testing.T) {
	t.Parallel()
	dbtest.EachStore(t, func(t *testing.T, store db.Options) {
		f := New(t, dbtest.Open(t, store))
		const shown, sent = marker + "shown", marker + "sent"
		id := f.Publish("call me", With("phone", shown, sent+"\x00\xff"))
		Equal(t, "original", f.Read(id).Original.Get("phone").Reveal(), sent+"\x00\xff")
		Equal(t, "envelope", fmt.Sprint(f.Read(id).Envelope().Fields), "map[phone:"+shown+"]")
		stored := func() [2]bool { return [2]bool{f.Traces(store, shown) > 0, f.Traces(store, sent) > 0} }
		Equal(t, "stored at first", stored(), [2]bool{true, true})

		f.Wait(31 * Day)
		_, err := f.Sweep(f.Ctx)
		f.OK(err)
		Equal(t, "stored after a month", stored(), [2]bool{true, false})
		_, err = f.Erase(f.Ctx, Ana, id)
		f.OK(err)
		Equal(t, "stored once erased", stored(), [2]bool{false, false})
	})
}

// As when "queue list" waits on a full pipe.
func TestAStalledWalkKeepsNoErasedByte(t *testing.T) {
	t.Parallel()
	store := dbtest.SQLite(t)
	f := New(t, dbtest.Open(t, store))
	f.PostAll(Prose(Seeded(), 300))
	id, walked := f.Post(marker), 0
	f.OK(f.Walk(f.Ctx, nil, Filter{}, 0, func(subs []Submission) error {
		if walked == 0 {
			_, err := f.Erase(f.Ctx, Ana, id)
			f.OK(err)
			Equal(t, "traces", f.Traces(store, marker), 0)
		}
		walked += len(subs)
		return nil
	}))
	Equal(t, "walked", walked, 300)
}

// As during a backup.
func TestBytesThatALongReadHeldGoWithTheNextScrub(t *testing.T) {
	t.Parallel()
	store := dbtest.SQLite(t)
	f := New(t, dbtest.Open(t, store))
	id := f.Post(marker)
	f.OK(f.DB.Snapshot(f.Ctx, func(q db.Querier) error {
		var n int
		f.OK(q.Get(f.Ctx, &n, `SELECT count(*) FROM submissions`))
		_, err := f.Erase(f.Ctx, Ana, id)
		return err
	}))
	Equal(t, "held for the reader", f.Traces(store, marker) > 0, true)
	f.OK(f.DB.Scrub(f.Ctx))
	Equal(t, "traces", f.Traces(store, marker), 0)
}

func TestADamagedRowCanBeListedAndErased(t *testing.T) {
	Each(t, func(t *testing.T, f *Fixture) {
		id := f.Post("hello")
		f.Exec(`UPDATE submissions SET fields = $1, original = $1`, []byte("4:text,99:\xffhel"))
		Equal(t, "listed", len(f.Listed(Filter{State: Pending})), 1)
		_, err := f.Erase(f.Ctx, Ana, id)
		f.OK(err)
	})
}

func TestErasureFailsWithItsHook(t *testing.T) {
	failure := errors.New("no")
	Each(t, func(t *testing.T, f *Fixture) {
		id := f.Post("hello")
		_, err := f.Erase(f.Ctx, Ana, id)
		f.Fails(err, failure)
		Equal(t, "exists", f.Exists(id), true)
	}, func(o *Options) { o.Forget = func(context.Context, *db.Tx, []ID) error { return failure } })
}
