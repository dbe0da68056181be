package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"github.com/valyala/fasthttp"

	"postern/internal/db"
)

// postern is one installation, with every setting at its default but the queue's cap.
type postern struct {
	*child
	binary string
	store  db.Options
}

func (p *postern) args(command ...string) []string {
	return append(command, "--data", p.store.Dir, "--database-url="+p.store.URL, "--trusted-proxy", "127.0.0.1", "--max-pending", "100000000")
}

func (p *postern) start() (err error) {
	p.child, err = startChild(p.binary, append(p.args("serve"), "--listen")...)
	return err
}

func (p *postern) cli(ctx context.Context, command ...string) (string, error) {
	out, err := exec.CommandContext(ctx, p.binary, p.args(command...)...).Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("postern %s: %s", command[0], failed.Stderr)
	}
	return string(out), err
}

func (*postern) post(r *fasthttp.Request, page, text string) {
	postJSON(r, "/submit", `{"name":"visitor","page":"`, page, `","text":`, text, `}`)
}

func (*postern) read(r *fasthttp.Request, page string) { r.SetRequestURI("/thread?page=" + page) }

func (*postern) accepted() int { return fasthttp.StatusAccepted }

func (p *postern) withStore(ctx context.Context, use func(*db.DB) error) error {
	d, err := db.Open(ctx, p.store)
	if err != nil {
		return err
	}
	return errors.Join(use(d), d.Close())
}

func (p *postern) stored(ctx context.Context, _ []string) (n int, err error) {
	err = p.withStore(ctx, func(d *db.DB) error { return d.Get(ctx, &n, `SELECT count(*) FROM submissions`) })
	return n, err
}

// newest returns the ids of the last n posts that wait for review.
func (p *postern) newest(ctx context.Context, n int) ([]string, error) {
	list, err := p.cli(ctx, "queue", "list", "--json")
	var ids []string
	for len(ids) < n && err == nil {
		list = strings.TrimSuffix(list, "\n")
		start := strings.LastIndexByte(list, '\n') + 1
		var line struct{ ID string }
		err = json.Unmarshal([]byte(list[start:]), &line)
		ids, list = append(ids, line.ID), list[:start]
	}
	return ids, err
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
