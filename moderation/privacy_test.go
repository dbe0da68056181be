package moderation

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"postern/internal/db"
	"postern/internal/db/dbtest"
	"postern/internal/reader"
	"postern/moderation/detect"
)

func TestRetention(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		sweep := func(after time.Duration, want Swept) {
			t.Helper()
			f.wait(after)
			swept, err := f.Sweep(f.ctx)
			f.ok(err)
			equal(t, "swept", swept, want)
		}
		original, attempt := sentAs("as sent"), raising(detect.HiddenText)
		pending, approved, rejected := f.post("a", original), f.post("b", original), f.post("c", original)
		approvedAttempt, rejectedAttempt, flagged := f.post("d", original, attempt), f.post("e", original, attempt), f.post("f", original)
		f.ok(f.try("g", refused))
		old := comment("1", "", 0)
		old.Original = reader.New("as sent")
		f.importAll(old)
		imported := f.thread("/p", "").Items[0].ID
		f.ok(f.Index(f.ctx))

		f.wait(10 * day)
		f.decide(Approved, approved, approvedAttempt)
		f.decide(Rejected, rejected, rejectedAttempt)
		f.decide(Flagged, flagged)
		sweep(19*day, Swept{})
		sweep(2*day, Swept{Fingerprints: 6})
		equal(t, "a blocked sender's fingerprint stays", f.get(flagged).Fingerprint != 0, true)
		sweep(10*day, Swept{Fingerprints: 1, Rejected: 1, Originals: 1})
		equal(t, "blocks", f.number(`SELECT count(*) FROM blocks`), 0)
		sweep(50*day, Swept{Refused: 1})
		sweep(1000*day, Swept{})

		equal(t, "the rejected post exists", f.exists(rejected), false)
		equal(t, "trimmed original", f.get(approved).Original.Reveal(), "b")
		for _, id := range []ID{pending, approvedAttempt, rejectedAttempt, flagged, imported} {
			equal(t, "kept original", f.get(id).Original.Reveal(), "as sent")
		}
	})
}

func TestErasureLeavesNoTrace(t *testing.T) {
	t.Parallel()
	dbtest.EachStore(t, func(t *testing.T, store db.Options) {
		const marker = "qzxjvkwqzx"
		var forgotten []ID
		f := newFixture(t, dbtest.Open(t, store), func(o *Options) {
			o.Forget = func(_ context.Context, _ *db.Tx, ids []ID) error { forgotten = append(forgotten, ids...); return nil }
		})
		traces := func() (n int) {
			if f.db.Postgres() {
				var tables []string
				f.ok(f.db.Select(f.ctx, &tables, `SELECT tablename FROM pg_tables WHERE schemaname = 'public'`))
				for _, table := range tables {
					n += f.number(`SELECT count(*) FROM `+table+` AS t WHERE CAST(t AS TEXT) LIKE $1`, "%"+marker+"%")
				}
			}
			files, _ := filepath.Glob(store.Dir + "/*")
			for _, name := range slices.DeleteFunc(files, func(name string) bool { return strings.HasSuffix(name, "-shm") }) {
				data, err := os.ReadFile(name)
				f.ok(err)
				n += bytes.Count(data, []byte(marker[2:])) // the index shares a word's start with its neighbour
			}
			return n
		}
		marked := func(a *Arrival) {
			a.Fingerprint, a.Name, a.Page, a.Original = 7, reader.New(marker), reader.New("/"+marker), reader.New(marker+"!")
		}
		bystanders := f.postAll(prose(seeded(), 300))
		ids := []ID{f.publish(marker, marked), f.post(spam[0]+" "+marker, marked), f.post(spam[0]+" "+marker, marked, at("shop"))}
		copied := f.post(spam[0])
		f.ok(f.try(marker, marked, refused))
		f.ok(f.Index(f.ctx))
		f.decide(Flagged, ids[2])
		f.post(marker, marked)
		if traces() == 0 {
			t.Fatal("the marker was never stored")
		}

		erased, err := f.EraseSender(f.ctx, ana, ids[0])
		f.ok(err)
		equal(t, "erased and forgotten", [2]int{erased, len(forgotten)}, [2]int{5, 5})
		equal(t, "traces", traces(), 0)
		equal(t, "blocks", f.number(`SELECT count(*) FROM blocks`), 0)
		equal(t, "others", f.tally(), Tally{Ordinary: len(bystanders) + 1})
		equal(t, "search", f.list(Filter{Search: reader.New("trading robot")}).Items[0].ID, copied)
		f.checkConsistency()
	})
}

func TestErasureFailsWithItsHook(t *testing.T) {
	failure := errors.New("no")
	each(t, func(t *testing.T, f *fixture) {
		id := f.post("hello")
		_, err := f.Erase(f.ctx, ana, id)
		f.fails(err, failure)
		equal(t, "exists", f.exists(id), true)
	}, func(o *Options) { o.Forget = func(context.Context, *db.Tx, []ID) error { return failure } })
}

func TestAnotherProcessForgetsAnErasedText(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		id := f.post(spam[0])
		f.ok(f.Index(f.ctx))
		_, err := newFixture(t, f.db).Erase(f.ctx, ana, id)
		f.ok(err)
		f.post(spam[0])
		equal(t, "group", f.list(Filter{}).Items[0].Group, "")
	})
}
