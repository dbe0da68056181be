package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	_ "github.com/lib/pq"
	"github.com/valyala/fasthttp"
	_ "modernc.org/sqlite"
)

// postern is one installation. It trusts the benchmark as its proxy, and has no other setting but these.
type postern struct {
	*child
	binary, dir, databaseURL string
	settings                 []string    // variables, since an older version would refuse a flag that it lacks
	browser                  http.Client // holds the console's session
}

// boundlessQueue lets any number of posts wait, and asks none for a proof of work.
var boundlessQueue = []string{"POSTERN_MAX_PENDING=100000000", "POSTERN_CHALLENGE_ABOVE=50000000"}

func (p *postern) command(ctx context.Context, args ...string) *exec.Cmd {
	store := []string{"--data", p.dir, "--database-url=" + p.databaseURL, "--trusted-proxy", "127.0.0.1"}
	cmd := exec.CommandContext(ctx, p.binary, slices.Concat(args, store)...)
	cmd.Env = append(os.Environ(), p.settings...)
	return cmd
}

func (p *postern) start() (err error) {
	p.child, err = startChild(p.command(context.Background(), "serve", "--log-level", "error"), "--listen")
	return err
}

func (p *postern) cli(ctx context.Context, command ...string) (string, error) {
	return p.cliWithInput(ctx, "", command...)
}

func (p *postern) cliWithInput(ctx context.Context, input string, command ...string) (string, error) {
	cmd := p.command(ctx, command...)
	cmd.Stdin = strings.NewReader(input)
	out, err := cmd.Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("postern %s: %s", command[0], failed.Stderr)
	}
	return string(out), err
}

func (*postern) post(r *fasthttp.Request, page, text string) {
	postJSON(r, "/submit", `{"name":"visitor","page":"`, page, `","text":"`, text, `"}`)
}

func (*postern) read(r *fasthttp.Request, page string) { r.SetRequestURI("/thread?page=" + page) }

func (*postern) accepted() int { return fasthttp.StatusAccepted }

// openStore goes to the driver, since Postern's own opener would upgrade an older version's store.
func (p *postern) openStore() (*sql.DB, error) {
	if p.databaseURL != "" {
		return sql.Open("postgres", p.databaseURL)
	}
	return sql.Open("sqlite", filepath.Join(p.dir, "postern.db")+"?_pragma=busy_timeout(10000)")
}

func (p *postern) stored(ctx context.Context, _ []string) (n int, err error) {
	store, err := p.openStore()
	if err != nil {
		return 0, err
	}
	defer store.Close()
	err = store.QueryRowContext(ctx, `SELECT count(*) FROM submissions`).Scan(&n)
	return n, err
}

// pending returns the ids of the posts that wait for review, oldest first. With a
// signal, it returns only those that raised it.
func (p *postern) pending(ctx context.Context, signal string) ([]string, error) {
	list, err := p.cli(ctx, "queue", "list")
	var ids []string
	for line := range strings.Lines(list) {
		if id, rest, _ := strings.Cut(line, " "); strings.Contains(rest, signal) {
			ids = append(ids, strings.Clone(id))
		}
	}
	return ids, err
}

// newest returns the ids of the last n posts that wait for review.
func (p *postern) newest(ctx context.Context, n int) ([]string, error) {
	ids, err := p.pending(ctx, "")
	if err != nil {
		return nil, err
	}
	if len(ids) < n {
		return nil, fmt.Errorf("the queue lists %d posts, not %d or more", len(ids), n)
	}
	return slices.Clone(ids[len(ids)-n:]), nil
}

func (p *postern) decide(ctx context.Context, verdict string, ids []string) error {
	_, err := p.cli(ctx, append([]string{"queue", verdict}, ids...)...)
	return err
}

// load runs a command on an input that was just written, and gives the server time to notice.
func (p *postern) load(ctx context.Context, write func() (string, error), command ...string) error {
	path, err := write()
	if err == nil {
		_, err = p.cli(ctx, append(command, path)...)
		time.Sleep(2 * time.Second)
	}
	return err
}

// megabytes is the size of the data folder, with SQLite's logs, or of the PostgreSQL database, without its log.
func (p *postern) megabytes(ctx context.Context) (float64, error) {
	var size int64
	if p.databaseURL != "" {
		store, err := p.openStore()
		if err != nil {
			return 0, err
		}
		defer store.Close()
		err = store.QueryRowContext(ctx, `SELECT pg_database_size(current_database())`).Scan(&size)
		return float64(size) / 1e6, err
	}
	files, err := os.ReadDir(p.dir)
	for _, file := range files {
		if info, err := file.Info(); err == nil { // or else it was just removed
			size += info.Size()
		}
	}
	return float64(size) / 1e6, err
}
