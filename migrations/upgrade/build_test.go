package upgrade

import (
	"io/fs"
	"os/exec"
	"path/filepath"
	"testing"

	"postern/internal/testkit"
)

const repository = "../.."

// buildRelease builds a commit from the repository's history, and returns the program's path.
func buildRelease(t *testing.T, commit string) string {
	git := testkit.Program(t, "git")
	if exec.Command(git, "-C", repository, "cat-file", "-e", commit+"^{commit}").Run() != nil {
		testkit.Missing(t, "the commit "+commit+" in the repository's history")
	}
	source := t.TempDir()
	archive := filepath.Join(source, "source.tar")
	runIn(t, repository, git, "archive", "--output", archive, commit)
	runIn(t, source, testkit.Program(t, "tar"), "-xf", archive)
	return build(t, source, "released")
}

// buildPresent builds the working tree.
func buildPresent(t *testing.T) string {
	// go test reuses a result until something that the test itself opened has changed.
	must(t, filepath.WalkDir(repository, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "node_modules") {
			return fs.SkipDir
		}
		return err
	}))
	return build(t, repository, "present")
}

// build trims paths, so that the build cache serves a source in any folder.
func build(t *testing.T, source, name string) string {
	program := filepath.Join(t.TempDir(), name)
	runIn(t, source, "go", "build", "-trimpath", "-buildvcs=false", "-race=false", "-o", program, "./cmd/postern")
	return program
}

func runIn(t *testing.T, dir, program string, args ...string) {
	t.Helper()
	cmd := exec.Command(program, args...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s %v: %v\n%s", program, args, err, out)
	}
}
