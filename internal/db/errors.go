package db

import (
	"database/sql"
	"errors"
	"strings"

	"github.com/lib/pq"
	driver "modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// Error is a failure of the database or of the link to it.
type Error struct {
	cause   error
	inStore bool // see Derived.Broken
}

// Error leaves out the PostgreSQL messages that quote a value, which could be
// reader text. SQLite's messages name only tables and columns.
func (e *Error) Error() string {
	if server, ok := errors.AsType[*pq.Error](e.cause); ok {
		switch server.Code.Class() {
		case "08", "28", "3D", "42", "53", "57": // link, login, database, syntax, resources, shutdown
			return "database: " + server.Message
		}
		return "database: " + server.Code.Name() + " " + server.Constraint
	}
	return "database: " + e.cause.Error()
}

func (e *Error) Unwrap() error { return e.cause }

// Failed reports whether err came from the database, so that trying later may work.
func Failed(err error) bool {
	_, ok := errors.AsType[*Error](err)
	return ok
}

// Busy reports whether err says that another process was writing to an SQLite file.
func Busy(err error) bool { return sqliteCode(err) == sqlite3.SQLITE_BUSY }

// Damaged reports whether err says that an SQLite file is corrupt.
func Damaged(err error) bool {
	return sqliteCode(err) == sqlite3.SQLITE_CORRUPT || sqliteCode(err) == sqlite3.SQLITE_NOTADB
}

// MissingTable reports whether err says that a table or a column does not exist.
func MissingTable(err error) bool {
	if server, ok := errors.AsType[*pq.Error](err); ok {
		return server.Code == "42P01" || server.Code == "42703"
	}
	return sqliteCode(err) == sqlite3.SQLITE_ERROR && strings.Contains(err.Error(), "no such ")
}

func sqliteCode(err error) int {
	if failure, ok := errors.AsType[*driver.Error](err); ok {
		return failure.Code() & 0xff // the higher bits only refine it
	}
	return 0
}

func wrap(err error) error {
	if err == nil || errors.Is(err, sql.ErrNoRows) {
		return err
	}
	return &Error{cause: err}
}
