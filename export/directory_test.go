package export

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"pgregory.net/rapid"
)

// holds reports whether dir has every file of the snapshot, and nothing staged.
func holds(dir string, s *Snapshot) bool {
	for _, f := range s.Files {
		if body, _ := os.ReadFile(filepath.Join(dir, f.Name)); !bytes.Equal(body, f.Body) {
			return false
		}
	}
	_, err := os.Stat(filepath.Join(dir, staging))
	return err != nil
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAnySnapshotCanReplaceAnother(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		s := render(awkwardPages(t)...)
		if _, err := s.WriteDir(dir); err != nil || !holds(dir, s) {
			t.Fatal(err)
		}
	})
	_, err := render().WriteDir(dir)
	if left, _ := os.ReadDir(dir); err != nil || len(left) != len(fixedFiles) {
		t.Errorf("%v: %v", err, left)
	}
}

func TestWriteDirSparesEditedFiles(t *testing.T) {
	dir, first := t.TempDir(), render(page("/a", "1"), page("/b", "1"))
	_, err := first.WriteDir(dir)
	check(t, err)
	edited := filepath.Join(dir, "a.md")
	check(t, os.WriteFile(edited, []byte("mine"), 0o600))

	_, err = render(page("/a", "2"), page("/b", "2")).WriteDir(dir)
	if index, _ := os.ReadFile(filepath.Join(dir, fullFile)); !bytes.Equal(index, first.File(fullFile).Body) {
		t.Error("a refused export changed a file")
	}
	if foreign, ok := errors.AsType[*ForeignFileError](err); !ok || foreign.Name != "a.md" {
		t.Errorf("got %v", err)
	}
	written, err := render().WriteDir(dir)
	if body, _ := os.ReadFile(edited); err != nil || written.Removed != 1 || string(body) != "mine" {
		t.Errorf("%+v, %v, %q", written, err, body)
	}
}

func TestWriteDirFollowsNoLinkOut(t *testing.T) {
	dir, outside := t.TempDir(), t.TempDir()
	check(t, os.Symlink(outside, filepath.Join(dir, "posts")))
	_, err := render(page("/posts/a", "")).WriteDir(dir)
	if left, _ := os.ReadDir(outside); err == nil || len(left) > 0 {
		t.Errorf("%v: %v", err, left)
	}
}

func TestWriteDirRecoversFromAnInterruptedRun(t *testing.T) {
	dir, interrupted, next := t.TempDir(), render(page("/a", "2"), page("/b", "2")), render(page("/a", "3"))
	_, err := render(page("/a", "1")).WriteDir(dir)
	check(t, err)
	check(t, os.Mkdir(filepath.Join(dir, staging), 0o755))
	for name, place := range map[string]string{"a.md": "", "b.md": "", manifestFile: staging} {
		check(t, os.WriteFile(filepath.Join(dir, place, name), interrupted.File(name).Body, 0o600))
	}
	if written, err := next.WriteDir(dir); err != nil || written.Removed != 1 || !holds(dir, next) {
		t.Errorf("%+v, %v", written, err)
	}
}

func TestRacingExportsLeaveOneWhole(t *testing.T) {
	dir, a, b := t.TempDir(), render(page("/a", "1")), render(page("/b", "2"))
	var writers sync.WaitGroup
	for _, s := range []*Snapshot{a, b, a, b, a, b} {
		writers.Go(func() {
			if _, err := s.WriteDir(dir); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	if !holds(dir, a) && !holds(dir, b) {
		t.Error("the folder mixes two exports")
	}
}
