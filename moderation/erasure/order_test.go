package erasure_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	. "postern/moderation/moderationtest"

	"postern/moderation"
	"postern/moderation/broker"
	"postern/moderation/erasure"
)

func TestASenderIsListedFirstAndABystanderCanBeLeftOut(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		honest := f.Publish("honest", From(7), signed("Ida"))
		spam := f.Post("spam", From(7), signed("Max"))
		f.Post("more spam", From(7), signed("Max"), At("shop"))
		f.Post("of another sender", From(8), signed("Max"))
		f.Give(moderation.Flagged, spam)
		aside := f.Post("set aside", From(7), signed("Ida"))

		p := f.ofSender(spam, "")
		Equal(t, "listed", listing(p), "+same_sender:honest | +same_sender:more spam | +same_sender:set aside | +named:spam")
		Equal(t, "blocks", len(p.Blocks), 1)
		p.Posts[0].Ticked, p.Posts[2].Ticked = false, false
		result := f.carryOut(p)
		Equal(t, "erased and lifted", [2]int{len(result.IDs), result.Lifted}, [2]int{2, 1})
		Equal(t, "the bystander's posts", [2]moderation.Place{f.Read(honest).Place, f.Read(aside).Place},
			[2]moderation.Place{{State: moderation.Approved}, {State: moderation.Pending, Lane: moderation.Ordinary}})
		Equal(t, "audit rows of the block", f.Number(`SELECT count(*) FROM audit WHERE action = 'unblock' AND actor = 'ana'`), 1)
	})
}

func TestBehindASharedAddressOnlyTheNameIsTicked(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		first := f.Post("a", From(2), Shared, signed("Max"))
		f.Post("b", From(2), Shared, signed("Max"))
		f.Post("c", From(2), Shared, signed("Ida"))
		nameless := f.Post("d", From(2), Shared)
		f.Post("e", From(2), Shared)
		Equal(t, "listed", listing(f.ofSender(first, "")), "+same_sender:b | -same_sender:c | -same_sender:d | -same_sender:e | +named:a")
		Equal(t, "ticked without a name", len(f.ofSender(nameless, "").Order().Posts), 1)
	})
}

func TestWhatCameOrChangedAfterThePreviewIsLeftAlone(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		named, decided := f.Post("named", From(7)), f.Post("approved meanwhile", From(7))
		f.OK(f.Block(f.Ctx, Ana, named))
		p := f.ofSender(named, "")
		f.Wait(time.Minute)
		f.Give(moderation.Approved, decided)
		f.OK(f.Lift(f.Ctx, Ben, "default", 7))
		f.OK(f.Block(f.Ctx, Ben, decided))
		late := f.Post("late", From(7))

		again := f.ofSender(named, "")
		Equal(t, "later, for a command", fmt.Sprint(again.UntickChanged(p.Moment)), fmt.Sprint([]moderation.Stale{f.Read(decided).LastChange(), f.Read(late).LastChange()}))
		Equal(t, "its blocks", len(again.Order().Blocks), 0)
		result := f.carryOut(p)
		Equal(t, "result", fmt.Sprint(result.IDs, result.Changed, result.Lifted), fmt.Sprint([]moderation.ID{named}, []moderation.Stale{f.Read(decided).LastChange()}, 0))
		Equal(t, "left", f.Count(), moderation.Tally{Approved: 1, Blocked: 1})
	})
}

func TestALongListComesInPartsAndNothingLeftOutComesBack(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		ids := f.PostAll(Prose(Seeded(), 251), From(7))
		f.OK(f.Block(f.Ctx, Ana, ids[0]))
		var parts [][3]int
		for after := moderation.ID(""); ; {
			p := f.ofSender(ids[0], after)
			parts = append(parts, [3]int{len(p.Posts), p.Unlisted, len(p.Blocks)})
			p.Posts[0].Ticked = false
			if f.carryOut(p); p.Last == "" {
				break
			}
			after = p.Last
		}
		Equal(t, "listed, unlisted and blocks", fmt.Sprint(parts), "[[100 151 0] [100 51 0] [51 0 1]]")
		Equal(t, "left", f.Count().Ordinary, 3)
	})
}

func TestAPreviewNamesTheGrantsProposalsAndRepliesAffected(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		id, other := f.Publish("to erase"), f.Post("another")
		f.Publish("a reader's reply", Below(id))
		grant, bystander := f.reader(), f.reader(other)
		f.answer(grant, other, "before reading")
		f.call(grant, "read_submission", id, "")
		f.answer(grant, other, "after reading")
		waiting, unaffected := f.draft(grant, other, "waiting"), f.draft(bystander, other, "unaffected")

		p := f.ofPosts(id)
		Equal(t, "listed", listing(p), "+named:to erase | -after_reading:after reading | -reply:a reader's reply")
		Equal(t, "grants", len(p.Grants), 1)
		Equal(t, "waiting", p.Grants[0].Waiting[0].ID, waiting)
		result := f.carryOut(p)
		Equal(t, "erased, revoked and voided", [3]int{len(result.IDs), result.Revoked, result.Voided}, [3]int{1, 0, 1})
		Equal(t, "states", [2]broker.State{f.proposal(waiting).State, f.proposal(unaffected).State}, [2]broker.State{broker.Void, broker.Pending})
		Equal(t, "the grant", f.status(grant), "active")
	})
}

func TestAGrantThatReadAfterThePreviewStopsTheErasure(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		id := f.Post("to erase")
		p := f.ofPosts(id)
		f.Wait(time.Second)
		waiting := f.draft(f.reader(id), f.Post("another"), "unseen")
		_, err := f.eraser.Erase(f.Ctx, Ana, p.Order())
		f.Fails(err, erasure.ErrReachesMore)
		Equal(t, "post and proposal", f.Exists(id) && f.proposal(waiting).Waiting(), true)
		Equal(t, "voided once it was listed", f.carryOut(f.ofPosts(id)).Voided, 1)
	})
}

func TestTracesLeftInTheFilesStopNothingElse(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		id := f.Post("poison")
		grant := f.reader(id)
		p := f.ofPurge(id)
		f.AfterErasure(func(context.Context, []moderation.Key) error { return errors.New("the index is locked") })
		result, err := f.eraser.Erase(f.Ctx, Ana, p.Order())
		f.Fails(err, moderation.ErrTraces)
		Equal(t, "erased and revoked", [2]int{len(result.IDs), result.Revoked}, [2]int{1, 1})
		Equal(t, "the grant", f.status(grant), "revoked")
	})
}
