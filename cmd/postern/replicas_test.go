//go:build linux

package main

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"postern/internal/account"
	"postern/internal/db"
	"postern/internal/db/dbtest"
	"postern/internal/testkit"
	"postern/moderation"
	"postern/ui/console"
)

// fleet is three processes on one PostgreSQL. Its gateway is nginx in front of them.
type fleet struct {
	*gateway
	replicas []*process
}

// startFleet starts the replicas at the same moment, on an empty database.
func startFleet(t *testing.T, store db.Options, flags ...string) *fleet {
	t.Helper()
	f, front := &fleet{}, testkit.FreeAddress(t)
	var upstreams []string
	for range 3 {
		store.Dir = t.TempDir()
		p := newProcess(t, store, append(flags, "--public-url", "http://"+front)...)
		if len(f.replicas) > 0 {
			p.logs = f.replicas[0].logs
		}
		f.replicas, upstreams = append(f.replicas, p), append(upstreams, strings.TrimPrefix(p.url, "http://"))
		p.launch()
	}
	for _, p := range f.replicas {
		p.ready()
	}
	// The test stands for many visitors, so here nginx believes its header.
	startNginx(t, front, upstreams, "", "set_real_ip_from 127.0.0.1; real_ip_header X-Forwarded-For;")
	through := *f.replicas[0].gateway
	through.url, f.gateway = "http://"+front, &through
	return f
}

// everywhere waits until a page holds some text on each replica.
func (f *fleet) everywhere(path, text string) {
	f.t.Helper()
	for _, p := range f.replicas {
		eventually(f.t, path+" shows "+text, func() bool { return strings.Contains(p.get(path).body, text) })
	}
}

func TestReplicasActAsOne(t *testing.T) {
	t.Parallel()
	for name, reach := range map[string]func(*testing.T, db.Options) db.Options{
		"direct":    func(_ *testing.T, store db.Options) db.Options { return store },
		"pgbouncer": startPgbouncer,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			receiver := startAlertReceiver(t)
			f := startFleet(t, reach(t, dbtest.Postgres(t)), receiver.flags...)
			var twice []int
			if must(t, f.db.Select(t.Context(), &twice, `SELECT version_id FROM postern_migrations GROUP BY 1 HAVING count(*) > 1`)); len(twice) > 0 {
				t.Errorf("migrations %v ran twice", twice)
			}
			id := f.wantOneQuota()
			f.wantOneGrant(id)
			f.wantOneSessionAndDecision(id)

			f.syncSample()
			f.everywhere("/llms.txt", "[Install]")
			for _, path := range []string{"/minisign.pub", "/manifest.json", "/manifest.json.minisig"} {
				want := f.get(path)
				wantReply(t, want, http.StatusOK)
				f.everywhere(path, want.body)
			}

			f.postAttempt(1)
			eventually(t, "the alert comes", func() bool { return receiver.String() != "" })
			l := startLoad(f.gateway)
			for range scale(3, 100) {
				l.progress()
			}
			time.Sleep(2 * alertPoll) // so that each replica has had its turn to send it again
			if l.check(); len(l.failures) > 0 {
				t.Errorf("requests failed: %v\n%s", l.failures, f.logs)
			}
			if got := receiver.String(); strings.Count(got, "postern.attempt") != 1 {
				t.Errorf("one attempt brought these alerts: %s", got)
			}
		})
	}
}

// wantOneQuota races one visitor's posts, and returns an accepted one.
func (f *fleet) wantOneQuota() (id moderation.ID) {
	statuses := map[int]int{}
	for _, r := range f.race(stranger()) {
		if statuses[r.status]++; r.status == http.StatusAccepted {
			id = f.store.IDOf(moderation.Receipt(r.field("receipt")))
		}
	}
	if statuses[http.StatusAccepted] != 3 || statuses[http.StatusTooManyRequests] == 0 || len(statuses) != 2 {
		f.t.Fatalf("racing posts got %v", statuses)
	}
	return id
}

func (f *fleet) wantOneGrant(id moderation.ID) {
	token := strings.TrimSpace(f.cli("grant", "create", "--task", "triage", "--submission", string(id)))
	for _, p := range f.replicas {
		p.assistant(token).expect("", "read_submission", fields{"id": id})
	}
	f.cli("grant", "stop")
	for _, p := range f.replicas {
		wantReply(f.t, p.do(http.MethodPost, "/agent/mcp", "{}", "Authorization", "Bearer "+token, "Content-Type", "application/json"), http.StatusUnauthorized)
	}
}

func (f *fleet) wantOneSessionAndDecision(id moderation.ID) {
	f.signInAs("ada", account.Admin)
	ada := f.formUser().signIn("ada", staffPassword)
	for _, p := range f.replicas {
		ada.g = p.gateway
		ada.visit("/submissions/" + string(id)).sees("Comment number")
	}

	f.everywhere("/thread?page=/p", "<form") // which each now has cached
	post, err := f.store.Get(f.t.Context(), nil, id)
	must(f.t, err)
	moderator := f.signIn(account.Moderator)
	var deciding sync.WaitGroup
	for _, p := range f.replicas { // check counts the audit rows of this post too
		deciding.Go(func() {
			there := staff{g: p.gateway, session: moderator.session}
			there.post("/decide", url.Values{"verdict": {"approve"}, "pick": {fmt.Sprintf("%s.%d.%s", id, post.Version, post.SHA256)}})
		})
	}
	deciding.Wait()
	f.everywhere("/thread?page=/p", post.Text().Reveal())

	before := *ada.cookies[console.SessionCookie]
	ada.fill("/sign-out")
	for _, p := range f.replicas {
		wantReply(f.t, p.get("/console/", "Cookie", before.Name+"="+before.Value), http.StatusSeeOther)
	}
}

func TestReplicasRollingRestartDropsNoRequest(t *testing.T) {
	t.Parallel()
	f := startFleet(t, dbtest.Postgres(t))
	l := startLoad(f.gateway) // nginx repeats none of its moderator's requests
	for range scale(1, 20) {
		for _, p := range f.replicas {
			l.progress()
			p.terminate()
			l.progress()
			p.launch()
			p.ready()
		}
	}
	if l.check(); len(l.failures) > 0 {
		t.Errorf("requests failed: %v\n%s", l.failures, f.logs)
	}
}

// startPgbouncer pools the store's connections, with only the mode changed from its defaults.
func startPgbouncer(t *testing.T, store db.Options) db.Options {
	t.Helper()
	address, err := url.Parse(store.URL)
	must(t, err)
	password, _ := address.User.Password()
	users := writeFile(t, "users", fmt.Sprintf("%q %q\n", address.User.Username(), password))
	server, port := address.Hostname(), address.Port()
	address.Host = testkit.FreeAddress(t)
	settings := writeFile(t, "pgbouncer.ini", fmt.Sprintf(`[databases]
* = host=%s port=%s
[pgbouncer]
pool_mode = transaction
listen_addr = 127.0.0.1
listen_port = %s
unix_socket_dir =
auth_type = trust
auth_file = %s
`, server, port, address.Port(), users))
	args := []string{settings}
	if os.Geteuid() == 0 { // which it refuses to stay
		args = append(args, "-u", "nobody")
		openToAll(t, users)
	}
	startDaemon(t, &transcript{}, exec.Command(testkit.Program(t, "pgbouncer"), args...)).await(t, listens(address.Host))
	return db.Options{URL: address.String()}
}
