package db

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"github.com/jmoiron/sqlx"
	driver "modernc.org/sqlite"
)

// File is the name of the SQLite store inside the data folder.
const File = "postern.db"

const (
	sqlitePragmas = "_pragma=busy_timeout(10000)&_pragma=foreign_keys(1)&_pragma=secure_delete(1)&_pragma=journal_size_limit(67108864)&_txlock=immediate"
	// A longer log lets one checkpoint write a page that many commits changed.
	sqliteWriterPragmas = "&_pragma=journal_mode(WAL)&_pragma=wal_autocheckpoint(4000)&_pragma=cache_size(-16000)"
	// Every commit empties the caches of the readers, so large ones would only hold memory.
	sqliteReaderPragmas = "&_pragma=query_only(1)&_pragma=cache_size(-256)"
	sqliteReaders       = 4
	cachedStatements    = 400

	writerPatience = 10 * time.Second // with another process that is writing
)

// sqlite has one writing connection, taken in turn, and a pool that reads.
type sqlite struct {
	*statements
	path    string
	readers *sqlx.DB
	writers *sqlx.DB
	conn    *sqlx.Conn
	writes  *statements
	turn    chan struct{}

	patience time.Duration
}

func openSQLite(ctx context.Context, options Options) (engine, error) {
	return openFile(ctx, filepath.Join(options.Dir, File), "FULL", writerPatience)
}

// openFile opens or creates a file. Its writer syncs as the pragma synchronous says.
func openFile(ctx context.Context, path, synchronous string, patience time.Duration) (engine, error) {
	path, err := createPrivate(path)
	if err != nil {
		return nil, err
	}
	// As SQLite's own builds do: it syncs all that a read needs, and skips the
	// file's timestamps. Where the system lacks it, fsync stays.
	_, _ = driver.Fdatasync(true)
	dsn := fileURL(path, sqlitePragmas)
	s := &sqlite{path: path, patience: patience, turn: make(chan struct{}, 1)}
	if s.writers, err = sqlx.Open("sqlite", dsn+sqliteWriterPragmas+"&_pragma=synchronous("+synchronous+")"); err != nil {
		return nil, err
	}
	// Switching a new file to WAL does not wait for the busy timeout.
	err = s.exclusively(ctx, func() (err error) {
		s.conn, err = s.writers.Connx(ctx)
		return err
	})
	if err == nil {
		_, err = s.conn.ExecContext(ctx, "PRAGMA busy_timeout = 0") // see begin
	}
	if err == nil {
		s.readers, err = sqlx.Open("sqlite", dsn+sqliteReaderPragmas)
	}
	if err != nil {
		return nil, errors.Join(err, s.writers.Close())
	}
	s.readers.SetMaxOpenConns(4 * sqliteReaders)
	s.readers.SetMaxIdleConns(sqliteReaders)
	s.readers.SetConnMaxIdleTime(time.Minute)
	s.statements = &statements{on: s.readers}
	s.writes = &statements{on: s.conn}
	return s, nil
}

func fileURL(path, query string) string {
	return "file:" + (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath() + "?" + query
}

// createPrivate makes a file for its owner alone. SQLite gives its side files the same mode.
func createPrivate(path string) (string, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	// An existing file is left unopened: closing it would drop the POSIX locks
	// that this process holds on it.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, os.ErrExist) {
		return path, nil
	}
	if err != nil {
		return "", err
	}
	return path, file.Close()
}

func (s *sqlite) pool() *sqlx.DB { return s.writers }

func (s *sqlite) close() error {
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	s.writes.close()
	return errors.Join(s.readers.Close(), s.conn.Close(), s.writers.Close())
}

func (s *sqlite) exclusively(ctx context.Context, fn func() error) error {
	lock := flock.New(filepath.Join(filepath.Dir(s.path), File+".lock"))
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return err
	}
	return errors.Join(fn(), lock.Unlock())
}

func (s *sqlite) begin(ctx context.Context, readOnly bool) (transaction, error) {
	if readOnly {
		tx, err := s.readers.BeginTxx(ctx, &sql.TxOptions{ReadOnly: true})
		return sqliteSnapshot{plainTx{tx}}, err
	}
	select {
	case s.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	tx := &sqliteWrite{statements: s.writes, turn: s.turn}
	// SQLite's own wait sleeps ever longer, and so misses the rests that a command's long job leaves for posts.
	err := tx.run("BEGIN IMMEDIATE")
	for start := time.Now(); Busy(err) && time.Since(start) < s.patience && ctx.Err() == nil; err = tx.run("BEGIN IMMEDIATE") {
		time.Sleep(time.Millisecond)
	}
	if err != nil {
		<-s.turn
		return nil, err
	}
	return tx, nil
}

// sqliteWrite is a transaction on the writing connection. It does without
// sql.Tx so that it can use that connection's prepared statements.
type sqliteWrite struct {
	*statements
	turn      chan struct{}
	committed bool
}

func (tx *sqliteWrite) run(query string) error {
	ctx := context.Background()
	s, _, err := tx.target(ctx, query, nil)
	if err == nil {
		_, err = s.ExecContext(ctx)
	}
	return err
}

// lock has nothing to do: the transaction already excludes every other writer.
func (*sqliteWrite) lock(context.Context, []int64, time.Duration) error { return nil }

func (*sqliteWrite) rowsPerInsert(int) int { return 1 }

// placeholder has no number, which the driver would look up by name for every row.
func (*sqliteWrite) placeholder(text []byte, _ int) []byte { return append(text, '?') }

func (tx *sqliteWrite) commit() error {
	err := tx.run("COMMIT")
	tx.committed = err == nil
	return err
}

func (tx *sqliteWrite) rollback() {
	if !tx.committed {
		_ = tx.run("ROLLBACK") // fails if SQLite already rolled back, as on a full disk
	}
	<-tx.turn
}

type sqliteSnapshot struct{ plainTx }

func (tx sqliteSnapshot) target(_ context.Context, query string, args []any) (statement, []any, error) {
	return unprepared{tx.Tx, toSQLite(query)}, encodeLists(args, jsonList), nil
}

// statements prepares each query once.
type statements struct {
	on interface {
		session
		PreparexContext(ctx context.Context, query string) (*sqlx.Stmt, error)
	}
	mu       sync.Mutex
	prepared map[string]*sqlx.Stmt
}

func (s *statements) target(ctx context.Context, query string, args []any) (statement, []any, error) {
	args = encodeLists(args, jsonList)
	s.mu.Lock()
	defer s.mu.Unlock()
	if stmt, ok := s.prepared[query]; ok {
		return stmt, args, nil
	}
	if len(s.prepared) >= cachedStatements {
		return unprepared{s.on, toSQLite(query)}, args, nil
	}
	stmt, err := s.on.PreparexContext(ctx, toSQLite(query))
	if err != nil {
		return nil, nil, err
	}
	if s.prepared == nil {
		s.prepared = map[string]*sqlx.Stmt{}
	}
	s.prepared[query] = stmt
	return stmt, args, nil
}

func (s *statements) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, stmt := range s.prepared {
		_ = stmt.Close()
	}
}

var anyList = regexp.MustCompile(`= ANY\((\$\d+)\)`)

func toSQLite(query string) string {
	if !strings.Contains(query, "ANY(") {
		return query
	}
	return anyList.ReplaceAllString(query, "IN (SELECT value FROM json_each($1))")
}

func jsonList(list any) any {
	text, _ := json.Marshal(list) // numbers and strings always marshal
	return string(text)
}
