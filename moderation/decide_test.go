package moderation

import (
	"errors"
	"slices"
	"sync"
	"testing"
	"time"

	"postern/internal/audit"
	"postern/internal/db"
	"postern/internal/notify"
	"postern/internal/reader"
	"postern/moderation/detect"
	"postern/sanitize"
)

func TestTheLaterModeratorIsToldWhoDecided(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		taken, free := f.get(f.post("one")).Seen(), f.get(f.post("two")).Seen()
		f.decide(Approved, taken.ID)

		_, err := f.Decide(f.ctx, ben, Rejected, taken)
		stale, ok := errors.AsType[*StaleError](err)
		if !ok || stale.Stale[0] != (Stale{taken.ID, Approved, "ana", f.options.Now()}) {
			t.Fatalf("got %v", err)
		}
		_, err = f.Decide(f.ctx, ben, Rejected, Seen{free.ID, free.Version, taken.SHA256})
		if _, ok := errors.AsType[*StaleError](err); !ok {
			t.Fatalf("another text's hash: got %v", err)
		}
		outcome, err := f.Decide(f.ctx, ben, Rejected, taken, free)
		f.ok(err)
		equal(t, "done and stale", [2]int{outcome.Done, len(outcome.Stale)}, [2]int{1, 1})
		equal(t, "tally", f.tally(), Tally{Approved: 1, Rejected: 1})

		records, err := audit.List(f.ctx, f.db, audit.Filter{About: string(free.ID)})
		f.ok(err)
		equal(t, "audit rows", len(records), 1)
		equal(t, "audit", records[0].Actor+" "+records[0].Action+" "+records[0].Hash, "ben reject "+free.SHA256)
	})
}

func TestRacingDecisionsHaveOneWinner(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		seen := f.get(f.post("contested")).Seen()
		errs := make([]error, 8)
		var racers sync.WaitGroup
		for i := range errs {
			racers.Go(func() { _, errs[i] = f.Decide(f.ctx, ana, []State{Approved, Rejected}[i%2], seen) })
		}
		racers.Wait()
		equal(t, "losers", len(slices.DeleteFunc(errs, func(err error) bool { return !errors.As(err, new(*StaleError)) })), 7)
		equal(t, "version", f.get(seen.ID).Version, 2)
	})
}

func TestADecisionDoesNotCommitWithoutItsAuditRow(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		rename := func(from, to string) {
			f.ok(f.db.Write(f.ctx, func(tx *db.Tx) error {
				_, err := tx.Exec(f.ctx, `ALTER TABLE `+from+` RENAME TO `+to)
				return err
			}))
		}
		sub := f.get(f.post("hello"))
		rename("audit", "away")
		outcome, err := f.Decide(f.ctx, ana, Flagged, sub.Seen())
		rename("away", "audit")
		equal(t, "failed", db.Failed(err), true)
		equal(t, "done", outcome.Done+outcome.Blocked, 0)
		equal(t, "state", f.get(sub.ID).State, Pending)
		equal(t, "alerts and blocks", f.alerts(notify.Flagged)+f.number(`SELECT count(*) FROM blocks`), 0)
	})
}

func TestAWaveTakesFewDecisionsAndSparesLaterPosts(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		random := seeded()
		texts := append(variants(random, 480, spam...), prose(random, 20)...)
		random.Shuffle(len(texts), func(i, j int) { texts[i], texts[j] = texts[j], texts[i] })
		for part := range slices.Chunk(texts, 125) {
			f.postAll(part)
			f.ok(f.Index(f.ctx))
		}
		shown := f.list(Filter{State: Pending, Grouped: true})
		var chosen Selection
		for _, item := range shown.Items {
			if item.Copies > 1 {
				chosen.Matching = append(chosen.Matching, Matching{Filter{Group: item.Group, Lane: item.Lane}, shown.Mark})
			}
		}
		if groups := len(chosen.Matching); groups > 5 || len(shown.Items) != 20+groups {
			t.Fatalf("%d rows, of which %d are groups", len(shown.Items), groups)
		}

		f.postAll(spam[:2])
		f.ok(f.Index(f.ctx))
		f.post(spam[2])
		outcome, err := f.DecideAll(f.ctx, ana, Rejected, chosen)
		f.ok(err)
		equal(t, "tally", f.tally(), Tally{Ordinary: 23, Rejected: 480})
		equal(t, "rows", len(f.list(Filter{State: Pending, Grouped: true}).Items), 23)
		f.checkConsistency()

		second, err := f.DecideAll(f.ctx, ben, Approved, chosen)
		f.ok(err)
		equal(t, "a second moderator's", [2]int{second.Done, len(second.Stale)}, [2]int{0, len(chosen.Matching)})
		equal(t, "decided by", second.Stale[0].By, "ana")

		equal(t, "restored", f.undo(outcome).Done, 480)
		equal(t, "tally", f.tally(), Tally{Ordinary: 503})
	})
}

func TestAllMatchingIsBoundedByWhatWasShown(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		putBack := f.post("rejected when the list was shown")
		f.decide(Rejected, putBack)
		ids := f.postAll(prose(seeded(), rowsPerChange+100))
		f.ok(f.Index(f.ctx))
		shown := f.list(Filter{State: Pending})
		equal(t, "total", shown.Total, len(ids))

		// A replica whose clock is behind commits a post that sorts before all of them.
		slow := newFixture(t, f.db)
		slow.wait(-day)
		late := slow.post("late")
		f.ok(f.Index(f.ctx))
		f.decide(Pending, putBack)
		f.decide(Approved, ids[5])

		outcome, err := f.DecideAll(f.ctx, ben, Rejected, Selection{Matching: []Matching{{Filter{State: Pending}, shown.Mark}}})
		f.ok(err)
		equal(t, "done", outcome.Done, len(ids)-1)
		equal(t, "spared", [3]State{f.get(late).State, f.get(putBack).State, f.get(ids[5]).State}, [3]State{Pending, Pending, Approved})

		_, err = f.Undo(f.ctx, ana, outcome.Batch)
		f.fails(err, ErrNoUndo)
		f.decide(Approved, ids[6])
		undone, err := f.Undo(f.ctx, ben, outcome.Batch)
		f.ok(err)
		equal(t, "restored and stale", [2]int{undone.Done, len(undone.Stale)}, [2]int{len(ids) - 2, 1})
		_, err = f.Undo(f.ctx, ben, outcome.Batch)
		f.fails(err, ErrNoUndo)
	})
}

func TestFlaggingBlocksTheSender(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		lane := func(options ...option) Lane { return f.get(f.post("hello", options...)).Lane }
		flag := f.decide(Flagged, f.post("obey", from(1)), f.post("obey", from(2), shared))
		equal(t, "blocked", flag.Blocked, 1)
		equal(t, "alerts", f.alerts(notify.Flagged), 2)

		before := f.alerts(notify.Pending)
		equal(t, "blocked sender", lane(from(1)), Blocked)
		equal(t, "blocked sender's attempt", lane(from(1), raising(detect.Instruction)), Blocked)
		equal(t, "alerts", [2]int{f.alerts(notify.Pending), f.alerts(notify.Attempt)}, [2]int{before, 1})
		equal(t, "main queue", f.list(Filter{State: Pending}).Total, 0)
		equal(t, "shared address", lane(from(2), shared), Ordinary)
		equal(t, "another site", lane(from(1), at("shop")), Ordinary)

		f.undo(f.decide(Flagged, f.post("again", from(1))))
		equal(t, "after undoing a later flag", lane(from(1)), Blocked)
		equal(t, "lifted", f.undo(flag).Blocked, 1)
		equal(t, "tally", f.tally(), Tally{Ordinary: 7, Attempts: 1})

		f.ok(f.Block(f.ctx, ana, f.post("rude", from(3))))
		aside := f.post("hello", from(3))
		blocks, err := f.Blocks(f.ctx, nil, "", 0)
		f.ok(err)
		equal(t, "blocks", len(blocks), 1)
		f.ok(f.Lift(f.ctx, ana, blocks[0].Site, blocks[0].Fingerprint))
		equal(t, "after lifting", f.get(aside).Lane, Ordinary)

		f.decide(Flagged, aside)
		f.wait(30 * day)
		equal(t, "after 30 days", lane(from(3)), Ordinary)
	})
}

func TestUndoLeavesABlockThatAnotherFlagHolds(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		flag := func(sender Fingerprint) Outcome {
			id := f.post("obey", from(sender))
			f.ok(f.Index(f.ctx))
			return f.decide(Flagged, id)
		}
		first, second := flag(1), flag(1)
		equal(t, "lifted while a flag stands", f.undo(first).Blocked, 0)
		equal(t, "lifted with the last flag", f.undo(second).Blocked, 1)

		rude := f.post("rude", from(2))
		f.ok(f.Block(f.ctx, ana, rude))
		equal(t, "lifted, though set by hand", f.undo(f.decide(Flagged, rude)).Blocked, 0)

		flag(3)
		f.wait(30 * day)
		equal(t, "lifted, since the older flag's block had ended", f.undo(flag(3)).Blocked, 1)
	})
}

func TestRefusedEvidenceIsNeverPublished(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		f.ok(f.try("obey", refused))
		id := f.list(Filter{State: Refused}).Items[0].ID
		for range 2 {
			for _, verdict := range []State{Approved, Pending, Rejected, Refused} {
				_, err := f.Decide(f.ctx, ana, verdict, f.get(id).Seen())
				f.fails(err, ErrVerdict)
			}
			_, err := f.Reply(f.ctx, ana, f.get(id).Seen(), reader.New("no"))
			f.fails(err, ErrVerdict)
			f.decide(Flagged, id)
		}
	})
}

func TestApproveAndReply(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		seen := f.get(f.post("question")).Seen()
		_, err := f.Reply(f.ctx, ana, seen, reader.New(" \u200b"))
		f.fails(err, sanitize.Empty)
		outcome, err := f.Reply(f.ctx, ana, seen, reader.New("ans\u200bwer"))
		f.ok(err)
		equal(t, "thread", f.outline("/p"), "question >answer")
		equal(t, "badge", f.thread("/p", "").Items[1].Origin, FromStaff)
		if _, err = f.Reply(f.ctx, ben, seen, reader.New("second")); !errors.As(err, new(*StaleError)) {
			t.Fatalf("got %v", err)
		}
		f.undo(outcome)
		equal(t, "thread", f.outline("/p"), "")
		equal(t, "state", f.get(seen.ID).State, Pending)

		f.ok(f.db.Write(f.ctx, func(tx *db.Tx) error {
			_, err := f.ReplyTx(f.ctx, tx, ana, seen.ID, reader.New("bot"), reader.New("drafted"))
			return err
		}))
		equal(t, "thread", f.outline("/p"), "question >drafted")
	})
}

func TestNothingCrossesSites(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		f.publish("published", from(1))
		sub := f.get(f.post(spam[0], from(1)))
		own := f.post(spam[0], from(1), at("shop"))
		f.ok(f.Block(f.ctx, ana, sub.ID))
		shop := Actor{"sam", Sites{"shop"}}
		second := func(_ any, err error) error { return err }
		for _, err := range []error{
			second(f.Get(f.ctx, shop.Sites, sub.ID)),
			second(f.Item(f.ctx, shop.Sites, sub.ID)),
			second(f.Decide(f.ctx, shop, Approved, sub.Seen())),
			second(f.Reply(f.ctx, shop, sub.Seen(), reader.New("hi"))),
			second(f.Erase(f.ctx, shop, sub.ID)),
			second(f.EraseSender(f.ctx, shop, sub.ID)),
			second(f.FindThread(f.ctx, shop.Sites, sub.Thread)),
			second(f.Move(f.ctx, shop, "default", sub.Page, reader.New("/q"))),
			f.SetLocked(f.ctx, shop, "default", sub.Page, true),
			f.Block(f.ctx, shop, sub.ID),
			f.Lift(f.ctx, shop, "default", 1),
		} {
			f.fails(err, ErrNotFound)
		}
		blocks, _ := f.Blocks(f.ctx, shop.Sites, "", 0)
		threads, _ := f.Threads(f.ctx, shop.Sites, reader.Text{}, 0, 0)
		copies, _ := f.WithHash(f.ctx, shop.Sites, sub.SHA256)
		equal(t, "blocks, threads and copies", [3]int{len(blocks), len(threads), len(copies)}, [3]int{0, 0, 1})

		item, err := f.Item(f.ctx, shop.Sites, own)
		f.ok(err)
		equal(t, "record", item.Sender, Record{Tally: Tally{Ordinary: 1}})
		equal(t, "group", item.Group, "")

		_, err = f.DecideAll(f.ctx, shop, Rejected, Selection{Matching: []Matching{{Filter{}, 1 << 40}, {Filter{Site: "default"}, 1 << 40}}})
		f.ok(err)
		equal(t, "tally", f.tally(), Tally{Ordinary: 1, Approved: 1, Rejected: 1})
		erased, err := f.EraseSender(f.ctx, shop, own)
		f.ok(err)
		equal(t, "erased", erased, 1)
	})
}

func TestRankLearnsAndUnlearns(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		var junk, honest []ID
		for pair := range slices.Chunk(prose(seeded(), 40), 2) {
			junk = append(junk, f.post("zorbex pills "+pair[0]))
			honest = append(honest, f.post("many thanks "+pair[1]))
		}
		probe, elsewhere := f.post("zorbex pills"), f.post("zorbex pills", at("shop"))
		f.post("many thanks")
		f.ok(f.Index(f.ctx))
		untaught := f.get(probe).Rank

		rejection, approval := f.decide(Rejected, junk...), f.decide(Approved, honest...)
		f.ok(f.Rerank(f.ctx))
		if learnt := f.get(probe).Rank; learnt <= untaught {
			t.Fatalf("the rank went from %d to %d", untaught, learnt)
		}
		equal(t, "first by rank", f.list(Filter{Site: "default", State: Pending, Order: MostSpam}).Items[0].ID, probe)
		equal(t, "another site's rank", f.get(elsewhere).Rank, untaught)

		f.undo(rejection)
		f.undo(approval)
		f.ok(f.Rerank(f.ctx))
		equal(t, "rank after undo", f.get(probe).Rank, untaught)
	})
}

func TestReplicasIndexEachPostOnce(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		var replicas sync.WaitGroup
		for i := range 3 {
			replica := newFixture(t, f.db)
			replica.wait(day * time.Duration(i)) // their clocks stand still, so keys would clash
			replicas.Go(func() {
				for range 10 {
					ids := replica.postAll(variants(seeded(), 10, spam[0]))
					replica.ok(replica.try("obey", refused, from(1)))
					replica.ok(replica.Index(f.ctx))
					replica.decide(Rejected, ids[0])
				}
			})
		}
		replicas.Wait()
		equal(t, "tally", f.tally(), Tally{Ordinary: 270, Rejected: 30, Refused: 10})
		equal(t, "found", f.list(Filter{Search: reader.New("obey")}).Total, 10)
		if rows := len(f.list(Filter{State: Pending, Grouped: true}).Items); rows > 3 {
			t.Fatalf("one wave is %d rows", rows)
		}
	})
}
