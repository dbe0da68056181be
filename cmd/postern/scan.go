package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime/debug"

	"postern/cmd/postern/internal/config"
	"postern/cmd/postern/internal/scan"
	"postern/moderation/overlap"
)

// In a large scan the heap is mostly the index, which has no pointers, so
// collecting often is cheap and nearly halves the memory.
const (
	largeScan     = 16 << 20
	scanGCPercent = 15
)

type scanCommand struct {
	Files []string `arg:"" name:"file" help:"Files, folders or http(s) URLs; - is standard input."`
	scan.Acceptance
	jsonOutput
}

func (c *scanCommand) Run(ctx context.Context, settings *config.Settings, std *stdio) error {
	accepted, err := c.Accepted()
	if err != nil {
		return err
	}
	in, err := open(ctx, settings, std, toUse)
	if err != nil {
		return err
	}
	defer in.close()
	if err := in.checkScannable(ctx); err != nil {
		return err
	}
	var files scan.Documents
	for _, name := range c.Files {
		if err := files.Add(ctx, name, std.in); err != nil {
			return err
		}
	}
	if files.Size > largeScan {
		defer debug.SetGCPercent(debug.SetGCPercent(scanGCPercent))
	}
	lines, allowed, err := in.scan(ctx, files, accepted, std)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(std.out)
	for _, line := range lines {
		if c.JSON {
			err = json.NewEncoder(out).Encode(line)
		} else {
			_, err = fmt.Fprintln(out, line)
		}
	}
	if err := errors.Join(err, out.Flush()); err != nil {
		return err
	}
	fmt.Fprintf(std.err, "Files: %d. Findings: %d. Accepted: %d.\n", len(files.Names), len(lines), allowed)
	if len(lines) == 0 {
		return nil
	}
	fmt.Fprintln(std.err, "Each line is a passage that a reader or an assistant wrote. Take it out, or, if the words are your own, pass its key to --accept.")
	return errFinding
}

// checkScannable refuses a store in which a scan could find nothing because it is not
// the server's, such as one that catalog sync has just made on a build machine.
func (in *installation) checkScannable(ctx context.Context) error {
	unused, err := in.unused(ctx)
	if err != nil {
		return err
	}
	if unused {
		return fmt.Errorf("the store in %s holds no submission and no server has run on it, so a scan would prove nothing; "+
			"give the server's --data, --database-url or --config", in.storeOptions().Place())
	}
	return nil
}

// scan returns the findings that are not accepted, and counts those that are.
func (in *installation) scan(ctx context.Context, files scan.Documents, accepted map[string]bool, std *stdio) (lines []scan.Line, allowed int, err error) {
	findings, err := overlap.New(in.db, in.store).Scan(ctx, files.Texts, in.ownTexts, std.err)
	lines, allowed = files.Report(findings, accepted)
	return lines, allowed, err
}
