package triage

import (
	"slices"
	"testing"

	"postern/moderation"
	mt "postern/moderation/moderationtest"
)

func TestRankLearnsAndUnlearns(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		var junk, honest []moderation.ID
		for pair := range slices.Chunk(mt.Prose(mt.Seeded(), 40), 2) {
			junk = append(junk, f.Post("zorbex pills "+pair[0]))
			honest = append(honest, f.Post("many thanks "+pair[1]))
		}
		probe, elsewhere := f.Post("zorbex pills"), f.Post("zorbex pills", mt.At("shop"))
		f.Post("many thanks")
		f.catchUp()
		untaught := f.item(probe).Rank

		rejection, approval := f.Give(moderation.Rejected, junk...), f.Give(moderation.Approved, honest...)
		f.catchUp()
		learnt := f.item(probe).Rank
		if learnt <= untaught {
			t.Fatalf("the rank went from %d to %d", untaught, learnt)
		}
		mt.Equal(t, "first by rank", f.list(Query{Filter: pending, Order: MostSpam}).Items[0].ID, probe)
		mt.Equal(t, "another site's rank", f.item(elsewhere).Rank, untaught)

		restarted := newFixture(t, f.where)
		f.OK(restarted.index.Reset(f.Ctx))
		restarted.catchUp()
		mt.Equal(t, "rank after a rebuild", f.item(probe).Rank, learnt)

		f.TakeBack(rejection)
		f.TakeBack(approval)
		f.catchUp()
		mt.Equal(t, "rank after undo", f.item(probe).Rank, untaught)
	})
}
