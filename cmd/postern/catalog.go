package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"postern/cmd/postern/internal/config"
	"postern/export/catalog"
	"postern/export/catalog/folder"
	"postern/internal/site"
)

// shownLines is how many pages of each kind a sync lists, unless it is a dry run.
const shownLines = 20

type catalogCommand struct {
	Sync catalogSyncCommand `cmd:"" help:"Make a folder of Markdown the catalog. What was written in the console stays."`
}

// oneSite is the flag of a command that works on one site.
type oneSite struct {
	Site string `env:"-" placeholder:"NAME" help:"The site, if not the default one."`
}

func (o oneSite) among(sites site.Set) (*site.Site, error) {
	one, ok := sites.Lookup(o.Site)
	if !ok {
		return nil, fmt.Errorf("--site: there is no site %q; the settings name %s", o.Site, strings.Join(sites.Names(), ", "))
	}
	return one, nil
}

type catalogSyncCommand struct {
	Dir     string `arg:"" help:"A Hugo, Jekyll, Astro or MkDocs project or content folder, or any folder of Markdown."`
	oneSite `embed:""`
	Prefix  string `env:"-" placeholder:"PATH" help:"Put every page under this path, as in /blog."`
	DryRun  bool   `env:"-" help:"List all that would change, and change nothing."`
	Force   bool   `env:"-" help:"Go on although the folder is empty or most pages would be removed."`
	JSON    bool   `env:"-" name:"json" help:"Print one JSON object for each change and each skipped file, then the totals."`
}

func (c *catalogSyncCommand) Run(ctx context.Context, settings *config.Settings, std *stdio) error {
	in, err := open(ctx, settings, std, fillOrPreview(c.DryRun))
	if err != nil {
		return err
	}
	defer in.close()
	one, err := c.among(in.settings.Sites)
	if err != nil {
		return err
	}
	read, err := folder.Read(c.Dir, folder.Options{Now: in.now(), SiteURL: one.URL, Prefix: c.Prefix})
	if err != nil {
		return fmt.Errorf("%w\nThe catalog is unchanged", err)
	}
	report, err := c.sync(ctx, in, one.Name, &read.Content)
	if _, wrong := errors.AsType[*catalog.WrongFolderError](err); wrong {
		return fmt.Errorf("%s, read as %s: %w, so the catalog is unchanged; if it is the right folder, add --force (with --dry-run to look first)",
			c.Dir, read.Generator, err)
	} else if err != nil {
		return err
	}
	c.print(std.out, read, report)
	return nil
}

func (c *catalogSyncCommand) sync(ctx context.Context, in *installation, site string, content *catalog.Content) (catalog.Report, error) {
	if content.Empty && !c.Force { // as Sync would say, but before a store is created for it
		return catalog.Report{}, &catalog.WrongFolderError{Empty: true}
	}
	if err := in.ensureStore(ctx); err != nil {
		return catalog.Report{}, err
	}
	return catalog.New(in.db, in.now).Sync(ctx, site, content, catalog.SyncOptions{DryRun: c.DryRun, Force: c.Force})
}

func (c *catalogSyncCommand) print(out io.Writer, read *folder.Result, report catalog.Report) {
	encoder := json.NewEncoder(out)
	list := func(what string, count int, line func(i int) (string, map[string]any)) {
		for i := range count {
			text, fields := line(i)
			switch {
			case c.JSON:
				fields["change"] = what
				_ = encoder.Encode(fields)
			case i < shownLines || c.DryRun:
				fmt.Fprintf(out, "%-8s %s\n", what, text)
			case i == shownLines:
				fmt.Fprintf(out, "%-8s … and %d more\n", what, count-shownLines)
			}
		}
	}
	pages := func(what string, paths []string) {
		list(what, len(paths), func(i int) (string, map[string]any) { return paths[i], map[string]any{"path": paths[i]} })
	}
	pages("added", report.Added)
	pages("changed", report.Changed)
	pages("removed", report.Removed)
	list("skipped", len(read.Skipped), func(i int) (string, map[string]any) {
		s := read.Skipped[i]
		return s.File + " (" + s.Reason + ")", map[string]any{"file": s.File, "reason": s.Reason}
	})

	if c.JSON {
		_ = encoder.Encode(map[string]any{
			"added": len(report.Added), "changed": len(report.Changed), "removed": len(report.Removed),
			"unchanged": report.Unchanged, "skipped": len(read.Skipped), "generator": read.Generator, "dry_run": c.DryRun,
		})
		return
	}
	fmt.Fprintf(out, "Read as %s: %d added, %d changed, %d removed, %d unchanged, %d skipped.\n",
		read.Generator, len(report.Added), len(report.Changed), len(report.Removed), report.Unchanged, len(read.Skipped))
	if c.DryRun {
		fmt.Fprintln(out, "This was a dry run; the catalog is unchanged.")
	}
}
