// Package backup copies a whole store to a file and back, on either database. It
// finds the tables by itself and gives no value a meaning. A backup holds reader
// text and keys, so nothing of its content may reach an error.
//
// The file is:
//
//	postern backup 1          the format
//	{"schema": …}             a [Manifest], on one line
//	a Zstandard stream        each table's rows, in the manifest's order
//	end of backup SHA-256     on a line of its own; of all that comes before that line
//
// A value in a row is a tag and then nothing (null), a varint (integers and
// booleans), or a uvarint length and that many bytes.
package backup

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"time"

	"postern/internal/db"
)

const (
	magic     = "postern backup "
	firstLine = magic + "1\n"
	lastLine  = "\nend of backup "

	trailerSize = len(lastLine) + 64 + 1
	maxValue    = 256 << 20
)

const (
	tagNull byte = iota
	tagNumber
	tagBytes
)

// Manifest says what a backup holds.
type Manifest struct {
	Schema  int64     `json:"schema"`
	Created time.Time `json:"created"`
	Tables  []Table   `json:"tables"`
}

// Table is one table of a backup.
type Table struct {
	Name    string   `json:"name"`
	Columns []string `json:"columns"`
	Rows    int64    `json:"rows"`
}

// Rows counts the rows of all tables.
func (m *Manifest) Rows() (rows int64) {
	for _, t := range m.Tables {
		rows += t.Rows
	}
	return rows
}

// RowsOf counts the rows of one table.
func (m *Manifest) RowsOf(table string) int64 {
	for _, t := range m.Tables {
		if t.Name == table {
			return t.Rows
		}
	}
	return 0
}

func appendValue(b []byte, value any) ([]byte, error) {
	switch v := value.(type) {
	case nil:
		return append(b, tagNull), nil
	case int64:
		return binary.AppendVarint(append(b, tagNumber), v), nil
	case bool:
		if v {
			return appendValue(b, int64(1))
		}
		return appendValue(b, int64(0))
	case string:
		return append(binary.AppendUvarint(append(b, tagBytes), uint64(len(v))), v...), nil
	case []byte:
		return append(binary.AppendUvarint(append(b, tagBytes), uint64(len(v))), v...), nil
	}
	return nil, errors.New("a column holds a value of another type than its own")
}

// readValue returns a value as a column of that kind takes it, and its size.
func readValue(r *bufio.Reader, kind db.Kind) (value any, size int, err error) {
	tag, err := r.ReadByte()
	switch {
	case err != nil || tag == tagNull:
		return nil, 0, err
	case tag == tagNumber && (kind == db.Integer || kind == db.Boolean):
		n, err := binary.ReadVarint(r)
		if kind == db.Boolean {
			return n != 0, 0, err
		}
		return n, 0, err
	case tag == tagBytes && (kind == db.Text || kind == db.Bytes):
		length, err := binary.ReadUvarint(r)
		if err != nil || length > maxValue {
			return nil, 0, ErrDamaged
		}
		b := make([]byte, length)
		if _, err = io.ReadFull(r, b); kind == db.Text {
			return string(b), len(b), err
		}
		return b, len(b), err
	}
	return nil, 0, ErrDamaged
}
