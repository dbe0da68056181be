// Package dbtest gives tests a fresh store on each database. Only tests import it.
//
// PostgreSQL is the server named by POSTERN_TEST_DATABASE_URL, or else a cluster
// that the test binary starts for itself.
package dbtest

import (
	"crypto/rand"
	"database/sql"
	"net/url"
	"os"
	"strings"
	"testing"

	"postern/internal/db"
)

// Each runs test once on SQLite and once on PostgreSQL, each time on an empty store.
func Each(t *testing.T, test func(t *testing.T, d *db.DB)) {
	t.Helper()
	EachStore(t, func(t *testing.T, store db.Options) { test(t, Open(t, store)) })
}

// EachStore is Each for tests that open the store themselves, or more than once.
func EachStore(t *testing.T, test func(t *testing.T, store db.Options)) {
	t.Helper()
	t.Run("sqlite", func(t *testing.T) { test(t, SQLite(t)) })
	t.Run("postgres", func(t *testing.T) { test(t, Postgres(t)) })
}

// Open opens a store, and closes it with the test.
func Open(t testing.TB, store db.Options) *db.DB {
	t.Helper()
	d, err := db.Open(t.Context(), store)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = d.Close() })
	return d
}

// SQLite names a store in an empty folder.
func SQLite(t testing.TB) db.Options { return db.Options{Dir: t.TempDir() + "/data"} }

// Postgres creates an empty database, and drops it with the test.
func Postgres(t testing.TB) db.Options {
	t.Helper()
	server := os.Getenv("POSTERN_TEST_DATABASE_URL")
	if server == "" {
		server = sharedCluster(t)
	}
	address, err := url.Parse(server)
	if err != nil {
		t.Fatal(err)
	}
	name := "postern_test_" + strings.ToLower(rand.Text())
	administer(t, server, "CREATE DATABASE "+name)
	t.Cleanup(func() { administer(t, server, "DROP DATABASE "+name+" WITH (FORCE)") })
	address.Path = "/" + name
	return db.Options{Dir: t.TempDir() + "/data", URL: address.String()}
}

func administer(t testing.TB, server, statement string) {
	t.Helper()
	conn, err := sql.Open("postgres", server)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	if _, err := conn.Exec(statement); err != nil {
		t.Fatal(err)
	}
}
