package moderation_test

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"
	"time"

	. "postern/moderation"
	. "postern/moderation/moderationtest"

	"postern/internal/notify"
	"postern/internal/reader"
	"postern/moderation/detect"
)

func alerts(f *Fixture, kind notify.Kind) int {
	f.T.Helper()
	return f.Number(`SELECT coalesce(sum(total), 0) FROM alert_events WHERE kind = $1`, kind)
}

func TestTheOriginalBytesAreKept(t *testing.T) {
	Each(t, func(t *testing.T, f *Fixture) {
		const original = "he\x00llo\xff\u200b"
		sub := f.Read(f.Post("hello", SentAs(original)))
		Equal(t, "original", sub.Sent().Get(FieldText).Reveal(), original)
		Equal(t, "hash", sub.SHA256, fmt.Sprintf("%x", sha256.Sum256([]byte("hello"))))
		Equal(t, "state", sub.State, Pending)
		Equal(t, "detector", sub.Detector, detect.Version)

		Equal(t, "unchanged original", f.Read(f.Post("plain", SentAs("plain"))).Sent().Get(FieldText).Reveal(), "plain")
		Equal(t, "alerts", alerts(f, notify.Pending), 2)
	})
}

func TestTheOriginalDoesNotDependOnWhatIsShown(t *testing.T) {
	Each(t, func(t *testing.T, f *Fixture) {
		id := f.Publish("as it was")
		f.Exec(`UPDATE submissions SET fields = $1`, []byte("4:text,9:corrected,"))
		_, err := f.Move(f.Ctx, Ana, "default", reader.New("/p"), reader.New("/q"), 0)
		f.OK(err)
		sub := f.Read(id)
		Equal(t, "shown", sub.Text().Reveal()+sub.Page().Reveal(), "corrected/q")
		Equal(t, "sent", sub.Original.Get(FieldText).Reveal()+sub.Original.Get(FieldPage).Reveal(), "as it was/p")
	})
}

func TestKeysRiseWhateverTheClocksSay(t *testing.T) {
	Each(t, func(t *testing.T, f *Fixture) {
		slow := New(t, f.DB)
		slow.Wait(-Day)
		first := f.Read(f.Post("first"))
		_, err := f.Erase(f.Ctx, Ana, first.ID)
		f.OK(err)
		if second := f.Read(slow.Post("second")); second.Key <= first.Key {
			t.Fatalf("key %d came after %d", second.Key, first.Key)
		}
	})
}

func TestNamesCannotStandInForEachOther(t *testing.T) {
	Each(t, func(t *testing.T, f *Fixture) {
		receipt := f.Submit("hello")
		id := f.IDOf(receipt)
		Equal(t, "an id as a receipt", f.IDOf(Receipt(id)), "")
		f.Fails(f.Withdraw(f.Ctx, Receipt(id)), ErrNotFound)
		for _, wrong := range []ID{ID(receipt), "", id[1:], id + "a", id[:25] + ID(id[25]+1), id[:24] + "\n\n", "\xff\x00"} {
			Equal(t, fmt.Sprintf("%q exists", wrong), f.Exists(wrong), false)
		}
	})
}

func TestWhyAPostIsNotAdmitted(t *testing.T) {
	Each(t, func(t *testing.T, f *Fixture) {
		published, elsewhere, waiting := f.Publish("a"), f.Publish("b", On("/other")), f.Post("c")
		for _, parent := range []ID{elsewhere, waiting, "nonsense"} {
			f.Fails(f.Try("reply", Below(parent)), ErrNoParent)
		}
		f.Fails(f.Try("reply", Below(published), At("shop")), ErrNoParent)

		f.OK(f.SetLocked(f.Ctx, Ana, "default", reader.New("/p"), true))
		f.Fails(f.Try("late"), ErrThreadLocked)
		f.OK(f.SetLocked(f.Ctx, Ana, "default", reader.New("/p"), false))

		f.OK(f.SetPaused(f.Ctx, Actor{Name: "ana", Sites: Sites{"default"}}, true))
		f.Fails(f.Try("early"), ErrPaused)
		f.OK(f.Try("another site", At("shop")))
		f.OK(f.SetPaused(f.Ctx, Ana, false))

		receipts, err := f.Send(NewPost("1"), NewPost("2"), NewPost("3"))
		f.Fails(err, ErrQueueFull)
		Equal(t, "admitted up to the cap", len(receipts), 2)
		f.OK(f.Try("another site", At("shop")))
		f.Give(Rejected, waiting)
		f.OK(f.Try("room again"))
	}, func(o *Options) { o.MaxPending = 3 })
}

func TestNewPageAppearsNowhereElse(t *testing.T) {
	Each(t, func(t *testing.T, f *Fixture) {
		first := f.Post("first")
		Equal(t, "signals", f.Read(first).Signals, detect.NewPage)
		Equal(t, "threads", f.Number(`SELECT count(*) FROM threads`), 0)
		f.Give(Approved, first)
		Equal(t, "signals", f.Read(f.Post("second")).Signals, 0)
	})
}

func TestEvidenceIsBounded(t *testing.T) {
	Each(t, func(t *testing.T, f *Fixture) {
		kept := func() (texts []string) {
			for _, item := range f.Listed(Filter{State: Refused}) {
				texts = append(texts, item.Text().Reveal())
			}
			return texts
		}
		f.OK(f.Try("other", RefusedAttempt, From(2)))
		for _, text := range []string{"a", "b", "c"} {
			f.OK(f.Try(text, RefusedAttempt, From(1)))
		}
		_, err := f.Send(NewPost("d", RefusedAttempt, From(1)), NewPost("e", RefusedAttempt, From(1)), NewPost("f", RefusedAttempt, From(1)))
		f.OK(err)
		Equal(t, "one sender's flood", strings.Join(kept(), " "), "other e f")
		_, err = f.Send(NewPost("x", RefusedAttempt), NewPost("y", RefusedAttempt), NewPost("z", RefusedAttempt))
		f.OK(err)
		Equal(t, "many senders", strings.Join(kept(), " "), "f x y z")

		overview, err := f.Overview(f.Ctx, nil, Day, 1)
		f.OK(err)
		Equal(t, "overflow", overview.Overflow, 6)
		Equal(t, "attempts", overview.Periods[0].Attempts, 10)
		Equal(t, "alerts", alerts(f, notify.Attempt), 10)
	}, func(o *Options) { o.MaxEvidence, o.MaxEvidencePerSender = 4, 2 })
}

func TestOverview(t *testing.T) {
	Each(t, func(t *testing.T, f *Fixture) {
		f.Give(Rejected, f.Post("first"))
		f.Wait(time.Minute)
		oldest := f.Read(f.Post("second", Raising(detect.HiddenText))).Created
		f.CountRefusal("default", "empty")
		f.Wait(2 * Day)
		f.Post("third")
		f.Post("elsewhere", At("shop"))
		f.CountRefusal("default", "too_long")
		f.CountRefusal("shop", "too_long")

		o, err := f.Overview(f.Ctx, Sites{"default"}, Day, 3)
		f.OK(err)
		Equal(t, "tally", o.Tally, Tally{Ordinary: 1, Attempts: 1, Rejected: 1})
		Equal(t, "oldest", o.Oldest, oldest)
		var days []string
		for _, p := range o.Periods {
			days = append(days, fmt.Sprint(p.Start.Format("2 15h "), p.Posts, p.Attempts, p.Refusals))
		}
		Equal(t, "days", strings.Join(days, ", "), "1 00h 2 1 map[empty:1], 2 00h 0 0 map[], 3 00h 1 0 map[too_long:1]")
	})
}

func TestATrialPassesAPauseAndAlarmsNobody(t *testing.T) {
	Each(t, func(t *testing.T, f *Fixture) {
		trial := func(a *Post) { a.Trial = true }
		f.OK(f.Try("real", RefusedAttempt))
		f.OK(f.SetPaused(f.Ctx, Ana, true))
		f.OK(f.Try("probe", trial, Raising(detect.Instruction)))
		f.OK(f.Try("probe", trial, RefusedAttempt))
		Equal(t, "tally", f.Count(), Tally{Attempts: 1, Refused: 2})
		Equal(t, "alerts", alerts(f, notify.Attempt), 1)
	}, func(o *Options) { o.MaxEvidence = 1 })
}

func TestDisplacedEvidenceCannotGrowTheChangesWithoutBound(t *testing.T) {
	Each(t, func(t *testing.T, f *Fixture) {
		first, err := f.Backlog(f.Ctx, 0, 0)
		f.OK(err)
		f.Exec(`INSERT INTO counters VALUES (0, '', 'changes', $1)`, KeptChanges-5)
		for range 30 {
			f.OK(f.Try("obey", RefusedAttempt, From(1)))
		}
		Equal(t, "rows beyond those made up", f.Number(`SELECT count(*) FROM changes`), 6)
		now, err := f.Backlog(f.Ctx, first.Latest, 0)
		f.OK(err)
		Equal(t, "a follower at the first is lost", now.Lost, true)
	})
}
