package backup

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"postern/internal/db"
	"postern/internal/progress"
)

// What can be wrong with a file.
var (
	ErrNotBackup = errors.New("this is not a Postern backup")
	ErrTruncated = errors.New("the backup is truncated: its last line is missing")
	ErrDamaged   = errors.New("the backup is damaged")
	ErrNewer     = errors.New("a newer Postern wrote this backup; restore it with that release")
)

const maxManifest = 1 << 20

// Checked is a backup that is whole and that this release can restore.
type Checked struct {
	Manifest
	body   *io.SectionReader
	tables []db.Table // in the order of the manifest
}

// Check reads the whole file, which must stay open until it is restored.
func Check(ctx context.Context, file *os.File, show io.Writer) (*Checked, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New("a backup is read twice, so it must be an ordinary file")
	}
	size := info.Size() - int64(trailerSize)
	head := bufio.NewReader(io.NewSectionReader(file, 0, maxManifest))
	switch first, _ := head.ReadString('\n'); {
	case first == firstLine:
	case len(first) < len(firstLine) && first == firstLine[:len(first)]:
		return nil, ErrTruncated
	case first == magic+"1\r\n":
		return nil, fmt.Errorf("%w: it was copied as text, which changed its line ends", ErrDamaged)
	case len(first) > len(magic) && first[:len(magic)] == magic:
		return nil, ErrNewer
	default:
		return nil, ErrNotBackup
	}
	if err := checkSum(file, size, show); err != nil {
		return nil, err
	}
	c := &Checked{}
	line, err := head.ReadBytes('\n')
	if err != nil || json.Unmarshal(line, &c.Manifest) != nil {
		return nil, ErrDamaged
	}
	start := int64(len(firstLine) + len(line))
	c.body = io.NewSectionReader(file, start, size-start)
	return c, c.checkSchema(ctx)
}

func checkSum(file *os.File, size int64, show io.Writer) error {
	trailer := make([]byte, trailerSize)
	if size < 0 {
		return ErrTruncated
	}
	if _, err := file.ReadAt(trailer, size); err != nil {
		return err
	}
	if !bytes.HasPrefix(trailer, []byte(lastLine)) {
		return ErrTruncated
	}
	bar := progress.Start(show, "Checking", size)
	defer bar.Stop()
	sum := sha256.New()
	if _, err := io.Copy(io.MultiWriter(sum, bar), io.NewSectionReader(file, 0, size)); err != nil {
		return err
	}
	if string(trailer) != fmt.Sprintf("%s%x\n", lastLine, sum.Sum(nil)) {
		return fmt.Errorf("%w: its checksum does not match", ErrDamaged)
	}
	return nil
}

// checkSchema sees to it that no name from the file reaches a statement.
func (c *Checked) checkSchema(ctx context.Context) error {
	latest, err := db.LatestVersion()
	if err != nil {
		return err
	}
	if c.Schema > latest {
		return ErrNewer
	}
	if c.tables, err = storedTables(ctx, c.Schema); err != nil {
		return err
	}
	same := func(listed Table, t db.Table) bool {
		return listed.Name == t.Name && slices.Equal(listed.Columns, t.Columns)
	}
	if len(c.tables) == 0 || !slices.EqualFunc(c.Tables, c.tables, same) {
		return fmt.Errorf("%w: its tables are not those of schema version %d", ErrDamaged, c.Schema)
	}
	return nil
}
