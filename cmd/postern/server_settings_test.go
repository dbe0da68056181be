package main

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"postern/internal/db"
	"postern/internal/db/dbtest"
	"postern/moderation"
)

// storeWithOldRejection stops a server, with those flags, that rejected a post a year ago.
func storeWithOldRejection(t *testing.T, store db.Options, flags ...string) {
	t.Helper()
	g := startGateway(t, store, func(in *installation) { in.now = func() time.Time { return time.Now().Add(-365 * day) } }, flags...)
	_, err := g.store.Decide(t.Context(), operator(), moderation.Rejected, g.pendingComment(comment(1)))
	must(t, err)
	g.stop()
}

func wantSwept(t *testing.T, store db.Options, rejected string, flags ...string) (stderr string) {
	t.Helper()
	stdout, stderr := succeedOn(t, store, append([]string{"sweep"}, flags...)...)
	wantAll(t, stdout, " "+rejected+" rejected posts")
	return stderr
}

func TestSweepKeepsTheServersRetention(t *testing.T) {
	t.Parallel()
	dbtest.EachStore(t, func(t *testing.T, store db.Options) {
		storeWithOldRejection(t, store, "--keep-rejected-days", "0")
		wantSwept(t, store, "0")
		wantSwept(t, store, "0", "--config", writeFile(t, "postern.toml", "keep-refused-days = 1"))

		backup, restored := filepath.Join(t.TempDir(), "backup"), dbtest.SQLite(t)
		succeedOn(t, store, "backup", backup)
		succeedOn(t, restored, "restore", backup)
		wantSwept(t, restored, "0")
		wantSwept(t, restored, "1", "--keep-rejected-days", "30")

		startGateway(t, store, nil).stop() // a server takes nothing from the last one
		wantSwept(t, store, "1")
	})
}

func TestSweepAfterAnUpgradeErasesOnlyAsTold(t *testing.T) {
	t.Parallel()
	dbtest.EachStore(t, func(t *testing.T, store db.Options) {
		storeWithOldRejection(t, store)
		dbtest.Raw(t, store).MustExec(`DELETE FROM server_settings; INSERT INTO server_settings VALUES ('served before the upgrade', 'true')`)
		wantAll(t, wantSwept(t, store, "0"), "--keep-rejected-days", "nothing is erased")
		if stderr := wantSwept(t, store, "1", "--keep-rejected-days", "30"); strings.Contains(stderr, "--keep-rejected-days") {
			t.Error(stderr)
		}
		_, stderr := succeedOn(t, store, "export", t.TempDir())
		wantAll(t, stderr, "does not know its --public-url")
	})
}

func TestCommandsActWithTheServersSettings(t *testing.T) {
	t.Parallel()
	dbtest.EachStore(t, func(t *testing.T, store db.Options) {
		g := startGateway(t, store, nil, "--public-url", "https://comments.example.com/c", "--origin", "https://blog.example.com",
			"--block-days", "7", "--config", writeFile(t, "postern.toml", "[[site]]\nname = 'shop'"))
		succeedOn(t, store, "catalog", "sync", onePage(t))
		exported := func(flags ...string) string {
			dir := t.TempDir()
			succeedOn(t, store, append([]string{"export", dir}, flags...)...)
			text, err := os.ReadFile(filepath.Join(dir, "catalog.json"))
			must(t, err)
			return string(text)
		}
		eventually(t, "the export is what the server sends", func() bool { return exported() == g.get("/c/catalog.json").body })
		wantAll(t, exported(), "https://comments.example.com/c/", "https://blog.example.com/")
		wantAll(t, exported("--public-url", "https://other.example"), "https://other.example/", "https://blog.example.com/")

		stdout, _ := succeedOn(t, store, "queue", "flag", string(g.pendingComment(comment(1)).ID))
		wantAll(t, stdout, "blocked for 7 days")
		succeedOn(t, store, "queue", "pause")
		if paused, err := g.store.Paused(t.Context(), nil); len(paused) != 2 {
			t.Errorf("paused %v: %v", paused, err)
		}
	})
}

func TestChecksFindTheServerFromTheStoreAlone(t *testing.T) {
	t.Parallel()
	store := dbtest.SQLite(t)
	g := startGateway(t, store, nil)
	var cli commands
	parse(&cli, append([]string{"doctor"}, storeFlags(store)...), &stdio{out: g.logs, err: g.logs})
	in, err := open(t.Context(), &cli.Settings, &stdio{err: g.logs}, toUse)
	must(t, err)
	must(t, in.close())
	if got := listenerURL(cli.Settings.Listen); got != g.url { // the checks below must call no other
		t.Fatalf("the server is at %s, not at %s", g.url, got)
	}

	receiver := startAlertReceiver(t)
	stdout, _ := succeedOn(t, store, append([]string{"doctor"}, receiver.flags[:slices.Index(receiver.flags, "--public-url")]...)...)
	wantAll(t, stdout, g.url+"/ leads to this installation")
	wantAll(t, receiver.String(), g.url+"/console/")
	succeedOn(t, store, "verify")
}

func TestScanNeedsAStoreThatIsInUse(t *testing.T) {
	t.Parallel()
	file := writeFile(t, "llms.txt", ownerAdvice)
	firstRelease := func(t *testing.T, store db.Options, key string) {
		dbtest.FirstRelease(t, store, 6).MustExec(`INSERT INTO secrets (name, value) VALUES ($1, $2)`, key, []byte(rand.Text()))
	}
	for name, c := range map[string]struct {
		fill   func(*testing.T, db.Options)
		passes bool
	}{
		"only synced":          {func(t *testing.T, s db.Options) { succeedOn(t, s, "catalog", "sync", onePage(t)) }, false},
		"imported":             {func(t *testing.T, s db.Options) { succeedOn(t, s, "import", writeFile(t, "a.json", oneComment)) }, true},
		"served":               {func(t *testing.T, s db.Options) { startGateway(t, s, nil).stop() }, true},
		"upgraded, not served": {func(t *testing.T, s db.Options) { firstRelease(t, s, "export signing") }, false},
		"upgraded, served":     {func(t *testing.T, s db.Options) { firstRelease(t, s, "fingerprint") }, true},
	} {
		t.Run(name, func(t *testing.T) {
			dbtest.EachStore(t, func(t *testing.T, store db.Options) {
				c.fill(t, store)
				backup, restored := filepath.Join(t.TempDir(), "backup"), dbtest.SQLite(t)
				succeedOn(t, store, "backup", backup)
				succeedOn(t, restored, "restore", backup)
				for _, store := range []db.Options{store, restored} {
					_, stderr, status := tryOn(t, store, "", "scan", file)
					if (status == 0) != c.passes || strings.Contains(stderr, "no server has run on it") == c.passes {
						t.Errorf("exit %d: %s", status, stderr)
					}
				}
			})
		})
	}
}
