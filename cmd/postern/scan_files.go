package main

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

// documents are the texts to scan, and what to call them.
type documents struct {
	names, texts []string
	size         int
}

// add reads a file, a folder, a URL or standard input.
func (d *documents) add(ctx context.Context, name string, stdin io.Reader) error {
	if address, ok := webAddress(name); ok {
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
	before, media := len(d.names), strings.Fields(mediaExtensions)
	err := filepath.WalkDir(name+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || slices.Contains(media, strings.ToLower(filepath.Ext(path))) {
			return err
		}
		return d.add(ctx, path, stdin) // which follows a link
	})
	if err == nil && len(d.names) == before {
		return fmt.Errorf("%s holds no file to scan; build the site first", name)
	}
	return err
}

func (d *documents) keep(name, text string, err error) error {
	if d.size += len(text); err == nil && d.size > overlap.MaxBytes {
		err = overlap.ErrTooLarge
	}
	if err != nil {
		return fmt.Errorf("cannot scan %s: %w", name, err)
	}
	d.names, d.texts = append(d.names, name), append(d.texts, text)
	return nil
}

func webAddress(name string) (*url.URL, bool) {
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
