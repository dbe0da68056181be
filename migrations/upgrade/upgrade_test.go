// Package upgrade tests that the present code opens what each release wrote. It builds
// both programs and uses them from outside, so it knows nothing of the present schema.
package upgrade

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"postern/internal/db"
	"postern/internal/db/dbtest"
)

// releases are the commits whose stores must open.
var releases = []string{"f5239dd"}

// scenario is one way for a release's data to reach the present code.
type scenario struct {
	name        string
	writtenOn   func(testing.TB) db.Options
	endedBy     os.Signal
	restoreInto func(testing.TB) db.Options // nil: the store is upgraded in place
}

var scenarios = []scenario{
	{"sqlite", dbtest.SQLite, syscall.SIGTERM, nil},
	{"postgres", dbtest.Postgres, syscall.SIGTERM, nil},
	{"killed sqlite", dbtest.SQLite, os.Kill, nil},
	{"backup of killed sqlite into sqlite", dbtest.SQLite, os.Kill, dbtest.SQLite},
	{"backup of killed sqlite into postgres", dbtest.SQLite, os.Kill, dbtest.Postgres},
	{"backup of postgres into sqlite", dbtest.Postgres, syscall.SIGTERM, dbtest.SQLite},
}

func TestUpgrade(t *testing.T) {
	for _, commit := range releases {
		t.Run(commit, func(t *testing.T) {
			released, present := buildRelease(t, commit), buildPresent(t)
			t.Run("only on purpose", func(t *testing.T) {
				t.Parallel()
				dbtest.EachStore(t, func(t *testing.T, store db.Options) { upgradeOnlyOnPurpose(t, released, present, store) })
			})
			for _, s := range scenarios {
				t.Run(s.name, func(t *testing.T) {
					t.Parallel()
					s.run(t, released, present)
				})
			}
		})
	}
}

// run lets the release fill a store, and gives each program a copy of it. What the
// release shows of its copy is what the present code has to show.
func (s scenario) run(t *testing.T, released, present string) {
	written := newInstallation(t, released, s.writtenOn(t))
	data := fill(written)
	data.last = postAndEnd(written, s.endedBy)

	var reference, upgraded *installation
	if s.restoreInto == nil {
		reference, upgraded = written.with(released, copyStore(t, written.store)), written.with(present, written.store)
	} else {
		backup := filepath.Join(t.TempDir(), "postern.backup")
		written.cli("backup", backup)
		reference, upgraded = written.with(released, s.restoreInto(t)), written.with(present, s.restoreInto(t))
		reference.cli("restore", backup)
		upgraded.cli("restore", backup)
	}

	upgraded.serve()
	checkQuota(upgraded, data.last) // first, since a repeat is known for only two minutes
	reference.serve()
	checkQuota(reference, data.last)

	checkSame(t, "after the upgrade", wholeView(reference, data), wholeView(upgraded, data))
	checkBackgroundWork(reference, upgraded)
	checkDoctor(upgraded)

	undoAll(reference, data)
	undoAll(upgraded, data)
	checkSoonSame("after undoing", reference, upgraded, listsView)
	reference.stop(syscall.SIGTERM)

	checkImportAddsNothing(upgraded, data)
	checkAssistant(upgraded, data, s.restoreInto != nil)
	checkWorkGoesOn(upgraded, data)
	checkErasure(upgraded, data)
	checkDoctor(upgraded)
}

// upgradeOnlyOnPurpose holds that no command changes the tables under the old server, nor a dry run at all.
func upgradeOnlyOnPurpose(t *testing.T, released, present string, store db.Options) {
	old := newInstallation(t, released, store)
	upgraded := old.with(present, store)
	refuses := func(in *installation, words string, args ...string) {
		t.Helper()
		if out, err := in.command(args...).CombinedOutput(); err == nil || !strings.Contains(string(out), words) {
			t.Errorf("%v: %v: %s", args, err, out)
		}
	}
	old.serve()
	refuses(upgraded, "a server of an earlier release is running", "queue", "list")
	old.stop(syscall.SIGTERM)
	refuses(upgraded, "a dry run does not upgrade", "import", "--dry-run", "testdata/commento.json")
	old.cli("import", "testdata/commento.json")
	if before := len(old.submissions()); before == 0 || len(upgraded.submissions()) != before {
		t.Errorf("the upgrade did not keep the %d comments", before)
	}
	if store.URL == "" {
		refuses(old, "run the newer release", "queue", "list")
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
