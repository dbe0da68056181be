package backup

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/compress/zstd"

	"postern/internal/db"
	"postern/internal/progress"
)

const (
	batchRows  = 1000
	batchBytes = 4 << 20
)

// ErrHasData is the error of a restore that would overwrite something.
var ErrHasData = errors.New("the store already has data")

// housekeeping lists the tables that a server fills before anyone has used it.
// A row in any other table is data.
var housekeeping = []string{"secrets", "revisions", "notices", "counters", "changes", "invitations", "audit_head", "tool_pins", "server_settings", "sent_forms"}

// Options say how to restore.
type Options struct {
	Force bool // overwrite a store that has data
	// Finish runs last in the restore's transaction, on the latest schema.
	Finish   func(context.Context, *db.Tx) error
	Progress io.Writer // may be nil
}

// Restore makes the store a copy of the backup, or changes nothing. A backup of an
// older schema is migrated. No server may be running on the store.
func (c *Checked) Restore(ctx context.Context, d *db.DB, options Options) error {
	if !options.Force {
		if err := checkEmpty(ctx, d); err != nil {
			return err
		}
	}
	if err := CallRoll(ctx, d); err != nil {
		return err
	}
	var bar *progress.Bar
	defer func() { bar.Stop() }()
	load := func(tx *db.Tx) error {
		bar = progress.Start(options.Progress, "Restoring", c.Rows())
		if err := c.load(ctx, tx, bar); err != nil {
			return err
		}
		bar.Stop()
		bar = progress.Start(options.Progress, "Building indexes", 0)
		return closeRoll(ctx, tx)
	}
	err := d.Replace(ctx, c.Schema, load, func(tx *db.Tx) error { return options.Finish(ctx, tx) })
	if err != nil {
		return err
	}
	_ = d.Scrub(ctx) // the restore stands, and closing the store tries again
	return nil
}

func checkEmpty(ctx context.Context, d *db.DB) error {
	version, err := d.SchemaVersion(ctx)
	if err != nil {
		return err
	}
	tables, err := storedTables(ctx, version)
	if err != nil {
		return err
	}
	for _, t := range tables {
		if slices.Contains(housekeeping, t.Name) {
			continue
		}
		var filled bool
		if err := d.Get(ctx, &filled, `SELECT EXISTS (SELECT 1 FROM `+db.Quote(t.Name)+`)`); err != nil {
			return err
		}
		if filled {
			return ErrHasData
		}
	}
	return nil
}

func (c *Checked) load(ctx context.Context, tx *db.Tx, bar *progress.Bar) error {
	body, err := zstd.NewReader(io.NewSectionReader(c.body, 0, c.body.Size()), zstd.WithDecoderMaxWindow(32<<20))
	if err != nil {
		return err
	}
	defer body.Close()
	in := bufio.NewReaderSize(body, 64<<10)
	for i, t := range c.tables {
		insert := `INSERT INTO ` + db.Quote(t.Name) + ` (` + db.Quote(t.Columns...) + `) VALUES ...`
		for left := c.Tables[i].Rows; left > 0; {
			rows, err := readRows(in, t.Kinds, int(min(left, batchRows)))
			if err != nil {
				return fmt.Errorf("%w: table %s cannot be read", ErrDamaged, t.Name)
			}
			if _, err := tx.Insert(ctx, insert, rows); err != nil {
				return fmt.Errorf("table %s: %w", t.Name, err)
			}
			left -= int64(len(rows))
			bar.Add(int64(len(rows)))
		}
	}
	if _, err := in.ReadByte(); !errors.Is(err, io.EOF) {
		return fmt.Errorf("%w: it holds more than its manifest lists", ErrDamaged)
	}
	return nil
}

// readRows reads at least one row and at most limit.
func readRows(in *bufio.Reader, kinds []db.Kind, limit int) ([][]any, error) {
	rows := make([][]any, 0, limit)
	for bytes := 0; len(rows) < limit && bytes < batchBytes; {
		row := make([]any, len(kinds))
		for i, kind := range kinds {
			value, size, err := readValue(in, kind)
			if err != nil {
				return nil, err
			}
			row[i], bytes = value, bytes+size
		}
		rows = append(rows, row)
	}
	return rows, nil
}
