package intake

import (
	"math"
	"testing"
	"time"

	"postern/internal/db"
	"postern/internal/db/dbtest"
)

func TestARoundOfPruneDropsExactlyTheExpiredSlots(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d *db.DB) {
		ctx, now := t.Context(), time.Now()
		expired := db.At(now) - quotaWindow
		var rows [][]any
		for _, bucket := range []int64{math.MinInt64, -1, 0, 1<<56 - 1, 1 << 56, math.MaxInt64} {
			rows = append(rows, []any{bucket, expired, 0, ""}, []any{bucket, expired + 1, 0, ""})
		}
		err := d.Write(ctx, func(tx *db.Tx) error {
			_, err := tx.Insert(ctx, insertSlots, rows)
			return err
		})
		g := &Gate{Options: Options{DB: d, Now: func() time.Time { return now }}}
		for i := 0; i < 256 && err == nil; i++ {
			err = g.Prune(ctx)
		}
		var left []db.Time
		if err == nil {
			err = d.Select(ctx, &left, `SELECT at FROM quota ORDER BY at`)
		}
		if err != nil || len(left) != len(rows)/2 || left[0] != expired+1 {
			t.Errorf("left %v, %v", left, err)
		}
	})
}
