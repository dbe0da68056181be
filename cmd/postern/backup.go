package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"postern/cmd/postern/internal/config"
	"postern/internal/backup"
	"postern/internal/db"
	"postern/moderation/broker"
)

type backupCommand struct {
	File string `arg:"" help:"Where to write. It holds keys and readers' text, so keep it private."`
	jsonOutput
}

func (c *backupCommand) Run(ctx context.Context, in *installation, std *stdio) error {
	if err := c.spareEarlier(ctx, in); err != nil {
		return fmt.Errorf("no backup was written: %w", err)
	}
	manifest, err := backup.Write(ctx, in.db, c.File, std.err)
	if err != nil {
		return fmt.Errorf("no backup was written: %w", err)
	}
	return printManifest(std.out, manifest, c.JSON, "Wrote "+c.File)
}

// spareEarlier keeps an unused store from replacing the backup of one that had posts.
func (c *backupCommand) spareEarlier(ctx context.Context, in *installation) error {
	unused, err := in.unused(ctx)
	if err != nil {
		return err
	}
	if !unused {
		return nil
	}
	if posts := submissionsInFile(ctx, c.File); posts > 0 {
		return fmt.Errorf("%s holds %d submissions, but the store in %s has none and no server has run on it; "+
			"give the server's --data, --database-url or --config, or another file", c.File, posts, in.storeOptions().Place())
	}
	return nil
}

// submissionsInFile returns 0 for anything but a whole backup.
func submissionsInFile(ctx context.Context, path string) int64 {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() { // opening a pipe would wait
		return 0
	}
	file, err := os.Open(path)
	if err != nil {
		return 0
	}
	defer file.Close()
	checked, err := backup.Check(ctx, file, nil)
	if err != nil {
		return 0
	}
	return checked.RowsOf("submissions")
}

type restoreCommand struct {
	File  string `arg:"" help:"A backup of either database, from this release or an earlier one."`
	Force bool   `env:"-" help:"Replace all that the store holds."`
	Check bool   `env:"-" help:"Only check the file."`
	jsonOutput
}

func (c *restoreCommand) Run(ctx context.Context, settings *config.Settings, std *stdio) error {
	file, err := os.Open(c.File)
	if err != nil {
		return err
	}
	defer file.Close()
	checked, err := backup.Check(ctx, file, std.err)
	if err != nil {
		return fmt.Errorf("%s: %w. Nothing was changed", c.File, err)
	}
	if c.Check {
		return printManifest(std.out, &checked.Manifest, c.JSON, c.File+" is whole")
	}
	in, err := open(ctx, settings, std, toRestore)
	if err != nil {
		return err
	}
	defer in.close()
	finish := func(ctx context.Context, tx *db.Tx) error { return broker.Restored(ctx, tx, in.now()) }
	err = checked.Restore(ctx, in.db, backup.Options{Force: c.Force, Finish: finish, Progress: std.err})
	if errors.Is(err, backup.ErrHasData) {
		return fmt.Errorf("%w, and nothing was changed; restore into a new one, or add --force to replace it all", err)
	}
	if err != nil {
		return fmt.Errorf("cannot restore: %w", err)
	}
	if err = in.openModeration(ctx); err == nil {
		err = in.rebuildTriage(ctx)
	}
	if err != nil {
		return fmt.Errorf("the backup is restored, but search is not rebuilt, so run postern doctor --repair: %w", err)
	}
	return printManifest(std.out, &checked.Manifest, c.JSON, "Restored "+c.File)
}

func printManifest(out io.Writer, m *backup.Manifest, asJSON bool, headline string) error {
	if asJSON {
		return json.NewEncoder(out).Encode(m)
	}
	_, err := fmt.Fprintf(out, "%s: the store as of %s, schema version %d (submissions: %d, rows in all: %d)\n",
		headline, m.Created.Format(time.RFC3339), m.Schema, m.RowsOf("submissions"), m.Rows())
	return err
}
