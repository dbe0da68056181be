package importer

import (
	"archive/zip"
	"bufio"
	"bytes"
	"compress/flate"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"postern/internal/progress"
)

const (
	// maxRecord bounds one value of an export, such as a comment or an article.
	maxRecord = 16 << 20

	// An archive may inflate to the larger of minInflated and maxRatio times its size.
	minInflated = 512 << 20
	maxRatio    = 100

	// maxItems bounds comments, threads and authors together, which each take memory.
	maxItems = 5_000_000

	// maxLayers allows a gzipped export that a download gzipped again, in a zip.
	maxLayers = 3
)

// What can be wrong with a file.
var (
	ErrUnknown   = errors.New("the format is unknown: Postern reads exports of Disqus, WordPress, Isso, Remark42, Commento and Comentario, plain, gzipped or zipped")
	ErrTruncated = errors.New("the file is truncated: it ends in the middle of its data; export or download it again")
	ErrDamaged   = errors.New("the file is damaged")
	ErrInflates  = errors.New("the archive inflates past the limit of 512 MiB and 100 times its size; if you trust it, unpack it and import its contents")
	ErrTooMany   = errors.New("the file has more than the limit of 5,000,000 comments, threads and authors; export it in parts")
	ErrTooLarge  = errors.New("one value in the file is larger than the limit of 16 MiB")
)

// unpacker reads the documents in one file.
type unpacker struct {
	*archive
	ctx  context.Context
	file *os.File
	size int64 // of the file; 0 for a pipe
	room int64 // for inflated bytes
	bar  *progress.Bar
}

func (a *archive) readFile(ctx context.Context, file *os.File, show io.Writer) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	u := &unpacker{archive: a, ctx: ctx, file: file, size: info.Size(), room: max(minInflated, maxRatio*info.Size())}
	u.bar = progress.Start(show, "Reading", u.size)
	defer u.bar.Stop()
	err = u.read(io.TeeReader(file, u.bar), 0)
	_, corrupt := errors.AsType[flate.CorruptInputError](err)
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return ErrTruncated
	case corrupt, errors.Is(err, gzip.ErrChecksum), errors.Is(err, gzip.ErrHeader), errors.Is(err, zip.ErrChecksum), errors.Is(err, zip.ErrFormat):
		return fmt.Errorf("%w (%w); export or download it again", ErrDamaged, err)
	case err != nil:
		return err
	}
	return a.flush()
}

// read tells the format by the first bytes. Layers counts the archives around r.
func (u *unpacker) read(r io.Reader, layers int) error {
	in := bufio.NewReaderSize(readerFunc(func(p []byte) (int, error) {
		n, err := r.Read(p)
		if layers > 0 {
			if u.room -= int64(n); u.room < 0 {
				return 0, ErrInflates
			}
		}
		if u.overfull() {
			return 0, ErrTooMany
		}
		if u.ctx.Err() != nil {
			return 0, u.ctx.Err()
		}
		return n, err
	}), 64<<10)
	head, err := in.Peek(len(sqliteMagic))
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case len(head) == 0 && layers == 0:
		return errors.New("the file is empty")
	case bytes.HasPrefix(head, []byte("\x1f\x8b")) && layers < maxLayers:
		inflated, err := gzip.NewReader(in)
		if err != nil {
			return err
		}
		return u.read(inflated, layers+1)
	case bytes.HasPrefix(head, []byte("PK\x03\x04")) && layers == 0:
		return u.readZip()
	case string(head) == sqliteMagic && layers == 0 && u.size > 0:
		return u.readIsso(u.ctx, u.file.Name())
	case string(head) == sqliteMagic:
		return u.readIssoCopy(u.ctx, in)
	}
	return u.readText(transform.NewReader(in, unicode.BOMOverride(transform.Nop)))
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func (u *unpacker) readText(r io.Reader) error {
	in := bufio.NewReader(r)
	head, err := in.Peek(in.Size())
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	preface, _, declared := bytes.Cut(head, []byte("<?xml"))
	switch start := bytes.TrimSpace(head); {
	case bytes.HasPrefix(start, []byte("{")):
		return u.readJSON(in)
	case len(head) > 262 && string(head[257:262]) == "ustar":
		return errors.New("this is a tar archive; unpack it and import its contents")
	case declared && !bytes.Contains(preface, []byte("<disqus")) && !bytes.Contains(preface, []byte("<rss")):
		_, _ = in.Discard(len(preface)) // PHP prints its warnings before an export
		return u.readXML(in)
	case bytes.HasPrefix(start, []byte("<")):
		return u.readXML(in)
	}
	return ErrUnknown
}

// readZip reads every export in the archive, since WordPress.com splits a large
// one, and passes over other files.
func (u *unpacker) readZip() error {
	if u.size == 0 {
		return errors.New("a zip archive cannot be read from a pipe; save it as a file")
	}
	members, err := zip.NewReader(u.file, u.size)
	if errors.Is(err, zip.ErrFormat) {
		return ErrTruncated // its index is at its end
	}
	if err != nil {
		return err
	}
	for _, member := range members.File {
		if member.Flags&1 != 0 {
			return errors.New("the archive is encrypted; unpack it and import its contents")
		}
		if member.UncompressedSize64 > uint64(max(u.room, 0)) {
			return ErrInflates
		}
		content, err := member.Open()
		if err == nil {
			err = errors.Join(u.read(content, 1), content.Close())
		}
		if err != nil && !errors.Is(err, ErrUnknown) {
			return err
		}
		u.bar.Add(int64(member.CompressedSize64))
	}
	if len(u.systems) == 0 {
		return ErrUnknown
	}
	return nil
}
