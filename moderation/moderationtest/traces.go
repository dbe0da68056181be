package moderationtest

import (
	"bytes"
	"encoding/hex"
	"os"
	"path/filepath"
	"strings"

	"postern/internal/db"
)

// Traces counts the occurrences of a text in every row of PostgreSQL, or in every byte of
// SQLite's folder.
func (f *Fixture) Traces(store db.Options, text string) (n int) {
	f.T.Helper()
	if f.DB.Postgres() {
		var tables []string
		f.OK(f.DB.Select(f.Ctx, &tables, `SELECT tablename FROM pg_tables WHERE schemaname = 'public'`))
		for _, table := range tables {
			n += f.Number(`SELECT count(*) FROM `+table+` AS t WHERE CAST(t AS TEXT) LIKE $1 OR CAST(t AS TEXT) LIKE $2`,
				"%"+text+"%", "%"+hex.EncodeToString([]byte(text))+"%")
		}
	}
	files, _ := filepath.Glob(filepath.Join(store.Dir, "*"))
	for _, name := range files {
		if strings.HasSuffix(name, "-shm") { // closing it would drop this process's locks
			continue
		}
		data, err := os.ReadFile(name)
		f.OK(err)
		n += bytes.Count(data, []byte(text))
	}
	return n
}
