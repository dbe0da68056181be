package db_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"postern/internal/db"
	"postern/internal/db/dbtest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func exec(t *testing.T, d *db.DB, query string, args ...any) {
	t.Helper()
	must(t, d.Write(t.Context(), func(tx *db.Tx) error {
		_, err := tx.Exec(t.Context(), query, args...)
		return err
	}))
}

func TestInsertAndListsKeepEveryValue(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d *db.DB) {
		ctx := t.Context()
		exec(t, d, `CREATE TABLE things (n BIGINT, word TEXT)`)
		words := []string{`a"b`, `c,d`, `{e}`, `\`, `NULL`, `ž $1 ?`}
		var rows [][]any
		for n := range 9001 { // several statements, the last one shorter
			rows = append(rows, []any{int64(n) - 1<<62, words[n%len(words)]})
		}
		must(t, d.Write(ctx, func(tx *db.Tx) error {
			added, err := tx.Insert(ctx, `INSERT INTO things (n, word) VALUES ...`, rows)
			if added != 9001 {
				t.Errorf("added %d rows", added)
			}
			return err
		}))

		var got []string
		must(t, d.Select(ctx, &got, `SELECT word FROM things WHERE word = ANY($2) AND n = ANY($1) ORDER BY n`,
			[]int64{-1 << 62, 1 - 1<<62, 2 - 1<<62, 3 - 1<<62, 4 - 1<<62, 5 - 1<<62}, words))
		if !slices.Equal(got, words) {
			t.Errorf("got %q", got)
		}
		var count int
		must(t, d.Get(ctx, &count, `SELECT count(*) FROM things WHERE n = ANY($1)`, []int64(nil)))
		if count != 0 {
			t.Errorf("an empty list matched %d rows", count)
		}
	})
}

func TestFailedWriteLeavesNothing(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d *db.DB) {
		ctx, refusal := t.Context(), errors.New("no")
		err := d.Write(ctx, func(tx *db.Tx) error {
			_, err := tx.Bump(ctx, "topic")
			return errors.Join(err, refusal)
		})
		if revision, _ := db.Revision(ctx, d, "topic"); !errors.Is(err, refusal) || db.Failed(err) || revision != 0 {
			t.Errorf("error %v, revision %d", err, revision)
		}
		exec(t, d, `DELETE FROM revisions`) // the writer is free again
	})
}

func TestLockOrdersWritersOfTwoProcesses(t *testing.T) {
	dbtest.EachStore(t, func(t *testing.T, store db.Options) {
		ctx := t.Context()
		replicas := []*db.DB{dbtest.Open(t, store), dbtest.Open(t, store)}
		exec(t, replicas[0], `CREATE TABLE counter AS SELECT 0 AS n`)
		var writers sync.WaitGroup
		for i := range 40 {
			writers.Go(func() {
				err := replicas[i%2].Write(ctx, func(tx *db.Tx) error {
					var n int
					if err := errors.Join(tx.Lock(ctx, int64(i%2), int64(1-i%2)), tx.Get(ctx, &n, `SELECT n FROM counter`)); err != nil {
						return err
					}
					_, err := tx.Exec(ctx, `UPDATE counter SET n = $1`, n+1)
					return err
				})
				if err != nil {
					t.Error(err)
				}
			})
		}
		writers.Wait()
		var n int
		must(t, replicas[0].Get(ctx, &n, `SELECT n FROM counter`))
		if n != 40 {
			t.Errorf("40 increments gave %d", n)
		}
	})
}

func TestConcurrentStartsMigrateOnceAndShareKeys(t *testing.T) {
	dbtest.EachStore(t, func(t *testing.T, store db.Options) {
		keys := make([][]byte, 5)
		var starts sync.WaitGroup
		for i := range keys {
			starts.Go(func() {
				d, err := db.Open(t.Context(), store)
				if err == nil {
					defer d.Close()
					keys[i], err = d.Secret(t.Context(), "key")
				}
				if err != nil {
					t.Error(err)
				}
			})
		}
		starts.Wait()
		if distinct := slices.CompactFunc(keys, bytes.Equal); len(distinct) != 1 || len(distinct[0]) != 32 {
			t.Errorf("keys: %x", distinct)
		}
		var repeats int
		must(t, dbtest.Open(t, store).Get(t.Context(), &repeats, `SELECT count(*) - count(DISTINCT version_id) FROM postern_migrations`))
		if repeats != 0 {
			t.Errorf("%d migrations ran twice", repeats)
		}
	})
}

func TestNewerSchemaIsRefused(t *testing.T) {
	dbtest.EachStore(t, func(t *testing.T, store db.Options) {
		exec(t, dbtest.Open(t, store), `INSERT INTO postern_migrations (version_id, is_applied) VALUES (9999, TRUE)`)
		if _, err := db.Open(t.Context(), store); err == nil || !strings.Contains(err.Error(), "run the newer release") {
			t.Errorf("got %v", err)
		}
	})
}

func TestErrorsQuoteNoValue(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, d *db.DB) {
		ctx := t.Context()
		exec(t, d, `INSERT INTO revisions (topic, revision) VALUES ($1, 1)`, "marker")
		for _, revision := range []any{1, "marker"} {
			err := d.Write(ctx, func(tx *db.Tx) error {
				_, err := tx.Exec(ctx, `INSERT INTO revisions (topic, revision) VALUES ($1, $2)`, "marker", revision)
				return err
			})
			if !db.Failed(err) || strings.Contains(err.Error(), "marker") {
				t.Errorf("got %v", err)
			}
		}
	})
	if _, err := db.Open(t.Context(), db.Options{URL: "postgres://me:hunter2@[bad/db"}); err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}

func TestWatchSeesOwnWritesAtOnceAndOthersSoon(t *testing.T) {
	dbtest.EachStore(t, func(t *testing.T, store db.Options) {
		ctx, cancel := context.WithCancel(t.Context())
		here, there := dbtest.Open(t, store), dbtest.Open(t, store)
		var refreshes atomic.Int32
		must(t, here.Watch(ctx, "topic", func(context.Context) error { refreshes.Add(1); return nil }))
		bump := func(d *db.DB, topic string) {
			must(t, d.Write(ctx, func(tx *db.Tx) error { _, err := tx.Bump(ctx, topic); return err }))
		}
		bump(here, "topic")
		bump(here, "another")
		if refreshes.Load() != 2 {
			t.Fatalf("%d refreshes, want one at the start and one for the write", refreshes.Load())
		}

		var polling sync.WaitGroup
		defer polling.Wait()
		defer cancel()
		polling.Go(func() { here.Poll(ctx, func(_ string, err error) { t.Error(err) }) })
		bump(there, "topic")
		for deadline := time.Now().Add(30 * time.Second); refreshes.Load() != 3; time.Sleep(10 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatal("the other process's write was never seen")
			}
		}
	})
}

func TestSQLiteIsDurableAndPrivate(t *testing.T) {
	store := db.Options{Dir: filepath.Join(t.TempDir(), "a b?c#d%")}
	d := dbtest.Open(t, store)
	var journal string
	var synchronous int
	must(t, d.Write(t.Context(), func(tx *db.Tx) error {
		return errors.Join(tx.Get(t.Context(), &journal, `PRAGMA journal_mode`), tx.Get(t.Context(), &synchronous, `PRAGMA synchronous`))
	}))
	if journal != "wal" || synchronous != 2 {
		t.Errorf("journal %s, synchronous %d", journal, synchronous)
	}
	for _, name := range []string{"", db.File, db.File + "-wal"} {
		info, err := os.Stat(filepath.Join(store.Dir, name))
		must(t, err)
		if runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%q has mode %v", name, info.Mode())
		}
	}
}

// As when a replica is cut off while it stores posts.
func TestASilentHolderGivesUpABriefLock(t *testing.T) {
	t.Parallel()
	d, ctx := dbtest.Open(t, dbtest.Postgres(t)), t.Context()
	err := d.Write(ctx, func(silent *db.Tx) error {
		must(t, silent.LockBriefly(ctx, 1))
		must(t, silent.Lock(ctx, 2))
		return d.Write(ctx, func(other *db.Tx) error {
			if _, err := other.Exec(ctx, `SET LOCAL lock_timeout = '15s'`); err != nil { // less than an ordinary lock's
				return err
			}
			must(t, other.Lock(ctx, 1))
			return nil
		})
	})
	if !db.Failed(err) {
		t.Errorf("the silent transaction ended with %v", err)
	}
}
