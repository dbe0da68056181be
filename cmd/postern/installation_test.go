package main

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"postern/internal/db"
	"postern/internal/db/dbtest"
)

// tryOn is runOn with standard input, and with the two outputs apart.
func tryOn(t *testing.T, store db.Options, stdin string, args ...string) (stdout, stderr string, status int) {
	var out, errs transcript
	status = run(t.Context(), slices.Concat(args, storeFlags(store)), &stdio{strings.NewReader(stdin), &out, &errs})
	return out.String(), errs.String(), status
}

// succeedOn is tryOn for a command that must succeed.
func succeedOn(t *testing.T, store db.Options, args ...string) (stdout, stderr string) {
	t.Helper()
	stdout, stderr, status := tryOn(t, store, staffPassword, args...)
	if status != 0 {
		t.Fatalf("postern %v: exit %d: %s%s", args, status, stdout, stderr)
	}
	return stdout, stderr
}

// filesIn lists the names and sizes of all in a folder.
func filesIn(t *testing.T, dir string) (list []string) {
	t.Helper()
	must(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.IsDir() {
			list = append(list, path)
		} else if err == nil {
			list = append(list, fmt.Sprint(path, " ", info.Size()))
		}
		return err
	}))
	return list
}

// watchPlace returns a check that no file or table has appeared where a store would be.
func watchPlace(t *testing.T, store db.Options) (unchanged func(after any)) {
	list := func() []string { return filesIn(t, filepath.Dir(store.Dir)) }
	if store.URL != "" {
		raw := dbtest.Raw(t, store)
		list = func() (tables []string) {
			must(t, raw.Select(&tables, `SELECT tablename FROM pg_tables WHERE schemaname = current_schema() ORDER BY 1`))
			return append(tables, filesIn(t, filepath.Dir(store.Dir))...)
		}
	}
	before := list()
	return func(after any) {
		t.Helper()
		if now := list(); !slices.Equal(now, before) {
			t.Fatalf("after %v there is %v, and there was %v", after, now, before)
		}
	}
}

// everyCommand returns a command line for each leaf of the command tree.
func everyCommand(argument string) map[string][]string {
	lines := map[string][]string{}
	for _, leaf := range kong.Must(&commands{}).Model.Leaves(false) {
		var line []string
		for node := leaf; node.Parent != nil; node = node.Parent {
			line = slices.Insert(line, 0, node.Name)
		}
		name := strings.Join(line, " ")
		for range leaf.Positional {
			line = append(line, argument)
		}
		for _, flag := range leaf.Flags {
			if flag.Required {
				line = append(line, "--"+flag.Name, "x")
			}
		}
		lines[name] = line
	}
	return lines
}

func TestOnlyFiveCommandsCreateAStore(t *testing.T) {
	t.Parallel()
	creates := []string{"serve", "import", "restore", "user add", "catalog sync"}
	needsNone := []string{"demo", "sanitize"}
	strangersTables := func(t *testing.T, store db.Options) db.Options {
		raw := dbtest.Raw(t, store)
		raw.MustExec(`CREATE TABLE users (id BIGINT); CREATE TABLE goose_db_version (version_id BIGINT); INSERT INTO goose_db_version VALUES (6)`)
		must(t, raw.Close())
		return store
	}
	for name, place := range map[string]func(*testing.T) db.Options{
		"no folder":          func(t *testing.T) db.Options { return dbtest.SQLite(t) },
		"an empty folder":    func(t *testing.T) db.Options { return db.Options{Dir: t.TempDir()} },
		"a file of no bytes": func(t *testing.T) db.Options { return db.Options{Dir: filepath.Dir(writeFile(t, db.File, ""))} },
		"a file of no tables": func(t *testing.T) db.Options {
			store := dbtest.SQLite(t)
			raw := dbtest.Raw(t, store)
			must(t, errors.Join(raw.Ping(), raw.Close()))
			return store
		},
		"another program's file":     func(t *testing.T) db.Options { return strangersTables(t, dbtest.SQLite(t)) },
		"an empty database":          func(t *testing.T) db.Options { return dbtest.Postgres(t) },
		"another program's database": func(t *testing.T) db.Options { return strangersTables(t, dbtest.Postgres(t)) },
	} {
		t.Run(name, func(t *testing.T) {
			store := place(t)
			unchanged := watchPlace(t, store)
			output := filepath.Join(filepath.Dir(store.Dir), "output") // of export and backup, and watched too
			lines := everyCommand(output)
			for _, name := range slices.Concat(creates, needsNone) {
				if lines[name] == nil {
					t.Errorf("there is no command %s", name)
				}
				delete(lines, name)
			}
			for _, line := range lines {
				stdout, stderr, status := tryOn(t, store, "", append(line, "--listen", "127.0.0.1:0")...)
				if status != 1 {
					t.Errorf("%v: exit %d", line, status)
				}
				wantAll(t, stdout+stderr, "there is no store here", store.Place(), "--data", "postern serve")
				unchanged(line)
			}
		})
	}
}

const oneComment = `{"version":1,"users":[],"posts":[]}
{"id":"1","text":"Hello there.","user":{"name":"Ann"},"locator":{"url":"https://example.org/a"},"time":"2015-06-01T10:00:00Z"}
`

func onePage(t *testing.T) string {
	return filepath.Dir(writeFile(t, "a.md", "# Keys\n\n"+ownerAdvice))
}

func TestCreatingAStoreIsSaidOnce(t *testing.T) {
	t.Parallel()
	source, backup := dbtest.SQLite(t), filepath.Join(t.TempDir(), "backup")
	dbtest.Open(t, source)
	succeedOn(t, source, "backup", backup)
	for _, line := range [][]string{
		{"import", writeFile(t, "remark42.json", oneComment)},
		{"restore", backup},
		{"user", "add", "ana", "--role", "admin", "--password-stdin"},
		{"catalog", "sync", onePage(t)},
	} {
		t.Run(line[0], func(t *testing.T) {
			dbtest.EachStore(t, func(t *testing.T, store db.Options) {
				stdout, stderr := succeedOn(t, store, append(line, "--json")...)
				wantAll(t, stderr, "Created a new store in "+store.Place())
				if _, again, _ := tryOn(t, store, staffPassword, line...); strings.Contains(stdout+again, "Created a") {
					t.Errorf("said %s, and then %s", stdout, again)
				}
				succeedOn(t, store, "queue", "list")
			})
		})
	}
	t.Run("serve", func(t *testing.T) {
		dbtest.EachStore(t, func(t *testing.T, store db.Options) {
			wantAll(t, startGateway(t, store, nil).logs.String(), "Created a new store in "+store.Place())
		})
		wantAll(t, startGateway(t, dbtest.SQLite(t), nil, "--log-format", "json").logs.String(), `"msg":"Created a new store`)
	})
}

func TestDryRunsAndMistakesCreateNoStore(t *testing.T) {
	comments, pages, junk := writeFile(t, "remark42.json", oneComment), onePage(t), writeFile(t, "junk", "Not an export.")
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer taken.Close()
	dbtest.EachStore(t, func(t *testing.T, store db.Options) {
		empty, temporary, unchanged := t.TempDir(), t.TempDir(), watchPlace(t, store)
		t.Setenv("TMPDIR", temporary)
		for report, line := range map[string][]string{
			"1 new, 0 already present": {"import", comments, "--dry-run"},
			"1 added, 0 changed":       {"catalog", "sync", pages, "--dry-run"},
		} {
			stdout, stderr := succeedOn(t, store, line...)
			wantAll(t, stdout, report)
			wantAll(t, stderr, "A real run would create it")
			unchanged(line)
		}
		for _, c := range []struct {
			fault, stdin string
			line         []string
		}{
			{"no such file", "", []string{"import", junk + ".missing"}},
			{"Nothing was imported", "", []string{"import", junk}},
			{"Nothing was imported", "", []string{"import", writeFile(t, "cut.json", oneComment[:70])}},
			{"no site", "", []string{"import", comments, "--site", "shop"}},
			{"catalog is unchanged", "", []string{"catalog", "sync", junk + ".missing"}},
			{"no Markdown", "", []string{"catalog", "sync", empty}},
			{"Nothing was changed", "", []string{"restore", junk}},
			{"at least 8", "short", []string{"user", "add", "ana", "--role", "admin", "--password-stdin"}},
			{"A name has", staffPassword, []string{"user", "add", "<ana>", "--role", "admin", "--password-stdin"}},
			{"every site", staffPassword, []string{"user", "add", "ana", "--role", "admin", "--site", "default", "--password-stdin"}},
			{"--listen", "", []string{"serve", "--listen", taken.Addr().String()}},
			{"--metrics-listen", "", []string{"serve", "--listen", "127.0.0.1:0", "--metrics-listen", taken.Addr().String()}},
		} {
			if _, stderr, status := tryOn(t, store, c.stdin, c.line...); status != 1 || !strings.Contains(stderr, c.fault) {
				t.Errorf("%v: exit %d: %s", c.line, status, stderr)
			}
			unchanged(c.line)
		}
		if left, err := os.ReadDir(temporary); err != nil || len(left) > 0 {
			t.Errorf("left behind: %v %v", left, err)
		}
	})
}

func TestTheWrongFolderSparesExportsAndBackups(t *testing.T) {
	t.Parallel()
	store, out := dbtest.SQLite(t), t.TempDir()
	succeedOn(t, store, "catalog", "sync", onePage(t))
	lines := [][]string{{"export", out + "/public"}, {"backup", out + "/backup"}}
	for _, line := range lines {
		succeedOn(t, store, line...)
	}
	before := filesIn(t, out)
	for _, line := range lines {
		if _, _, status := tryOn(t, dbtest.SQLite(t), "", line...); status != 1 || !slices.Equal(filesIn(t, out), before) {
			t.Errorf("%v: exit %d, and %v became %v", line, status, before, filesIn(t, out))
		}
	}
}
