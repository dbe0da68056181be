package visitor

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"log/slog"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gofiber/fiber/v2"
	"github.com/valyala/fasthttp"
	"golang.org/x/net/html"
	"pgregory.net/rapid"

	"postern/intake"
	"postern/internal/reader"
	"postern/internal/site"
	"postern/internal/web"
	"postern/moderation"
)

// rig is Pages over a store whose timing and failures a test controls.
type rig struct {
	Store
	thread  func(page string) (moderation.Thread, error)
	changed func([]moderation.ThreadKey)
	pages   *Pages
	handle  fasthttp.RequestHandler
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
	base, log := web.NewBase(must(site.ParseURL("https://comments.example.com"))), slog.New(slog.DiscardHandler)
	sites := site.Set{{Name: site.DefaultName, Limits: site.Limits{MaxChars: 400, MaxUnbroken: 60, PostsPerHour: 3}}}
	r.pages = must(New(t.Context(), Options{Store: r, Sites: sites, Base: base, Log: log}))
	app := web.NewApp(base, log)
	r.pages.Mount(app)
	app.Get("/refused", func(c *fiber.Ctx) error {
		return r.pages.Refused(c, intake.Draft{Page: reader.New("/a"), Text: reader.New("my draft")}, web.ErrUnavailable)
	})
	r.handle = app.Handler()
	return r
}

func (r *rig) get(uri, encoding string) *fasthttp.Response {
	var c fasthttp.RequestCtx
	c.Request.SetRequestURI(uri)
	c.Request.Header.Set("Accept-Encoding", encoding)
	r.handle(&c)
	return &c.Response
}

func (r *rig) body(uri string) string { return string(r.get(uri, "").Body()) }

func threadOf(texts ...string) (t moderation.Thread) {
	for i, text := range texts {
		t.Items = append(t.Items, moderation.Comment{
			ID: moderation.ID(fmt.Sprintf("%026x", i*0x9e3779b97f4a)), Created: time.Unix(1.7e9, 0), Name: reader.New("Reader"), Text: reader.New(text),
		})
	}
	t.Comments = len(texts)
	return t
}

func TestSlowQueryCannotHideADecision(t *testing.T) {
	read, release := make(chan struct{}), make(chan struct{})
	var queries atomic.Int32
	r := newRig(t, func(string) (moderation.Thread, error) {
		if queries.Add(1) > 1 {
			return threadOf("after"), nil
		}
		close(read)
		<-release
		return threadOf("before"), nil
	})
	slow := make(chan string)
	go func() { slow <- r.body("/thread?page=/a") }()
	<-read
	r.change("/a")
	during := r.body("/thread?page=/a")
	close(release)
	<-slow
	if !strings.Contains(during, "after") || !strings.Contains(r.body("/thread?page=/a"), "after") {
		t.Error("a read that began after the decision shows the thread from before it")
	}
}

func TestOnlyChangedThreadsNeedTheStore(t *testing.T) {
	r := newRig(t, func(page string) (moderation.Thread, error) { return threadOf("about " + page), nil })
	r.body("/thread?page=/a")
	r.body("/thread?page=/b")
	r.change("/b")
	r.thread = func(string) (moderation.Thread, error) { return moderation.Thread{}, errors.New("down") }

	if !strings.Contains(r.body("/thread?page=/a"), "about /a") {
		t.Error("an unchanged thread was not served from the cache")
	}
	if r.get("/thread?page=/b", "").StatusCode() < 500 {
		t.Error("a changed thread was served from the cache")
	}
	if form := r.body("/refused"); !strings.Contains(form, ">my draft<") || !strings.Contains(form, "just now. Try again in 5 s.") {
		t.Errorf("the form lacks the draft or the wait:\n%s", form)
	}
	r.changed(nil)
	if r.get("/thread?page=/a", "").StatusCode() < 500 {
		t.Error("a thread outlived a change to all of them")
	}
}

func TestInventedPagesEvictNoThread(t *testing.T) {
	r := newRig(t, func(string) (moderation.Thread, error) { return threadOf("a real comment"), nil })
	r.pages.middles.limit, r.pages.empties.limit = 4<<10, 4<<10
	r.body("/thread?page=/a")
	r.thread = func(string) (moderation.Thread, error) { return moderation.Thread{}, nil }
	for i := range 200 {
		r.body(fmt.Sprint("/thread?page=/invented/", i))
	}
	if !strings.Contains(r.body("/thread?page=/a"), "a real comment") {
		t.Error("the thread was read from the store again")
	}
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
		page := must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(r.get("/thread?page=/a", "gzip").Body())))))
		for range inflationsToKeep + 1 {
			if plain := r.body("/thread?page=/a"); plain != string(page) {
				t.Fatalf("the encodings differ:\n%s\n%s", plain, page)
			}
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

func TestCacheKeepsItsBoundAndWhatIsRead(t *testing.T) {
	c := newCache[int, int](100 * (entryOverhead + 100))
	c.put(-1, 0, 100)
	for key := range 2000 {
		if _, ok := c.get(-1); !ok {
			t.Fatal("evicted an entry that is read all the time")
		}
		c.put(key/2, 0, key%200)
		held := 0
		for _, e := range c.entries {
			held += e.size
		}
		if held != c.size || held > c.limit {
			t.Fatalf("holds %d bytes, counts %d, may hold %d", held, c.size, c.limit)
		}
	}
	if c.put(-2, 0, c.limit); c.entries[-2] != nil || len(c.entries) < 50 {
		t.Error("an oversized entry was kept, or emptied the cache")
	}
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
					r.get(uris[i], encoding)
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
