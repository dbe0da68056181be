package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"
)

// jobs times what else users call, once each, beside a server on the large store.
// Every input grows with --stored, so two runs show how each job scales.
type jobs struct {
	*bench
	server *target
	err    error // the first failure; later steps do nothing
}

func (b *bench) measureJobs(ctx context.Context, server *target) error {
	j, large := &jobs{bench: b, server: server}, server.own
	empty := func(name string) *postern {
		return &postern{binary: b.Postern, dir: filepath.Join(b.scratch, name), settings: boundlessQueue}
	}
	printHead(fmt.Sprintf("Other jobs, with %d stored", b.Stored), "Time, ms", "Peak MiB")

	j.timeRequests(ctx)
	content := j.input(b.writeContent(b.Stored / 100))
	j.command(ctx, fmt.Sprintf("catalog sync, %d pages", b.Stored/100), large, "catalog", "sync", content)
	j.command(ctx, "export", large, "export", filepath.Join(b.scratch, "exported"))
	j.timeCatalogCalls(ctx)
	j.command(ctx, fmt.Sprintf("scan, %d MB", b.Stored/20_000), large, "scan", j.input(b.writeProse(b.Stored*50)))
	j.command(ctx, fmt.Sprintf("import, %d comments", b.Stored/5), empty("imported"), "import", j.input(b.writeExport(pages("/old/", b.Stored/50))))
	backup := filepath.Join(b.scratch, "backup")
	j.command(ctx, "backup", large, "backup", backup)
	j.command(ctx, "restore", empty("restored"), "restore", backup)
	ids, err := large.newest(ctx, b.Stored/100)
	j.err = errors.Join(j.err, err)
	j.command(ctx, fmt.Sprintf("queue reject, %d ids", len(ids)), large, append([]string{"queue", "reject"}, ids...)...)
	return j.err
}

func (j *jobs) input(path string, err error) string {
	j.err = errors.Join(j.err, err)
	return path
}

// command runs Postern, and reports the time under the label.
func (j *jobs) command(ctx context.Context, label string, p *postern, args ...string) {
	if j.err != nil {
		return
	}
	var output strings.Builder
	cmd := p.command(ctx, args...)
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
			} else {
				fmt.Printf("| %s | %.0f | %s |\n", label, milliseconds(time.Since(start)), reading(peak))
			}
			return
		case <-time.After(10 * time.Millisecond):
		}
	}
}
