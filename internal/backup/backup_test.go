package backup

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/jmoiron/sqlx"

	"postern/internal/db"
	"postern/internal/db/dbtest"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// ownTables asks the database itself, so that it does not share a mistake of db.Tables.
func ownTables(t *testing.T, d *db.DB) (names []string) {
	query := `SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB 'sqlite_*'`
	if d.Postgres() {
		query = `SELECT tablename FROM pg_tables WHERE schemaname = current_schema()`
	}
	must(t, d.Select(t.Context(), &names, query))
	return slices.DeleteFunc(names, func(name string) bool { return name == "postern_migrations" || strings.HasPrefix(name, "search") })
}

// contents spells every row the same way on both databases.
func contents(t *testing.T, d *db.DB) map[string][]string {
	all := map[string][]string{}
	for _, name := range ownTables(t, d) {
		all[name] = []string{}
		must(t, d.Each(t.Context(), func(rows *sqlx.Rows) error {
			values, err := rows.SliceScan()
			for i, value := range values {
				switch v := value.(type) {
				case bool:
					values[i] = map[bool]int64{true: 1}[v]
				case []byte:
					values[i] = fmt.Sprintf("bytes %x", v)
				}
			}
			all[name] = append(all[name], fmt.Sprintf("%#v", values))
			return err
		}, `SELECT * FROM `+db.Quote(name)))
		slices.Sort(all[name])
	}
	return all
}

// awkward holds values of each kind. Row i of every table takes the i-th, so references hold.
var awkward = map[db.Kind][]any{
	db.Integer: {int64(0), int64(math.MaxInt64), int64(math.MinInt64), int64(-1), int64(7)},
	db.Boolean: {true, false, true, false, true},
	db.Text:    {"", "007", `'"\N \x41 $1` + "\r\n\t", "žluť 漢字 🇸🇰", "2020-01-02 03:04:05"},
	db.Bytes:   {[]byte{}, []byte{0, 0xff, '\\', 0}, []byte(`\x41`), bytes.Repeat([]byte("long"), 1<<14), []byte("1")},
}

func fill(t testing.TB, d *db.DB, version int64) {
	ctx := t.Context()
	tables, err := storedTables(ctx, version)
	must(t, err)
	must(t, d.Write(ctx, func(tx *db.Tx) error {
		for _, table := range tables {
			if _, err := tx.Exec(ctx, `DELETE FROM `+db.Quote(table.Name)); err != nil { // the rows that a migration seeds
				return err
			}
			rows := make([][]any, len(awkward[db.Text]))
			for i := range rows {
				for _, kind := range table.Kinds {
					rows[i] = append(rows[i], awkward[kind][i])
				}
			}
			if _, err := tx.Insert(ctx, `INSERT INTO `+db.Quote(table.Name)+` (`+db.Quote(table.Columns...)+`) VALUES ...`, rows); err != nil {
				return fmt.Errorf("%s: %w", table.Name, err)
			}
		}
		if _, err := tx.Exec(ctx, `UPDATE submissions SET original = NULL WHERE seq = 7`); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, `DELETE FROM secrets WHERE name = '007'`)
		return err
	}))
}

func filled(t *testing.T, store db.Options) *db.DB {
	d := dbtest.Open(t, store)
	version, err := d.SchemaVersion(t.Context())
	must(t, err)
	fill(t, d, version)
	return d
}

func backupOf(t *testing.T, d *db.DB) string {
	path := filepath.Join(t.TempDir(), "backup")
	_, err := Write(t.Context(), d, path, nil)
	must(t, err)
	return path
}

func restore(t testing.TB, path string, d *db.DB, force bool) error {
	file, err := os.Open(path)
	must(t, err)
	defer file.Close()
	checked, err := Check(t.Context(), file, nil)
	if err != nil {
		return err
	}
	return checked.Restore(t.Context(), d, Options{Force: force, Finish: func(context.Context, *db.Tx) error { return nil }})
}

func indexes(t *testing.T, d *db.DB) (definitions []string) {
	query := `SELECT coalesce(sql, name) FROM sqlite_master ORDER BY name`
	if d.Postgres() {
		query = `SELECT indexdef FROM pg_indexes WHERE schemaname = current_schema() ORDER BY indexname`
	}
	must(t, d.Select(t.Context(), &definitions, query))
	return definitions
}

func TestEveryTableSurvivesInAllFourDirections(t *testing.T) {
	t.Parallel()
	dbtest.EachStore(t, func(t *testing.T, store db.Options) {
		source := filled(t, store)
		want, path := contents(t, source), backupOf(t, source)
		dbtest.Each(t, func(t *testing.T, target *db.DB) {
			schema := indexes(t, target)
			must(t, restore(t, path, target, false))
			got := contents(t, target)
			for name, rows := range want {
				if len(rows) == 0 || !slices.Equal(got[name], rows) {
					t.Errorf("table %s:\n%.900s\nwant\n%.900s", name, fmt.Sprint(got[name]), fmt.Sprint(rows))
				}
			}
			if after := indexes(t, target); !slices.Equal(after, schema) {
				t.Errorf("the schema became\n%s\nwant\n%s", after, schema)
			}
		})
	})
}

func TestDataIsReplacedOnlyByForce(t *testing.T) {
	t.Parallel()
	empty := dbtest.Open(t, dbtest.SQLite(t))
	path := backupOf(t, empty)
	dbtest.EachStore(t, func(t *testing.T, store db.Options) {
		target := filled(t, store)
		must(t, target.Write(t.Context(), func(tx *db.Tx) error {
			_, err := tx.Exec(t.Context(), `CREATE TABLE neighbour (n REAL); INSERT INTO neighbour VALUES (1.5)`)
			return err
		}))
		before := contents(t, target)
		if err := restore(t, path, target, false); !errors.Is(err, ErrHasData) || !reflect.DeepEqual(contents(t, target), before) {
			t.Fatalf("without force: %v", err)
		}
		must(t, restore(t, path, target, true))
		want := contents(t, empty)
		want["neighbour"] = before["neighbour"] // another program's table
		if got := contents(t, target); !reflect.DeepEqual(got, want) {
			t.Errorf("after force: %.900s", fmt.Sprint(got))
		}
	})
}

func save(t testing.TB, content []byte) string {
	path := filepath.Join(t.TempDir(), "backup")
	must(t, os.WriteFile(path, content, 0o600))
	return path
}

// resealed gives an altered backup a right checksum.
func resealed(file []byte) []byte {
	body := file[:len(file)-trailerSize]
	return fmt.Appendf(slices.Clone(body), "%s%x\n", lastLine, sha256.Sum256(body))
}

func TestABadFileChangesNothing(t *testing.T) {
	t.Parallel()
	good, err := os.ReadFile(backupOf(t, filled(t, dbtest.SQLite(t))))
	must(t, err)
	edit := func(old, new string) []byte { return bytes.Replace(good, []byte(old), []byte(new), 1) }
	flip := func(at int) []byte { return slices.Concat(good[:at], []byte{good[at] ^ 1}, good[at+1:]) }
	dbtest.EachStore(t, func(t *testing.T, store db.Options) {
		target := filled(t, store)
		must(t, target.Write(t.Context(), func(tx *db.Tx) error { // without keys, no roll call waits
			_, err := tx.Exec(t.Context(), `DELETE FROM secrets`)
			return err
		}))
		before := contents(t, target)
		for name, c := range map[string]struct {
			file []byte
			want error
		}{
			"empty":                   {nil, ErrTruncated},
			"cut in the first line":   {good[:5], ErrTruncated},
			"cut in the manifest":     {good[:200], ErrTruncated},
			"cut in the rows":         {good[:len(good)-trailerSize-9], ErrTruncated},
			"one byte short":          {good[:len(good)-1], ErrTruncated},
			"a bit in the manifest":   {flip(40), ErrDamaged},
			"a bit in the rows":       {flip(len(good) - trailerSize - 9), ErrDamaged},
			"a bit in the checksum":   {flip(len(good) - 9), ErrDamaged},
			"copied as text":          {bytes.ReplaceAll(good, []byte("\n"), []byte("\r\n")), ErrDamaged},
			"another file":            {[]byte("SQLite format 3\x00"), ErrNotBackup},
			"a newer format":          {edit("backup 1", "backup 2"), ErrNewer},
			"a newer schema":          {resealed(edit(`"schema":`, `"schema":9`)), ErrNewer},
			"an unknown table":        {resealed(edit(`"users"`, `"others"`)), ErrDamaged},
			"damage under a checksum": {resealed(flip(len(good) - trailerSize - 2)), ErrDamaged},
			"fewer rows than listed":  {resealed(edit(`"rows":5}]`, `"rows":6}]`)), ErrDamaged},
			"more rows than listed":   {resealed(edit(`"rows":5}]`, `"rows":4}]`)), ErrDamaged},
		} {
			if err := restore(t, save(t, c.file), target, true); !errors.Is(err, c.want) {
				t.Errorf("%s: %v, want %v", name, err, c.want)
			}
			after := contents(t, target)
			after["revisions"] = slices.DeleteFunc(after["revisions"], func(row string) bool { return strings.Contains(row, topicCall) })
			if !reflect.DeepEqual(after, before) {
				t.Fatalf("%s: the store changed", name)
			}
		}
	})
}

func TestTheFileIsPrivateAndAppearsWhole(t *testing.T) {
	t.Parallel()
	store := dbtest.SQLite(t)
	d := filled(t, store)
	path := backupOf(t, d)
	first, err := os.ReadFile(path)
	must(t, err)
	must(t, os.Chmod(path, 0o644))

	must(t, d.Write(t.Context(), func(tx *db.Tx) error { // fails late in the dump
		_, err := tx.Exec(t.Context(), `UPDATE users SET created = 1.5`)
		return err
	}))
	_, err = Write(t.Context(), d, path, nil)
	kept, _ := os.ReadFile(path)
	if beside, _ := os.ReadDir(filepath.Dir(path)); err == nil || !bytes.Equal(kept, first) || len(beside) != 1 {
		t.Errorf("a failed backup: %v; left %v", err, beside)
	}

	d = dbtest.Open(t, dbtest.SQLite(t))
	_, err = Write(t.Context(), d, path, nil)
	if info, _ := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("over an older backup: %v, mode %v", err, info.Mode())
	}
	for _, other := range []string{filepath.Join(store.Dir, db.File), store.Dir} {
		if _, err := Write(t.Context(), d, other, nil); err == nil {
			t.Errorf("%s was overwritten", other)
		}
	}
}

func TestAServerThatMissesTheRollCallLearnsOfTheRestore(t *testing.T) {
	t.Parallel()
	path := backupOf(t, dbtest.Open(t, dbtest.SQLite(t)))
	dbtest.EachStore(t, func(t *testing.T, store db.Options) {
		target, server := dbtest.Open(t, store), dbtest.Open(t, store)
		must(t, CallRoll(t.Context(), target))
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		must(t, Attend(ctx, server, stop))
		must(t, restore(t, path, target, false))
		server.Poll(ctx, func(_ string, err error) { t.Error(err) }) // returns once it is told
	})
}
