package db

import (
	"cmp"
	"context"
	"hash/fnv"
	"slices"
	"strings"
	"time"
)

// transaction is one engine's open transaction.
type transaction interface {
	runner
	lock(ctx context.Context, sorted []int64, idle time.Duration) error
	// rowsPerInsert is how many rows of that width one INSERT should carry.
	rowsPerInsert(columns int) int
	// placeholder appends the nth parameter of an INSERT.
	placeholder(text []byte, n int) []byte
	commit() error
	rollback()
}

// Tx is an open transaction.
type Tx struct {
	reads
	tx     transaction
	bumped []string
	idle   time.Duration // see LockBriefly
}

// Write runs fn in a transaction, and returns nil only once that is durable.
// An error from the commit itself leaves the outcome unknown.
//
// SQLite runs one Write at a time, so fn must be short and must not call Write.
// PostgreSQL runs them side by side at READ COMMITTED: use Lock, or a condition
// in the UPDATE, wherever a write depends on a read.
func (d *DB) Write(ctx context.Context, fn func(*Tx) error) error {
	tx, err := d.transact(ctx, false, fn)
	if err == nil && len(tx.bumped) > 0 {
		d.watchers.notify(context.WithoutCancel(ctx), tx.bumped)
	}
	return err
}

// WriteAndRest is Write for one step of a long job. It then waits as long as the step took, so that
// other writers get their turns: SQLite has no fair queue between processes. Meanwhile it copies the
// step from the log to the file, which would otherwise fall to a post's commit.
func (d *DB) WriteAndRest(ctx context.Context, fn func(*Tx) error) error {
	start := time.Now()
	if err := d.Write(ctx, fn); err != nil {
		return err
	}
	rested := time.After(min(time.Since(start), 100*time.Millisecond))
	if !d.Postgres() {
		_ = d.Get(ctx, new(checkpoint), "PRAGMA wal_checkpoint(PASSIVE)") // the step stands, and a later commit does this too
	}
	<-rested
	return nil
}

// Snapshot runs fn against one unchanging view of the database. Writers go on.
func (d *DB) Snapshot(ctx context.Context, fn func(Querier) error) error {
	_, err := d.transact(ctx, true, func(tx *Tx) error { return fn(tx) })
	return err
}

func (d *DB) transact(ctx context.Context, readOnly bool, fn func(*Tx) error) (*Tx, error) {
	open, err := d.engine.begin(ctx, readOnly)
	if err != nil {
		return nil, wrap(err)
	}
	defer open.rollback()
	tx := &Tx{reads: reads{runner: open}, tx: open}
	if err := fn(tx); err != nil {
		return nil, err
	}
	return tx, wrap(open.commit())
}

// Exec runs a statement and returns how many rows it changed.
func (tx *Tx) Exec(ctx context.Context, query string, args ...any) (int64, error) {
	s, args, err := tx.tx.target(ctx, query, args)
	if err != nil {
		return 0, wrap(err)
	}
	result, err := s.ExecContext(ctx, args...)
	if err != nil {
		return 0, wrap(err)
	}
	changed, err := result.RowsAffected()
	return changed, wrap(err)
}

// Insert adds many rows in the way that is fastest on this database, and returns
// how many it changed. The statement has "VALUES ..." where the rows go:
//
//	INSERT INTO t (a, b) VALUES ... ON CONFLICT DO NOTHING
//
// With ON CONFLICT DO UPDATE, no two rows may have the same key.
func (tx *Tx) Insert(ctx context.Context, statement string, rows [][]any) (int64, error) {
	if len(rows) == 0 {
		return 0, nil
	}
	var (
		total   int64
		query   string
		args    []any
		columns = len(rows[0])
	)
	for chunk := range slices.Chunk(rows, tx.tx.rowsPerInsert(columns)) {
		if len(args) != len(chunk)*columns {
			query = strings.Replace(statement, "VALUES ...", tx.values(len(chunk), columns), 1)
		}
		args = args[:0]
		for _, row := range chunk {
			args = append(args, row...)
		}
		changed, err := tx.Exec(ctx, query, args...)
		if err != nil {
			return total, err
		}
		total += changed
	}
	return total, nil
}

func (tx *Tx) values(rows, columns int) string {
	text := []byte("VALUES (")
	for i := range rows * columns {
		switch {
		case i == 0:
		case i%columns == 0:
			text = append(text, "),("...)
		default:
			text = append(text, ',')
		}
		text = tx.tx.placeholder(text, i+1)
	}
	return string(append(text, ')'))
}

// Lock holds the keys until the transaction ends. Statements after it see all
// that the previous holder committed.
func (tx *Tx) Lock(ctx context.Context, keys ...int64) error {
	return wrap(tx.tx.lock(ctx, slices.Compact(slices.Sorted(slices.Values(keys))), cmp.Or(tx.idle, 20*time.Second)))
}

// LockBriefly is Lock for a key that posts wait for. PostgreSQL ends the transaction once
// it has been silent for two seconds, so a replica that is cut off holds up no other for longer.
func (tx *Tx) LockBriefly(ctx context.Context, key int64) error {
	tx.idle = 2 * time.Second
	return tx.Lock(ctx, key)
}

// LockKey turns a name into a key for Lock.
func LockKey(name string) int64 {
	h := fnv.New64a()
	h.Write([]byte(name))
	return int64(h.Sum64())
}
