package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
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

func (p *postern) stored(ctx context.Context, _ []string) (n int, err error) {
	d, err := db.Open(ctx, p.store)
	if err != nil {
		return 0, err
	}
	defer d.Close()
	err = d.Get(ctx, &n, `SELECT count(*) FROM submissions`)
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

// importThreads publishes comments on each of the spread pages: 1 to 19, 10 on average.
func (p *postern) importThreads(ctx context.Context, b *bench) error {
	file, err := os.Create(filepath.Join(b.scratch, "threads.jsonl"))
	if err != nil {
		return err
	}
	out := bufio.NewWriter(file)
	fmt.Fprintln(out, `{"version":1,"users":[],"posts":[]}`)
	n := 0
	for thread, page := range b.spread {
		for range 1 + thread%19 {
			n++
			fmt.Fprintf(out, `{"id":"%d","pid":"","text":%s,"user":{"name":"visitor"},"locator":{"site":"remark","url":"https://example.com%s"},"time":"2026-01-02T03:04:05Z"}`+"\n",
				n, b.text(n), page)
		}
	}
	if err := errors.Join(out.Flush(), file.Close()); err != nil {
		return err
	}
	_, err = p.cli(ctx, "import", file.Name())
	time.Sleep(2 * time.Second) // until the server has begun to index them
	return err
}

// syncCatalog gives the site 50 pages.
func (p *postern) syncCatalog(ctx context.Context, b *bench) error {
	dir := filepath.Join(b.scratch, "content")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	for i := range 50 {
		page := fmt.Sprintf("---\ntitle: Notes on subject %d\ndescription: What there is to know about subject %[1]d, in brief.\n---\n\n%s\n",
			i, strings.Repeat("A paragraph that the owner wrote.\n\n", 100))
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprintf("subject-%d.md", i)), []byte(page), 0o600); err != nil {
			return err
		}
	}
	_, err := p.cli(ctx, "catalog", "sync", dir)
	return err
}
