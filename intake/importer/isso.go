package importer

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"math"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"modernc.org/sqlite"

	"postern/moderation"
)

const sqliteMagic = "SQLite format 3\x00"

const (
	// A view of the same name could run without end.
	countIssoTables = `
		SELECT count(*), (SELECT page_size FROM pragma_page_size) FROM sqlite_master AS t, pragma_table_info(t.name) AS c
		WHERE t.type = 'table' AND t.name || '.' || c.name IN ('threads.uri', 'comments.tid', 'comments.mode')`

	selectIssoComments = `
		SELECT c.id, coalesce(parent, ''), coalesce(uri, ''), coalesce(CAST(created AS REAL), 0), coalesce(CAST(mode AS INTEGER), 0),
			coalesce(author, ''), coalesce(text, '')
		FROM comments AS c LEFT JOIN threads ON threads.id = tid ORDER BY c.id`
)

// readIsso reads Isso's own database, which Isso may have open.
func (a *archive) readIsso(ctx context.Context, path string) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	source, err := sql.Open("sqlite", "file:"+(&url.URL{Path: filepath.ToSlash(path)}).EscapedPath()+
		"?mode=ro&_pragma=busy_timeout(10000)&_pragma=trusted_schema(0)")
	if err != nil {
		return err
	}
	defer source.Close()
	err = a.readIssoComments(ctx, source, info.Size())
	if failure, ok := errors.AsType[*sqlite.Error](err); ok { // its message may quote the schema
		return fmt.Errorf("%w or truncated, or Isso is writing to it: %s", ErrDamaged, sqlite.ErrorCodeString[failure.Code()&0xff])
	}
	return err
}

func (a *archive) readIssoComments(ctx context.Context, source *sql.DB, size int64) error {
	var columns, pageSize int64
	if err := source.QueryRowContext(ctx, countIssoTables).Scan(&columns, &pageSize); err != nil {
		return err
	}
	if size%pageSize != 0 {
		return ErrTruncated // SQLite would fill the last page with zeros
	}
	if columns != 3 {
		return ErrUnknown
	}
	a.systems = append(a.systems, isso)
	rows, err := source.QueryContext(ctx, selectIssoComments)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var id sql.NullString
		var parent, uri string
		var created float64
		var mode int64
		c := comment{state: moderation.Pending}
		if rows.Scan(&id, &parent, &uri, &created, &mode, &c.name, &c.text) != nil {
			return fmt.Errorf("%w: a comment has a value of the wrong type", ErrDamaged)
		}
		if len(c.name)+len(c.text)+len(uri) > maxRecord {
			return ErrTooLarge
		}
		c.id, c.parent, c.thread = isso.key(id.String), isso.key(parent), a.threadAt(isso, uri)
		if created > 0 && created < math.MaxUint32 {
			c.at = time.UnixMicro(int64(created * 1e6))
		}
		switch mode {
		case 1:
			c.state = moderation.Approved
		case 4:
			c.skip = Deleted
		}
		if a.add(isso, c); a.overfull() {
			return ErrTooMany
		}
	}
	return rows.Err()
}

// readIssoCopy unpacks the database first, because SQLite needs a file.
func (a *archive) readIssoCopy(ctx context.Context, r io.Reader) error {
	dir, err := os.MkdirTemp("", "postern-import-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	file, err := os.Create(filepath.Join(dir, "isso.db"))
	if err != nil {
		return err
	}
	_, err = io.Copy(file, r)
	if err = errors.Join(err, file.Close()); err != nil {
		return err
	}
	return a.readIsso(ctx, file.Name())
}
