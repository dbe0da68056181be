package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"postern/export"
	"postern/export/catalog"
	"postern/internal/site"
)

type exportCommand struct {
	Dir        string `arg:"" help:"Where to write. Files that an export did not write are left alone."`
	oneSite    `embed:""`
	BaseURL    string `env:"-" placeholder:"URL" help:"Where the folder will be served, for the links between its files. Default: where Postern serves them."`
	jsonOutput `embed:""`
}

func (c *exportCommand) Run(ctx context.Context, in *installation, std *stdio) error {
	one, err := c.among(in.settings.Sites)
	if err != nil {
		return err
	}
	place := in.exportPlace(one)
	if c.BaseURL != "" {
		base, err := site.ParseURL(c.BaseURL)
		if err != nil {
			return fmt.Errorf("--base-url: %w", err)
		}
		place.Base = base.String()
	}
	in.warnIfUnknown("links are made from the default", "public-url")
	if data := in.settings.Data; encloses(c.Dir, data) || encloses(data, c.Dir) {
		return fmt.Errorf("%s overlaps the data folder %s, which must never be served; export to a folder of its own", c.Dir, data)
	}
	publisher, err := in.publisher(ctx, catalog.New(in.db, in.now), place)
	if err != nil {
		return err
	}
	snapshot, err := publisher.Snapshot(ctx)
	if err != nil {
		return err
	}
	written, err := snapshot.WriteDir(c.Dir)
	if _, foreign := errors.AsType[*export.ForeignFileError](err); foreign {
		return fmt.Errorf("%s: %w, so nothing was written; remove it, or export to another folder", c.Dir, err)
	} else if err != nil {
		return fmt.Errorf("%s: %w", c.Dir, err)
	}
	return c.confirm(std, nil, object{"written": written.Changed, "unchanged": written.Unchanged, "removed": written.Removed},
		"%s: %d files written, %d unchanged, %d removed. Their links start with %s/.",
		c.Dir, written.Changed, written.Unchanged, written.Removed, place.Base)
}

// encloses reports whether a folder exists and is, or is above, a path that need
// not exist yet. It sees through links.
func encloses(folder, path string) bool {
	outer, err := os.Stat(folder)
	if err != nil {
		return false
	}
	for path, _ = filepath.Abs(path); ; path = filepath.Dir(path) {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			path = resolved
		}
		if inner, err := os.Stat(path); err == nil && os.SameFile(outer, inner) {
			return true
		}
		if filepath.Dir(path) == path {
			return false
		}
	}
}
