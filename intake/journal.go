package intake

import (
	"context"
	"time"

	"github.com/jmoiron/sqlx"

	"postern/internal/db"
)

// FoldInterval is how often to call Fold.
const FoldInterval = 200 * time.Millisecond

const (
	journalRows = 200_000 // past this, slots go straight to the quota table
	foldRows    = 4096    // in one transaction
	quietRows   = 200     // the most that may arrive between two looks for a fold to go on
)

// journal is the ledger's fast lane on SQLite. Each sender lands on a different
// page of the quota table, and SQLite writes whole pages, so in a burst from many
// senders that table is most of the work. A bucket's first slot is therefore
// appended to quota_journal, just as durably, and moved over once the burst ends.
//
// A slot is always in exactly one of the two tables. The journal's last row stays
// behind as a blank, so that no key is used twice.
type journal struct {
	// The writer alone uses these. It learns them from the table under the write
	// lock, its own rows too, so they hold whoever wrote and whatever was rolled back,
	// and can be thrown away at any time.
	rows map[int64]int64 // from bucket to key; the row may since have been moved
	last int64
}

// openJournal returns the writer's view of the journal.
func (g *Gate) openJournal() *journal {
	j := g.journal.Load()
	if j == nil {
		j = &journal{rows: map[int64]int64{}}
		g.journal.Store(j)
	}
	return j
}

// find catches up with the table, and returns the keys of the buckets' rows.
func (j *journal) find(ctx context.Context, tx *db.Tx, buckets []int64) ([]int64, error) {
	var key, bucket int64
	err := tx.Each(ctx, func(rows *sqlx.Rows) error {
		if err := rows.Scan(&key, &bucket); err != nil {
			return err
		}
		j.rows[bucket], j.last = key, key
		return nil
	}, `SELECT seq, bucket FROM quota_journal WHERE seq > $1 ORDER BY seq`, j.last)
	var keys []int64
	for _, bucket := range buckets {
		if key, ok := j.rows[bucket]; ok {
			keys = append(keys, key)
		}
	}
	return keys, err
}

// takes reports whether the journal has room, and no row of the bucket.
func (j *journal) takes(bucket int64) bool {
	_, has := j.rows[bucket]
	return !has && len(j.rows) < journalRows
}

// add appends rows that are in the form of insertSlots.
func (j *journal) add(ctx context.Context, tx *db.Tx, rows [][]any) error {
	for i := range rows {
		rows[i] = append(rows[i], j.last+int64(i)+1)
	}
	_, err := tx.Insert(ctx, `INSERT INTO quota_journal (bucket, at, digest, receipt, seq) VALUES ...`, rows)
	return err
}

var foldSteps = []string{
	`INSERT INTO quota (bucket, at, digest, receipt)
	 SELECT bucket, at, digest, receipt FROM quota_journal WHERE seq <= $1 AND at <> 0 ON CONFLICT DO NOTHING`,
	`DELETE FROM quota_journal WHERE seq < $1`,
	`UPDATE quota_journal SET bucket = 0, at = 0, digest = 0, receipt = '' WHERE seq = $1`,
}

// Fold moves the journal into the quota table, unless a burst needs the database.
func (g *Gate) Fold(ctx context.Context) error {
	for g.arrived.Swap(0) <= quietRows {
		var upTo int64
		err := g.DB.Get(ctx, &upTo, `SELECT coalesce(max(seq), 0) FROM (SELECT seq FROM quota_journal WHERE at <> 0 ORDER BY seq LIMIT $1) AS oldest`, foldRows)
		if err != nil || upTo == 0 {
			g.journal.Store(nil)
			return err
		}
		err = g.DB.Write(ctx, func(tx *db.Tx) error {
			for _, step := range foldSteps {
				if _, err := tx.Exec(ctx, step, upTo); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
