package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"

	"postern/internal/config"
	"postern/internal/db"
	"postern/internal/escape"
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
	acceptance
	jsonOutput
}

// acceptance names the findings that the owner has looked at and allows.
type acceptance struct {
	Accept     []string `placeholder:"KEY|ID" help:"Allow a passage by its key, or all of a submission by its id."`
	AcceptFile string   `placeholder:"FILE" help:"Allow the key or id that starts each line of this file, such as a saved report of scan."`
}

// scanLine is one finding. Start and End are byte offsets, and Column counts bytes from 1.
type scanLine struct {
	Key    string        `json:"key"`
	File   string        `json:"file"`
	Line   int           `json:"line"`
	Column int           `json:"column"`
	Start  int           `json:"start"`
	End    int           `json:"end"`
	ID     string        `json:"id"`
	Field  overlap.Field `json:"field"`
}

func (l scanLine) String() string {
	return fmt.Sprintf("%s  %s:%d:%d  %s  %s", l.Key, escape.Hidden(l.File), l.Line, l.Column, l.ID, l.Field)
}

func (c *scanCommand) Run(ctx context.Context, settings *config.Settings, std *stdio) error {
	accepted, err := c.accepted()
	if err != nil {
		return err
	}
	in, err := openExisting(ctx, settings, std)
	if err != nil {
		return err
	}
	defer in.db.Close()
	var files documents
	for _, name := range c.Files {
		if err := files.add(ctx, name, std.in); err != nil {
			return err
		}
	}
	if files.size > largeScan {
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
	fmt.Fprintf(std.err, "Files: %d. Findings: %d. Accepted: %d.\n", len(files.names), len(lines), allowed)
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
func (in *installation) scan(ctx context.Context, files documents, accepted map[string]bool, std *stdio) (lines []scanLine, allowed int, err error) {
	store, err := in.moderation(ctx)
	if err != nil {
		return nil, 0, err
	}
	findings, err := overlap.New(in.db, store).Scan(ctx, files.texts, in.ownTexts, std.err)
	var document, counted, line, lineStart int
	for _, f := range findings {
		if accepted[f.Key] || accepted[f.ID] {
			allowed++
			continue
		}
		if f.Document != document {
			document, counted, line, lineStart = f.Document, 0, 0, 0
		}
		passed := files.texts[document][counted:f.Start]
		if last := strings.LastIndexByte(passed, '\n'); last >= 0 {
			line, lineStart = line+strings.Count(passed, "\n"), counted+last+1
		}
		counted = f.Start
		lines = append(lines, scanLine{f.Key, files.names[document], line + 1, f.Start - lineStart + 1, f.Start, f.End, f.ID, f.Field})
	}
	return lines, allowed, err
}

func (a acceptance) accepted() (map[string]bool, error) {
	entries := slices.Clone(a.Accept)
	if a.AcceptFile != "" {
		text, err := readDocument(a.AcceptFile)
		if err != nil {
			return nil, fmt.Errorf("--accept-file: %w", err)
		}
		entries = append(entries, strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })...)
	}
	accepted := map[string]bool{}
	form := regexp.MustCompile(`^(?:$|#|([0-9a-z]{16,32})\b)`)
	for _, entry := range entries {
		match := form.FindStringSubmatch(strings.ToLower(strings.TrimSpace(entry)))
		if match == nil {
			return nil, fmt.Errorf("cannot accept %q: start with a key or an id, as scan prints them, or with # for a remark", entry)
		}
		accepted[match[1]] = true
	}
	return accepted, nil
}
