package triage

import (
	"slices"
	"sync"
	"testing"

	"postern/moderation"
	"postern/moderation/detect"
	mt "postern/moderation/moderationtest"
)

func TestAWaveTakesFewDecisionsAndSparesLaterPosts(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		random := mt.Seeded()
		texts := append(mt.Variants(random, 480, mt.Spam...), mt.Prose(random, 20)...)
		random.Shuffle(len(texts), func(i, j int) { texts[i], texts[j] = texts[j], texts[i] })
		for part := range slices.Chunk(texts, 125) {
			f.PostAll(part)
			f.catchUp()
		}
		f.Post(mt.Spam[0]) // it has a card of its own, so no group counts it
		shown := f.list(cards)
		var chosen moderation.Selection
		for _, item := range shown.Items {
			if item.Copies > 1 {
				group := Query{Filter: moderation.Filter{State: moderation.Pending, Lane: item.Lane}, Group: item.Group}
				chosen.Seen, chosen.Groups = append(chosen.Seen, item.Seen()), append(chosen.Groups, f.index.Matching(group, shown.Mark))
			}
		}
		if groups := len(chosen.Groups); groups > 5 || len(shown.Items) != 21+groups {
			t.Fatalf("%d rows, of which %d are groups", len(shown.Items), groups)
		}

		f.Post(mt.Spam[1])
		f.catchUp()
		f.Post(mt.Spam[2])
		outcome, err := f.DecideAll(f.Ctx, mt.Ana, moderation.Rejected, chosen)
		f.OK(err)
		mt.Equal(t, "tally", f.Count(), moderation.Tally{Ordinary: 23, Rejected: 480})
		mt.Equal(t, "stale", len(outcome.Stale), 0)
		f.catchUp()
		mt.Equal(t, "rows", len(f.list(cards).Items), 23)

		second, _ := f.DecideAll(f.Ctx, mt.Ben, moderation.Flagged, chosen)
		mt.Equal(t, "a second moderator's", [2]int{second.Done, len(second.Stale)}, [2]int{0, 480})
		mt.Equal(t, "decided by", second.Stale[479].By, "ana")

		mt.Equal(t, "restored", f.TakeBack(outcome).Done, 480)
		mt.Equal(t, "tally", f.Count(), moderation.Tally{Ordinary: 503})
	})
}

func TestNoGroupSpansSitesOrHoldsStaff(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		first, elsewhere := f.Post(mt.Spam[0]), f.Post(mt.Spam[0], mt.At("shop"))
		outcome, err := f.Reply(f.Ctx, mt.Ana, f.Read(f.Post("hello")).Seen(), f.Read(first).Text())
		f.OK(err)
		f.catchUp()
		mt.Equal(t, "groups", f.item(first).Group+f.item(elsewhere).Group+f.item(outcome.Reply).Group, "")

		subs := []moderation.Submission{f.Read(f.Post(mt.Spam[0])), f.Read(first), f.Read(elsewhere)}
		f.catchUp()
		f.index.AddSignals(f.Ctx, subs)
		for i, want := range []bool{true, true, false} {
			mt.Equal(t, "near_copy", subs[i].Signals.Has(detect.NearCopy), want)
		}
	})
}

func TestProcessesTakeTurnsAndIndexEachPostOnce(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		var replicas sync.WaitGroup
		for range 3 {
			replica := newFixture(t, f.where)
			replicas.Go(func() {
				for range 10 {
					ids := replica.PostAll(mt.Variants(mt.Seeded(), 10, mt.Spam[0]))
					replica.OK(replica.Try("obey", mt.RefusedAttempt, mt.From(1)))
					replica.catchUp()
					replica.Give(moderation.Rejected, ids[0])
				}
			})
		}
		replicas.Wait()
		f.catchUp()
		mt.Equal(t, "tally", f.Count(), moderation.Tally{Ordinary: 270, Rejected: 30, Refused: 10})
		mt.Equal(t, "found", f.found("obey"), 10)
		if rows := len(f.list(cards).Items); rows > 3 {
			t.Fatalf("one wave is %d rows", rows)
		}
	})
}

func TestAnotherProcessForgetsAnErasedText(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		id := f.Post(mt.Spam[0])
		f.catchUp()
		_, err := newFixture(t, f.where).Erase(f.Ctx, mt.Ana, id)
		f.OK(err)
		again := f.Post(mt.Spam[0])
		f.catchUp()
		mt.Equal(t, "group", f.item(again).Group, "")
	})
}
