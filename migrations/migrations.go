// Package migrations holds the schema, written once for both databases.
//
// A file NNNN_name.sql is a text/template that may use:
//
//	{{.Key}}        a 64-bit primary key that the program chooses
//	{{.Bytes}}      a column of raw bytes
//	{{.Clustered}}  after a table's closing bracket: store rows in key order
//	{{if .SQLite}}  what only one database needs
//
// Other columns are BIGINT, TEXT or BOOLEAN. Times are BIGINT microseconds.
package migrations

import (
	"embed"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"text/template"
)

//go:embed *.sql
var files embed.FS

// Step takes the schema from the version before to Version.
type Step struct {
	Version int64
	SQL     string
}

type dialect struct {
	SQLite                bool
	Key, Bytes, Clustered string
}

// Steps returns every migration, oldest first, in one database's dialect.
func Steps(postgres bool) ([]Step, error) {
	words := dialect{SQLite: true, Key: "INTEGER PRIMARY KEY", Bytes: "BLOB", Clustered: "WITHOUT ROWID"}
	if postgres {
		words = dialect{Key: "BIGINT PRIMARY KEY", Bytes: "BYTEA"}
	}
	names, err := fs.Glob(files, "*.sql")
	if err != nil {
		return nil, err
	}
	steps := make([]Step, len(names))
	for i, name := range names {
		if steps[i], err = render(name, words); err != nil {
			return nil, fmt.Errorf("migration %s: %w", name, err)
		}
	}
	return steps, nil
}

func render(name string, words dialect) (Step, error) {
	number, _, _ := strings.Cut(name, "_")
	version, err := strconv.ParseInt(number, 10, 64)
	if err != nil {
		return Step{}, err
	}
	source, err := template.ParseFS(files, name)
	if err != nil {
		return Step{}, err
	}
	var sql strings.Builder
	err = source.Execute(&sql, words)
	return Step{Version: version, SQL: sql.String()}, err
}
