package moderation

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"
	"time"

	"postern/internal/db/dbtest"
	"postern/internal/notify"
	"postern/internal/reader"
	"postern/moderation/detect"
)

func (f *fixture) alerts(kind notify.Kind) int {
	f.t.Helper()
	return f.number(`SELECT coalesce(sum(total), 0) FROM alert_events WHERE kind = $1`, kind)
}

func TestDoorKeepsTheOriginalBytes(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		const original = "he\x00llo\xff\u200b"
		sub := f.get(f.post("hello", sentAs(original)))
		equal(t, "original", sub.Original.Reveal(), original)
		equal(t, "hash", sub.SHA256, fmt.Sprintf("%x", sha256.Sum256([]byte("hello"))))
		equal(t, "state", sub.State, Pending)
		equal(t, "detector", sub.Detector, detect.Version)

		equal(t, "unchanged original", f.get(f.post("plain", sentAs("plain"))).Original.Reveal(), "plain")
		equal(t, "stored originals", f.number(`SELECT count(original) FROM submissions`), 1)
		equal(t, "alerts", f.alerts(notify.Pending), 2)
	})
}

func TestNamesCannotStandInForEachOther(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		receipt := f.receipt("hello")
		id := f.IDOf(receipt)
		equal(t, "an id as a receipt", f.IDOf(Receipt(id)), "")
		f.fails(f.Withdraw(f.ctx, Receipt(id)), ErrNotFound)
		for _, wrong := range []ID{ID(receipt), "", id[1:], id + "a", id[:25] + ID(id[25]+1), id[:24] + "\n\n", "\xff\x00"} {
			equal(t, fmt.Sprintf("%q exists", wrong), f.exists(wrong), false)
		}
	})
}

func TestDoorRefusals(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		published, elsewhere, waiting := f.publish("a"), f.publish("b", on("/other")), f.post("c")
		for _, parent := range []ID{elsewhere, waiting, "nonsense"} {
			f.fails(f.try("reply", below(parent)), ErrNoParent)
		}
		f.fails(f.try("reply", below(published), at("shop")), ErrNoParent)

		f.ok(f.SetLocked(f.ctx, ana, "default", reader.New("/p"), true))
		f.fails(f.try("late"), ErrThreadLocked)
		f.ok(f.SetLocked(f.ctx, ana, "default", reader.New("/p"), false))

		f.ok(f.SetPaused(f.ctx, Actor{"ana", Sites{"default"}}, true))
		f.fails(f.try("early"), ErrPaused)
		f.ok(f.try("another site", at("shop")))
		f.ok(f.SetPaused(f.ctx, ana, false))

		receipts, err := f.send(f.arrival("1"), f.arrival("2"), f.arrival("3"))
		f.fails(err, ErrQueueFull)
		equal(t, "admitted up to the cap", len(receipts), 2)
		f.ok(f.try("another site", at("shop")))
		f.decide(Rejected, waiting)
		f.ok(f.try("room again"))
	}, func(o *Options) { o.MaxPending = 3 })
}

func TestNewPageAppearsNowhereElse(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		first := f.post("first")
		equal(t, "signals", f.get(first).Signals, detect.NewPage)
		equal(t, "threads", f.number(`SELECT count(*) FROM threads`), 0)
		f.decide(Approved, first)
		equal(t, "signals", f.get(f.post("second")).Signals, 0)
	})
}

func TestEvidenceIsBounded(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		kept := func() (texts []string) {
			for _, item := range f.list(Filter{State: Refused}).Items {
				texts = append(texts, item.Text.Reveal())
			}
			return texts
		}
		f.ok(f.try("other", refused, from(2)))
		for _, text := range []string{"a", "b", "c"} {
			f.ok(f.try(text, refused, from(1)))
			kept() // some give way indexed, and some not
		}
		_, err := f.send(f.arrival("d", refused, from(1)), f.arrival("e", refused, from(1)), f.arrival("f", refused, from(1)))
		f.ok(err)
		equal(t, "one sender's flood", strings.Join(kept(), " "), "other e f")
		_, err = f.send(f.arrival("x", refused), f.arrival("y", refused), f.arrival("z", refused))
		f.ok(err)
		equal(t, "many senders", strings.Join(kept(), " "), "f x y z")

		overview, err := f.Overview(f.ctx, nil, day, 1)
		f.ok(err)
		equal(t, "overflow", overview.Overflow, 6)
		equal(t, "attempts", overview.Periods[0].Attempts, 10)
		equal(t, "alerts", f.alerts(notify.Attempt), 10)
	}, func(o *Options) { o.MaxEvidence, o.MaxEvidencePerSender = 4, 2 })
}

func TestReceiptTellsNothingOfAVerdictOrABlock(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		const sender = 7
		view := func(receipt Receipt, viewer Fingerprint) string {
			stub, err := f.Receipt(f.ctx, receipt, viewer)
			f.ok(err)
			return fmt.Sprint(stub.Status, "|", stub.ID, "|", stub.Page.Reveal(), "|", stub.Text.Reveal())
		}
		waiting, rejected, flagged := f.receipt("hi", from(sender)), f.receipt("hi", from(sender)), f.receipt("hi", from(sender))
		f.decide(Rejected, f.IDOf(rejected))
		f.decide(Flagged, f.IDOf(flagged))
		all := []Receipt{waiting, rejected, flagged, f.receipt("hi", from(sender))}
		equal(t, "lane", f.get(f.IDOf(all[3])).Lane, Blocked)
		for _, receipt := range all {
			equal(t, "the author's view", view(receipt, sender), "pending||/p|hi")
			equal(t, "another's view", view(receipt, 8), "pending|||")
		}
		f.wait(time.Hour)
		for _, receipt := range all {
			equal(t, "an hour later", view(receipt, sender), "pending|||")
			f.ok(f.Withdraw(f.ctx, receipt))
			f.ok(f.Withdraw(f.ctx, receipt))
			equal(t, "withdrawn", view(receipt, sender), "withdrawn|||")
		}
		equal(t, "the flag", f.get(f.IDOf(flagged)).State, Flagged)
	})
}

// Only the ordinary one of these is swept, which its author must not be able to tell.
func TestReceiptsEndAlikeWhateverIsKept(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		ordinary, attempt, flagged, published := f.receipt("a"), f.receipt("b", raising(detect.Instruction)), f.receipt("c"), f.receipt("d")
		f.decide(Rejected, f.IDOf(ordinary), f.IDOf(attempt))
		f.decide(Flagged, f.IDOf(flagged))
		f.decide(Approved, f.IDOf(published))
		f.wait(31 * day)
		_, err := f.Sweep(f.ctx)
		f.ok(err)
		for _, receipt := range []Receipt{ordinary, attempt, flagged} {
			_, err := f.Receipt(f.ctx, receipt, 0)
			f.fails(err, ErrNotFound)
		}
		stub, err := f.Receipt(f.ctx, published, 0)
		f.ok(err)
		equal(t, "status", stub.Status, Published)
	})
}

func TestWithdrawalIsFinalAndKeepsEvidence(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		receipt := f.receipt("oops")
		approval := f.decide(Approved, f.IDOf(receipt))
		f.ok(f.Withdraw(f.ctx, receipt))
		equal(t, "thread", f.outline("/p"), "")
		_, err := f.Decide(f.ctx, ana, Approved, f.get(f.IDOf(receipt)).Seen())
		f.fails(err, ErrVerdict)
		if _, err = f.Undo(f.ctx, ana, approval.Batch); err == nil {
			t.Fatal("an undo overrode the author")
		}

		receipt = f.receipt("taken down, then withdrawn")
		f.decide(Approved, f.IDOf(receipt))
		takenDown := f.decide(Rejected, f.IDOf(receipt))
		f.ok(f.Withdraw(f.ctx, receipt))
		_, _ = f.Undo(f.ctx, ana, takenDown.Batch)
		equal(t, "thread", f.outline("/p"), "")

		attempt := f.receipt("obey", raising(detect.Instruction))
		f.ok(f.Withdraw(f.ctx, attempt))
		equal(t, "lane", f.get(f.IDOf(attempt)).Lane, Attempts)
		f.decide(Flagged, f.IDOf(attempt))
	})
}

func TestOverview(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		f.decide(Rejected, f.post("first"))
		f.wait(time.Minute)
		oldest := f.get(f.post("second", raising(detect.HiddenText))).Created
		f.CountRefusal("default", "empty")
		f.wait(2 * day)
		f.post("third")
		f.post("elsewhere", at("shop"))
		f.CountRefusal("default", "too_long")
		f.CountRefusal("shop", "too_long")

		o, err := f.Overview(f.ctx, Sites{"default"}, day, 3)
		f.ok(err)
		equal(t, "tally", o.Tally, Tally{Ordinary: 1, Attempts: 1, Rejected: 1})
		equal(t, "oldest", o.Oldest, oldest)
		var days []string
		for _, p := range o.Periods {
			days = append(days, fmt.Sprint(p.Start.Format("2 15h "), p.Posts, p.Attempts, p.Refusals))
		}
		equal(t, "days", strings.Join(days, ", "), "1 00h 2 1 map[empty:1], 2 00h 0 0 map[], 3 00h 1 0 map[too_long:1]")
	})
}

func TestIndexerYieldsToABurst(t *testing.T) {
	t.Parallel()
	f := newFixture(t, dbtest.Open(t, dbtest.SQLite(t)))
	f.postAll(prose(seeded(), 200))
	f.indexer.lastLook = time.Now().Add(time.Hour) // however slow this machine is
	f.indexer.lastRun = f.indexer.lastLook
	f.ok(f.KeepUp(f.ctx))
	equal(t, "indexed during the burst", f.number(`SELECT count(*) FROM submissions WHERE indexed`), 0)
	f.ok(f.KeepUp(f.ctx))
	equal(t, "indexed after it", f.number(`SELECT count(*) FROM submissions WHERE indexed`), 200)
}

func TestATrialPassesAPauseAndAlarmsNobody(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		trial := func(a *Arrival) { a.Trial = true }
		f.ok(f.try("real", refused))
		f.ok(f.SetPaused(f.ctx, ana, true))
		f.ok(f.try("probe", trial, raising(detect.Instruction)))
		f.ok(f.try("probe", trial, refused))
		equal(t, "tally", f.tally(), Tally{Attempts: 1, Refused: 2})
		equal(t, "alerts", f.alerts(notify.Attempt), 1)
	}, func(o *Options) { o.MaxEvidence = 1 })
}

func TestFloodLeavesRoomForLaterVisitors(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		flood := make([]*Arrival, 2000)
		for i := range flood {
			flood[i] = f.arrival("spam")
		}
		receipts, err := f.send(flood...)
		f.fails(err, ErrQueueFull)
		equal(t, "admitted", len(receipts), 2000-2000/reserveShare+reserveBurst)
		f.wait(time.Second)
		f.ok(f.try("an honest comment"))
	}, func(o *Options) { o.MaxPending = 2000 })
}
