package db

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"

	"github.com/jmoiron/sqlx"
	"github.com/lib/pq"
)

// ErrNoStore is the error of Open, with MustExist, where Postern has no tables.
var ErrNoStore = errors.New("there is no store here")

// Place names the folder or the database for a message. It holds no password.
func (o Options) Place() string {
	if o.URL == "" {
		if dir, err := filepath.Abs(o.Dir); err == nil {
			return dir
		}
		return o.Dir
	}
	config, err := pq.NewConfig(o.URL)
	if err != nil {
		return "the PostgreSQL database"
	}
	return fmt.Sprintf("the PostgreSQL database %q on %s:%d", config.Database, config.Host, config.Port)
}

// findSQLite returns ErrNoStore unless the folder holds a store. It changes no
// file and leaves none, which opening the store would.
func findSQLite(ctx context.Context, options Options) error {
	path, err := filepath.Abs(filepath.Join(options.Dir, File))
	if err != nil {
		return err
	}
	if info, err := os.Stat(path); errors.Is(err, os.ErrNotExist) || err == nil && info.Size() == 0 {
		return ErrNoStore
	} else if err != nil {
		return fmt.Errorf("opening the database: %w", err)
	}
	file, err := sqlx.Open("sqlite", "file:"+(&url.URL{Path: filepath.ToSlash(path)}).EscapedPath()+"?mode=rw&_pragma=busy_timeout(10000)")
	if err != nil {
		return err
	}
	defer file.Close()
	found, err := inspect(ctx, file)
	if err != nil {
		return fmt.Errorf("opening the database: %w", err)
	}
	if found.version == 0 {
		return ErrNoStore
	}
	return nil
}

// firstRelease lists the tables that each of its migrations makes. That release
// counted them in goose_db_version, which other programs use too. So its stores
// are known by their tables, and that one is never read.
var firstRelease = map[int64][]string{
	1: {"secrets", "revisions", "quota", "quota_journal", "notices"},
	2: {"submissions", "search", "copy_groups", "counters", "threads", "thread_changes", "blocks", "pauses", "undo", "imported"},
	3: {"audit", "audit_head", "users", "sessions", "recovery_codes", "invitations"},
	4: {"catalog_entries", "catalog_history"},
	5: {"alert_events", "alert_tallies", "alert_outbox"},
	6: {"grant_families", "grants", "grant_stop", "grant_calls", "suggestions", "proposals", "tool_pins"},
}

// found is what a database holds of Postern.
type found struct {
	version    int64   // of the last migration applied; zero if there is no store
	unrecorded []int64 // migrations that the first release applied, until they are adopted
}

// inspect only reads.
func inspect(ctx context.Context, pool *sqlx.DB) (found, error) {
	listTables := `SELECT name FROM sqlite_master WHERE type = 'table'`
	if pool.DriverName() == "postgres" {
		listTables = `SELECT relname FROM pg_class WHERE relkind IN ('r', 'p') AND pg_table_is_visible(oid)`
	}
	var f found
	var tables []string
	if err := pool.SelectContext(ctx, &tables, listTables); err != nil {
		return f, wrap(err)
	}
	if slices.Contains(tables, versionTable) {
		err := pool.GetContext(ctx, &f.version, selectVersion)
		return f, wrap(err)
	}
	missing := func(table string) bool { return !slices.Contains(tables, table) }
	for version, made := range firstRelease {
		if !slices.ContainsFunc(made, missing) {
			f.version, f.unrecorded = max(f.version, version), append(f.unrecorded, version)
		}
	}
	slices.Sort(f.unrecorded)
	return f, nil
}
