package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"postern/internal/db"
)

// jobs times what else users call, once each, beside a server on the large store.
// Every input grows with --stored, so two runs show how each job scales.
type jobs struct {
	*bench
	server *target
	out    io.Writer
	err    error // the first failure; later steps do nothing
}

func (b *bench) measureJobs(ctx context.Context, out io.Writer) error {
	if b.Stored < 1000 {
		return errors.New("jobs need --stored 1000 or more")
	}
	server, err := b.startLarge(ctx)
	if err != nil {
		return err
	}
	j := &jobs{bench: b, server: server, out: out}
	large := server.protocol.(*postern)
	empty := func(name string) *postern {
		return &postern{binary: b.Postern, store: db.Options{Dir: filepath.Join(b.scratch, name)}}
	}
	fmt.Fprintf(out, "\n### Other jobs, with %d stored\n\n| | Time, ms | Peak MiB |\n|---|--:|--:|\n", b.Stored)

	j.timeRequests(ctx, large)
	content := j.input(b.writeContent(b.Stored / 100))
	j.command(ctx, fmt.Sprintf("catalog sync, %d pages", b.Stored/100), large, "catalog", "sync", content)
	j.command(ctx, "export", large, "export", filepath.Join(b.scratch, "exported"))
	j.timeCatalogCalls(ctx)
	j.command(ctx, fmt.Sprintf("scan, %d MB", b.Stored/20_000), large, "scan", j.input(b.writeProse(b.Stored*50)))
	j.command(ctx, fmt.Sprintf("import, %d comments", b.Stored/5), empty("imported"), "import", j.input(b.writeExport(pages("/old/", b.Stored/50))))
	backup := filepath.Join(b.scratch, "backup")
	j.command(ctx, "backup", large, "backup", backup)
	j.command(ctx, "restore", empty("restored"), "restore", backup)
	j.timeRejectAndErase(ctx, large)

	// A kept store goes back to having no catalog.
	j.command(ctx, "", large, "catalog", "sync", j.input(b.writeContent(1)), "--force")
	return j.err
}

func (j *jobs) input(path string, err error) string {
	j.err = errors.Join(j.err, err)
	return path
}

// command runs Postern, and reports the time under the label unless that is empty.
func (j *jobs) command(ctx context.Context, label string, p *postern, args ...string) {
	if j.err != nil {
		return
	}
	var output strings.Builder
	cmd := exec.CommandContext(ctx, p.binary, p.args(args...)...)
	cmd.Stdout, cmd.Stderr = &output, &output
	start := time.Now()
	if j.err = cmd.Start(); j.err != nil {
		return
	}
	done := make(chan error)
	go func() { done <- cmd.Wait() }()
	for peak := 0.0; ; peak = max(peak, pid(cmd.Process.Pid).mebibytes("VmHWM")) {
		select {
		case err := <-done:
			if err != nil {
				j.err = fmt.Errorf("postern %s: %w: %.300s", args[0], err, output.String())
			} else if label != "" {
				fmt.Fprintf(j.out, "| %s | %.0f | %s |\n", label, milliseconds(time.Since(start)), reading(peak))
			}
			return
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// timeRejectAndErase rejects a hundredth of the store, then erases a tenth of those while
// a visitor posts. The retention sweep deletes in the same steps.
func (j *jobs) timeRejectAndErase(ctx context.Context, large *postern) {
	if j.err != nil {
		return
	}
	n := j.Stored / 100
	ids, err := large.newest(ctx, n)
	j.err = err
	j.server.pid.settle(ctx)
	j.command(ctx, fmt.Sprintf("queue reject, %d ids", n), large, append([]string{"queue", "reject"}, ids...)...)
	honest := j.posts(j.server, freshPages(1))
	honest.connections, honest.pause, honest.duration = 1, 20*time.Millisecond, time.Hour
	posting, stop := context.WithCancel(ctx)
	defer stop()
	r, err := beside(honest, func(context.Context) error {
		defer stop()
		j.command(ctx, fmt.Sprintf("erase, %d ids", n/10), large, append([]string{"erase"}, ids[:len(ids)/10]...)...)
		return j.err
	})(posting)
	if j.err = err; err == nil {
		fmt.Fprintf(j.out, "| a post during it, p99 | %.0f | |\n", milliseconds(r.percentile(99)))
	}
}
