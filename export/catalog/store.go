package catalog

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/jmoiron/sqlx"

	"postern/internal/db"
)

// Topic is bumped by every change to any site's catalog.
const Topic = "catalog"

// Store keeps every site's catalog.
type Store struct {
	db  *db.DB
	now func() time.Time

	mu     sync.Mutex
	loaded map[string]loaded
}

type loaded struct {
	revision int64
	catalog  *Catalog
}

// New returns a Store. It reads nothing until asked.
func New(d *db.DB, now func() time.Time) *Store {
	return &Store{db: d, now: now, loaded: map[string]loaded{}}
}

const (
	contentColumns = `kind, origin, role, source, path, title, summary, excerpt, section, language, tags, weight, published, updated, body`

	selectVersions = `SELECT id, version FROM catalog_entries WHERE site = $1`
	selectEntries  = `SELECT id, version, ` + contentColumns + ` FROM catalog_entries WHERE site = $1 AND id = ANY($2)`
)

// Current returns a site's catalog as it is now. It reads only what changed since
// the last call, and returns the same pointer if nothing did.
func (s *Store) Current(ctx context.Context, site string) (*Catalog, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	last := s.loaded[site]
	err := s.db.Snapshot(ctx, func(q db.Querier) error {
		revision, err := db.Revision(ctx, q, Topic)
		if err != nil || last.catalog != nil && revision == last.revision {
			return err
		}
		last.revision = revision
		last.catalog, err = reload(ctx, q, site, last.catalog)
		return err
	})
	if err != nil {
		return nil, err
	}
	s.loaded[site] = last
	return last.catalog, nil
}

func reload(ctx context.Context, q db.Querier, site string, last *Catalog) (*Catalog, error) {
	var stored []struct{ ID, Version string }
	if err := q.Select(ctx, &stored, selectVersions, site); err != nil {
		return nil, err
	}
	var (
		kept, fresh []*Entry
		changed     []string
	)
	for _, row := range stored {
		if e := last.Entry(row.ID); e != nil && e.Version == row.Version {
			kept = append(kept, e)
		} else {
			changed = append(changed, row.ID)
		}
	}
	if len(changed) > 0 {
		if err := q.Select(ctx, &fresh, selectEntries, site, changed); err != nil {
			return nil, err
		}
	} else if last != nil && len(kept) == len(last.byID) {
		return last, nil
	}
	return Of(append(kept, fresh...)), nil
}

const (
	// storedText is Entry.Text in SQL.
	storedText = "path || '\n' || section || '\n' || tags || '\n' || title || '\n' || summary || '\n' || excerpt || '\n' || body"

	rememberEntries = `
		INSERT INTO catalog_history (site, version, stored_at, text)
		SELECT site, version, stored_at, ` + storedText + ` FROM catalog_entries WHERE site = $1 AND id = ANY($2)
		ON CONFLICT DO NOTHING`
	deleteEntries = `DELETE FROM catalog_entries WHERE site = $1 AND id = ANY($2)`
	insertEntries = `INSERT INTO catalog_entries (site, id, version, stored_at, ` + contentColumns + `) VALUES ...`
)

// write runs fn while no other process changes the site's catalog.
func (s *Store) write(ctx context.Context, site string, fn func(*db.Tx) error) error {
	return s.db.Write(ctx, func(tx *db.Tx) error {
		if err := tx.Lock(ctx, db.LockKey("catalog "+site)); err != nil {
			return err
		}
		return fn(tx)
	})
}

// replace moves the old entries into the history and stores the new, sealed ones.
func (s *Store) replace(ctx context.Context, tx *db.Tx, site string, old []string, entries []*Entry) error {
	if len(old) > 0 {
		for _, query := range []string{rememberEntries, deleteEntries} {
			if _, err := tx.Exec(ctx, query, site, old); err != nil {
				return err
			}
		}
	}
	now := int64(db.At(s.now()))
	for batch := range slices.Chunk(entries, 200) { // bounds what a driver copies at once
		rows := make([][]any, len(batch))
		for i, e := range batch {
			rows[i] = append([]any{site, e.ID, e.Version, now}, e.content()...)
		}
		if _, err := tx.Insert(ctx, insertEntries, rows); err != nil {
			return err
		}
	}
	_, err := tx.Bump(ctx, Topic)
	return err
}

const selectHeld = `SELECT ` + storedText + `, stored_at FROM catalog_entries UNION ALL SELECT text, stored_at FROM catalog_history`

// EachHeld streams the Text of every version of every entry that any site's catalog
// has held, in no order, with the time when it was stored. The earliest time among
// the texts that contain a passage is when the owner first wrote it.
func (s *Store) EachHeld(ctx context.Context, each func(text string, since time.Time) error) error {
	return s.db.Each(ctx, func(rows *sqlx.Rows) error {
		var (
			text  string
			since db.Time
		)
		if err := rows.Scan(&text, &since); err != nil {
			return err
		}
		return each(text, since.Time())
	}, selectHeld)
}
