package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"postern/internal/db"
	"postern/internal/db/dbtest"
)

// TestMain also puts this binary on PATH as "postern", for tests that need real processes.
func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"postern": main}) }

func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{Dir: "testdata/script"})
}

// transcript collects output from several goroutines.
type transcript struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (w *transcript) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.text.Write(p)
}

func (w *transcript) String() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.text.String()
}

// gateway is a whole Postern, served from the test's own process. It trusts
// loopback as a proxy, so a test picks its visitors with X-Forwarded-For.
type gateway struct {
	*server
	t     *testing.T
	url   string // of the listener
	flags []string
	logs  *transcript
	stop  func()
}

// eachGateway runs test against a fresh gateway on each database.
func eachGateway(t *testing.T, test func(t *testing.T, g *gateway), flags ...string) {
	t.Helper()
	dbtest.EachStore(t, func(t *testing.T, store db.Options) { test(t, startGateway(t, store, nil, flags...)) })
}

func storeFlags(store db.Options) []string {
	return []string{"--data", store.Dir, "--database-url=" + store.URL}
}

// startGateway serves the store. If adjust is set, it may swap the clock or the detectors.
func startGateway(t *testing.T, store db.Options, adjust func(*installation), flags ...string) *gateway {
	t.Helper()
	g := &gateway{t: t, logs: &transcript{}}
	g.flags = append(append(storeFlags(store), "--trusted-proxy", "127.0.0.1"), flags...)
	std := &stdio{out: g.logs, err: g.logs}
	var cli commands
	if command, _ := parse(&cli, append([]string{"serve", "--listen", "127.0.0.1:0"}, g.flags...), std); command == nil {
		t.Fatal(g.logs)
	}
	listener, err := listen(&cli.Settings)
	must(t, err)
	g.url = "http://" + listener.Addr().String()
	g.flags = append(g.flags, "--listen", listener.Addr().String())
	in, err := open(t.Context(), &cli.Settings, std, toServe)
	must(t, err)
	if adjust != nil {
		adjust(in)
	}
	g.server, err = newServer(t.Context(), in)
	must(t, err)

	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- g.serve(ctx, listener) }()
	g.stop = sync.OnceFunc(func() {
		testClient.CloseIdleConnections()
		cancel()
		must(t, <-done)
		must(t, in.close())
	})
	t.Cleanup(g.stop)
	return g
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// try runs a command with the gateway's settings, and returns its exit status too.
func (g *gateway) try(stdin string, args ...string) (stdout, stderr string, status int) {
	var out, errs transcript
	status = run(context.Background(), append(args, g.flags...), &stdio{strings.NewReader(stdin), &out, &errs})
	return out.String(), errs.String(), status
}

// cli runs a command that must succeed, and returns its output.
func (g *gateway) cli(args ...string) string {
	g.t.Helper()
	stdout, stderr, status := g.try("", args...)
	if status != 0 {
		g.t.Fatalf("postern %v: exit %d: %s%s", args, status, stdout, stderr)
	}
	return stdout
}

// queued is one line of "queue list --json".
type queued struct {
	ID, State, SHA256 string
	Signals           []string
}

func (g *gateway) queue(state string) []queued {
	g.t.Helper()
	var all []queued
	for line := range strings.Lines(g.cli("queue", "list", "--json", "--state", state)) {
		var q queued
		must(g.t, json.Unmarshal([]byte(line), &q))
		all = append(all, q)
	}
	return all
}

// reply is a whole HTTP response.
type reply struct {
	status int
	header http.Header
	body   string
}

// field returns a string member of a JSON body, such as "code" or "receipt".
func (r reply) field(name string) string {
	var members map[string]any
	_ = json.Unmarshal([]byte(r.body), &members)
	value, _ := members[name].(string)
	return value
}

var testClient = &http.Client{
	Timeout:       time.Minute,
	Transport:     &http.Transport{},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// send makes one request. Headers are names and values in turn.
func send(method, url, body string, headers ...string) (reply, error) {
	request, err := http.NewRequest(method, url, strings.NewReader(body))
	if err != nil {
		return reply{}, err
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Add(headers[i], headers[i+1])
	}
	if host := request.Header.Get("Host"); host != "" {
		request.Host = host
	}
	response, err := testClient.Do(request)
	if err != nil {
		return reply{}, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return reply{response.StatusCode, response.Header, string(text)}, err
}

func (g *gateway) do(method, path, body string, headers ...string) reply {
	g.t.Helper()
	r, err := send(method, g.url+path, body, headers...)
	must(g.t, err)
	return r
}

func (g *gateway) get(path string, headers ...string) reply {
	g.t.Helper()
	return g.do(http.MethodGet, path, "", headers...)
}

// fields is the body of a JSON post.
type fields map[string]any

func submit(url, from string, post fields, headers ...string) (reply, error) {
	body, err := json.Marshal(post)
	if err != nil {
		return reply{}, err
	}
	return send(http.MethodPost, url+"/submit", string(body),
		append([]string{"Content-Type", "application/json", "X-Forwarded-For", from}, headers...)...)
}

// post submits JSON from a visitor's address.
func (g *gateway) post(from string, post fields, headers ...string) reply {
	g.t.Helper()
	r, err := submit(g.url, from, post, headers...)
	must(g.t, err)
	return r
}

var strangers atomic.Uint32

// stranger returns a documentation address that no test has posted from.
func stranger() string {
	n := strangers.Add(1)
	return fmt.Sprintf("3fff:%x:%x::1", n>>16, n&0xffff)
}

// eventually waits for something that another process or a background job does.
func eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(45 * time.Second); !done(); time.Sleep(25 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never happened: %s", what)
		}
	}
}

// writeFile puts text into a fresh folder and returns the file's path.
func writeFile(t testing.TB, name, text string) string {
	t.Helper()
	path := t.TempDir() + "/" + name
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}
