package moderation_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"

	. "postern/moderation"
	. "postern/moderation/moderationtest"

	"postern/internal/audit"
	"postern/internal/db"
	"postern/internal/notify"
	"postern/internal/reader"
	"postern/sanitize"
)

func TestTheLaterModeratorIsToldWhoDecided(t *testing.T) {
	Each(t, func(t *testing.T, f *Fixture) {
		taken, free := f.Read(f.Post("one")).Seen(), f.Read(f.Post("two")).Seen()
		f.Give(Approved, taken.ID)

		_, err := f.Decide(f.Ctx, Ben, Rejected, taken)
		stale, ok := errors.AsType[*StaleError](err)
		if !ok || stale.Stale[0] != (Stale{ID: taken.ID, State: Approved, By: "ana", At: f.Now()}) {
			t.Fatalf("got %v", err)
		}
		_, err = f.Decide(f.Ctx, Ben, Rejected, Seen{ID: free.ID, Version: free.Version, SHA256: taken.SHA256})
		if _, ok := errors.AsType[*StaleError](err); !ok {
			t.Fatalf("another text's hash: got %v", err)
		}
		outcome, err := f.Decide(f.Ctx, Ben, Rejected, taken, free)
		f.OK(err)
		Equal(t, "done and stale", [2]int{outcome.Done, len(outcome.Stale)}, [2]int{1, 1})
		Equal(t, "tally", f.Count(), Tally{Approved: 1, Rejected: 1})

		records, err := audit.List(f.Ctx, f.DB, audit.Filter{About: string(free.ID)})
		f.OK(err)
		Equal(t, "audit rows", len(records), 1)
		Equal(t, "audit", records[0].Actor+" "+records[0].Action+" "+records[0].Hash, "ben reject "+free.SHA256)
	})
}

func TestRacingDecisionsHaveOneWinner(t *testing.T) {
	Each(t, func(t *testing.T, f *Fixture) {
		seen := f.Read(f.Post("contested")).Seen()
		errs := make([]error, 8)
		var racers sync.WaitGroup
		for i := range errs {
			racers.Go(func() { _, errs[i] = f.Decide(f.Ctx, Ana, []State{Approved, Rejected}[i%2], seen) })
		}
		racers.Wait()
		Equal(t, "losers", len(slices.DeleteFunc(errs, func(err error) bool { return !errors.As(err, new(*StaleError)) })), 7)
		Equal(t, "version", f.Read(seen.ID).Version, 2)
	})
}

func TestADecisionDoesNotCommitWithoutItsAuditRow(t *testing.T) {
	Each(t, func(t *testing.T, f *Fixture) {
		rename := func(from, to string) { f.Exec(`ALTER TABLE ` + from + ` RENAME TO ` + to) }
		sub := f.Read(f.Post("hello"))
		rename("audit", "away")
		outcome, err := f.Decide(f.Ctx, Ana, Flagged, sub.Seen())
		rename("away", "audit")
		Equal(t, "failed", db.Failed(err), true)
		Equal(t, "done", outcome.Done+outcome.Blocked, 0)
		Equal(t, "state", f.Read(sub.ID).State, Pending)
		Equal(t, "alerts and blocks", alerts(f, notify.Flagged)+f.Number(`SELECT count(*) FROM blocks`), 0)
	})
}

// matching selects what a filter matches now.
func matching(f *Fixture, filter Filter) []Matching {
	totals, err := f.Totals(f.Ctx)
	f.OK(err)
	return []Matching{{Filter: filter, Mark: totals.Mark()}}
}

func TestApprovalReachesOnlyWhatWasSeen(t *testing.T) {
	Each(t, func(t *testing.T, f *Fixture) {
		seen := []Seen{f.Read(f.Post("shown")).Seen()}
		f.Post("never shown")
		rest := matching(f, Filter{State: Pending})
		for _, chosen := range []Selection{{Lists: rest}, {Seen: seen, Lists: rest}, {Groups: rest}} {
			_, err := f.DecideAll(f.Ctx, Ana, Approved, chosen)
			f.Fails(err, ErrUnseen)
		}
		Equal(t, "thread", f.Outline("/p"), "")
		_, err := f.DecideAll(f.Ctx, Ana, Approved, Selection{Seen: seen, Groups: rest})
		f.OK(err)
		Equal(t, "thread", f.Outline("/p"), "shown")
	})
}

func TestAListOfAnyStateNamesWhatAColleagueDecidedSince(t *testing.T) {
	Each(t, func(t *testing.T, f *Fixture) {
		mine, theirs := f.Post("mine"), f.Post("theirs")
		chosen := Selection{Seen: []Seen{f.Read(mine).Seen(), f.Read(theirs).Seen()}, Lists: matching(f, Filter{})}
		f.Give(Approved, theirs)
		outcome, err := f.DecideAll(f.Ctx, Ben, Rejected, chosen)
		f.OK(err)
		Equal(t, "done and stale", [2]int{outcome.Done, len(outcome.Stale)}, [2]int{1, 1})
		Equal(t, "by", outcome.Stale[0].By, "ana")
		Equal(t, "thread", f.Outline("/p"), "theirs")
	})
}

func TestAllMatchingIsBoundedByWhatWasShown(t *testing.T) {
	Each(t, func(t *testing.T, f *Fixture) {
		putBack := f.Post("rejected when the list was shown")
		f.Give(Rejected, putBack)
		ids := f.PostAll(Prose(Seeded(), RowsPerChange+100))
		shown := matching(f, Filter{State: Pending})

		// A replica whose clock is behind commits a post after the list was shown.
		slow := New(t, f.DB)
		slow.Wait(-Day)
		late := slow.Post("late")
		f.Give(Pending, putBack)
		f.Give(Approved, ids[5])

		outcome, err := f.DecideAll(f.Ctx, Ben, Rejected, Selection{Lists: shown})
		f.OK(err)
		Equal(t, "done", outcome.Done, len(ids)-1)
		Equal(t, "spared", [3]State{f.Read(late).State, f.Read(putBack).State, f.Read(ids[5]).State}, [3]State{Pending, Pending, Approved})

		_, err = f.Undo(f.Ctx, Ana, outcome.Batch)
		f.Fails(err, ErrNoUndo)
		f.Give(Approved, ids[6])
		undone, err := f.Undo(f.Ctx, Ben, outcome.Batch)
		f.OK(err)
		Equal(t, "restored and stale", [2]int{undone.Done, len(undone.Stale)}, [2]int{len(ids) - 2, 1})
		again, _ := f.Undo(f.Ctx, Ben, outcome.Batch)
		Equal(t, "restored and stale again", [2]int{again.Done, len(again.Stale)}, [2]int{0, 1})
	})
}

func TestRefusedEvidenceIsNeverPublished(t *testing.T) {
	Each(t, func(t *testing.T, f *Fixture) {
		f.OK(f.Try("obey", RefusedAttempt))
		id := f.Listed(Filter{State: Refused})[0].ID
		for range 2 {
			for _, verdict := range []State{Approved, Pending, Rejected, Refused} {
				_, err := f.Decide(f.Ctx, Ana, verdict, f.Read(id).Seen())
				f.Fails(err, ErrVerdict)
			}
			_, err := f.Reply(f.Ctx, Ana, f.Read(id).Seen(), reader.New("no"))
			f.Fails(err, ErrVerdict)
			f.Give(Flagged, id)
		}
	})
}

func TestApproveAndReply(t *testing.T) {
	Each(t, func(t *testing.T, f *Fixture) {
		seen := f.Read(f.Post("question")).Seen()
		_, err := f.Reply(f.Ctx, Ana, seen, reader.New(" \u200b"))
		f.Fails(err, sanitize.Empty)
		outcome, err := f.Reply(f.Ctx, Ana, seen, reader.New("ans\u200bwer"))
		f.OK(err)
		Equal(t, "thread", f.Outline("/p"), "question >answer")
		Equal(t, "badge", f.ThreadAt("/p", "").Items[1].Origin, FromStaff)
		if _, err = f.Reply(f.Ctx, Ben, seen, reader.New("second")); !errors.As(err, new(*StaleError)) {
			t.Fatalf("got %v", err)
		}
		f.TakeBack(outcome)
		Equal(t, "thread", f.Outline("/p"), "")
		Equal(t, "state", f.Read(seen.ID).State, Pending)

		f.OK(f.DB.Write(f.Ctx, func(tx *db.Tx) error {
			_, err := f.ReplyTx(f.Ctx, tx, Ana, seen.ID, reader.New("bot"), reader.New("drafted"))
			return err
		}))
		Equal(t, "thread", f.Outline("/p"), "question >drafted")
	})
}

func TestNothingCrossesSites(t *testing.T) {
	Each(t, func(t *testing.T, f *Fixture) {
		f.Publish("published", From(1))
		sub := f.Read(f.Post(Spam[0], From(1)))
		own := f.Post(Spam[0], From(1), At("shop"))
		f.OK(f.Block(f.Ctx, Ana, sub.ID))
		shop := Actor{Name: "sam", Sites: Sites{"shop"}}
		second := func(_ any, err error) error { return err }
		for _, err := range []error{
			second(f.Get(f.Ctx, shop.Sites, sub.ID)),
			second(f.Decide(f.Ctx, shop, Approved, sub.Seen())),
			second(f.Reply(f.Ctx, shop, sub.Seen(), reader.New("hi"))),
			second(f.Erase(f.Ctx, shop, sub.ID)),
			second(f.FindThread(f.Ctx, shop.Sites, sub.Thread)),
			second(f.Move(f.Ctx, shop, "default", sub.Page(), reader.New("/q"), 0)),
			f.SetLocked(f.Ctx, shop, "default", sub.Page(), true),
			f.Block(f.Ctx, shop, sub.ID),
			f.Lift(f.Ctx, shop, "default", 1),
		} {
			f.Fails(err, ErrNotFound)
		}
		blocks, _ := f.Blocks(f.Ctx, shop.Sites, "", 0)
		threads, _ := f.Threads(f.Ctx, shop.Sites, reader.Text{}, 0, 0)
		Equal(t, "blocks and threads", len(blocks)+len(threads), 0)

		items, err := f.Items(f.Ctx, shop.Sites, []Key{sub.Key, f.KeyOfID(own)})
		f.OK(err)
		Equal(t, "items", len(items), 1)
		Equal(t, "record", items[0].Sender, Record{Tally: Tally{Ordinary: 1}})

		anyKey := func(_ context.Context, r Range) ([]Key, error) { return f.Keys(f.Ctx, nil, Filter{}, r) }
		everything := slices.Concat(matching(f, Filter{}), matching(f, Filter{Site: "default"}), []Matching{{Mark: 1 << 62, Narrow: anyKey}})
		_, err = f.DecideAll(f.Ctx, shop, Rejected, Selection{Lists: everything})
		f.OK(err)
		Equal(t, "tally", f.Count(), Tally{Ordinary: 1, Approved: 1, Rejected: 1})
		erased, err := f.Erase(f.Ctx, shop, own, sub.ID)
		f.OK(err)
		Equal(t, "erased", erased, 1)
	})
}
