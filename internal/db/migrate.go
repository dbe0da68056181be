package db

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/database"

	"postern/migrations"
)

const (
	versionTable  = "postern_migrations"
	selectVersion = `SELECT coalesce(max(version_id), 0) FROM ` + versionTable

	// migrationPatience allows for the silence of PostgreSQL while it copies a large table.
	migrationPatience = 12 * time.Hour
)

// SchemaVersion returns the number of the last migration applied.
func (d *DB) SchemaVersion(ctx context.Context) (int64, error) {
	var version int64
	err := d.Get(ctx, &version, selectVersion)
	return version, err
}

// migrate brings the store to the latest schema. However many processes start at
// once, each migration runs once.
func (d *DB) migrate(ctx context.Context, options Options) error {
	latest, err := LatestVersion()
	if err != nil {
		return err
	}
	before, err := inspect(ctx, d.engine.pool())
	switch {
	case err != nil:
		return err
	case before.version > latest:
		return fmt.Errorf("the database has schema version %d, and this Postern knows only up to %d: run the newer release", before.version, latest)
	case before.version == latest && before.unrecorded == nil:
		return nil
	case before.version == 0 && options.MustExist:
		return ErrNoStore
	}

	m := migrator{engine: d.engine, dialect: goose.DialectSQLite3}
	if d.Postgres() {
		patient, err := openPostgres(ctx, Options{URL: options.URL, Patience: migrationPatience})
		if err != nil {
			return fmt.Errorf("opening the database: %w", err)
		}
		defer patient.close()
		m = migrator{engine: patient, dialect: goose.DialectPostgres}
	}
	err = m.exclusively(ctx, func() (err error) {
		if before, err = inspect(ctx, m.pool()); err != nil { // another process may have been first
			return err
		}
		if before.version > 0 && before.version < latest {
			if options.BeforeUpgrade != nil {
				if err := options.BeforeUpgrade(ctx, d); err != nil {
					return err
				}
			}
			options.tell("Upgrading the store in %s from schema version %d to %d. A large one takes minutes.", options.Place(), before.version, latest)
		}
		if err := m.adopt(ctx, before.unrecorded); err != nil {
			return err
		}
		return m.up(ctx)
	})
	if err != nil {
		return fmt.Errorf("migrating the database: %w", err)
	}
	if before.version == 0 {
		options.tell("Created a new store in %s.", options.Place())
	}
	return nil
}

func (o Options) tell(format string, args ...any) {
	if o.Tell != nil {
		o.Tell(fmt.Sprintf(format, args...))
	}
}

// migrator changes the schema. Its caller holds the engine's exclusive lock.
type migrator struct {
	engine
	dialect goose.Dialect
}

// adopt records the migrations that the first release applied. On PostgreSQL that
// release's own record is left alone, since another program may count on it. On SQLite it
// gets a later version, so that the first release refuses the store in plain words.
func (m migrator) adopt(ctx context.Context, versions []int64) error {
	if len(versions) == 0 {
		return nil
	}
	record, err := database.NewStore(m.dialect, versionTable)
	if err != nil {
		return err
	}
	tx, err := m.pool().BeginTxx(ctx, nil)
	if err != nil {
		return err
	}
	defer plainTx{tx}.rollback()
	if err := record.CreateVersionTable(ctx, tx); err != nil {
		return err
	}
	for _, version := range append([]int64{0}, versions...) { // goose starts its table with a zero
		if err := record.Insert(ctx, tx, database.InsertRequest{Version: version}); err != nil {
			return err
		}
	}
	if m.dialect == goose.DialectSQLite3 {
		if _, err := tx.ExecContext(ctx, `INSERT INTO goose_db_version (version_id, is_applied) VALUES (7, TRUE)`); err != nil {
			return err
		}
	}
	return tx.Commit()
}

// up applies what is missing, each migration in a transaction. That includes any
// which the first release skipped because another program had counted that far.
func (m migrator) up(ctx context.Context) error {
	postgres := m.dialect == goose.DialectPostgres
	steps, err := migrations.Steps(postgres)
	if err != nil {
		return err
	}
	var ups []*goose.Migration
	for _, step := range steps {
		if postgres {
			step.SQL = "SET LOCAL statement_timeout = 0;\n" + step.SQL
		}
		ups = append(ups, goose.NewGoMigration(step.Version, &goose.GoFunc{RunTx: func(ctx context.Context, tx *sql.Tx) error {
			_, err := tx.ExecContext(ctx, step.SQL)
			return err
		}}, nil))
	}
	provider, err := goose.NewProvider(m.dialect, m.pool().DB, nil,
		goose.WithGoMigrations(ups...), goose.WithTableName(versionTable), goose.WithAllowOutofOrder(true))
	if err != nil {
		return err
	}
	_, err = provider.Up(ctx)
	return err
}
