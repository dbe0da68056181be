// Package scan reads the files that postern scan is given, and turns the passages
// found in them into a report. The report holds positions and ids, and no text.
package scan

import (
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"postern/moderation/overlap"
)

// mediaExtensions are passed over in a folder.
const mediaExtensions = ".avif .gif .ico .jpeg .jpg .png .webp .mp3 .mp4 .ogg .webm .otf .ttf .woff .woff2"

// Documents are the texts to scan, and what to call them.
type Documents struct {
	Names, Texts []string
	Size         int // of all the texts, in bytes
}

// Add reads a file, a folder, a URL or standard input.
func (d *Documents) Add(ctx context.Context, name string, stdin io.Reader) error {
	if address, ok := WebAddress(name); ok {
		text, err := overlap.Fetch(ctx, name)
		return d.keep(address.Redacted(), text, err)
	}
	if name == "-" {
		text, err := overlap.Read(stdin, 0)
		return d.keep(name, text, err)
	}
	if info, err := os.Stat(name); err != nil || !info.IsDir() {
		text, err := readDocument(name)
		return d.keep(name, text, err)
	}
	before, media := len(d.Names), strings.Fields(mediaExtensions)
	err := filepath.WalkDir(name+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || slices.Contains(media, strings.ToLower(filepath.Ext(path))) {
			return err
		}
		return d.Add(ctx, path, stdin) // which follows a link
	})
	if err == nil && len(d.Names) == before {
		return fmt.Errorf("%s holds no file to scan; build the site first", name)
	}
	return err
}

func (d *Documents) keep(name, text string, err error) error {
	if d.Size += len(text); err == nil && d.Size > overlap.MaxBytes {
		err = overlap.ErrTooLarge
	}
	if err != nil {
		return fmt.Errorf("cannot scan %s: %w", name, err)
	}
	d.Names, d.Texts = append(d.Names, name), append(d.Texts, text)
	return nil
}

// WebAddress reports whether a name is an http or https URL.
func WebAddress(name string) (*url.URL, bool) {
	address, err := url.Parse(name)
	return address, err == nil && (address.Scheme == "http" || address.Scheme == "https")
}

func readDocument(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	var content io.Reader = file
	if strings.EqualFold(filepath.Ext(path), ".gz") {
		if content, err = gzip.NewReader(file); err != nil {
			return "", err
		}
	}
	return overlap.Read(content, info.Size())
}
