package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"postern/cmd/postern/internal/config"
	"postern/intake/importer"
	"postern/internal/audit"
	"postern/moderation"
)

type importCommand struct {
	File    string `arg:"" help:"An export of Disqus, WordPress, Remark42, Commento or Comentario, or Isso's database; plain, gzipped or zipped."`
	DryRun  bool   `env:"-" help:"Store nothing, and list the pages that comments would land on."`
	oneSite `embed:""`
	Map     []string `env:"-" sep:"none" placeholder:"OLD=NEW" help:"Move a path and all below it, as in /blog=/posts or /:year/:month/:slug.html=/posts/:slug. Repeatable."`
	MapFile string   `env:"-" placeholder:"FILE" help:"Read such rules from a file, one a line."`
	jsonOutput
}

func (c *importCommand) Run(ctx context.Context, settings *config.Settings, std *stdio) error {
	in, err := open(ctx, settings, std, fillOrPreview(c.DryRun))
	if err != nil {
		return err
	}
	defer in.close()
	site, err := c.among(in.settings.Sites)
	if err != nil {
		return err
	}
	paths, err := c.paths(site.PageKeys)
	if err != nil {
		return err
	}
	file, err := os.Open(c.File)
	if err != nil {
		return err
	}
	defer file.Close()
	openStore := func() (importer.Store, error) {
		err := in.ensureStore(ctx)
		return in.store, err
	}
	report, err := importer.Run(ctx, file, importer.Options{
		OpenStore: openStore, Actor: moderation.Actor{Name: audit.Shell}, Site: site, Paths: paths, Detect: in.detect,
		DryRun: c.DryRun, GiveWay: settings.DatabaseURL == "", Progress: std.err,
	})
	switch {
	case err != nil && (report == nil || c.DryRun):
		return fmt.Errorf("%s: %w. Nothing was imported", c.File, err)
	case err != nil:
		return fmt.Errorf("stopped after %d new comments: %w. Run the same command again to add the rest", report.New, err)
	}
	for _, rule := range paths.Unused() {
		fmt.Fprintf(std.err, "postern: the rule %q matched no page\n", rule)
	}
	if c.JSON {
		return c.printJSON(std.out, report)
	}
	c.print(std.out, report)
	return nil
}

func (c *importCommand) paths(pageKeys []string) (*importer.Paths, error) {
	paths := importer.NewPaths(pageKeys)
	for _, rule := range c.Map {
		if err := paths.Add(rule); err != nil {
			return nil, fmt.Errorf("--map %s: %w", rule, err)
		}
	}
	if c.MapFile == "" {
		return paths, nil
	}
	text, err := os.ReadFile(c.MapFile)
	if err == nil {
		text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	}
	if err != nil {
		return nil, fmt.Errorf("--map-file: %w", err)
	}
	for i, line := range strings.Split(string(text), "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		if err := paths.Add(line); err != nil {
			return nil, fmt.Errorf("%s, line %d: %w", c.MapFile, i+1, err)
		}
	}
	return paths, nil
}

func (c *importCommand) print(out io.Writer, r *importer.Report) {
	if c.DryRun {
		fmt.Fprintf(out, "%8s  Page\n", "Comments")
		for _, p := range r.Pages {
			fmt.Fprintf(out, "%8d  %s\n", p.Comments, p.Address.Reveal())
		}
		fmt.Fprintln(out, "\nThis is a dry run, and nothing was stored.")
	}
	fmt.Fprintf(out, "%d read from %s: %d new, %d already present, %d skipped\n", r.Read, strings.Join(r.Systems, " and "), r.New, r.Present, r.Skipped)
	line := func(n int, what string) {
		if n > 0 {
			fmt.Fprintf(out, "%8d %s\n", n, what)
		}
	}
	for _, state := range moderation.States() {
		line(r.States[state], string(state))
	}
	line(r.Held, "held for review among the pending: published before, but raising instruction or hidden_text")
	line(r.Repaired, "repaired: control characters or invalid bytes removed, and the original kept")
	line(r.Undated, "without a readable date, and given today's")
	for _, reason := range slices.Sorted(maps.Keys(r.Reasons)) {
		line(r.Reasons[reason], "skipped: "+reason.String())
	}
	for _, large := range r.TooLarge {
		date := "without a date"
		if !large.Date.IsZero() {
			date = "of " + large.Date.Format(time.DateTime) + " UTC"
		}
		fmt.Fprintf(out, "Too large: comment %d in the file, %s, has %d bytes. Shorten it there and import again.\n", large.Number, date, large.Bytes)
	}
}

func (c *importCommand) printJSON(out io.Writer, r *importer.Report) error {
	lines := json.NewEncoder(out)
	if c.DryRun {
		for _, p := range r.Pages {
			if err := lines.Encode(map[string]any{"page": p.Address.Reveal(), "comments": p.Comments}); err != nil {
				return err
			}
		}
	}
	return lines.Encode(r)
}
