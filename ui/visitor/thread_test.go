package visitor

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"hash/crc32"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/valyala/fasthttp"
	"golang.org/x/net/html"
	"pgregory.net/rapid"

	"postern/internal/reader"
	"postern/internal/site"
	"postern/moderation"
)

// rig is Pages over a store whose timing and failures a test controls.
type rig struct {
	server
	Store
	thread  func(page string) (moderation.Thread, error)
	changed func([]moderation.ThreadKey)
}

func (*rig) KeyOf(site string, page reader.Text) moderation.ThreadKey {
	return moderation.ThreadKey(crc32.ChecksumIEEE([]byte(site + page.Reveal())))
}

func (r *rig) Thread(_ context.Context, _ string, page reader.Text, _ moderation.ID) (moderation.Thread, error) {
	return r.thread(page.Reveal())
}

func (r *rig) WatchThreads(_ context.Context, changed func([]moderation.ThreadKey)) error {
	r.changed = changed
	return nil
}

func (r *rig) change(page string) {
	r.changed([]moderation.ThreadKey{r.KeyOf(site.DefaultName, reader.New(page))})
}

func newRig(t testing.TB, thread func(page string) (moderation.Thread, error)) *rig {
	r := &rig{thread: thread}
	r.server = newServer(t, r)
	return r
}

func threadOf(texts ...string) (t moderation.Thread) {
	for i, text := range texts {
		t.Items = append(t.Items, moderation.Comment{
			ID: moderation.ID(fmt.Sprintf("%026x", i*0x9e3779b97f4a)), Created: time.Unix(1.7e9, 0), Name: reader.New("Reader"), Text: reader.New(text),
		})
	}
	t.Comments = len(texts)
	return t
}

// Whatever the comments, both encodings carry one page, in which a browser's
// parser finds each text unchanged and each reply inside its conversation.
func TestPagesHoldTheirCommentsAsText(t *testing.T) {
	var thread moderation.Thread
	r := newRig(t, func(string) (moderation.Thread, error) { return thread, nil })
	texts := rapid.SliceOf(rapid.StringMatching(`(</?(p|article|bdi|script)>|<!--|&amp;|["'\n ]|\p{L}){1,300}`))
	rapid.Check(t, func(t *rapid.T) {
		want := texts.Draw(t, "texts")
		thread = threadOf(want...)
		thread.Locked = rapid.Bool().Draw(t, "locked")
		for i := range thread.Items {
			thread.Items[i].Name = thread.Items[i].Text
			if i > 0 {
				thread.Items[i].Depth = rapid.IntRange(0, thread.Items[i-1].Depth+1).Draw(t, "depth")
			}
		}
		r.change("/a")
		page := must(io.ReadAll(must(gzip.NewReader(strings.NewReader(r.get("/thread?page=/a", "Accept-Encoding", "gzip").body)))))
		if plain := r.get("/thread?page=/a").body; plain != string(page) {
			t.Fatalf("the encodings differ:\n%s\n%s", plain, page)
		}
		found := 0
		for n := range must(html.Parse(bytes.NewReader(page))).Descendants() {
			if n.Type != html.ElementNode || n.Data != "p" || n.Parent.Data != "article" {
				continue
			}
			nested := n.Parent.Parent.Data == "article"
			if n.FirstChild.Data != want[found] || n.FirstChild != n.LastChild || nested != (thread.Items[found].Depth > 0) {
				t.Fatalf("comment %d is wrong in:\n%s", found, page)
			}
			found++
		}
		if found != len(want) {
			t.Fatalf("found %d of %d comments", found, len(want))
		}
	})
}

func TestAnETagHoldsInBothEncodingsUntilThePageChanges(t *testing.T) {
	text := "before"
	r := newRig(t, func(string) (moderation.Thread, error) { return threadOf(text), nil })
	etagOf := func(uri string) string { return r.get(uri, "Accept-Encoding", "gzip").header.Get("ETag") }
	for _, uri := range []string{"/thread?page=/a", "/thread.js"} {
		for _, encoding := range []string{"gzip", ""} {
			if got := r.get(uri, "Accept-Encoding", encoding).header.Get("Content-Encoding"); got != encoding {
				t.Errorf("%s came as %q, want %q", uri, got, encoding)
			}
			if again := r.get(uri, "Accept-Encoding", encoding, "If-None-Match", `"other", `+etagOf(uri)); again.status != 304 || again.body != "" {
				t.Errorf("%s as %q is sent again", uri, encoding)
			}
		}
	}
	held := etagOf("/thread?page=/a")
	text = "after"
	r.change("/a")
	r.get("/thread?page=/a", "If-None-Match", held).shows(t, 200, "after")
}

// BenchmarkThread measures the handler alone. A miss here lacks the store's query.
func BenchmarkThread(b *testing.B) {
	words := strings.Fields("the comment thread reads well and I agree with most of it спасибо за статью очень полезно 这篇 文章 很好 شكرا على المقال très juste")
	random := rand.New(rand.NewPCG(1, 2))
	texts := make([]string, 50)
	for i := range texts {
		for range 40 {
			texts[i] += words[random.IntN(len(words))] + " "
		}
	}
	for _, test := range []struct {
		name              string
		threads, comments int
		miss              bool
	}{{"one", 1, 50, false}, {"spread", 10_000, 5, false}, {"miss", 1, 50, true}} {
		for _, encoding := range []string{"gzip", "identity"} {
			b.Run(test.name+"/"+encoding, func(b *testing.B) {
				thread := threadOf(texts[:test.comments]...)
				r := newRig(b, func(string) (moderation.Thread, error) { return thread, nil })
				uris := make([]string, test.threads)
				for i := range uris {
					uris[i] = fmt.Sprintf("/thread?page=/posts/%d/", i)
					r.get(uris[i], "Accept-Encoding", encoding)
				}
				var c fasthttp.RequestCtx
				c.Init2(nil, nil, false) // keeps its buffers, as a server's does
				c.Request.Header.Set("Accept-Encoding", encoding)
				b.ReportAllocs()
				for b.Loop() {
					if test.miss {
						r.changed(nil)
					}
					c.Response.Reset()
					c.Request.SetRequestURI(uris[random.IntN(len(uris))])
					r.handle(&c)
				}
				b.ReportMetric(float64(len(c.Response.Body())), "B/page")
			})
		}
	}
}
