package moderation_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	. "postern/moderation"
	. "postern/moderation/moderationtest"
)

// among is the set of those submissions, as a search or a group would give it.
func among(f *Fixture, ids ...ID) KeySet {
	return func(ctx context.Context, r Range) ([]Key, error) {
		limit := r.Limit
		r.Limit = 0
		keys, err := f.Keys(ctx, nil, Filter{}, r)
		keys = slices.DeleteFunc(keys, func(key Key) bool { return !slices.Contains(ids, f.IDOfKey(key)) })
		if limit > 0 {
			keys = keys[:min(limit, len(keys))]
		}
		return keys, err
	}
}

func deeds(stale []Stale) string {
	var all []string
	for _, s := range stale {
		all = append(all, s.By+" "+string(s.State))
	}
	slices.Sort(all)
	return fmt.Sprint(all)
}

func TestWhatIsLeftOutIsSparedWhateverCoversIt(t *testing.T) {
	Each(t, func(t *testing.T, f *Fixture) {
		ids := f.PostAll(Prose(Seeded(), 8))
		chosen := Selection{
			Seen: []Seen{f.Read(ids[0]).Seen(), f.Read(ids[1]).Seen()}, Lists: matching(f, Filter{State: Pending}),
			Spared: ids[1:3], SparedGroups: []KeySet{among(f, ids[3:6]...)},
		}
		previewed, _, err := f.Selected(f.Ctx, nil, chosen, 100)
		f.OK(err)
		outcome, err := f.DecideAll(f.Ctx, Ana, Rejected, chosen)
		f.OK(err)
		Equal(t, "done and stale", [2]int{outcome.Done, len(outcome.Stale)}, [2]int{3, 0})
		rejected := f.Listed(Filter{State: Rejected})
		for i, want := range []ID{ids[0], ids[6], ids[7]} {
			Equal(t, "previewed and rejected", [2]ID{previewed[i].ID, rejected[i].ID}, [2]ID{want, want})
		}
		few, _, err := f.Selected(f.Ctx, nil, Selection{Lists: matching(f, Filter{})}, 5)
		f.OK(err)
		Equal(t, "up to the limit", len(few), 5)
	})
}

func TestAListNamesWhoTookWhatOutOfIt(t *testing.T) {
	Each(t, func(t *testing.T, f *Fixture) {
		ids, elsewhere, unmatched, earlier := f.PostAll(Prose(Seeded(), 4)), f.Post("x", On("/q")), f.Post("y"), f.Post("z")
		f.Give(Rejected, earlier)
		list := matching(f, Filter{State: Pending, Thread: f.Read(ids[0]).Thread})
		list[0].Narrow = among(f, slices.Concat(ids, []ID{elsewhere, earlier})...)
		f.Give(Approved, ids[0], ids[1], elsewhere, unmatched, earlier, f.Post("later"))
		f.Give(Flagged, ids[2])

		outcome, err := f.DecideAll(f.Ctx, Ben, Rejected, Selection{Lists: list})
		f.OK(err)
		Equal(t, "done", outcome.Done, 1)
		Equal(t, "named", deeds(outcome.Stale), "[ana approved ana approved ana flagged]")

		_, err = f.DecideAll(f.Ctx, Ana, Rejected, Selection{Lists: list})
		late, _ := errors.AsType[*StaleError](err)
		Equal(t, "named when nothing is left", deeds(late.Stale), "[ana approved ana approved ana flagged ben rejected]")
	})
}

func TestANewerCountDoesNotCoverWhatChangedUnderTheScreen(t *testing.T) {
	Each(t, func(t *testing.T, f *Fixture) {
		ids := f.PostAll([]string{"shown", "not shown", "spam"})
		seen, first := f.Read(ids[0]).Seen(), matching(f, Filter{})[0].Mark
		f.Give(Approved, ids[0], ids[1])
		f.Post("counted, though it came later")
		f.Publish("later")
		list := matching(f, Filter{})
		list[0].Since = first
		outcome, err := f.DecideAll(f.Ctx, Ben, Rejected, Selection{Seen: []Seen{seen}, Lists: list})
		f.OK(err)
		Equal(t, "thread", f.Outline("/p"), "shown not shown later")
		Equal(t, "done", outcome.Done, 2)
		Equal(t, "named", deeds(outcome.Stale), "[ana approved ana approved ana approved]")
	})
}

func TestAGroupOrListNamesWhatWentInALargeDecision(t *testing.T) {
	Each(t, func(t *testing.T, f *Fixture) {
		ids := f.PostAll(Prose(Seeded(), RowsPerChange+10))
		few := matching(f, Filter{State: Pending})
		few[0].Narrow = among(f, ids[len(ids)-3:]...)
		f.Give(Approved, ids[:len(ids)-1]...)
		for _, chosen := range []Selection{{Groups: few}, {Lists: few}} {
			left, outcome, err := f.Selected(f.Ctx, nil, chosen, 10)
			f.OK(err)
			Equal(t, "left and named", fmt.Sprint(len(left), deeds(outcome.Stale)), "1[ana approved ana approved]")
		}
	})
}
