package db

import (
	"context"
	"fmt"
	"slices"

	"github.com/jmoiron/sqlx"

	"postern/migrations"
)

// Kind is the type of a column.
type Kind uint8

// The kinds that the migrations may use.
const (
	Integer Kind = iota + 1
	Boolean
	Text
	Bytes
)

var kinds = map[string]Kind{"INTEGER": Integer, "BIGINT": Integer, "BOOLEAN": Boolean, "TEXT": Text, "BLOB": Bytes}

// Table is one table as both databases have it.
type Table struct {
	Name    string
	Columns []string
	Kinds   []Kind
	Key     []string
	// Derived marks the search index of schema 6 and before, which no backup holds.
	Derived bool
}

// LatestVersion is the schema version of every open store.
func LatestVersion() (int64, error) {
	steps, err := migrations.Steps(false)
	if err != nil {
		return 0, err
	}
	return steps[len(steps)-1].Version, nil
}

// Tables describes the schema at a version, each table after those that it refers to.
// It asks a scratch database, so the tables of others in a shared PostgreSQL stay out.
func Tables(ctx context.Context, version int64) ([]Table, error) {
	steps, err := migrations.Steps(false)
	if err != nil {
		return nil, err
	}
	scratch, err := sqlx.Open("sqlite", ":memory:")
	if err != nil {
		return nil, err
	}
	defer scratch.Close()
	scratch.SetMaxOpenConns(1)
	for _, step := range steps {
		if step.Version > version {
			break
		}
		if _, err := scratch.ExecContext(ctx, step.SQL); err != nil {
			return nil, err
		}
	}
	var names []string
	err = scratch.SelectContext(ctx, &names,
		`SELECT name FROM pragma_table_list WHERE type IN ('table', 'virtual') AND name NOT GLOB 'sqlite_*' ORDER BY name`)
	if err != nil {
		return nil, err
	}
	s := schema{scratch: scratch}
	for _, name := range names {
		if err := s.add(ctx, name); err != nil {
			return nil, fmt.Errorf("table %s: %w", name, err)
		}
	}
	return s.tables, nil
}

type schema struct {
	scratch *sqlx.DB
	seen    []string
	tables  []Table
}

func (s *schema) add(ctx context.Context, name string) error {
	if slices.Contains(s.seen, name) {
		return nil
	}
	s.seen = append(s.seen, name)
	var referred []string
	if err := s.scratch.SelectContext(ctx, &referred, `SELECT "table" FROM pragma_foreign_key_list($1)`, name); err != nil {
		return err
	}
	for _, other := range referred {
		if err := s.add(ctx, other); err != nil {
			return err
		}
	}
	t, err := s.describe(ctx, name)
	s.tables = append(s.tables, t)
	return err
}

func (s *schema) describe(ctx context.Context, name string) (Table, error) {
	t := Table{Name: name}
	if err := s.scratch.GetContext(ctx, &t.Derived, `SELECT type = 'virtual' FROM pragma_table_list($1)`, name); err != nil || t.Derived {
		return t, err
	}
	var columns []struct{ Name, Type string }
	if err := s.scratch.SelectContext(ctx, &columns, `SELECT name, type FROM pragma_table_info($1)`, name); err != nil {
		return t, err
	}
	for _, c := range columns {
		if kinds[c.Type] == 0 {
			return t, fmt.Errorf("column %s has the type %s, which is not portable", c.Name, c.Type)
		}
		t.Columns, t.Kinds = append(t.Columns, c.Name), append(t.Kinds, kinds[c.Type])
	}
	err := s.scratch.SelectContext(ctx, &t.Key, `SELECT name FROM pragma_table_info($1) WHERE pk > 0 ORDER BY pk`, name)
	return t, err
}
