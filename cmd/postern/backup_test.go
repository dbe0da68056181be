package main

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"

	"postern/internal/account"
	"postern/internal/audit"
	"postern/internal/db"
	"postern/internal/db/dbtest"
	"postern/internal/reader"
	"postern/moderation"
	"postern/moderation/triage"
)

// runOn runs a command on a store that nothing serves.
func runOn(t testing.TB, store db.Options, args ...string) (output string, status int) {
	var out transcript
	status = run(t.Context(), append(args, storeFlags(store)...), &stdio{nil, &out, &out})
	return out.String(), status
}

func mustRunOn(t testing.TB, store db.Options, args ...string) {
	t.Helper()
	if output, status := runOn(t, store, args...); status != 0 {
		t.Fatalf("postern %v: exit %d: %s", args, status, output)
	}
}

func TestARestoredInstallationCarriesOn(t *testing.T) {
	t.Parallel()
	eachGateway(t, func(t *testing.T, old *gateway) {
		admin := old.signIn(account.Admin)
		receipt := old.post(stranger(), fields{"text": "A remark about marmalade.", "page": "/jam"}).field("receipt")
		id := old.queue("pending")[0].ID
		old.cli("queue", "approve", id)
		export := remark42Export(t, 3)
		old.cli("import", export)
		old.cli("catalog", "sync", filepath.Dir(writeFile(t, "jam.md", "# Jam\n\nBoil it.\n")))
		must(t, old.triage.CatchUp(t.Context()))
		head, err := audit.Verify(t.Context(), old.db)
		must(t, err)
		file := filepath.Join(t.TempDir(), "backup")
		old.cli("backup", file)

		dbtest.EachStore(t, func(t *testing.T, store db.Options) {
			startGateway(t, store, nil).stop() // a store that was only started is empty
			mustRunOn(t, store, "restore", file)
			g := startGateway(t, store, nil, "--public-url", old.url)

			if got, want := g.queue("all"), old.queue("all"); len(want) != 4 || !reflect.DeepEqual(got, want) {
				t.Errorf("the queue is %v, want %v", got, want)
			}
			if got, err := audit.Verify(t.Context(), g.db); err != nil || !reflect.DeepEqual(got, head) {
				t.Errorf("the audit chain ends in %v (%v), want %v", got, err, head)
			}
			if g.store.IDOf(moderation.Receipt(receipt)) != moderation.ID(id) {
				t.Error("the receipt is lost")
			}
			if r := (&staff{g: g, session: admin.session}).get("/"); r.status != http.StatusOK {
				t.Errorf("the session is lost: %d", r.status)
			}
			for _, path := range []string{"/minisign.pub", "/manifest.json", "/manifest.json.minisig", "/llms-full.txt"} {
				if r := g.get(path); r.status != http.StatusOK || r.body != old.get(path).body {
					t.Errorf("%s differs: %d %s", path, r.status, r.body)
				}
			}
			if !strings.Contains(g.get("/thread?page=/jam").body, "marmalade") || !strings.Contains(g.cli("import", export), "0 new") {
				t.Error("the thread, or the record of what was imported, is lost")
			}
			found := func() int {
				must(t, g.triage.CatchUp(t.Context()))
				listing, err := g.triage.List(t.Context(), nil, triage.Query{Search: reader.New("marmalade")}, "", 10)
				must(t, err)
				return len(listing.Items)
			}
			before := found()
			g.post(stranger(), fields{"text": "More marmalade, please.", "page": "/jam"})
			if after := found(); before != 1 || after != 2 {
				t.Errorf("a search finds %d, and %d after a post", before, after)
			}
		})
	})
}

func TestRestoreRefusals(t *testing.T) {
	t.Parallel()
	dbtest.EachStore(t, func(t *testing.T, store db.Options) {
		g := startGateway(t, store, nil)
		file := filepath.Join(t.TempDir(), "backup")
		g.cli("backup", file)
		g.post(stranger(), fields{"text": "Written after the backup.", "page": "/"})
		whole, err := os.ReadFile(file)
		must(t, err)
		for want, args := range map[string][]string{
			"add --force":         {"restore", file},
			"a server is running": {"restore", file, "--force"},
			"truncated":           {"restore", writeFile(t, "cut", string(whole[:len(whole)-80])), "--force"},
		} {
			if output, status := runOn(t, store, args...); status != 1 || !strings.Contains(output, want) || len(g.queue("all")) != 1 {
				t.Errorf("exit %d: %s; want %q and no change", status, output, want)
			}
		}
		g.stop()
		mustRunOn(t, store, "restore", file, "--force")
		if left := g.queue("all"); len(left) != 0 {
			t.Errorf("a forced restore left %v", left)
		}
	})
	if output, status := runOn(t, dbtest.SQLite(t), "backup", filepath.Join(t.TempDir(), "backup")); status != 1 || !strings.Contains(output, "no store") {
		t.Errorf("a backup of nothing: exit %d: %s", status, output)
	}
}

func TestBackupBulkRejectAndPostsAtOnce(t *testing.T) {
	t.Parallel()
	eachGateway(t, func(t *testing.T, g *gateway) {
		post := func(n int) {
			if r, err := submit(g.url, stranger(), fields{"text": fmt.Sprint("Remark ", n), "page": "/"}); err != nil || r.status != http.StatusAccepted {
				t.Errorf("a post: %d %v", r.status, err)
			}
		}
		var posting sync.WaitGroup
		for n := range 200 {
			posting.Go(func() { post(n) })
		}
		posting.Wait()
		reject := []string{"queue", "reject"}
		for _, q := range g.queue("pending") {
			reject = append(reject, q.ID)
		}

		done := make(chan struct{})
		posting.Go(func() {
			for n := 0; ; n++ {
				select {
				case <-done:
					return
				default:
					post(n)
				}
			}
		})
		file := filepath.Join(t.TempDir(), "backup")
		var commands sync.WaitGroup
		for _, args := range [][]string{{"backup", file}, reject, {"import", remark42Export(t, 200)}} {
			commands.Go(func() {
				if _, stderr, status := g.try("", args...); status != 0 {
					t.Errorf("%s: exit %d: %s", args[0], status, stderr)
				}
			})
		}
		commands.Wait()
		close(done)
		posting.Wait()

		// The copy is of one moment: each decision in it has its audit row.
		store := dbtest.SQLite(t)
		mustRunOn(t, store, "restore", file)
		restored := dbtest.Open(t, store)
		var copied struct{ Rejected, Audited, Posts int }
		must(t, restored.Get(t.Context(), &copied, `SELECT
			(SELECT count(*) FROM submissions WHERE decided_by <> '') AS rejected,
			(SELECT count(*) FROM audit WHERE action = 'reject') AS audited,
			(SELECT count(*) FROM submissions) AS posts`))
		if _, err := audit.Verify(t.Context(), restored); err != nil || copied.Rejected != copied.Audited || copied.Posts < 200 || len(g.queue("rejected")) != 200 {
			t.Errorf("%+v; the audit chain: %v", copied, err)
		}
	})
}

func TestAnUnusedStoreReplacesNoBackupThatHasPosts(t *testing.T) {
	t.Parallel()
	used, stray, file := dbtest.SQLite(t), dbtest.SQLite(t), filepath.Join(t.TempDir(), "backup")
	mustRunOn(t, stray, "catalog", "sync", filepath.Dir(writeFile(t, "jam.md", "# Jam\n\nBoil it.\n")))
	mustRunOn(t, stray, "backup", file)
	mustRunOn(t, stray, "backup", file)
	mustRunOn(t, used, "import", remark42Export(t, 3))
	mustRunOn(t, used, "backup", file)
	var output transcript
	status := run(t.Context(), append([]string{"backup", file}, storeFlags(stray)...), &stdio{out: &output, err: &output})
	if posts := submissionsInFile(t.Context(), file); status != 1 || posts != 3 {
		t.Errorf("exit %d, and the backup has %d posts: %s", status, posts, &output)
	}
}

func BenchmarkBackupAndRestore100000(b *testing.B) {
	source, file := dbtest.SQLite(b), filepath.Join(b.TempDir(), "backup")
	mustRunOn(b, source, "import", remark42Export(b, 100_000))
	mustRunOn(b, source, "backup", file)
	b.Run("backup", func(b *testing.B) {
		for b.Loop() {
			mustRunOn(b, source, "backup", file)
		}
	})
	for name, fresh := range map[string]func(testing.TB) db.Options{"sqlite": dbtest.SQLite, "postgres": dbtest.Postgres} {
		b.Run("restore/"+name, func(b *testing.B) {
			for b.Loop() {
				mustRunOn(b, fresh(b), "restore", file)
			}
		})
	}
}
