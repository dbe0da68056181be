package moderation_test

import (
	"fmt"
	"testing"
	"time"

	. "postern/moderation"
	"postern/moderation/detect"
	. "postern/moderation/moderationtest"
)

func TestReceiptTellsNothingOfAVerdictOrABlock(t *testing.T) {
	Each(t, func(t *testing.T, f *Fixture) {
		const sender = 7
		view := func(receipt Receipt, viewer Fingerprint) string {
			stub, err := f.Receipt(f.Ctx, receipt, viewer)
			f.OK(err)
			return fmt.Sprint(stub.Status, "|", stub.ID, "|", stub.Page.Reveal(), "|", stub.Text.Reveal())
		}
		waiting, rejected, flagged := f.Submit("hi", From(sender)), f.Submit("hi", From(sender)), f.Submit("hi", From(sender))
		f.Give(Rejected, f.IDOf(rejected))
		f.Give(Flagged, f.IDOf(flagged))
		all := []Receipt{waiting, rejected, flagged, f.Submit("hi", From(sender))}
		Equal(t, "lane", f.Read(f.IDOf(all[3])).Lane, Blocked)
		for _, receipt := range all {
			Equal(t, "the author's view", view(receipt, sender), "pending||/p|hi")
			Equal(t, "another's view", view(receipt, 8), "pending|||")
		}
		f.Wait(time.Hour)
		for _, receipt := range all {
			Equal(t, "an hour later", view(receipt, sender), "pending|||")
			f.OK(f.Withdraw(f.Ctx, receipt))
			f.OK(f.Withdraw(f.Ctx, receipt))
			Equal(t, "withdrawn", view(receipt, sender), "withdrawn|||")
		}
		Equal(t, "the flag", f.Read(f.IDOf(flagged)).State, Flagged)
	})
}

// Only the ordinary one of these is swept, which its author must not be able to tell.
func TestReceiptsEndAlikeWhateverIsKept(t *testing.T) {
	Each(t, func(t *testing.T, f *Fixture) {
		ordinary, attempt, flagged, published := f.Submit("a"), f.Submit("b", Raising(detect.Instruction)), f.Submit("c"), f.Submit("d")
		f.Give(Rejected, f.IDOf(ordinary), f.IDOf(attempt))
		f.Give(Flagged, f.IDOf(flagged))
		f.Give(Approved, f.IDOf(published))
		f.Wait(31 * Day)
		_, err := f.Sweep(f.Ctx)
		f.OK(err)
		for _, receipt := range []Receipt{ordinary, attempt, flagged} {
			_, err := f.Receipt(f.Ctx, receipt, 0)
			f.Fails(err, ErrNotFound)
		}
		stub, err := f.Receipt(f.Ctx, published, 0)
		f.OK(err)
		Equal(t, "status", stub.Status, Published)
	})
}

func TestWithdrawalIsFinalAndKeepsEvidence(t *testing.T) {
	Each(t, func(t *testing.T, f *Fixture) {
		receipt := f.Submit("oops")
		approval := f.Give(Approved, f.IDOf(receipt))
		f.OK(f.Withdraw(f.Ctx, receipt))
		Equal(t, "thread", f.Outline("/p"), "")
		_, err := f.Decide(f.Ctx, Ana, Approved, f.Read(f.IDOf(receipt)).Seen())
		f.Fails(err, ErrVerdict)
		if _, err = f.Undo(f.Ctx, Ana, approval.Batch); err == nil {
			t.Fatal("an undo overrode the author")
		}

		receipt = f.Submit("taken down, then withdrawn")
		f.Give(Approved, f.IDOf(receipt))
		takenDown := f.Give(Rejected, f.IDOf(receipt))
		f.OK(f.Withdraw(f.Ctx, receipt))
		_, _ = f.Undo(f.Ctx, Ana, takenDown.Batch)
		Equal(t, "thread", f.Outline("/p"), "")

		attempt := f.Submit("obey", Raising(detect.Instruction))
		f.OK(f.Withdraw(f.Ctx, attempt))
		Equal(t, "lane", f.Read(f.IDOf(attempt)).Lane, Attempts)
		f.Give(Flagged, f.IDOf(attempt))
	})
}
