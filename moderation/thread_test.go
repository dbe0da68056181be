package moderation

import (
	"fmt"
	"slices"
	"testing"

	"postern/internal/db"
	"postern/internal/reader"
)

func TestRepliesStayWithTheirParents(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		a, b := f.publish("a"), f.publish("b")
		a1 := f.publish("a1", below(a))
		f.publish("a2", below(a))
		f.publish("a11", below(a1))
		f.post("waiting", below(b))
		equal(t, "thread", f.outline("/p"), "a >a1 >>a11 >a2 b")

		f.decide(Rejected, a)
		equal(t, "withdrawn parent", f.outline("/p"), "? >a1 >>a11 >a2 b")
		_, err := f.Erase(f.ctx, ana, a, a1)
		f.ok(err)
		equal(t, "erased parents", f.outline("/p"), "? >a2 >? >>a11 b")
		counts, err := f.Counts(f.ctx, "default", []reader.Text{reader.New("/none"), reader.New("/p")})
		f.ok(err)
		equal(t, "counts", fmt.Sprint(counts), "[0 3]")
	})
}

func TestPagesHoldEveryCommentOnce(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		tops := f.postAll(slices.Repeat([]string{"top"}, 120))
		f.decide(Approved, tops...)
		f.postAll(slices.Repeat([]string{"few"}, 5), below(tops[48]))
		crowd := f.postAll(slices.Repeat([]string{"many"}, mostComments+20), below(tops[70]))
		_, err := f.DecideAll(f.ctx, ana, Approved, Selection{Matching: []Matching{{Filter{State: Pending}, f.list(Filter{}).Mark}}})
		f.ok(err)

		shown := map[ID]int{}
		var sizes []int
		for from, more := ID(""), true; more; more = from != "" {
			page := f.thread("/p", from)
			equal(t, "has a previous page", page.Previous != "", from != "")
			for _, c := range page.Items {
				shown[c.ID]++
			}
			sizes, from = append(sizes, len(page.Items)), page.Next
		}
		equal(t, "comments", len(shown), 120+5+len(crowd))
		equal(t, "sizes", fmt.Sprint(sizes), "[54 521 50 20]")

		for _, id := range []ID{tops[119], crowd[3], crowd[len(crowd)-1]} {
			equal(t, "a link finds its comment", slices.ContainsFunc(f.thread("/p", id).Items, func(c Comment) bool { return c.ID == id }), true)
		}
		equal(t, "an unpublished start", f.thread("/p", f.post("waiting")).Items[0].ID, tops[0])
	})
}

func TestMovedPagesKeepResolving(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		move := func(from, to string) {
			_, err := f.Move(f.ctx, ana, "default", reader.New(from), reader.New(to))
			f.ok(err)
		}
		a := f.publish("a", on("/a"))
		f.publish("b", on("/b"))
		f.ok(f.Index(f.ctx))
		f.publish("a1", on("/a"), below(a))
		move("/a", "/b")
		move("/b", "/c")
		late := f.publish("a2", on("/a"), below(a))
		for _, page := range []string{"/a", "/b", "/c"} {
			equal(t, page, f.outline(page), "a >a1 >a2 b")
		}
		for _, id := range []ID{a, late} {
			equal(t, "page and original", f.get(id).Page.Reveal()+f.get(id).OriginalPage.Reveal(), "/c/a")
		}

		f.ok(f.SetLocked(f.ctx, ana, "default", reader.New("/a"), true))
		move("/c", "/a")
		f.fails(f.try("late", on("/b")), ErrThreadLocked)
		threads, err := f.Threads(f.ctx, nil, reader.New("A"), 0, 0)
		f.ok(err)
		equal(t, "threads", len(threads), 1)
		equal(t, "thread", fmt.Sprintln(threads[0].Page.Reveal(), threads[0].Comments, threads[0].Locked), "/a 4 true\n")
	})
}

func TestAPostAdmittedDuringAMoveFollowsIt(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		a := f.arrival("racing", on("/old"))
		var door *Door
		f.ok(f.db.Write(f.ctx, func(tx *db.Tx) (err error) {
			door, err = f.OpenDoor(f.ctx, tx, []*Arrival{a})
			return err
		}))
		receipt, err := door.Admit(a)
		f.ok(err)
		_, err = f.Move(f.ctx, ana, "default", a.Page, reader.New("/new"))
		f.ok(err)
		f.ok(f.db.Write(f.ctx, func(tx *db.Tx) error { door.tx = tx; return door.Close(f.ctx) }))

		f.decide(Approved, f.IDOf(receipt))
		equal(t, "thread", f.outline("/new"), "racing")
	})
}

func TestWatchersHearOnlyOfChangedThreads(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		var heard []ThreadKey
		f.ok(f.WatchThreads(f.ctx, func(keys []ThreadKey) { heard = append(heard, keys...) }))
		expect := func(what string, pages ...string) {
			t.Helper()
			var want []ThreadKey
			for _, page := range pages {
				want = append(want, f.KeyOf("default", reader.New(page)))
			}
			equal(t, what, fmt.Sprint(slices.Sorted(slices.Values(heard))), fmt.Sprint(slices.Sorted(slices.Values(want))))
			heard = nil
		}
		f.decide(Rejected, f.post("spam"))
		expect("rejection")
		id := f.publish("hello", on("/a"))
		expect("approval", "/a")
		_, err := f.Move(f.ctx, ana, "default", reader.New("/a"), reader.New("/b"))
		f.ok(err)
		expect("move", "/a", "/b")
		_, err = f.Erase(f.ctx, ana, id)
		f.ok(err)
		expect("erasure", "/a", "/b")
	})
}
