package db_test

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jmoiron/sqlx"

	"postern/internal/db"
	"postern/internal/db/dbtest"
	"postern/migrations"
)

// wantWhole opens the store, and checks that each migration is recorded once and each table is there.
func wantWhole(t *testing.T, store db.Options) {
	t.Helper()
	d := dbtest.Open(t, store)
	steps, err := migrations.Steps(d.Postgres())
	must(t, err)
	var got, want []int64
	for _, step := range steps {
		want = append(want, step.Version)
	}
	must(t, d.Select(t.Context(), &got, `SELECT version_id FROM postern_migrations WHERE version_id > 0 ORDER BY 1`))
	if !slices.Equal(got, want) {
		t.Errorf("recorded %v, want %v", got, want)
	}
	tables, err := db.Tables(t.Context(), slices.Max(want))
	must(t, err)
	for _, table := range tables {
		if !table.Derived {
			must(t, d.Get(t.Context(), new(int), `SELECT count(*) FROM `+db.Quote(table.Name)))
		}
	}
}

func TestFirstReleaseIsAdoptedWhereverItStopped(t *testing.T) {
	for version := 1; version <= 6; version++ {
		t.Run(fmt.Sprint(version), func(t *testing.T) {
			dbtest.EachStore(t, func(t *testing.T, store db.Options) {
				dbtest.FirstRelease(t, store, version).MustExec(`INSERT INTO secrets (name, value) VALUES ('key', $1)`, []byte("kept"))
				told := make(chan string, 10)
				store.MustExist, store.Tell = true, func(sentence string) { told <- sentence }
				var starts sync.WaitGroup
				for range 3 {
					starts.Go(func() {
						d, err := db.Open(t.Context(), store)
						if err != nil {
							t.Error(err)
							return
						}
						defer d.Close()
						if key, err := d.Secret(t.Context(), "key"); string(key) != "kept" {
							t.Errorf("the key is %q: %v", key, err)
						}
					})
				}
				starts.Wait()
				if len(told) == 0 {
					t.Error("nobody said that the store is upgraded")
				}
				for len(told) > 0 {
					if sentence := <-told; !strings.HasPrefix(sentence, "Upgrading the store in "+store.Place()) {
						t.Errorf("told %q", sentence)
					}
				}
				if wantWhole(t, store); len(told) > 0 {
					t.Errorf("an upgraded store told %q", <-told)
				}
			})
		})
	}
}

func TestAnotherProgramsMigrationsAreUntouched(t *testing.T) {
	others := func(t *testing.T, raw *sqlx.DB, versions ...int64) {
		var steps []migrations.Step
		for _, v := range versions {
			steps = append(steps, migrations.Step{Version: v, SQL: fmt.Sprintf(`CREATE TABLE shop_%d (id BIGINT)`, v)})
		}
		dbtest.Goose(t, raw, steps...)
	}
	for name, c := range map[string]struct {
		before  []int64 // the other program's migrations
		release int     // how far the first release then went
		after   []int64
	}{
		"alone":                          {before: []int64{1, 2, 3}},
		"alone, at our last version":     {before: []int64{1, 2, 3, 4, 5, 6}},
		"alone, with dates":              {before: []int64{20260101120000}},
		"after us, with dates":           {release: 6, after: []int64{20260101120000}},
		"after us, counting on":          {release: 6, after: []int64{7, 8}},
		"first, so that we skipped some": {before: []int64{1, 2, 3}, release: 5},
	} {
		t.Run(name, func(t *testing.T) {
			store := dbtest.Postgres(t)
			raw := dbtest.Raw(t, store)
			if c.before != nil {
				others(t, raw, c.before...)
			}
			if c.release > 0 {
				dbtest.FirstRelease(t, store, c.release)
			} else if _, err := db.Open(t.Context(), db.Options{URL: store.URL, MustExist: true}); !errors.Is(err, db.ErrNoStore) {
				t.Errorf("found a store: %v", err)
			}
			if c.after != nil {
				others(t, raw, c.after...)
			}
			rows := func() (text string) {
				must(t, raw.Get(&text, `SELECT string_agg(concat(xmin, v), ' ' ORDER BY id) FROM goose_db_version v`))
				return text
			}
			before := rows()
			if wantWhole(t, store); rows() != before {
				t.Errorf("goose_db_version went from %s to %s", before, rows())
			}
		})
	}
}

func TestMigrationOutlastsPatienceAndTimeOuts(t *testing.T) {
	store := dbtest.Postgres(t)
	slow := dbtest.FirstRelease(t, store, 6).MustBegin()
	slow.MustExec(`LOCK TABLE secrets`) // which the next migration reads
	time.AfterFunc(4*time.Second, func() { _ = slow.Rollback() })
	store.Patience = 2 * time.Second
	address, err := url.Parse(store.URL)
	must(t, err)
	address.RawQuery += "&statement_timeout=2000&idle_in_transaction_session_timeout=2000"
	store.URL = address.String()
	began := time.Now()
	if wantWhole(t, store); time.Since(began) < 3*time.Second {
		t.Error("the migration did not have to wait")
	}
}

func TestPlaceHoldsNoPassword(t *testing.T) {
	got := db.Options{URL: "postgres://me:hunter2@127.0.0.1:5433/blog?password=hunter2"}.Place()
	if want := `the PostgreSQL database "blog" on 127.0.0.1:5433`; got != want {
		t.Errorf("got %s", got)
	}
}
