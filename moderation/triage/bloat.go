package triage

import (
	"context"
	"time"
)

// PostgreSQL's GIN index keeps the key of every term that it has ever held, also after a vacuum. Posts
// of made-up words that are stored and deleted in turn, as refused attempts are, would grow it for ever.

const bloatInterval = 10 * time.Second

// bloat is how large the index may grow beside its table, once that many rows have been deleted.
type bloat struct{ bytes, deleted int }

var allowedBloat = bloat{bytes: 64 << 20, deleted: 4000}

// The counts start again with each new table, so that one which is merely large is not built over and over.
const selectBloated = `
	SELECT EXISTS (SELECT 1 FROM pg_stat_user_tables WHERE relid = to_regclass('triage_search')
		AND n_tup_del >= greatest($2, n_live_tup / 20) AND pg_indexes_size(relid) > $1 + 2 * pg_table_size(relid))`

// resetIfBloated has the tables built anew, which goes in short steps at any size, as a REINDEX would not.
func (x *Index) resetIfBloated(ctx context.Context, allowed bloat) error {
	if !x.db.Postgres() {
		return nil
	}
	var bloated bool
	if err := x.tables.Get(ctx, &bloated, selectBloated, allowed.bytes, allowed.deleted); err != nil || !bloated {
		return err
	}
	return x.Reset(ctx)
}
