package triage

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"postern/internal/db"
	"postern/internal/reader"
	"postern/moderation"
	"postern/moderation/detect"
	mt "postern/moderation/moderationtest"
)

// all reads every submission by its key alone.
func (f *fixture) all() []Item {
	var keys []moderation.Key
	f.OK(f.DB.Select(f.Ctx, &keys, `SELECT seq FROM submissions ORDER BY seq`))
	s, _, err := f.index.await(f.Ctx)
	f.OK(err)
	items, err := f.index.items(f.Ctx, nil, s, keys)
	f.OK(err)
	return items
}

func matches(s Item, sites moderation.Sites, q Query) bool {
	is := func(want, got any) bool { return fmt.Sprint(want) == "" || fmt.Sprint(want) == "0" || want == got }
	words := strings.Fields(strings.ToLower(strings.NewReplacer(",", " ", "!", " ").Replace(s.Text().Reveal())))
	return (len(sites) == 0 || slices.Contains(sites, s.Site)) &&
		is(q.Site, s.Site) && is(q.State, s.State) && is(q.Lane, s.Lane) && is(q.Thread, s.Thread) && is(q.Sender, s.Fingerprint) && is(q.Group, s.Group) &&
		(q.State != moderation.Pending || q.Lane != "" || s.Lane != moderation.Blocked) &&
		(q.Signal == 0 || s.Signals.Has(q.Signal)) &&
		!slices.ContainsFunc(strings.Fields(q.Search.Reveal()), func(word string) bool { return !slices.Contains(words, word) })
}

// world takes random steps. Its store carries over from one run to the next.
type world struct {
	*fixture
	receipts []moderation.Receipt
	batches  []moderation.Batch
	imported int
}

func pick[T any](t *rapid.T, from ...T) T { return rapid.SampledFrom(from).Draw(t, "choice") }

// often picks the zero value half the time.
func often[T any](t *rapid.T, from ...T) T { return pick(t, append(make([]T, len(from)), from...)...) }

func (w *world) some(t *rapid.T) Item {
	all := w.all()
	if len(all) == 0 {
		return w.item(w.Post("first"))
	}
	return all[rapid.IntRange(0, 1<<20).Draw(t, "row")%len(all)]
}

func (w *world) query(t *rapid.T) Query {
	like := w.some(t)
	return Query{
		Filter: moderation.Filter{
			Site: often(t, like.Site), State: often(t, like.State, moderation.Pending), Lane: often(t, like.Lane), Thread: often(t, like.Thread, 0),
			Sender: often(t, like.Fingerprint, 0), Signal: often(t, detect.NearCopy, detect.Honeypot|detect.Instruction, 0),
		},
		Group: often(t, like.Group, ""), Search: reader.New(often(t, "and", "my profile", "")), Order: pick(t, Oldest, Newest, MostSpam, LeastSpam),
	}
}

// Errors that a step may rightly meet are dropped: the checks are on what is stored.
func (w *world) steps() map[string]func(*rapid.T) {
	texts := append(mt.Variants(mt.Seeded(), 9, mt.Spam...), mt.Prose(mt.Seeded(), 20)...)
	post := func(t *rapid.T) {
		var batch []*mt.Post
		for _, text := range rapid.SliceOfN(rapid.SampledFrom(texts), 1, 6).Draw(t, "texts") {
			p := mt.NewPost(text, mt.At(pick(t, "default", "shop")), mt.On(pick(t, "/a", "/b", "/c")),
				mt.From(pick[moderation.Fingerprint](t, 1, 2, 3, 4, 5)), mt.Raising(often(t, detect.Honeypot, detect.Instruction)))
			if pick(t, false, false, false, false, true) {
				mt.RefusedAttempt(p)
			}
			batch = append(batch, p)
		}
		receipts, _ := w.Send(batch...)
		w.receipts = append(w.receipts, receipts...)
	}
	verdict := func(t *rapid.T) moderation.State {
		return pick(t, moderation.Approved, moderation.Rejected, moderation.Flagged, moderation.Pending)
	}
	keep := func(outcome moderation.Outcome, err error) {
		w.tolerate(err)
		w.batches = append(w.batches, outcome.Batch)
	}
	return map[string]func(*rapid.T){
		"post": post, "post more": post,
		"import": func(t *rapid.T) {
			w.imported++
			_, err := w.Import(w.Ctx, mt.Ana, moderation.Source{Site: "default", System: "isso"}, []moderation.Imported{{
				SourceID: fmt.Sprint(w.imported), At: w.Now().Add(-often(t, mt.Day, 900*mt.Day)), State: verdict(t), Content: mt.NewPost(pick(t, texts...)).Content,
			}})
			w.OK(err)
		},
		"decide": func(t *rapid.T) { keep(w.Decide(w.Ctx, mt.Ana, verdict(t), w.some(t).Seen(), w.some(t).Seen())) },
		"reply":  func(t *rapid.T) { keep(w.Reply(w.Ctx, mt.Ana, w.some(t).Seen(), reader.New("you and me"))) },
		"bulk": func(t *rapid.T) {
			q := w.query(t)
			keep(w.DecideAll(w.Ctx, mt.Ana, verdict(t), moderation.Selection{Lists: []moderation.Matching{w.index.Matching(q, w.list(q).Mark)}}))
		},
		"undo": func(*rapid.T) {
			if last := len(w.batches) - 1; last >= 0 {
				_, err := w.Undo(w.Ctx, mt.Ana, w.batches[last])
				w.tolerate(err)
				w.batches = w.batches[:last]
			}
		},
		"withdraw": func(t *rapid.T) { w.tolerate(w.Withdraw(w.Ctx, pick(t, append(w.receipts, "")...))) },
		"lift":     func(t *rapid.T) { s := w.some(t); w.tolerate(w.Lift(w.Ctx, mt.Ana, s.Site, s.Fingerprint)) },
		"move": func(t *rapid.T) {
			s, to := w.some(t), reader.New(pick(t, "/a", "/b", "/d"))
			_, err := w.Move(w.Ctx, mt.Ana, s.Site, s.Page(), to, w.KeyOf(s.Site, to))
			w.tolerate(err)
		},
		"erase": func(t *rapid.T) { _, err := w.Erase(w.Ctx, mt.Ana, w.some(t).ID); w.OK(err) },
		"age":   func(*rapid.T) { w.Wait(9 * mt.Day); _, err := w.Sweep(w.Ctx); w.OK(err) },
		"list":  w.checkList, "list more": w.checkList,
		"": w.checkCards,
	}
}

func (w *world) tolerate(err error) {
	if db.Failed(err) {
		w.OK(err)
	}
}

// checkCards holds that however far behind the index is, the cards stand for every pending post once.
func (w *world) checkCards(t *rapid.T) {
	q := cards
	q.Order = pick(t, Oldest, Newest, MostSpam, LeastSpam)
	ids, first := w.pages(nil, q, 20)
	posts := 0
	for _, item := range w.all() {
		if slices.Contains(ids, item.ID) {
			posts += max(item.Copies, 1)
		}
	}
	mt.Equal(t, "cards", len(ids), len(slices.Compact(slices.Sorted(slices.Values(ids)))))
	mt.Equal(t, "posts on cards, and their total", [2]int{posts, first.Total}, [2]int{w.Count().Pending(), w.Count().Pending()})
	mt.Equal(t, "wrong entries", w.health().Wrong, 0)
	w.CheckCounts()
}

func (w *world) checkList(t *rapid.T) {
	w.catchUp()
	sites, q := often(t, moderation.Sites{"shop"}), w.query(t)
	got, first := w.pages(sites, q, 7)
	all := slices.DeleteFunc(w.all(), func(s Item) bool { return !matches(s, sites, q) })
	if (q.State == moderation.Pending || q.Lane != "") && q.Search.Empty() && (q.Order == MostSpam || q.Order == LeastSpam) {
		if q.Group != "" {
			slices.SortStableFunc(all, func(a, b Item) int { return cmp.Compare(a.Likeness, b.Likeness) })
		}
		slices.SortStableFunc(all, func(a, b Item) int { return cmp.Compare(a.Rank, b.Rank) })
	}
	if q.Order == Newest || q.Order == MostSpam {
		slices.Reverse(all)
	}
	var want []moderation.ID
	for _, s := range all {
		want = append(want, s.ID)
	}
	if !slices.Equal(got, want) || first.Total != len(want) {
		t.Fatalf("%v %+v %q: total %d of\n%v, want\n%v", sites, q, q.Search.Reveal(), first.Total, got, want)
	}
}

func TestListsAndCountsFollowAnyHistory(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		w := &world{fixture: f}
		rapid.Check(t, func(t *rapid.T) {
			w.T = t
			t.Repeat(w.steps())
		})
		w.T = t
	})
}

func TestAPostIsListedAtOnceAndListingWritesNothing(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		f.PostAll(mt.Variants(mt.Seeded(), 3, mt.Spam[0]))
		mt.Equal(t, "cards before any tables", len(f.list(cards).Items), 3)
		if _, err := f.index.readState(f.Ctx, f.index.tables); err == nil {
			t.Fatal("a list made the tables")
		}
		f.catchUp()
		before, _, err := f.index.progress(f.Ctx)
		f.OK(err)
		id := f.Post(mt.Spam[0])
		for order, at := range map[Order]int{Oldest: 1, Newest: 0, MostSpam: 1, LeastSpam: 1} {
			listing := f.list(Query{Filter: pending, Grouped: true, Order: order})
			mt.Equal(t, string(order), fmt.Sprint(len(listing.Items), listing.Total, listing.Unsorted, listing.Items[at].ID), fmt.Sprint(2, 4, true, id))
		}
		after, _, err := f.index.progress(f.Ctx)
		f.OK(err)
		mt.Equal(t, "state", after, before)
		_, err = f.index.List(f.Ctx, nil, cards, "made-up", 3)
		f.Fails(err, ErrCursor)
	})
}

func TestSearchAndRankFindEverythingInALongQueue(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		var posts []*mt.Post
		for i := range 2*countLimit + 700 {
			p := mt.NewPost(fmt.Sprint("all", map[bool]string{true: " few"}[i%97 == 0], map[bool]string{true: " late"}[i > countLimit]), mt.From(7))
			if i%3 == 0 {
				p = mt.NewPost(p.Text().Reveal(), mt.On("/other"), mt.Raising(detect.Honeypot))
			}
			posts = append(posts, p)
		}
		_, err := f.Send(posts...)
		f.OK(err)
		f.catchUp()
		all := f.all()
		for _, filter := range []moderation.Filter{{Thread: all[1].Thread}, {Sender: 7}, {Signal: detect.NewPage}} {
			for _, word := range []string{"", "all", "few", "late"} {
				filter.State = moderation.Pending
				q := Query{Filter: filter, Search: reader.New(word), Order: MostSpam}
				want := slices.DeleteFunc(slices.Clone(all), func(s Item) bool { return !matches(s, nil, q) })
				if word == "" {
					slices.SortStableFunc(want, func(a, b Item) int { return cmp.Compare(a.Rank, b.Rank) })
				}
				slices.Reverse(want)
				got, first := f.pages(nil, q, 900)
				mt.Equal(t, word+": total", fmt.Sprint(first.Total, first.More), fmt.Sprint(min(len(want), countLimit), len(want) > countLimit))
				mt.Equal(t, word+": ids", slices.EqualFunc(got, want, func(id moderation.ID, s Item) bool { return id == s.ID }), true)
			}
		}
	})
}
