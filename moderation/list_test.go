package moderation

import (
	"cmp"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"

	"postern/internal/db"
	"postern/internal/reader"
	"postern/moderation/detect"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.checks", "6")
	_ = flag.Set("rapid.steps", "60")
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
	m.Run()
}

// all reads every submission without any index.
func (f *fixture) all() []Submission {
	var seqs []int64
	f.ok(f.db.Select(f.ctx, &seqs, `SELECT seq FROM submissions ORDER BY seq`))
	found, err := f.load(f.ctx, f.db, seqs)
	f.ok(err)
	all := make([]Submission, len(seqs))
	for i, seq := range seqs {
		all[i] = *found[seq]
	}
	return all
}

func matches(s Submission, sites Sites, f Filter) bool {
	is := func(want, got any) bool { return fmt.Sprint(want) == "" || fmt.Sprint(want) == "0" || want == got }
	words := strings.Fields(strings.ToLower(strings.NewReplacer(",", " ", "!", " ").Replace(s.Text.Reveal())))
	return sites.has(s.Site) && is(f.Site, s.Site) && is(f.State, s.State) && is(f.Lane, s.Lane) && is(f.Thread, s.Thread) && is(f.Sender, s.Fingerprint) &&
		(f.State != Pending || f.Lane != "" || s.Lane != Blocked) &&
		(f.Signal == 0 || s.Signals.Has(f.Signal)) &&
		(f.Group == "" || s.Group == f.Group && s.State == Pending) &&
		!slices.ContainsFunc(strings.Fields(f.Search.Reveal()), func(word string) bool { return !slices.Contains(words, word) })
}

// world takes random steps. Its store carries over from one run to the next.
type world struct {
	*fixture
	receipts []Receipt
	batches  []Batch
}

func pick[T any](t *rapid.T, from ...T) T { return rapid.SampledFrom(from).Draw(t, "choice") }

// often picks the zero value half the time.
func often[T any](t *rapid.T, from ...T) T { return pick(t, append(make([]T, len(from)), from...)...) }

func (w *world) some(t *rapid.T) Submission {
	all := w.all()
	if len(all) == 0 {
		return w.get(w.post("first"))
	}
	return all[rapid.IntRange(0, 1<<20).Draw(t, "row")%len(all)]
}

func (w *world) filter(t *rapid.T) Filter {
	like := w.some(t)
	return Filter{
		Site: often(t, like.Site), State: often(t, like.State, Pending), Lane: often(t, like.Lane), Thread: often(t, like.Thread, 0),
		Sender: often(t, like.Fingerprint, 0), Group: often(t, like.Group, ""), Signal: often(t, detect.NearCopy, detect.Honeypot|detect.Instruction, 0),
		Search: reader.New(often(t, "and", "my profile", "")), Order: pick(t, Oldest, Newest, MostSpam, LeastSpam),
	}
}

// Errors that a step may rightly meet are dropped: the checks are on what is stored.
func (w *world) steps() map[string]func(*rapid.T) {
	post := func(t *rapid.T) {
		var batch []*Arrival
		for _, text := range rapid.SliceOfN(rapid.SampledFrom(append(variants(seeded(), 9, spam...), prose(seeded(), 20)...)), 1, 6).Draw(t, "texts") {
			batch = append(batch, w.arrival(text, at(pick(t, "default", "shop")), on(pick(t, "/a", "/b", "/c")), from(pick[Fingerprint](t, 1, 2, 3, 4, 5)),
				raising(often(t, detect.Honeypot, detect.Instruction))))
			batch[len(batch)-1].Refusal = pick(t, "", "", "", "", "too_long")
		}
		receipts, _ := w.send(batch...)
		w.receipts = append(w.receipts, receipts...)
	}
	verdict := func(t *rapid.T) State { return pick(t, Approved, Rejected, Flagged, Pending) }
	keep := func(outcome Outcome, err error) {
		w.tolerate(err)
		w.batches = append(w.batches, outcome.Batch)
	}
	return map[string]func(*rapid.T){
		"post": post, "post more": post,
		"decide": func(t *rapid.T) { keep(w.Decide(w.ctx, ana, verdict(t), w.some(t).Seen(), w.some(t).Seen())) },
		"reply":  func(t *rapid.T) { keep(w.Reply(w.ctx, ana, w.some(t).Seen(), reader.New("you and me"))) },
		"bulk": func(t *rapid.T) {
			filter := w.filter(t)
			keep(w.DecideAll(w.ctx, ana, verdict(t), Selection{Matching: []Matching{{filter, w.list(filter).Mark}}}))
		},
		"undo": func(*rapid.T) {
			if last := len(w.batches) - 1; last >= 0 {
				_, err := w.Undo(w.ctx, ana, w.batches[last])
				w.tolerate(err)
				w.batches = w.batches[:last]
			}
		},
		"withdraw": func(t *rapid.T) { w.tolerate(w.Withdraw(w.ctx, pick(t, append(w.receipts, "")...))) },
		"lift":     func(t *rapid.T) { s := w.some(t); w.tolerate(w.Lift(w.ctx, ana, s.Site, s.Fingerprint)) },
		"move": func(t *rapid.T) {
			s := w.some(t)
			_, err := w.Move(w.ctx, ana, s.Site, s.Page, reader.New(pick(t, "/a", "/b", "/d")))
			w.ok(err)
		},
		"erase": func(t *rapid.T) { _, err := w.Erase(w.ctx, ana, w.some(t).ID); w.ok(err) },
		"age":   func(*rapid.T) { w.wait(9 * day); _, err := w.Sweep(w.ctx); w.ok(err); w.ok(w.Rerank(w.ctx)) },
		"list":  w.checkList, "list more": w.checkList,
		"": func(*rapid.T) { w.checkConsistency() },
	}
}

func (w *world) tolerate(err error) {
	if db.Failed(err) {
		w.ok(err)
	}
}

func (w *world) checkList(t *rapid.T) {
	sites, filter := often(t, Sites{"shop"}), w.filter(t)
	var got, want []ID
	var total int
	for after := Cursor(""); ; {
		listing, err := w.List(w.ctx, sites, filter, after, 7)
		w.ok(err)
		for _, item := range listing.Items {
			got = append(got, item.ID)
		}
		if total, after = listing.Total, listing.Next; after == "" {
			break
		}
	}
	all := slices.DeleteFunc(w.all(), func(s Submission) bool { return !matches(s, sites, filter) })
	pending := (filter.State == Pending || filter.Lane != "") && filter.Group == ""
	if pending && filter.Search.Empty() && (filter.Order == MostSpam || filter.Order == LeastSpam) {
		slices.SortStableFunc(all, func(a, b Submission) int { return cmp.Compare(a.Rank, b.Rank) })
	}
	if filter.Order == Newest || filter.Order == MostSpam {
		slices.Reverse(all)
	}
	for _, s := range all {
		want = append(want, s.ID)
	}
	if !slices.Equal(got, want) || total != len(want) {
		t.Fatalf("%v %+v %q: total %d of\n%v, want\n%v", sites, filter, filter.Search.Reveal(), total, got, want)
	}
}

func TestListsAndCountsFollowAnyHistory(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		w := &world{fixture: f}
		rapid.Check(t, func(t *rapid.T) {
			w.t = t
			t.Repeat(w.steps())
		})
		w.t = t
	})
}

func TestSearch(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		long := strings.Repeat("ж", 3000)
		f.postAll([]string{"Crème BRÛLÉE recipe", "我喜欢猫", "Привет, мир", "near or not", long})
		f.post("signed", func(a *Arrival) { a.Name = reader.New("Zoltán") })
		for query, want := range map[string]int{
			"creme brulee": 1, "brulee soup": 0, "喜欢": 1, "猫": 1, "欢喜": 0, "ПРИВЕТ": 1, "zoltan": 1, long: 1,
			`NEAR OR NOT`: 1, `"recipe*`: 1, `recipe' & !x:*`: 0, "!!!": 0, "\x00\xff": 0,
		} {
			equal(t, query, f.list(Filter{Search: reader.New(query)}).Total, want)
		}
		f.ok(f.db.Write(f.ctx, func(tx *db.Tx) error { return RebuildSearch(f.ctx, f.db, tx) }))
		equal(t, "after a rebuild", f.list(Filter{Search: reader.New("recipe")}).Total, 1)
	})
}

func TestWalkShowsPostsBeforeTheyAreIndexed(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		walk := func(state State, after ID) (ids []ID) {
			f.ok(f.Walk(f.ctx, nil, state, "", after, func(s Summary) error { ids = append(ids, s.ID); return nil }))
			return ids
		}
		equal(t, "empty store", len(walk(Pending, "")), 0)
		a, b := f.post("a"), f.publish("b")
		f.ok(f.Index(f.ctx))
		c := f.post("c", raising(detect.Instruction), at("shop"))
		equal(t, "pending", fmt.Sprint(walk(Pending, "")), fmt.Sprint([]ID{a, c}))
		equal(t, "all after the first", fmt.Sprint(walk("", a)), fmt.Sprint([]ID{b, c}))
	})
}

func TestSendersRecordSurvivesABusyNeighbour(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		for _, sender := range []Fingerprint{1, 3} {
			f.publish("good", from(sender))
			f.decide(Rejected, f.post("bad", from(sender)))
			f.post("new", from(sender))
		}
		f.postAll(prose(seeded(), recordRows+1), from(2))
		listing, err := f.List(f.ctx, nil, Filter{State: Pending}, "", 3)
		f.ok(err)
		quiet := Record{Tally: Tally{Ordinary: 1, Approved: 1, Rejected: 1}}
		for i, want := range []Record{quiet, quiet, {Tally: Tally{Ordinary: recordRows}, More: true}} {
			equal(t, "record", listing.Items[i].Sender, want)
		}
		_, err = f.List(f.ctx, nil, Filter{}, "made-up", 3)
		f.fails(err, ErrCursor)
	})
}

// One post whose terms the search syntax could not read would stop the indexer.
func TestNoCharacterPutsSyntaxIntoATerm(t *testing.T) {
	t.Parallel()
	var every strings.Builder
	for r := range rune(0x20000) {
		every.WriteString(string(r) + "a ")
	}
	for part := range slices.Chunk([]byte(every.String()), 9999) {
		terms := storedTerms(reader.Text{}, reader.New(string(part)))
		syntax := func(r rune) bool { return r < utf8.RuneSelf && r != ' ' && !unicode.IsLower(r) && !unicode.IsDigit(r) }
		if i := strings.IndexFunc(terms, syntax); i >= 0 || !utf8.ValidString(terms) {
			t.Fatalf("terms hold %q", terms[max(i, 0):])
		}
	}
}

func TestSearchAndRankFindEverythingInALongQueue(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		texts, want := make([]string, 2*countLimit+100), map[string][]int{}
		for i := range texts {
			for word, in := range map[string]bool{"all": true, "few": i%97 == 0, "late": i > countLimit} {
				if in {
					texts[i] += word + " "
					want[word] = append(want[word], i)
				}
			}
		}
		ids := f.postAll(texts)
		f.ok(f.Index(f.ctx))
		want[""] = want["all"]
		for word, indexes := range want {
			for _, order := range []Order{LeastSpam, MostSpam} { // all ranks are equal
				filter := Filter{State: Pending, Thread: f.get(ids[0]).Thread, Search: reader.New(word), Order: order}
				p, err := f.plan(f.ctx, f.db, nil, filter)
				f.ok(err)
				total, more, err := p.count(f.ctx)
				f.ok(err)
				equal(t, word+": counted all", total == len(indexes), !more)
				var got []ID
				for after := (position{}); ; {
					page, err := p.next(f.ctx, after, 450)
					if f.ok(err); len(page) == 0 {
						break
					}
					for _, row := range page {
						got, after = append(got, f.names.id(row.Seq)), row
					}
				}
				if order == MostSpam {
					slices.Reverse(got)
				}
				equal(t, word+" "+string(order), slices.EqualFunc(got, indexes, func(id ID, i int) bool { return id == ids[i] }), true)
			}
		}
	})
}
