package moderation_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	. "postern/moderation"
	. "postern/moderation/moderationtest"

	"postern/internal/reader"
)

func TestRepliesStayWithTheirParents(t *testing.T) {
	Each(t, func(t *testing.T, f *Fixture) {
		a, b := f.Publish("a"), f.Publish("b")
		a1 := f.Publish("a1", Below(a))
		f.Publish("a2", Below(a))
		f.Publish("a11", Below(a1))
		f.Post("waiting", Below(b))
		Equal(t, "thread", f.Outline("/p"), "a >a1 >>a11 >a2 b")

		f.Give(Rejected, a)
		Equal(t, "withdrawn parent", f.Outline("/p"), "? >a1 >>a11 >a2 b")
		_, err := f.Erase(f.Ctx, Ana, a, a1)
		f.OK(err)
		Equal(t, "erased parents", f.Outline("/p"), "? >a2 >? >>a11 b")
		counts, err := f.Counts(f.Ctx, "default", []reader.Text{reader.New("/none"), reader.New("/p")})
		f.OK(err)
		Equal(t, "counts", fmt.Sprint(counts), "[0 3]")
	})
}

func TestPagesHoldEveryCommentOnce(t *testing.T) {
	Each(t, func(t *testing.T, f *Fixture) {
		tops := f.PostAll(slices.Repeat([]string{"top"}, 120))
		f.Give(Approved, tops...)
		few := f.PostAll(slices.Repeat([]string{"few"}, 5), Below(tops[48]))
		crowd := f.PostAll(slices.Repeat([]string{"many"}, MostComments+20), Below(tops[70]))
		f.Give(Approved, append(few, crowd...)...)

		shown := map[ID]int{}
		var sizes []int
		for from, more := ID(""), true; more; more = from != "" {
			page := f.ThreadAt("/p", from)
			Equal(t, "has a previous page", page.Previous != "", from != "")
			for _, c := range page.Items {
				shown[c.ID]++
			}
			sizes, from = append(sizes, len(page.Items)), page.Next
		}
		Equal(t, "comments", len(shown), 120+5+len(crowd))
		Equal(t, "sizes", fmt.Sprint(sizes), "[54 521 50 20]")

		for _, id := range []ID{tops[119], crowd[3], crowd[len(crowd)-1]} {
			Equal(t, "a link finds its comment", slices.ContainsFunc(f.ThreadAt("/p", id).Items, func(c Comment) bool { return c.ID == id }), true)
		}
		Equal(t, "an unpublished start", f.ThreadAt("/p", f.Post("waiting")).Items[0].ID, tops[0])
	})
}

func TestMovedPagesKeepResolving(t *testing.T) {
	Each(t, func(t *testing.T, f *Fixture) {
		move := func(from, to string, merge ThreadKey) error {
			_, err := f.Move(f.Ctx, Ana, "default", reader.New(from), reader.New(to), merge)
			return err
		}
		a := f.Publish("a", On("/a"))
		f.Publish("b", On("/b"))
		f.Publish("a1", On("/a"), Below(a))
		merge, asked := errors.AsType[*MergeError](move("/a", "/b", 0))
		Equal(t, "asked before a merge", asked, true)
		Equal(t, "thread meanwhile", f.Outline("/b"), "b")
		f.OK(move("/a", "/b", merge.Into.Key))
		f.OK(move("/b", "/c", 0))
		late := f.Publish("a2", On("/a"), Below(a))
		for _, page := range []string{"/a", "/b", "/c"} {
			Equal(t, page, f.Outline(page), "a >a1 >a2 b")
		}
		for _, id := range []ID{a, late} {
			Equal(t, "page and original", f.Read(id).Page().Reveal()+f.Read(id).Sent().Get(FieldPage).Reveal(), "/c/a")
		}

		f.OK(f.SetLocked(f.Ctx, Ana, "default", reader.New("/a"), true))
		f.OK(move("/c", "/a", 0))
		f.Fails(f.Try("late", On("/b")), ErrThreadLocked)
		threads, err := f.Threads(f.Ctx, nil, reader.New("A"), 0, 0)
		f.OK(err)
		Equal(t, "threads", len(threads), 1)
		Equal(t, "thread", fmt.Sprintln(threads[0].Page.Reveal(), threads[0].Comments, threads[0].Locked), "/a 4 true\n")
	})
}

func TestWatchersHearOnlyOfChangedThreads(t *testing.T) {
	Each(t, func(t *testing.T, f *Fixture) {
		var heard []ThreadKey
		f.OK(f.WatchThreads(f.Ctx, func(keys []ThreadKey) { heard = append(heard, keys...) }))
		expect := func(what string, pages ...string) {
			t.Helper()
			var want []ThreadKey
			for _, page := range pages {
				want = append(want, f.KeyOf("default", reader.New(page)))
			}
			Equal(t, what, fmt.Sprint(slices.Sorted(slices.Values(heard))), fmt.Sprint(slices.Sorted(slices.Values(want))))
			heard = nil
		}
		f.Give(Rejected, f.Post("spam"))
		expect("rejection")
		id := f.Publish("hello", On("/a"))
		expect("approval", "/a")
		_, err := f.Move(f.Ctx, Ana, "default", reader.New("/a"), reader.New("/b"), 0)
		f.OK(err)
		expect("move", "/a", "/b")
		_, err = f.Erase(f.Ctx, Ana, id)
		f.OK(err)
		expect("erasure", "/a", "/b")
	})
}

// Releases before the importer's limit stored comments of any size.
func TestHugeCommentsAreShownWholeOnPagesOfTheirOwn(t *testing.T) {
	Each(t, func(t *testing.T, f *Fixture) {
		huge := strings.Repeat("word ", 120_000)
		top := f.Publish("top")
		want := []ID{top, f.Publish("reply", Below(top)), f.Publish("reply", Below(top)), f.Publish("second"), f.Publish("third")}
		f.Exec(`UPDATE submissions SET fields = $1`, fmt.Sprintf("4:text,%d:%s,", len(huge), huge))

		for i, id := range want {
			page := f.ThreadAt("/p", id)
			shown := slices.DeleteFunc(page.Items, func(c Comment) bool { return c.Gone })
			Equal(t, "comments", len(shown), 1)
			Equal(t, "the comment, whole", shown[0].ID == id && shown[0].Text.Reveal() == huge, true)
			Equal(t, "next", page.Next, slices.Concat(want, []ID{""})[i+1])
			Equal(t, "previous", page.Previous, slices.Concat([]ID{""}, want)[i])
		}
	})
}
