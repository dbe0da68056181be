package db

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// DerivedFile is the name of the second SQLite file in the data folder.
const DerivedFile = "triage.db"

// Derived holds tables that can be made again from the store. Their owner creates them,
// and no migration or backup knows them. Writing to them holds up no writer of the store.
//
// On SQLite they have a file of their own, which the first Write creates. It may be
// deleted at any time. On PostgreSQL they stand beside the store's tables.
type Derived struct {
	reads
	store *DB
	path  string // empty on PostgreSQL

	mu     sync.Mutex
	file   *DB
	opened os.FileInfo
}

func newDerived(store *DB) *Derived {
	d := &Derived{store: store}
	if s, ok := store.engine.(*sqlite); ok {
		d.path = filepath.Join(filepath.Dir(s.path), DerivedFile)
	}
	d.reads = reads{runner: d}
	return d
}

// Derived returns the place for derived tables.
func (d *DB) Derived() *Derived { return d.derived }

// open returns the database that holds the tables now.
func (d *Derived) open(ctx context.Context, create bool) (*DB, error) {
	if d.path == "" {
		return d.store, nil
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	found, err := os.Stat(d.path)
	switch {
	case err == nil && d.file != nil && os.SameFile(found, d.opened):
		return d.file, nil
	case errors.Is(err, os.ErrNotExist) && create:
		err = d.discard() // the side files of a deleted one
	}
	if err != nil {
		return nil, err
	}
	d.release()
	e, err := d.openFile(ctx)
	if err != nil && create && d.forbidden() && d.discard() == nil { // root made it, with a command
		e, err = d.openFile(ctx)
	}
	if err != nil {
		return nil, wrap(err)
	}
	d.file = &DB{reads: reads{runner: e}, engine: e}
	d.opened, err = os.Stat(d.path)
	return d.file, err
}

// openFile syncs only at checkpoints: a power cut loses the last commits, and damages nothing.
func (d *Derived) openFile(ctx context.Context) (engine, error) {
	return openFile(ctx, d.path, "NORMAL", 100*time.Millisecond)
}

// forbidden reports whether this user may not write to the file. Call it only while that is not open.
func (d *Derived) forbidden() bool {
	file, err := os.OpenFile(d.path, os.O_RDWR, 0)
	if err == nil {
		_ = file.Close()
	}
	return errors.Is(err, os.ErrPermission)
}

func (d *Derived) target(ctx context.Context, query string, args []any) (statement, []any, error) {
	db, err := d.open(ctx, false)
	if err != nil {
		return nil, nil, err
	}
	return db.engine.target(ctx, query, args)
}

// Write runs fn in a transaction while no other process writes to the derived tables.
// On SQLite it waits only briefly for that, and its error is then Busy.
func (d *Derived) Write(ctx context.Context, fn func(*Tx) error) error {
	db, err := d.open(ctx, true)
	if err != nil {
		return err
	}
	return db.Write(ctx, func(tx *Tx) error {
		if err := tx.Lock(ctx, LockKey("derived")); err != nil {
			return err
		}
		return fn(tx)
	})
}

// Snapshot is as for the store.
func (d *Derived) Snapshot(ctx context.Context, fn func(Querier) error) error {
	db, err := d.open(ctx, false)
	if err != nil {
		return err
	}
	return db.Snapshot(ctx, fn)
}

// Scrub is as for the store.
func (d *Derived) Scrub(ctx context.Context) error { return d.ifThere(ctx, (*DB).Scrub) }

// Shred is as for the store.
func (d *Derived) Shred(ctx context.Context) error { return d.ifThere(ctx, (*DB).Shred) }

func (d *Derived) ifThere(ctx context.Context, fn func(*DB, context.Context) error) error {
	db, err := d.open(ctx, false)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return fn(db, ctx)
}

// Broken reports whether err will come back until the derived tables are made anew.
// That is not so for one from reading the store.
func (*Derived) Broken(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && !failure.inStore && (Damaged(err) || MissingTable(err))
}

// Discard deletes the SQLite file, for when it is Broken. Other processes notice.
func (d *Derived) Discard() error {
	if d.path == "" {
		return nil
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.discard()
}

func (d *Derived) discard() error {
	d.release()
	for _, suffix := range []string{"-wal", "-shm", ""} {
		if err := os.Remove(d.path + suffix); err != nil && !errors.Is(err, os.ErrNotExist) {
			return err
		}
	}
	return nil
}

// release closes the file. Nothing of value is lost if that fails.
func (d *Derived) release() {
	if d.file != nil {
		_ = d.file.engine.close()
		d.file = nil
	}
}

func (d *Derived) close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.release()
}
