package triage

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"postern/internal/db"
	"postern/internal/db/dbtest"
	"postern/internal/reader"
	"postern/moderation"
	"postern/moderation/detect"
	mt "postern/moderation/moderationtest"
)

// wave posts three near-copies and an honest comment, and lets the index have them.
func (f *fixture) wave() []moderation.ID {
	ids := f.PostAll(append(mt.Variants(mt.Seeded(), 3, mt.Spam[0]), "an honest comment"))
	f.catchUp()
	return ids
}

func (f *fixture) wantWave() {
	f.T.Helper()
	mt.Equal(f.T, "cards and matches", [2]int{len(f.list(cards).Items), f.found("honest")}, [2]int{2, 1})
	mt.Equal(f.T, "health", f.health(), Health{Posts: 4})
}

func TestAPostThatCannotBeAnalysedHoldsUpNoOther(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		terms := f.index.terms
		f.index.terms = func(text string, stored bool) string {
			if strings.Contains(text, "explode") {
				panic(text)
			}
			return terms(text, stored)
		}
		ids := f.PostAll([]string{"before", "explode", "after"})
		f.catchUp()
		mt.Equal(t, "found, and cards", [3]int{f.found("before"), f.found("after"), len(f.list(cards).Items)}, [3]int{1, 1, 3})
		mt.Equal(t, "health", f.health(), Health{Posts: 3, Failed: 1})
		_, err := f.Erase(f.Ctx, mt.Ana, ids[1])
		f.OK(err)
		f.catchUp()
		mt.Equal(t, "health", f.health(), Health{Posts: 2})
	})
}

func TestCheckFindsDamageAndAResetMendsIt(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		f.wave()
		for _, statement := range []string{
			`DELETE FROM triage_posts WHERE copy_group = 0`,
			`DELETE FROM triage_search WHERE rowid = (SELECT max(seq) FROM triage_posts)`,
			`UPDATE triage_posts SET seq = 5 WHERE copy_group = 0`,
			`UPDATE triage_posts SET state = 'rejected', lane = '' WHERE copy_group = 0`,
			`UPDATE triage_posts SET behind = TRUE WHERE copy_group = 0`,
			`UPDATE triage_posts SET behind = TRUE WHERE copy_group <> 0`,
			`UPDATE triage_groups SET size = 7`,
			`DELETE FROM triage_groups`,
		} {
			f.damage(statement)
			if f.health().Wrong == 0 {
				t.Errorf("nothing is wrong after %s", statement)
			}
			f.OK(f.index.Reset(f.Ctx))
			f.catchUp()
			f.wantWave()
		}
	})
}

func TestTablesThatCannotFollowOnAreBuiltAnew(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		f.wave()
		for _, statement := range []string{
			`UPDATE triage_state SET version = 'Unicode 6'`,
			`UPDATE triage_state SET applied = 2`,
			`UPDATE triage_state SET newest = newest + 1000000`,
			`DROP TABLE triage_state`,
			`ALTER TABLE triage_state DROP COLUMN built`,
		} {
			f.damage(`UPDATE triage_posts SET behind = TRUE`)
			f.damage(statement)
			mt.Equal(t, "cards meanwhile", len(f.list(cards).Items), 4)
			f.catchUp()
			f.wantWave()
		}
	})
}

func TestTheQueueWorksWhileTheTablesDoNot(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		ids := f.wave()
		f.damage(`DROP TABLE triage_posts`)
		listing := f.list(cards)
		mt.Equal(t, "cards", len(listing.Items), 4)
		mt.Equal(t, "unsorted", listing.Unsorted, true)
		mt.Equal(t, "item", f.item(ids[0]).ID, ids[0])
		_, err := f.Erase(f.Ctx, mt.Ana, f.Post("erased"), ids[3])
		f.OK(err)
		f.catchUp()
		mt.Equal(t, "cards once it has mended itself", len(f.list(cards).Items), 1)
	})
}

func TestDamageThatOnlyASearchMeetsIsMended(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		f.wave()
		if f.DB.Postgres() {
			f.damage(`DROP TABLE triage_search`)
		} else {
			f.damage(`UPDATE triage_search_data SET block = zeroblob(1) WHERE id > 10`)
		}
		listing := f.list(Query{Search: reader.New("honest")})
		mt.Equal(t, "matches, and whether it says why", fmt.Sprint(listing.Total, listing.Unsorted), "0 true")
		f.catchUp()
		f.wantWave()
	})
}

func TestAFaultOfTheStoreIsReportedAndCostsNoRebuild(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		f.wave()
		before, _, err := f.index.progress(f.Ctx)
		f.OK(err)
		f.Post("hello")
		f.Exec(`ALTER TABLE submissions RENAME COLUMN links TO away`)
		mt.Equal(t, "failed", db.Failed(f.index.CatchUp(f.Ctx)), true)
		f.Exec(`ALTER TABLE submissions RENAME COLUMN away TO links`)
		after, _, err := f.index.progress(f.Ctx)
		f.OK(err)
		mt.Equal(t, "state", after, before)
	})
}

func TestAnErasureWaitsNeitherForABacklogNorForEver(t *testing.T) {
	t.Parallel()
	f := newFixture(t, dbtest.SQLite(t))
	ids := f.wave()
	_, err := f.Import(f.Ctx, mt.Ana, moderation.Source{Site: "default"}, []moderation.Imported{{SourceID: "1", At: f.Now().Add(-mt.Day), Content: mt.NewPost("old").Content}})
	f.OK(err)
	_, err = f.Erase(f.Ctx, mt.Ana, ids[3])
	f.OK(err)
	mt.Equal(t, "health", f.health(), Health{Posts: 3, Unsorted: true})

	f.index.patience = 0
	f.OK(newFixture(t, f.where).index.tables.Write(f.Ctx, func(*db.Tx) error {
		erased, err := f.Erase(f.Ctx, mt.Ana, ids[0])
		f.Fails(err, moderation.ErrTraces)
		mt.Equal(t, "erased", erased, 1)
		return nil
	}))
	f.catchUp()
	mt.Equal(t, "health", f.health(), Health{Posts: 3})
}

func TestADecisionOnAListFromBeforeARebuildSaysSo(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		f.wave()
		q := Query{Filter: moderation.Filter{State: moderation.Pending, Signal: detect.NearCopy}, Order: MostSpam}
		f.Publish("a change that the index has not had")
		shown := f.list(q)
		mt.Equal(t, "total and cards", [2]int{shown.Total, len(shown.Items)}, [2]int{3, 3})
		f.OK(f.index.Reset(f.Ctx))
		f.catchUp()
		_, err := f.DecideAll(f.Ctx, mt.Ana, moderation.Rejected, moderation.Selection{Lists: []moderation.Matching{f.index.Matching(q, shown.Mark)}})
		f.Fails(err, ErrRebuilt)
	})
}

func TestADeletedOrDamagedFileIsReplaced(t *testing.T) {
	t.Parallel()
	f := newFixture(t, dbtest.SQLite(t))
	f.wave()
	path := filepath.Join(f.where.Dir, db.DerivedFile)
	f.OK(os.Remove(path))
	mt.Equal(t, "cards without the file", len(f.list(cards).Items), 4)
	f.catchUp()
	f.wantWave()

	f.OK(os.WriteFile(path+".new", bytes.Repeat([]byte("junk"), 5000), 0o600))
	f.OK(errors.Join(f.index.tables.Discard(), os.Rename(path+".new", path)))
	if _, err := f.index.Check(f.Ctx); !db.Damaged(err) {
		t.Fatalf("the check gave %v", err)
	}
	mt.Equal(t, "cards with a damaged file", len(f.list(cards).Items), 4)
	newFixture(t, f.where).catchUp()
	f.wantWave()
}

func TestPostsAndDecisionsDoNotWaitForTheIndex(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		f.wave()
		f.OK(f.index.tables.Write(f.Ctx, func(*db.Tx) error {
			f.Publish("hello")
			for range 12 { // the last ones displace evidence
				f.OK(f.Try("obey", mt.RefusedAttempt, mt.From(1)))
			}
			mt.Equal(t, "listed", f.list(Query{}).Total, 15)
			return nil
		}))
	})
}

func TestAListWaitsForARunningWorker(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		ctx, stop := context.WithCancel(f.Ctx)
		stopped := make(chan struct{})
		go func() { defer close(stopped); f.index.Run(ctx, func(err error) { t.Error(err) }) }()
		defer func() { stop(); <-stopped }()
		for !f.index.following.Load() {
			time.Sleep(time.Millisecond)
		}
		ids := f.PostAll(mt.Variants(mt.Seeded(), 3, mt.Spam[0]))
		mt.Equal(t, "copies", f.list(cards).Items[0].Copies, 3)
		f.Give(moderation.Approved, ids[0])
		card := f.list(cards).Items[0]
		mt.Equal(t, "the next one's card", card.ID, ids[1])
		mt.Equal(t, "copies", card.Copies, 2)
	})
}
