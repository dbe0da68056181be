//go:build linux

package main

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"postern/internal/db"
	"postern/internal/db/dbtest"
	"postern/moderation"
)

func TestFaultKillLosesNothingAcknowledged(t *testing.T) {
	t.Parallel()
	dbtest.EachStore(t, func(t *testing.T, store db.Options) {
		t.Parallel()
		p := startProcess(t, store)
		l := startLoad(p.gateway)
		for round := range scale(4, 100) {
			l.progress()
			time.Sleep(rand.N(100 * time.Millisecond))
			p.kill()
			if round%4 == 0 { // and once more while it starts or recovers
				p.launch()
				time.Sleep(rand.N(80 * time.Millisecond))
				p.kill()
			}
			p.launch()
			p.ready()
		}
		l.progress()
		l.check()
	})
}

// warm publishes an export and a comment, and reads them so that they are cached.
func (p *process) warm() {
	p.t.Helper()
	p.syncSample()
	receipt := p.post(stranger(), fields{"page": "/warm", "text": "Published before the fault."}).field("receipt")
	p.cli("queue", "approve", string(p.store.IDOf(moderation.Receipt(receipt))))
	eventually(p.t, "the comment shows", func() bool { return strings.Contains(p.get("/thread?page=/warm").body, "before the fault") })
	time.Sleep(time.Second) // in which the server hears of the approval, and drops what it had cached
	p.get("/thread?page=/warm")
}

// postDraft sends a browser's form.
func (g *gateway) postDraft(text string) reply {
	g.t.Helper()
	return g.do(http.MethodPost, "/submit", url.Values{"page": {"/warm"}, "text": {text}}.Encode(),
		"Content-Type", "application/x-www-form-urlencoded", "Accept", "text/html", "X-Forwarded-For", stranger())
}

// wantDegraded checks what a server still does while it cannot write.
func (p *process) wantDegraded() {
	p.t.Helper()
	start := time.Now()
	var refusal reply
	eventually(p.t, "a post is refused", func() bool {
		refusal = p.postDraft("A draft to keep, " + stranger()[5:])
		return refusal.status != http.StatusSeeOther
	})
	p.t.Logf("a post was refused after %v", time.Since(start).Round(time.Millisecond))
	wantReply(p.t, refusal, http.StatusServiceUnavailable, "A draft to keep")
	if refusal.header.Get("Retry-After") == "" {
		p.t.Error("the refusal has no Retry-After")
	}
	wantReply(p.t, p.get("/llms.txt"), http.StatusOK, "[Install]")
	wantReply(p.t, p.get("/thread?page=/warm"), http.StatusOK, "before the fault")
	wantReply(p.t, p.get("/healthz"), http.StatusOK)
}

func TestFaultFullDisk(t *testing.T) {
	t.Parallel()
	p := startProcess(t, dbtest.SQLite(t))
	p.warm()
	l := startLoad(p.gateway)
	for range scale(1, 10) {
		l.progress()
		p.limit("fsize", "4096") // every later write to the store fails
		p.wantDegraded()
		p.limit("fsize", "unlimited")
	}
	l.progress()
	l.check()
}

func TestFaultPostgresCrashes(t *testing.T) {
	t.Parallel()
	cluster := dbtest.StartCluster(t)
	wire, store := startWire(t, cluster.URL)
	p := startProcess(t, store)
	p.warm()
	l := startLoad(p.gateway)
	for range scale(1, 10) {
		l.progress()
		before := p.postmasterStart()
		must(t, cluster.Crash())
		eventually(t, "PostgreSQL is back", func() bool { now := p.postmasterStart(); return now != "" && now != before })
	}
	l.progress()
	wire.down.Store(true)
	p.wantDegraded()
	wantReply(t, p.get("/readyz"), http.StatusServiceUnavailable)
	wire.down.Store(false)
	l.progress()
	l.check()
}

func (p *process) postmasterStart() (start string) {
	_ = p.db.Get(p.t.Context(), &start, `SELECT CAST(pg_postmaster_start_time() AS TEXT)`) // empty while it is down
	return start
}

func TestFaultPostgresGoesSilent(t *testing.T) {
	t.Parallel()
	wire, store := startWire(t, dbtest.Postgres(t).URL)
	p := startProcess(t, store)
	p.warm()
	l := startLoad(p.gateway)
	l.progress()
	wire.silent.Store(true)
	p.wantDegraded()
	wantReply(t, p.get("/readyz"), http.StatusServiceUnavailable)

	// Were each of these to wait out a time-out in turn, they would outlast the client.
	var readers sync.WaitGroup
	for n := range 200 {
		readers.Go(func() {
			if r, err := send(http.MethodGet, fmt.Sprint(p.url, "/thread?page=/cold", n), ""); r.status != http.StatusServiceUnavailable {
				t.Errorf("a thread that was not cached got %d, %v", r.status, err)
			}
		})
	}
	readers.Wait()
	p.wantDegraded()

	wire.silent.Store(false)
	start := time.Now()
	l.progress()
	t.Logf("recovered after %v", time.Since(start).Round(time.Millisecond))
	wantReply(t, p.get("/readyz"), http.StatusOK)
	l.stop()
	p.db = dbtest.Open(t, store) // the test's own connections were cut too
	var err error
	p.store, err = moderation.Open(t.Context(), p.db, p.moderationOptions())
	must(t, err)
	l.check()
}

// wire relays to PostgreSQL. A connection that meets silence is never heard from
// again at either end, as when a firewall forgets it. While down, it hangs up.
type wire struct{ silent, down atomic.Bool }

func startWire(t *testing.T, database string) (*wire, db.Options) {
	t.Helper()
	address, err := url.Parse(database)
	must(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	w, server := &wire{}, address.Host
	relay := func(to, from net.Conn) {
		defer to.Close()
		for buffer := make([]byte, 32<<10); ; {
			n, err := from.Read(buffer)
			if w.silent.Load() {
				<-t.Context().Done()
				return
			}
			if err != nil || w.down.Load() {
				return
			}
			_, _ = to.Write(buffer[:n]) // the other direction's read fails too
		}
	}
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			if far, err := net.Dial("tcp", server); err != nil {
				_ = near.Close()
			} else {
				go relay(near, far)
				go relay(far, near)
			}
		}
	}()
	address.Host = listener.Addr().String()
	return w, db.Options{Dir: t.TempDir(), URL: address.String()}
}

func TestFaultSIGTERMFinishesWhatWasAccepted(t *testing.T) {
	t.Parallel()
	dbtest.EachStore(t, func(t *testing.T, store db.Options) {
		t.Parallel()
		p := startProcess(t, store, "--drain", "2s")
		address := strings.TrimPrefix(p.url, "http://")
		conn, err := net.Dial("tcp", address)
		must(t, err)
		defer conn.Close()
		const body = `{"page":"/p","text":"Begun before the signal."}`
		_, err = fmt.Fprintf(conn, "POST /submit HTTP/1.1\r\nHost: postern\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s", len(body), body[:9])
		must(t, err)

		must(t, p.Process.Signal(syscall.SIGTERM))
		eventually(t, "the server says that it drains", func() bool { return p.get("/readyz").field("code") == "draining" })
		wantReply(t, p.post(stranger(), comment(1)), http.StatusAccepted)
		eventually(t, "the port closes", func() bool { _, err := send(http.MethodGet, p.url+"/healthz", ""); return err != nil })

		_, err = io.WriteString(conn, body[9:])
		must(t, err)
		response, err := http.ReadResponse(bufio.NewReader(conn), nil)
		must(t, err)
		defer response.Body.Close()
		p.endsWell()
		if stored := p.queue("pending"); response.StatusCode != http.StatusAccepted || !response.Close || len(stored) != 2 {
			t.Errorf("got %s with headers %v, and %d posts are stored", response.Status, response.Header, len(stored))
		}
	})
}
