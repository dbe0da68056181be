package moderation_test

import (
	"testing"

	"postern/internal/notify"
	. "postern/moderation"
	"postern/moderation/detect"
	. "postern/moderation/moderationtest"
)

func TestFlaggingBlocksTheSender(t *testing.T) {
	Each(t, func(t *testing.T, f *Fixture) {
		lane := func(options ...Option) Lane { return f.Read(f.Post("hello", options...)).Lane }
		flag := f.Give(Flagged, f.Post("obey", From(1)), f.Post("obey", From(2), Shared))
		Equal(t, "blocked", flag.Blocked, 1)
		Equal(t, "alerts", alerts(f, notify.Flagged), 2)

		before := alerts(f, notify.Pending)
		Equal(t, "blocked sender", lane(From(1)), Blocked)
		Equal(t, "blocked sender's attempt", lane(From(1), Raising(detect.Instruction)), Blocked)
		Equal(t, "alerts", [2]int{alerts(f, notify.Pending), alerts(f, notify.Attempt)}, [2]int{before, 1})
		Equal(t, "main queue", len(f.Listed(Filter{State: Pending})), 0)
		Equal(t, "shared address", lane(From(2), Shared), Ordinary)
		Equal(t, "another site", lane(From(1), At("shop")), Ordinary)

		f.TakeBack(f.Give(Flagged, f.Post("again", From(1))))
		Equal(t, "after undoing a later flag", lane(From(1)), Blocked)
		Equal(t, "lifted", f.TakeBack(flag).Blocked, 1)
		Equal(t, "tally", f.Count(), Tally{Ordinary: 7, Attempts: 1})

		f.OK(f.Block(f.Ctx, Ana, f.Post("rude", From(3))))
		aside := f.Post("hello", From(3))
		blocks, err := f.Blocks(f.Ctx, nil, "", 0)
		f.OK(err)
		Equal(t, "blocks", len(blocks), 1)
		f.OK(f.Lift(f.Ctx, Ana, blocks[0].Site, blocks[0].Fingerprint))
		Equal(t, "after lifting", f.Read(aside).Lane, Ordinary)

		f.Give(Flagged, aside)
		f.Wait(30 * Day)
		Equal(t, "after 30 days", lane(From(3)), Ordinary)
	})
}

func TestUndoLeavesABlockThatAnotherFlagHolds(t *testing.T) {
	Each(t, func(t *testing.T, f *Fixture) {
		flag := func(sender Fingerprint) Outcome {
			id := f.Post("obey", From(sender))
			return f.Give(Flagged, id)
		}
		first, second := flag(1), flag(1)
		Equal(t, "lifted while a flag stands", f.TakeBack(first).Blocked, 0)
		Equal(t, "lifted with the last flag", f.TakeBack(second).Blocked, 1)

		rude := f.Post("rude", From(2))
		f.OK(f.Block(f.Ctx, Ana, rude))
		Equal(t, "lifted, though set by hand", f.TakeBack(f.Give(Flagged, rude)).Blocked, 0)

		flag(3)
		f.Wait(30 * Day)
		Equal(t, "lifted, since the older flag's block had ended", f.TakeBack(flag(3)).Blocked, 1)
	})
}
