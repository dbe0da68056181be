package export

import (
	"bytes"
	"io"
	"math/bits"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/gofiber/fiber/v2"
	"github.com/klauspost/compress/gzip"
	brrr "github.com/molecule-man/go-brrr"

	"postern/internal/web"
)

// Mount serves the exports under a prefix such as "/sites/blog", or "" for the top.
// It takes every name that ends in .md, so mount longer prefixes first.
func (p *Publisher) Mount(app *fiber.App, prefix string) {
	discovery := []byte("<" + p.place.Base + "/" + indexFile + `>; rel="llms-txt", <` +
		p.place.Base + "/" + fullFile + `>; rel="llms-full-txt", <` +
		p.place.Base + "/" + catalogFile + `>; rel="describedby"; type="application/json", <` +
		p.place.Base + "/" + feedFile + `>; rel="alternate"; type="application/feed+json"`)
	serve := func(c *fiber.Ctx, name string) error {
		s, err := p.Snapshot(c.UserContext())
		if err != nil {
			return err
		}
		f := s.File(name)
		if f == nil {
			return web.ErrNotFound
		}
		f.send(c, discovery)
		return nil
	}
	for _, name := range fixedFiles {
		app.Get(prefix+"/"+name, func(c *fiber.Ctx) error { return serve(c, name) })
	}
	app.Get(prefix+"/*.md", func(c *fiber.Ctx) error {
		name, err := url.PathUnescape(strings.TrimPrefix(c.Path(), prefix+"/"))
		if err != nil {
			return web.ErrNotFound
		}
		return serve(c, name)
	})
}

// encodings are the content codings on offer, the least preferred first.
var encodings = [...]string{"", "gzip", "br"}

// variant is a file in one content coding, made when it is first asked for.
type variant struct {
	tagged, compressed sync.Once
	etag, body         []byte
}

func (f *File) send(c *fiber.Ctx, discovery []byte) {
	request, header := &c.Request().Header, &c.Response().Header
	choice := chooseEncoding(request.Peek(fiber.HeaderAcceptEncoding))
	v, coding := &f.variants[choice], encodings[choice]
	v.tagged.Do(func() { v.etag = []byte(`"` + strings.TrimSuffix(f.SHA256[:32]+"-"+coding, "-") + `"`) })
	header.SetCanonical([]byte("Etag"), v.etag)
	header.SetCanonical([]byte(fiber.HeaderCacheControl), []byte("no-cache"))
	header.SetCanonical([]byte(fiber.HeaderVary), []byte(fiber.HeaderAcceptEncoding))
	header.SetCanonical([]byte(fiber.HeaderAccessControlAllowOrigin), []byte("*"))

	// A tag of any coding will do, as will one that a proxy has weakened.
	if held := request.Peek(fiber.HeaderIfNoneMatch); bytes.Contains(held, v.etag[:33]) || string(held) == "*" {
		c.Status(http.StatusNotModified)
		return
	}
	header.SetCanonical([]byte(fiber.HeaderLink), discovery)
	header.SetContentType(f.Type)
	v.compressed.Do(func() { v.body = compress(f.Body, coding) })
	if coding != "" {
		header.SetContentEncoding(coding)
	}
	web.SendShared(c, v.body)
}

// chooseEncoding returns the index of the best coding that an Accept-Encoding
// names. Weights count only when they are zero.
func chooseEncoding(accepted []byte) (best int) {
	for offer := range bytes.SplitSeq(accepted, []byte(",")) {
		name, weight, weighted := bytes.Cut(offer, []byte(";"))
		if weighted && !bytes.ContainsAny(weight, "123456789") {
			continue
		}
		for i, coding := range encodings {
			if i > best && bytes.EqualFold(bytes.TrimSpace(name), []byte(coding)) {
				best = i
			}
		}
	}
	return best
}

func compress(body []byte, coding string) []byte {
	var (
		out   bytes.Buffer
		w     io.WriteCloser
		level = 6
	)
	if len(body) > large { // speed matters more than the last few percent
		level = 3
	}
	switch coding {
	case "gzip":
		w, _ = gzip.NewWriterLevel(&out, level) // fails only for an unknown level
	case "br":
		w, _ = brrr.NewWriterOptions(&out, level-1, brrr.WriterOptions{LGWin: min(max(bits.Len(uint(len(body))), 10), 22), SizeHint: uint(len(body))})
	default:
		return body
	}
	_, _ = w.Write(body) // a buffer takes everything
	_ = w.Close()
	return bytes.Clone(out.Bytes())
}
