package visitor

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"strings"
	"sync"

	"github.com/gofiber/fiber/v2"
	"github.com/klauspost/compress/gzip"
)

// body is a response's content in one encoding, ready to be sent many times.
type body struct {
	content []byte
	gzipped bool
	etag    string // weak, and the same in both encodings
}

// A gzip writer has most of a megabyte of tables, too much to allocate for each page.
var gzipWriters = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}

func newBody(content []byte, gzipped bool) body {
	sum := sha256.Sum256(content)
	if gzipped {
		var compressed bytes.Buffer
		w := gzipWriters.Get().(*gzip.Writer)
		defer gzipWriters.Put(w)
		w.Reset(&compressed)
		_, _ = w.Write(content) // a buffer takes everything
		_ = w.Close()
		content = compressed.Bytes()
	}
	return body{content: bytes.Clone(content), gzipped: gzipped, etag: fmt.Sprintf(`W/"%x"`, sum[:8])}
}

func acceptsGzip(c *fiber.Ctx) bool { return c.Request().Header.HasAcceptEncoding("gzip") }

// send answers with the content, or with 304 if the client has it.
func (b body) send(c *fiber.Ctx) error {
	c.Set(fiber.HeaderETag, b.etag)
	if strings.Contains(c.Get(fiber.HeaderIfNoneMatch), strings.TrimPrefix(b.etag, "W/")) {
		c.Status(fiber.StatusNotModified)
		return nil
	}
	if b.gzipped {
		c.Response().Header.SetContentEncoding("gzip")
	}
	return c.Send(b.content)
}
