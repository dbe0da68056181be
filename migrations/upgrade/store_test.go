package upgrade

// The only SQL of this package is here, and it runs on a release's schema alone.

import (
	"database/sql"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"postern/internal/db"
	"postern/internal/db/dbtest"
)

// connect opens a store without migrating it.
func connect(t *testing.T, store db.Options) *sql.DB {
	driver, source := "postgres", store.URL
	if store.URL == "" {
		driver, source = "sqlite", filepath.Join(store.Dir, "postern.db")
	}
	conn, err := sql.Open(driver, source)
	must(t, err)
	return conn
}

// copyStore copies a store that no server runs on, with SQLite's log as it was left.
func copyStore(t *testing.T, store db.Options) db.Options {
	if store.URL == "" {
		copied := dbtest.SQLite(t)
		must(t, os.Mkdir(copied.Dir, 0o700))
		must(t, os.CopyFS(copied.Dir, os.DirFS(store.Dir)))
		return copied
	}
	name := func(store db.Options) string {
		address, err := url.Parse(store.URL)
		must(t, err)
		return address.Path[1:]
	}
	copied := dbtest.Postgres(t)
	conn := connect(t, store)
	defer conn.Close()
	for _, statement := range []string{"DROP DATABASE " + name(copied), "CREATE DATABASE " + name(copied) + " TEMPLATE " + name(store)} {
		_, err := conn.Exec(statement)
		must(t, err)
	}
	return copied
}

// backdate turns an imported comment into one that was posted and approved on its date.
// Nothing else makes a post that is old enough to expire.
func backdate(in *installation, name string) {
	conn := connect(in.t, in.store)
	defer conn.Close()
	_, err := conn.Exec(`UPDATE submissions SET origin = 'form', fingerprint = 1, imported_at = 0, decided_at = created_at WHERE name = $1`, name)
	must(in.t, err)
}

// postAndEnd has a sender spend their quota, and ends the server at once. It tries again
// until the store is left with a post that is not indexed and, on SQLite, with a slot of
// that sender in the journal.
func postAndEnd(in *installation, signal os.Signal) spentQuota {
	for try := range 10 {
		spent := spentQuota{first: post{from: stranger(), text: fmt.Sprint("Last orders ", try)}}
		in.serve()
		spent.receipt = in.accept(spent.first)
		in.accept(post{from: spent.first.from, text: "Goodnight"})
		in.accept(post{from: spent.first.from, text: "Farewell"})
		in.stop(signal)

		store := in.store
		if store.URL == "" { // opening the store itself would tidy its log away
			store = copyStore(in.t, store)
		}
		var unindexed, journaled bool
		conn := connect(in.t, store)
		must(in.t, conn.QueryRow(`
			SELECT EXISTS (SELECT 1 FROM submissions WHERE NOT indexed),
			       EXISTS (SELECT 1 FROM quota_journal WHERE at <> 0 AND receipt = $1)`, spent.receipt).Scan(&unindexed, &journaled))
		must(in.t, conn.Close())
		if unindexed && (journaled || store.URL != "") {
			return spent
		}
	}
	in.t.Fatal("the server never ended with a post unindexed and a slot in its journal")
	return spentQuota{}
}
