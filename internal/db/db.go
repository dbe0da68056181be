// Package db runs one dialect of SQL on both SQLite and PostgreSQL. It owns
// connections, transactions, locks, migrations and change notices, and knows
// no table of the product.
//
// Queries bind $1, $2 and so on. A []int64 or []string argument is a list,
// written "column = ANY($1)". Text arguments must be valid UTF-8 without NUL;
// anything else goes into a bytes column as a non-nil []byte.
package db

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jmoiron/sqlx"
)

// Options says which database to open.
type Options struct {
	Dir string // holds the SQLite file
	URL string // selects PostgreSQL instead

	// Patience is how long PostgreSQL may stay silent before a call fails.
	// Zero means two minutes.
	Patience time.Duration

	// MustExist makes Open return ErrNoStore where it would create a store.
	MustExist bool
	// BeforeUpgrade, if set, may look at an older store, and stops its upgrade with an error.
	BeforeUpgrade func(context.Context, *DB) error
	// Tell, if set, gets a sentence when Open upgrades a store or has created one.
	Tell func(string)
}

// engine is all that differs between the two databases.
type engine interface {
	runner
	begin(ctx context.Context, readOnly bool) (transaction, error)
	// exclusively runs fn while no other process does.
	exclusively(ctx context.Context, fn func() error) error
	pool() *sqlx.DB
	scrub(ctx context.Context) error
	close() error
}

// DB is an open, migrated database. Its own query methods only read.
type DB struct {
	reads
	engine   engine
	watchers watchers
	derived  *Derived
}

// Open connects, creating and migrating the store as needed. It refuses a
// schema that a newer Postern wrote.
func Open(ctx context.Context, options Options) (*DB, error) {
	open := openSQLite
	if options.URL != "" {
		open = openPostgres
	} else if options.MustExist {
		if err := findSQLite(ctx, options); err != nil {
			return nil, err
		}
	}
	e, err := open(ctx, options)
	if err != nil {
		return nil, fmt.Errorf("opening the database: %w", err)
	}
	d := &DB{reads: reads{e, true}, engine: e}
	d.derived = newDerived(d)
	if err := d.migrate(ctx, options); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

// Close releases every connection.
func (d *DB) Close() error {
	d.derived.close()
	return d.engine.close()
}

// Postgres reports which database this is, for the few queries that must differ.
func (d *DB) Postgres() bool {
	_, ok := d.engine.(*postgres)
	return ok
}

// Scrub drops the copies of deleted rows that SQLite keeps in its write-ahead log. It
// gives up after a second if a long read, such as a backup, still needs them, so a
// server also calls it on a timer. PostgreSQL leaves all that to its vacuum.
func (d *DB) Scrub(ctx context.Context) error { return wrap(d.engine.scrub(ctx)) }

// Time is a moment as both databases store it: microseconds since 1970.
// Zero stands for "never".
type Time int64

// At converts t for storage.
func At(t time.Time) Time {
	if t.IsZero() {
		return 0
	}
	return Time(t.UnixMicro())
}

// Time converts a stored moment back, in UTC.
func (t Time) Time() time.Time {
	if t == 0 {
		return time.Time{}
	}
	return time.UnixMicro(int64(t)).UTC()
}
