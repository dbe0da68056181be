package visitor

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/gofiber/fiber/v2"
	"github.com/klauspost/compress/flate"
)

// Deflate blocks that end on a byte and refer to nothing before them can follow
// one another. So the parts of a page are compressed once each, whichever pages
// share them, and a gzip response is only a copy.
const (
	gzipHeader = "\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\xff"
	finalBlock = "\x03\x00"
)

type deflater struct {
	*flate.Writer
	out bytes.Buffer
}

var deflaters = sync.Pool{New: func() any { return &deflater{Writer: must(flate.NewWriter(nil, 5))} }}

func deflate(plain []byte) []byte {
	d := deflaters.Get().(*deflater)
	defer deflaters.Put(d)
	d.out.Reset()
	d.Reset(&d.out)
	_, _ = d.Write(plain) // a bytes.Buffer cannot fail
	_ = d.Flush()
	return bytes.Clone(d.out.Bytes())
}

type inflater struct {
	io.Reader
	in  bytes.Reader
	out []byte
}

var inflaters = sync.Pool{New: func() any { return &inflater{Reader: flate.NewReader(new(bytes.Reader))} }}

// inflate lends use the size bytes that deflate was given.
func inflate(deflated []byte, size int, use func(plain []byte)) error {
	f := inflaters.Get().(*inflater)
	defer inflaters.Put(f)
	f.in.Reset(deflated)
	f.out = slices.Grow(f.out[:0], size)[:size]
	if err := f.Reader.(flate.Resetter).Reset(&f.in, nil); err != nil {
		return err
	}
	if _, err := io.ReadFull(f, f.out); err != nil {
		return err
	}
	use(f.out)
	return nil
}

// piece is a part of a response, in both encodings.
type piece struct{ plain, deflated []byte }

func newPiece(plain []byte) piece { return piece{plain, deflate(plain)} }

// seal is what a response needs to know of its whole content.
type seal struct {
	etag    string
	trailer [8]byte
}

func sealOf(parts ...[]byte) (s seal) {
	var sum, size uint32
	for _, part := range parts {
		sum, size = crc32.Update(sum, crc32.IEEETable, part), size+uint32(len(part))
	}
	binary.LittleEndian.PutUint32(s.trailer[:], sum)
	binary.LittleEndian.PutUint32(s.trailer[4:], size)
	s.etag = fmt.Sprintf(`W/"%08x%x"`, sum, size)
	return s
}

// revalidate sets the ETag, and answers 304 if the client has this content.
func (s *seal) revalidate(c *fiber.Ctx) (answered bool) {
	c.Set(fiber.HeaderETag, s.etag)
	if !strings.Contains(c.Get(fiber.HeaderIfNoneMatch), strings.TrimPrefix(s.etag, "W/")) {
		return false
	}
	c.Status(fiber.StatusNotModified)
	return true
}

func acceptsGzip(c *fiber.Ctx) bool { return c.Request().Header.HasAcceptEncoding("gzip") }

// sendGzip sends the deflated forms of the parts that the seal was made of.
func (s *seal) sendGzip(c *fiber.Ctx, deflated ...[]byte) {
	response := c.Response()
	response.Header.SetContentEncoding("gzip")
	response.AppendBodyString(gzipHeader)
	sendParts(c, deflated...)
	response.AppendBodyString(finalBlock)
	response.AppendBody(s.trailer[:])
}

func sendParts(c *fiber.Ctx, parts ...[]byte) {
	for _, part := range parts {
		c.Response().AppendBody(part)
	}
}
