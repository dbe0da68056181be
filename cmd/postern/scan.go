package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"

	"postern/cmd/postern/internal/config"
	"postern/cmd/postern/internal/scan"
	"postern/internal/db"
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
	in, err := openExisting(ctx, settings, std)
	if err != nil {
		return err
	}
	defer in.db.Close()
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

// openExisting refuses a folder without a store. Opening would create an empty
// one, and a check or a backup of that would look like success.
func openExisting(ctx context.Context, settings *config.Settings, std *stdio) (*installation, error) {
	if err := findStore(settings); err != nil {
		return nil, fmt.Errorf("%w; give the server's --data, --database-url or --config", err)
	}
	return open(ctx, settings, std, 0)
}

func findStore(settings *config.Settings) error {
	if _, err := os.Stat(filepath.Join(settings.Data, db.File)); settings.DatabaseURL == "" && errors.Is(err, os.ErrNotExist) {
		return fmt.Errorf("there is no store in %s", settings.Data)
	}
	return nil
}

// scan returns the findings that are not accepted, and counts those that are.
func (in *installation) scan(ctx context.Context, files scan.Documents, accepted map[string]bool, std *stdio) (lines []scan.Line, allowed int, err error) {
	store, err := in.moderation(ctx)
	if err != nil {
		return nil, 0, err
	}
	findings, err := overlap.New(in.db, store).Scan(ctx, files.Texts, in.ownTexts, std.err)
	lines, allowed = files.Report(findings, accepted)
	return lines, allowed, err
}
