package backup

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/klauspost/compress/zstd"

	"postern/internal/db"
	"postern/internal/progress"
)

// Write copies the store, as it is at one moment, to a file that only its owner can
// read. The file appears whole or not at all, and replaces nothing but another
// backup. Progress goes to show, which may be nil.
func Write(ctx context.Context, d *db.DB, path string, show io.Writer) (*Manifest, error) {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if err := replaceable(path); err != nil {
		return nil, err
	}
	version, err := d.SchemaVersion(ctx)
	if err != nil {
		return nil, err
	}
	dir := filepath.Dir(path)
	file, err := os.CreateTemp(dir, filepath.Base(path)+".partial-")
	if err != nil {
		return nil, fmt.Errorf("cannot write in %s: %w", dir, errors.Unwrap(err))
	}
	defer os.Remove(file.Name())
	var manifest *Manifest
	err = d.Snapshot(ctx, func(q db.Querier) (err error) {
		manifest, err = dump(ctx, q, version, file, show)
		return err
	})
	if err == nil {
		err = file.Sync()
	}
	if err := errors.Join(err, file.Close()); err != nil {
		return nil, err
	}
	if err := os.Rename(file.Name(), path); err != nil {
		return nil, err
	}
	if folder, err := os.Open(dir); err == nil {
		_ = folder.Sync() // not every system can
		_ = folder.Close()
	}
	return manifest, nil
}

func replaceable(path string) error {
	info, err := os.Stat(path)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if info.Mode().IsRegular() {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		if head, err := io.ReadAll(io.LimitReader(file, int64(len(magic)))); err != nil || bytes.HasPrefix([]byte(magic), head) {
			return err
		}
	}
	return fmt.Errorf("%s exists and is not a backup; choose another file name", path)
}

// storedTables lists the tables whose rows a backup of that version holds.
func storedTables(ctx context.Context, version int64) ([]db.Table, error) {
	tables, err := db.Tables(ctx, version)
	return slices.DeleteFunc(tables, func(t db.Table) bool { return t.Derived }), err
}

func dump(ctx context.Context, q db.Querier, version int64, out, show io.Writer) (*Manifest, error) {
	tables, err := storedTables(ctx, version)
	if err != nil {
		return nil, err
	}
	manifest := &Manifest{Schema: version, Created: time.Now().UTC().Truncate(time.Second)}
	for _, t := range tables {
		listed := Table{Name: t.Name, Columns: t.Columns}
		if err := q.Get(ctx, &listed.Rows, `SELECT count(*) FROM `+db.Quote(t.Name)); err != nil {
			return nil, err
		}
		manifest.Tables = append(manifest.Tables, listed)
	}
	bar := progress.Start(show, "Backing up", manifest.Rows())
	defer bar.Stop()

	sum := sha256.New()
	hashed := io.MultiWriter(out, sum)
	if _, err := io.WriteString(hashed, firstLine); err != nil {
		return nil, err
	}
	if err := json.NewEncoder(hashed).Encode(manifest); err != nil {
		return nil, err
	}
	body, err := zstd.NewWriter(hashed, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithZeroFrames(true))
	if err != nil {
		return nil, err
	}
	defer body.Close()
	for _, t := range tables {
		if err := dumpTable(ctx, q, t, body, bar); err != nil {
			return nil, fmt.Errorf("table %s: %w", t.Name, err)
		}
	}
	if err := body.Close(); err != nil {
		return nil, err
	}
	_, err = fmt.Fprintf(out, "%s%x\n", lastLine, sum.Sum(nil))
	return manifest, err
}

func dumpTable(ctx context.Context, q db.Querier, t db.Table, out io.Writer, bar *progress.Bar) error {
	query := `SELECT ` + db.Quote(t.Columns...) + ` FROM ` + db.Quote(t.Name)
	if len(t.Key) > 0 {
		query += ` ORDER BY ` + db.Quote(t.Key...) // the order in which a restore inserts fastest
	}
	values, targets := make([]any, len(t.Columns)), make([]any, len(t.Columns))
	for i := range values {
		targets[i] = &values[i]
	}
	var row []byte
	return q.Each(ctx, func(rows *sqlx.Rows) error {
		err := rows.Scan(targets...)
		row = row[:0]
		for i := 0; i < len(values) && err == nil; i++ {
			row, err = appendValue(row, values[i])
		}
		if err == nil {
			_, err = out.Write(row)
		}
		bar.Add(1)
		return err
	}, query)
}
