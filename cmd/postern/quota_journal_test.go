package main

import (
	"fmt"
	"net/http"
	"sync"
	"testing"
	"time"

	"postern/internal/db"
	"postern/internal/db/dbtest"
)

func (g *gateway) rows(from string) (n int) {
	g.t.Helper()
	must(g.t, g.db.Get(g.t.Context(), &n, `SELECT count(*) FROM `+from))
	return n
}

// Two processes append to the journal and fold it while the same senders go on posting.
func TestQuotaIsExactWhileTheJournalFolds(t *testing.T) {
	store := dbtest.SQLite(t)
	replicas := []*gateway{startGateway(t, store, nil), startGateway(t, store, nil)}
	var visitors sync.WaitGroup
	for v := range 40 {
		visitors.Go(func() {
			time.Sleep(time.Duration(v) * 20 * time.Millisecond)
			accepted := 0
			for i := range 6 {
				r, err := submit(replicas[(v+i)%2].url, fmt.Sprint("203.0.113.", v), comment(i))
				if err != nil {
					t.Error(err)
				}
				if r.status == http.StatusAccepted {
					accepted++
				}
				time.Sleep(time.Duration(v%5) * 40 * time.Millisecond)
			}
			if accepted != 3 {
				t.Errorf("visitor %d had %d posts accepted", v, accepted)
			}
		})
	}
	visitors.Wait()
	g := replicas[0]
	eventually(t, "the journal is folded", func() bool { return g.rows(`quota_journal WHERE at <> 0`) == 0 })
	if slots, blanks := g.rows(`quota`), g.rows(`quota_journal`); slots != 120 || blanks != 1 {
		t.Errorf("%d slots, and %d rows left in the journal", slots, blanks)
	}
}

// As after a crash in a burst, or a restore of a backup taken during one.
func TestJournaledSlotsCountAfterAStart(t *testing.T) {
	dbtest.EachStore(t, func(t *testing.T, store db.Options) {
		g := startGateway(t, store, nil, "--posts-per-hour", "1")
		receipt := g.post("203.0.113.1", comment(1)).field("receipt")
		eventually(t, "the slot is in the table", func() bool { return g.rows(`quota`) == 1 })
		g.stop()
		must(t, dbtest.Open(t, store).Write(t.Context(), func(tx *db.Tx) error {
			if _, err := tx.Exec(t.Context(), `INSERT INTO quota_journal SELECT 100, bucket, at, digest, receipt FROM quota`); err != nil {
				return err
			}
			_, err := tx.Exec(t.Context(), `DELETE FROM quota`)
			return err
		}))

		g = startGateway(t, store, nil, "--posts-per-hour", "1")
		if r := g.post("203.0.113.1", comment(2)); r.status != http.StatusTooManyRequests {
			t.Errorf("a second post: %+v", r)
		}
		if r := g.post("203.0.113.1", comment(1)); r.field("receipt") != receipt {
			t.Errorf("the first post again: %+v", r)
		}
	})
}
