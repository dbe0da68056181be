package main

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"postern/internal/account"
	"postern/internal/db"
	"postern/internal/db/dbtest"
)

// wantFindings runs doctor with more flags, and returns what it said to fix.
func wantFindings(t *testing.T, flags []string, checks ...string) (fixes string) {
	t.Helper()
	var output transcript
	status := run(t.Context(), append([]string{"doctor", "--json"}, flags...), &stdio{out: &output, err: &output})
	var found []string
	for line := range strings.Lines(output.String()) {
		var d diagnosis
		if json.Unmarshal([]byte(line), &d) != nil || (d.Status == "ok") != (d.Fix == "") || strings.Contains(line, marker) {
			t.Errorf("doctor said %s", line)
		}
		if d.Status == "finding" {
			found, fixes = append(found, d.Check), fixes+d.Fix+"\n"
		}
	}
	if !slices.Equal(slices.Compact(found), checks) || status != min(len(checks), 1) {
		t.Errorf("exit %d with findings in %v, want %v:\n%s", status, found, checks, &output)
	}
	return fixes
}

func TestDoctorOnSQLite(t *testing.T) {
	t.Parallel()
	store := dbtest.SQLite(t)
	wantFindings(t, storeFlags(store), "database")
	if _, err := os.Stat(store.Dir); err == nil {
		t.Error("doctor made a store")
	}
	g := startGateway(t, store, nil)
	with := func(more ...string) []string { return slices.Concat(g.flags, more) }
	wantReply(t, g.post(stranger(), fields{"page": "/" + marker, "name": marker, "text": marker}), http.StatusAccepted)
	wantFindings(t, g.flags)
	wantAll(t, g.cli("doctor"), "leads to this installation", "note  accounts", "Fix: ")

	file := filepath.Join(store.Dir, db.File)
	must(t, os.Chmod(file, 0o644))
	wantAll(t, wantFindings(t, g.flags, "permissions"), "chmod 600")
	must(t, os.Chmod(file, 0o600))
	for text, findings := range map[string][]string{"max-chars = 300": nil, `smtp-password = "hunter2"`: {"permissions"}} {
		settings := writeFile(t, "postern.toml", text)
		must(t, os.Chmod(settings, 0o644))
		wantFindings(t, with("--config", settings), findings...)
	}

	wantFindings(t, with("--max-pending", "1"), "queue")
	wantFindings(t, with("--trusted-proxy", "0.0.0.0/0"), "proxy")
	wantFindings(t, with("--public-url", g.url+"/elsewhere"), "public URL")
	wantFindings(t, with("--public-url", startGateway(t, dbtest.SQLite(t), nil).url), "public URL")

	receiver := startAlertReceiver(t)
	alerting := receiver.flags[:slices.Index(receiver.flags, "--public-url")]
	wantFindings(t, with(alerting...))
	wantAll(t, receiver.String(), "postern.test")
	receiver.down.Store(true)
	wantFindings(t, with(alerting...), "alerts")

	g.signIn(account.Admin)
	g.execute(`UPDATE audit SET actor = 'someone else'`)
	wantFindings(t, g.flags, "audit chain")
}

func TestDoctorFindsADamagedFile(t *testing.T) {
	t.Parallel()
	store := dbtest.SQLite(t)
	g := startGateway(t, store, nil)
	g.post(stranger(), comment(1))
	var offset int64
	must(t, g.db.Get(t.Context(), &offset, `SELECT (rootpage - 1) * page_size FROM sqlite_schema, pragma_page_size WHERE name = 'quota'`))
	g.stop()
	file, err := os.OpenFile(filepath.Join(store.Dir, db.File), os.O_WRONLY, 0)
	must(t, err)
	_, err = file.WriteAt(make([]byte, 64), offset)
	must(t, errors.Join(err, file.Close()))
	wantAll(t, wantFindings(t, g.flags, "database"), "postern restore")
}

func TestDoctorFindsTheProxyMistake(t *testing.T) {
	t.Parallel()
	store := dbtest.SQLite(t)
	g := startGateway(t, store, func(in *installation) { in.settings.TrustedProxy, in.settings.Proxies = nil, nil })
	flags := append(storeFlags(store), "--listen", strings.TrimPrefix(g.url, "http://"))
	wantFindings(t, flags)
	g.post(stranger(), comment(1))
	wantAll(t, wantFindings(t, flags, "proxy"), "--trusted-proxy")

	// From the settings alone. The check is called by itself, since the whole of
	// doctor would go on to visit the public URL.
	g.execute(`DELETE FROM notices`)
	for _, listen := range []string{"127.0.0.1:8080", "0.0.0.0:8080"} {
		settings := *g.settings
		settings.Listen, settings.PublicURL, settings.TrustedProxy = listen, "https://comments.example.com", nil
		must(t, settings.Check())
		var got diagnosis
		must(t, (&installation{settings: &settings, db: g.db}).checkProxy(t.Context(), checkup{tell: func(d diagnosis) { got = d }}))
		if got.Status != "finding" || !strings.Contains(got.Fix, "--trusted-proxy") {
			t.Errorf("on %s: %+v", listen, got)
		}
	}
}

func TestDoctorFollowsNoRedirect(t *testing.T) {
	t.Parallel()
	g := startGateway(t, dbtest.SQLite(t), nil)
	front := httptest.NewServer(http.RedirectHandler(g.url+"/minisign.pub?"+marker, http.StatusFound))
	defer front.Close()
	wantFindings(t, append(g.flags, "--public-url", front.URL), "public URL")
}

func TestDoctorOnPostgres(t *testing.T) {
	t.Parallel()
	g := startGateway(t, db.Options{Dir: t.TempDir(), URL: dbtest.StartCluster(t).URL}, nil)
	wantFindings(t, g.flags)
	g.execute(`ALTER DATABASE postgres SET synchronous_commit = off`)
	wantAll(t, wantFindings(t, g.flags, "durability"), "synchronous_commit = on")
}

func TestDoctorFindsAndRepairsWhatIsDerived(t *testing.T) {
	t.Parallel()
	eachGateway(t, func(t *testing.T, g *gateway) {
		var always []string
		if g.db.Postgres() {
			always = []string{"durability"} // the tests' server does not sync
		}
		g.cli("queue", "approve", g.submitted(fields{"page": "/jam", "text": "A remark about marmalade."}))
		g.post(stranger(), comment(1))
		must(t, g.triage.CatchUp(t.Context()))
		wantFindings(t, g.flags, always...)

		g.execute(`UPDATE counters SET n = 40 WHERE name = 'approved'`)
		g.execute(`UPDATE threads SET comments = 0`)
		must(t, g.db.Derived().Write(t.Context(), func(tx *db.Tx) error {
			_, err := tx.Exec(t.Context(), `DELETE FROM triage_search`)
			return err
		}))
		wantAll(t, wantFindings(t, g.flags, append(always, "counts", "search")...), "--repair")

		wantFindings(t, append([]string{"--repair"}, g.flags...), always...)
		wantAll(t, g.signIn(account.Admin).get("/?state=all&q=marmalade").body, "A remark about")
		eventually(t, "the thread shows its comment", func() bool { return strings.Contains(g.get("/thread?page=/jam").body, "marmalade") })
	})
}
