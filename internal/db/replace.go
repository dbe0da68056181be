package db

import (
	"context"
	"slices"
	"strings"

	"postern/migrations"
)

// Replace swaps all that the store holds, in one transaction. It makes the tables anew
// as they were at version, lets load fill them, applies the later migrations as an
// upgrade would, and lets finish add to the result. Load may count on no index other
// than a key.
func (d *DB) Replace(ctx context.Context, version int64, load, finish func(*Tx) error) error {
	steps, err := migrations.Steps(d.Postgres())
	if err != nil {
		return err
	}
	later := slices.IndexFunc(steps, func(step migrations.Step) bool { return step.Version > version })
	if later < 0 {
		later = len(steps)
	}
	now, err := Tables(ctx, steps[len(steps)-1].Version)
	if err != nil {
		return err
	}
	then, err := Tables(ctx, version)
	if err != nil {
		return err
	}
	return d.Write(ctx, func(tx *Tx) error {
		var script []string
		for _, t := range slices.Backward(now) {
			script = append(script, `DROP TABLE `+Quote(t.Name))
		}
		script = append(script, sqlOf(steps[:later])...)
		for _, t := range slices.Backward(then) {
			if !t.Derived {
				script = append(script, `DELETE FROM `+Quote(t.Name)) // the rows that a migration seeds
			}
		}
		if err := tx.script(ctx, script); err != nil {
			return err
		}
		err := d.withoutIndexes(ctx, tx, then, func() error { return load(tx) })
		if err == nil {
			err = tx.script(ctx, sqlOf(steps[later:]))
		}
		if err == nil {
			err = finish(tx)
		}
		if err == nil && d.Postgres() {
			_, err = tx.Exec(ctx, `ANALYZE `+Quote(namesOf(now)...))
		}
		return err
	})
}

const (
	sqliteIndexes = `SELECT name, sql FROM sqlite_master WHERE type = 'index' AND sql LIKE 'CREATE INDEX%' AND tbl_name = ANY($1)`

	postgresIndexes = `
		SELECT indexname AS name, indexdef AS sql FROM pg_indexes
		WHERE schemaname = current_schema() AND indexdef LIKE 'CREATE INDEX%' AND tablename = ANY($1)`
)

// withoutIndexes builds the tables' indexes after fill, which is faster than growing them.
func (d *DB) withoutIndexes(ctx context.Context, tx *Tx, tables []Table, fill func() error) error {
	query := sqliteIndexes
	if d.Postgres() {
		query = postgresIndexes
	}
	var indexes []struct{ Name, SQL string }
	if err := tx.Select(ctx, &indexes, query, namesOf(tables)); err != nil {
		return err
	}
	var drop, create []string
	for _, index := range indexes {
		drop, create = append(drop, `DROP INDEX `+Quote(index.Name)), append(create, index.SQL)
	}
	if err := tx.script(ctx, drop); err != nil {
		return err
	}
	if err := fill(); err != nil {
		return err
	}
	return tx.script(ctx, create)
}

func (tx *Tx) script(ctx context.Context, statements []string) error {
	for _, statement := range statements {
		if _, err := tx.Exec(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

func sqlOf(steps []migrations.Step) (script []string) {
	for _, step := range steps {
		script = append(script, step.SQL)
	}
	return script
}

func namesOf(tables []Table) (names []string) {
	for _, t := range tables {
		names = append(names, t.Name)
	}
	return names
}

// Quote lists names from [Tables] for a statement.
func Quote(names ...string) string { return `"` + strings.Join(names, `", "`) + `"` }
