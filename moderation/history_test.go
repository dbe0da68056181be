package moderation_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	. "postern/moderation"
	. "postern/moderation/moderationtest"

	"postern/internal/reader"
)

// history spells the decisions on the sites as "ana approve 2, ben reject 3-1", with what was undone after the minus.
func history(f *Fixture, sites ...string) string {
	decisions, err := f.History(f.Ctx, sites, "", 0, 0)
	f.OK(err)
	var lines []string
	for _, d := range decisions {
		lines = append(lines, fmt.Sprintf("%s %s %d-%d", d.By, d.Action, d.Size, d.Undone))
	}
	return fmt.Sprint(lines)
}

func undoLast(f *Fixture) (Outcome, error) {
	last, err := f.LastDecision(f.Ctx, Ana)
	f.OK(err)
	return f.Undo(f.Ctx, Ana, last.Batch)
}

func TestADecisionCanBeUndoneForADayAndIsListedForAMonth(t *testing.T) {
	Each(t, func(t *testing.T, f *Fixture) {
		old := f.Give(Approved, f.Post("a"))
		f.Wait(Day)
		_, err := f.LastDecision(f.Ctx, Ana)
		f.Fails(err, ErrNoUndo)
		_, err = f.Undo(f.Ctx, Ana, old.Batch)
		f.Fails(err, ErrNoUndo)
		f.TakeBack(f.Give(Flagged, f.Post("b"), f.Post("c")))
		for _, want := range []string{"[ana flag 2-2 ana approve 1-0]", "[ana flag 2-2]"} {
			_, err = f.Sweep(f.Ctx)
			f.OK(err)
			Equal(t, "history", history(f), want)
			f.Wait(29 * Day)
		}
		Equal(t, "posts kept", f.Number(`SELECT count(*) FROM undo`), 2)
	})
}

func TestUndoingEachDecisionInTurnRetracesThem(t *testing.T) {
	Each(t, func(t *testing.T, f *Fixture) {
		random, ids := rand.New(rand.NewPCG(3, 4)), f.PostAll(Prose(Seeded(), 4))
		states := func() (all [4]State) {
			for i, id := range ids {
				all[i] = f.Read(id).State
			}
			return all
		}
		var before [][4]State
		for step := 0; step < 60 || len(before) > 0; step++ {
			if len(before) > 0 && (step >= 60 || random.IntN(5) < 2) {
				_, err := undoLast(f)
				f.OK(err)
				Equal(t, "states", states(), before[len(before)-1])
				before = before[:len(before)-1]
			} else if was := states(); f.Give(States()[random.IntN(4)], ids[random.IntN(2):2+random.IntN(3)]...).Done > 0 {
				before = append(before, was)
			}
		}
		_, err := f.LastDecision(f.Ctx, Ana)
		f.Fails(err, ErrNoUndo)
	})
}

func TestUndoPassesOverWhatAColleagueChangedUntilThatIsUndone(t *testing.T) {
	Each(t, func(t *testing.T, f *Fixture) {
		first, contested := f.Post("first"), f.Post("contested")
		f.Give(Approved, first)
		mine := f.Give(Rejected, contested)
		theirs, err := f.Decide(f.Ctx, Ben, Approved, f.Read(contested).Seen())
		f.OK(err)

		outcome, _ := undoLast(f)
		Equal(t, "changed by", outcome.Stale[0].By, "ben")
		_, err = undoLast(f)
		f.OK(err)
		Equal(t, "thread", f.Outline("/p"), "contested")

		_, err = f.Undo(f.Ctx, Ana, theirs.Batch)
		f.Fails(err, ErrNoUndo)
		_, err = f.Undo(f.Ctx, Actor{Name: "root", Admin: true}, theirs.Batch)
		f.OK(err)
		f.TakeBack(mine)

		both := f.Give(Rejected, first, contested)
		_, err = f.Decide(f.Ctx, Ben, Pending, f.Read(contested).Seen())
		f.OK(err)
		f.TakeBack(both)
		_, _ = f.Undo(f.Ctx, Actor{Name: "root", Admin: true}, both.Batch)
		undone, err := f.Decision(f.Ctx, nil, both.Batch)
		f.OK(err)
		Equal(t, "undone by", undone.UndoneBy, "ana")
		Equal(t, "tally", f.Count(), Tally{Ordinary: 2})
	})
}

func TestHistoryHoldsOnlyTheCallersSitesAndNoErasedPost(t *testing.T) {
	Each(t, func(t *testing.T, f *Fixture) {
		ids := []ID{f.Post("one"), f.Post("two", At("shop")), f.Post("three"), f.Post("four")}
		both := f.Give(Rejected, ids...)
		answer, err := f.Reply(f.Ctx, Ben, f.Read(f.Post("question")).Seen(), reader.New("answer"))
		f.OK(err)
		Equal(t, "everywhere", history(f), "[ben reply 2-0 ana reject 4-0]")
		Equal(t, "on one site", history(f, "shop"), "[ana reject 1-0]")
		_, err = f.Decision(f.Ctx, Sites{"shop"}, answer.Batch)
		f.Fails(err, ErrNotFound)

		_, err = f.Erase(f.Ctx, Ana, ids[2])
		f.OK(err)
		posts := func(sites Sites, after ID) (found []ID) {
			subs, err := f.Decided(f.Ctx, sites, both.Batch, after, 2)
			f.OK(err)
			for _, sub := range subs {
				found = append(found, sub.ID)
			}
			return found
		}
		Equal(t, "pages", fmt.Sprint(posts(nil, ""), posts(nil, ids[1])), fmt.Sprint(ids[:2], ids[3:]))
		Equal(t, "one site's", slices.Equal(posts(Sites{"shop"}, ""), ids[1:2]), true)
	})
}

func TestEndingAFlagSaysThatItsBlockStays(t *testing.T) {
	Each(t, func(t *testing.T, f *Fixture) {
		blocked, shared := f.Post("obey"), f.Post("obey", Shared)
		f.Give(Flagged, blocked, shared)
		Equal(t, "still blocked", f.Give(Pending, blocked, shared).StillBlocked, 1)
	})
}
