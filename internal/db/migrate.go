package db

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/pressly/goose/v3"

	"postern/migrations"
)

// SchemaVersion returns the number of the last migration applied.
func (d *DB) SchemaVersion(ctx context.Context) (int64, error) {
	var version int64
	err := d.Get(ctx, &version, `SELECT max(version_id) FROM goose_db_version`)
	return version, err
}

func (d *DB) migrate(ctx context.Context) error {
	steps, err := migrations.Steps(d.Postgres())
	if err != nil {
		return err
	}
	known := steps[len(steps)-1].Version
	// A new store has no version table, and goose reports any other failure.
	stored, _ := d.SchemaVersion(ctx)
	if stored > known {
		return fmt.Errorf("the database has schema version %d, and this Postern knows only up to %d: run the newer release", stored, known)
	}
	if stored == known {
		return nil
	}

	dialect := goose.DialectSQLite3
	if d.Postgres() {
		dialect = goose.DialectPostgres
	}
	var ups []*goose.Migration
	for _, step := range steps {
		ups = append(ups, goose.NewGoMigration(step.Version, &goose.GoFunc{RunTx: func(ctx context.Context, tx *sql.Tx) error {
			_, err := tx.ExecContext(ctx, step.SQL)
			return err
		}}, nil))
	}
	provider, err := goose.NewProvider(dialect, d.engine.pool().DB, nil, goose.WithGoMigrations(ups...))
	if err != nil {
		return err
	}
	return d.engine.exclusively(ctx, func() error {
		if _, err := provider.Up(ctx); err != nil {
			return fmt.Errorf("migrating the database: %w", err)
		}
		return nil
	})
}
