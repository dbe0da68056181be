//go:build linux

package main

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/netip"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"postern/internal/db/dbtest"
)

const memoryCapMiB = 256

// startLean runs an ordinary build, since the race detector multiplies memory. It asks
// for no proof of work, since storing a flood takes more memory than refusing it.
func startLean(t *testing.T) *process {
	t.Helper()
	p := newProcess(t, dbtest.SQLite(t), "--challenge-above", "2000000", "--max-pending", "4000000")
	p.program = t.TempDir() + "/postern"
	build := exec.Command("go", "build", "-race=false", "-o", p.program, ".")
	build.Stderr = os.Stderr
	must(t, build.Run())
	p.launch()
	p.ready()
	return p
}

// wantHonestPost posts on a new connection, as a visitor does.
func (p *process) wantHonestPost() {
	p.t.Helper()
	wantReply(p.t, p.post(stranger(), fields{"page": "/honest", "text": "Thank you, that fixed my build."}, "Connection", "close"), http.StatusAccepted)
}

// loiter opens connections that send the opening and then a byte now and then,
// if they drip. Each comes back when it is closed, until leave is called.
func (p *process) loiter(connections int, opening string, drips bool) (leave func()) {
	var opened, ended sync.WaitGroup
	gone := make(chan struct{})
	for range connections {
		opened.Add(1)
		first := sync.OnceFunc(opened.Done)
		ended.Go(func() {
			var conn net.Conn
			for open := false; ; {
				var err error
				if !open {
					if conn, err = net.Dial("tcp", strings.TrimPrefix(p.url, "http://")); err == nil {
						_, err = io.WriteString(conn, opening)
					}
				} else if drips {
					_, err = io.WriteString(conn, "a")
				}
				if open = err == nil; !open && conn != nil {
					_ = conn.Close()
				}
				first()
				select {
				case <-time.After(time.Second + rand.N(2*time.Second)):
				case <-gone:
					if open {
						_ = conn.Close()
					}
					return
				}
			}
		})
	}
	leave = sync.OnceFunc(func() { close(gone); ended.Wait() })
	p.t.Cleanup(leave)
	opened.Wait()
	return leave
}

// flood sends posts that are all unlike, each from an address of its own, and counts the answers.
func (p *process) flood(posts int) map[int]int {
	var sent atomic.Int64
	var mu sync.Mutex
	var senders sync.WaitGroup
	statuses := map[int]int{}
	for range 64 {
		senders.Go(func() {
			var conn net.Conn
			var answers *bufio.Reader
			for n := sent.Add(1); n <= int64(posts); n = sent.Add(1) {
				if conn == nil {
					var err error
					if conn, err = net.Dial("tcp", strings.TrimPrefix(p.url, "http://")); err != nil {
						p.t.Error(err)
						return
					}
					defer conn.Close()
					answers = bufio.NewReader(conn)
				}
				// Each is in a /48 of its own, within the documentation prefix.
				from := netip.AddrFrom16([16]byte{0x3f, 0xff, 0x08, byte(n >> 16), byte(n >> 8), byte(n), 15: 1})
				body := fmt.Sprintf(`{"page":"/flood/%d","text":"Offer %x and %x, only %x"}`, n%1000, rand.Uint32(), rand.Uint32(), n)
				fmt.Fprintf(conn, "POST /submit HTTP/1.1\r\nHost: postern\r\nX-Forwarded-For: %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s", from, len(body), body)
				status := 0
				if response, err := http.ReadResponse(answers, nil); err != nil {
					conn = nil
				} else {
					status, _ = response.StatusCode, response.Body.Close()
				}
				mu.Lock()
				statuses[status]++
				mu.Unlock()
			}
		})
	}
	senders.Wait()
	return statuses
}

func TestFaultCrowdsStayWithinTheMemoryCap(t *testing.T) {
	t.Parallel()
	p := startLean(t)
	within := func(what string) {
		t.Helper()
		peak := p.peakMiB()
		t.Logf("peak %d MiB after %s", peak, what)
		if peak > memoryCapMiB {
			t.Errorf("that is over %d MiB", memoryCapMiB)
		}
	}
	head := "POST /submit HTTP/1.1\r\nHost: postern\r\nContent-Type: application/json\r\nCookie: " + strings.Repeat("a", 15_000)
	body := func(declared, sent int) string {
		return fmt.Sprintf("%s\r\nContent-Length: %d\r\n\r\n%s", head, declared, strings.Repeat("a", sent))
	}
	for _, crowd := range []struct {
		name        string
		connections int
		opening     string
		drips       bool
	}{
		{"idle", 2000, "", false},
		{"dripping a header", 2000, head, true},
		{"dripping a body from its start", 2000, body(65_000, 1), true},
		{"dripping a body near its end", 2000, body(65_000, 64_000), true},
		{"dripping a chunk", 2000, head + "\r\nTransfer-Encoding: chunked\r\n\r\nfde8\r\n", true},
		{"idle after a large request", 2000, body(65_000, 65_000), false},
		{"dripping a small body", 4000, "POST /submit HTTP/1.1\r\nHost: postern\r\nContent-Length: 16000\r\n\r\n", true},
	} {
		leave := p.loiter(crowd.connections, crowd.opening, crowd.drips)
		for range scale(1, 12) {
			time.Sleep(time.Duration(scale(200, 1000)) * time.Millisecond)
			p.wantHonestPost()
		}
		leave()
		within(fmt.Sprint(crowd.connections, " connections, ", crowd.name))
	}

	leave := p.loiter(2000, body(65_000, 64_000), true)
	posts, start := scale(10_000, 1_000_000), time.Now()
	statuses := p.flood(posts)
	within(fmt.Sprintf("%d posts among 2000 dripping connections, in %v: %v", posts, time.Since(start).Round(time.Second), statuses))
	tally, err := p.store.Tally(t.Context(), nil)
	must(t, err)
	if statuses[http.StatusAccepted] == 0 || tally.Pending() < statuses[http.StatusAccepted] {
		t.Errorf("the store holds %+v", tally)
	}
	p.wantHonestPost()
	leave()
	p.terminate()
}

func TestFaultOutOfFileDescriptors(t *testing.T) {
	t.Parallel()
	p := startProcess(t, dbtest.SQLite(t))
	p.wantHonestPost()
	p.limit("nofile", "128")
	leave := p.loiter(300, "GET / HTTP/1.1\r\nHost: ", true)
	p.wantHonestPost()
	leave()
	p.terminate()
}
