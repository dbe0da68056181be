package triage

import (
	"strings"
	"testing"

	"postern/internal/db/dbtest"
	"postern/internal/reader"
	"postern/moderation"
	mt "postern/moderation/moderationtest"
)

func TestSearch(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		long := strings.Repeat("ж", 3000)
		f.PostAll([]string{"Crème BRÛLÉE recipe", "我喜欢猫", "Привет, мир", "near or not", long})
		f.Post("signed", mt.With(moderation.FieldName, "Zoltán", "Zoltán"), mt.With("company", "Acme", "Acme"), mt.On("/address"))
		f.catchUp()
		for query, want := range map[string]int{
			"creme brulee": 1, "brulee soup": 0, "喜欢": 1, "猫": 1, "欢喜": 0, "ПРИВЕТ": 1, "zoltan acme": 1, "address": 0, long: 1,
			`NEAR OR NOT`: 1, `"recipe*`: 1, `recipe' & !x:*`: 0, "!!!": 0, "\x00\xff": 0,
		} {
			mt.Equal(t, query, f.found(query), want)
		}
	})
}

func TestABulkDecisionOnASearchReachesOnlyWhatItCounted(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		counted := f.Post("cheap pills")
		f.catchUp()
		unsearched := f.Post("I need my pills")
		q := Query{Filter: pending, Search: reader.New("pills")}
		shown := f.list(q)
		mt.Equal(t, "total", shown.Total, 1)
		f.catchUp()
		mark, err := ParseMark(shown.Mark.String())
		f.OK(err)
		_, err = f.DecideAll(f.Ctx, mt.Ana, moderation.Rejected, moderation.Selection{Lists: []moderation.Matching{f.index.Matching(q, mark)}})
		f.OK(err)
		mt.Equal(t, "states", [2]moderation.State{f.Read(counted).State, f.Read(unsearched).State}, [2]moderation.State{moderation.Rejected, moderation.Pending})
	})
}

const marker = "qzxjvkwqzx"

// traces counts the marker, and the hashes of the words that only the marked post has. FTS5 leaves
// out the start that a term shares with the one before, so it looks for their ends.
func (f *fixture) traces(hashes string) (n int) {
	for hash := range strings.FieldsSeq(hashes) {
		n += f.Traces(f.where, hash[4:])
	}
	return n + f.Traces(f.where, marker[2:])
}

// The terms of the post are not those that its text would give now, as after a new version of Unicode.
func TestErasureReachesTheIndexWhateverWroteIt(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		random := mt.Seeded()
		terms := f.index.terms
		hashes := terms("older terms "+marker, true)
		f.PostAll(mt.Prose(random, 300))
		f.catchUp()
		f.index.terms = func(string, bool) string { return hashes }
		id := f.Post(marker)
		f.catchUp()
		f.index.terms = terms
		for range 3 {
			f.PostAll(mt.Prose(random, 100))
			f.catchUp()
		}
		kept := f.Post("a bystander")
		f.catchUp()
		mt.Equal(t, "found", f.found("older terms"), 1)
		f.OK(f.index.tables.Scrub(f.Ctx))
		if f.traces(hashes) < 4 {
			t.Fatal("the traces cannot be seen")
		}

		other := newFixture(t, f.where)
		_, err := other.Erase(f.Ctx, mt.Ana, id)
		f.OK(err)
		// On a slow machine, the erasure leaves some of the compaction to the server.
		f.OK(f.index.stepUntil(f.Ctx, work{compaction: true}, func(s state, _ backlog) bool { return s.Compaction == compacted }))
		mt.Equal(t, "traces", f.traces(hashes), 0)
		mt.Equal(t, "bystander", f.list(Query{Search: reader.New("bystander")}).Items[0].ID, kept)
	})
}

// The second erasure finds the index as one segment.
func TestCompactionEndsWhileNewPostsArrive(t *testing.T) {
	t.Parallel()
	f := newFixture(t, dbtest.SQLite(t))
	random := mt.Seeded()
	words := []string{marker + "one", marker + "two"}
	ids := f.PostAll(words)
	f.PostAll(mt.Prose(random, 3000))
	f.catchUp()
	f.AfterErasure(nil) // the steps are this test's
	for i, id := range ids {
		_, err := f.Erase(f.Ctx, mt.Ana, id)
		f.OK(err)
		f.catchUp()
		f.damage(`UPDATE triage_state SET erased = 1`) // long ago
		for step, s := 0, (state{}); s.Compaction != compacted; step++ {
			if i == 1 && step > 0 {
				f.PostAll(mt.Prose(random, 5))
			}
			f.OK(f.index.step(f.Ctx, work{follow: true, compaction: true}))
			if s, _, _ = f.index.progress(f.Ctx); step == 10 {
				t.Fatal("the compaction does not end")
			}
		}
		f.OK(f.index.tables.Scrub(f.Ctx))
		mt.Equal(t, "traces", f.Traces(f.where, strings.TrimSpace(f.index.terms(words[i], true))[4:]), 0)
	}
}
