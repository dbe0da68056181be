package triage

import (
	"strings"
	"testing"
	"time"

	"postern/internal/reader"
	mt "postern/moderation/moderationtest"
)

func TestDeletedPostsWordsDoNotGrowTheIndexForEver(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		if !f.DB.Postgres() {
			return // FTS5 drops them as it merges
		}
		size := func() int { return f.Number(`SELECT pg_indexes_size('triage_search')`) }
		f.Post("an honest comment")
		random, texts := mt.Seeded(), make([]string, 100)
		for i := range texts {
			texts[i] = mt.Spin(random, strings.Repeat("~ ", 200))
		}
		spam := f.PostAll(texts)
		f.catchUp()
		grown, allowed := size(), bloat{deleted: len(spam)}
		f.OK(f.index.resetIfBloated(f.Ctx, allowed))
		mt.Equal(t, "while they are stored", size() >= grown, true)

		_, err := f.Erase(f.Ctx, mt.Ana, spam...)
		f.OK(err)
		for start := time.Now(); size() > grown/4; time.Sleep(100 * time.Millisecond) { // PostgreSQL counts deletions a moment later
			if time.Since(start) > 2*time.Minute {
				t.Fatalf("the index still takes %d bytes", size())
			}
			f.OK(f.DB.Select(f.Ctx, new([]int), `VACUUM triage_search`))
			f.OK(f.index.resetIfBloated(f.Ctx, allowed))
		}
		f.catchUp()
		mt.Equal(t, "found afterwards", len(f.list(Query{Search: reader.New("honest")}).Items), 1)
	})
}
