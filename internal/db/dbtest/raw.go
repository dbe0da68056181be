package dbtest

import (
	"context"
	"database/sql"
	"os"
	"path/filepath"
	"testing"

	"github.com/jmoiron/sqlx"
	"github.com/pressly/goose/v3"

	"postern/internal/db"
	"postern/migrations"
)

// Raw connects as another program would, and migrates nothing.
func Raw(t testing.TB, store db.Options) *sqlx.DB {
	t.Helper()
	driver, source := "postgres", store.URL
	if store.URL == "" {
		if err := os.MkdirAll(store.Dir, 0o700); err != nil {
			t.Fatal(err)
		}
		driver, source = "sqlite", filepath.Join(store.Dir, db.File)+"?_pragma=journal_mode(WAL)"
	}
	raw, err := sqlx.Open(driver, source)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = raw.Close() })
	return raw
}

// Goose applies steps and counts them in goose_db_version, as Postern's first
// release did and as other programs do.
func Goose(t testing.TB, raw *sqlx.DB, steps ...migrations.Step) {
	t.Helper()
	var ups []*goose.Migration
	for _, step := range steps {
		ups = append(ups, goose.NewGoMigration(step.Version, &goose.GoFunc{RunTx: func(ctx context.Context, tx *sql.Tx) error {
			_, err := tx.ExecContext(ctx, step.SQL)
			return err
		}}, nil))
	}
	dialect := goose.DialectSQLite3
	if raw.DriverName() == "postgres" {
		dialect = goose.DialectPostgres
	}
	provider, err := goose.NewProvider(dialect, raw.DB, nil, goose.WithGoMigrations(ups...))
	if err == nil {
		_, err = provider.Up(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
}

// FirstRelease migrates a store as the first release did, as far as version. That
// release ended at 6.
func FirstRelease(t testing.TB, store db.Options, version int) *sqlx.DB {
	t.Helper()
	steps, err := migrations.Steps(store.URL != "")
	if err != nil {
		t.Fatal(err)
	}
	raw := Raw(t, store)
	Goose(t, raw, steps[:version]...)
	return raw
}
