package export

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"runtime"
	"strconv"

	"github.com/gofrs/flock"
)

// staging holds new files until all are written.
const staging = ".postern-staging"

// Written counts what WriteDir did.
type Written struct{ Changed, Unchanged, Removed int }

// ForeignFileError names a file that WriteDir would have to replace, but did not write.
type ForeignFileError struct{ Name string }

func (e *ForeignFileError) Error() string {
	return e.Name + " is in the way, and is not as an earlier export left it"
}

// WriteDir puts the snapshot's files into dir, which may hold others. It writes
// all of them aside before it moves any into place, each in one step and the
// manifest last, so a failure to write changes nothing.
//
// The manifest already there says which files are an earlier export's. Only those
// are replaced or removed, and only if they still have the hash that it lists.
func (s *Snapshot) WriteDir(dir string) (Written, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return Written{}, err
	}
	if runtime.GOOS != "windows" { // which cannot lock a folder
		lock := flock.New(dir, flock.SetFlag(os.O_RDONLY))
		if err := lock.Lock(); err != nil {
			return Written{}, err
		}
		defer lock.Close()
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return Written{}, err
	}
	defer root.Close()

	d := directory{root: root, ours: map[listed]bool{}}
	d.readManifest(manifestFile)
	d.readManifest(path.Join(staging, manifestFile)) // of a run that was interrupted while moving
	changed, err := d.changed(s.Files)
	if err != nil {
		return Written{}, err
	}
	written := Written{Changed: len(changed), Unchanged: len(s.Files) - len(changed)}
	if err := d.stage(changed); err != nil {
		return Written{}, errors.Join(err, root.RemoveAll(staging))
	}
	for old := range d.ours {
		if s.byName[old.Path] == nil && d.remove(old) {
			written.Removed++
		}
	}
	for i, f := range changed {
		if err := errors.Join(root.MkdirAll(path.Dir(f.Name), 0o755), root.Rename(staged(i, f), f.Name)); err != nil {
			return written, err
		}
	}
	return written, root.RemoveAll(staging)
}

type directory struct {
	root *os.Root
	ours map[listed]bool
}

func describe(name string, body []byte) listed { return listed{name, digest(body), len(body)} }

func (d directory) readManifest(name string) {
	var manifest struct {
		manifestHead
		Files []listed
	}
	text, err := d.root.ReadFile(name)
	if err != nil || json.Unmarshal(text, &manifest) != nil || manifest.Generator != generator {
		return // not ours, so it vouches for nothing
	}
	for _, f := range append(manifest.Files, describe(manifestFile, text)) {
		d.ours[f] = true
	}
}

// changed returns the files that differ from those in the folder.
func (d directory) changed(files []*File) (changed []*File, err error) {
	for _, f := range files {
		old, err := d.root.ReadFile(f.Name)
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return nil, fmt.Errorf("%s is in the way: %w", f.Name, err)
		case bytes.Equal(old, f.Body):
			continue
		case f.Name == signatureFile && bytes.Contains(old, []byte(signatureComment)):
		case !d.ours[describe(f.Name, old)]:
			return nil, &ForeignFileError{f.Name}
		}
		changed = append(changed, f)
	}
	return changed, nil
}

func staged(i int, f *File) string {
	if f.Name == manifestFile {
		return path.Join(staging, manifestFile)
	}
	return path.Join(staging, strconv.Itoa(i))
}

func (d directory) stage(files []*File) error {
	if err := d.root.MkdirAll(staging, 0o755); err != nil {
		return err
	}
	for i, f := range files {
		if err := d.root.WriteFile(staged(i, f), f.Body, 0o644); err != nil {
			return err
		}
	}
	return nil
}

// remove deletes a file if it is unchanged, and the folders that this leaves empty.
func (d directory) remove(old listed) bool {
	body, err := d.root.ReadFile(old.Path)
	if err != nil || describe(old.Path, body) != old || d.root.Remove(old.Path) != nil {
		return false
	}
	for dir := path.Dir(old.Path); dir != "."; dir = path.Dir(dir) {
		if info, err := d.root.Lstat(dir); err != nil || !info.IsDir() || d.root.Remove(dir) != nil {
			break
		}
	}
	return true
}
