package dbtest

import (
	"database/sql"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"postern/internal/testkit"
)

// supervise makes a cluster and runs it until standard input closes, which also
// happens when the test binary is killed. Each line of input restarts the server
// as if it had crashed.
const supervise = `
	set -e
	dir=$(mktemp -d)
	cd "$dir"
	trap '"$1/pg_ctl" -D db -m immediate stop; rm -rf "$dir"' EXIT
	"$1/initdb" -D db -U postgres -A trust -E UTF8 --no-locale --no-sync
	"$1/pg_ctl" -D db -l log -o "-p $2 -k '' -c listen_addresses=127.0.0.1 -c max_connections=300 -c fsync=$3" start
	while read -r line; do "$1/pg_ctl" -D db -l log -m immediate restart; done`

// Cluster is a PostgreSQL server that belongs to one test binary.
type Cluster struct {
	URL     string
	Address string
	control io.WriteCloser
}

// shared serves all the tests of one binary, and ends with it.
var shared struct {
	sync.Mutex
	cluster *Cluster
}

func sharedCluster(t testing.TB) string {
	t.Helper()
	shared.Lock()
	defer shared.Unlock()
	if shared.cluster == nil {
		shared.cluster = startCluster(t, "off")
	}
	return shared.cluster.URL
}

// StartCluster starts a server for a test that needs to crash one.
func StartCluster(t testing.TB) *Cluster {
	t.Helper()
	c := startCluster(t, "on")
	t.Cleanup(func() { _ = c.control.Close() })
	return c
}

// Crash stops the server without warning and starts it again. It does not wait.
func (c *Cluster) Crash() error {
	_, err := io.WriteString(c.control, "\n")
	return err
}

func startCluster(t testing.TB, fsync string) *Cluster {
	t.Helper()
	initdb, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb") // Debian keeps it off PATH
	if len(initdb) == 0 {
		initdb = []string{testkit.Program(t, "initdb")}
	}
	address := testkit.FreeAddress(t)
	_, port, _ := net.SplitHostPort(address)
	args := []string{"sh", "-c", supervise, "sh", filepath.Dir(initdb[len(initdb)-1]), port, fsync}
	if os.Geteuid() == 0 { // PostgreSQL refuses to run as root
		args = append([]string{"runuser", "-u", "nobody", "--", "env", "TMPDIR=/tmp"}, args...)
	}
	cmd := exec.Command(args[0], args[1:]...)
	control, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	go func() { _ = cmd.Wait() }()

	c := &Cluster{URL: "postgres://postgres@" + address + "/postgres?sslmode=disable", Address: address, control: control}
	conn, err := sql.Open("postgres", c.URL)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		if err = conn.Ping(); err == nil {
			return c
		}
		if time.Now().After(deadline) {
			t.Fatalf("PostgreSQL did not start: %v", err)
		}
	}
}
