package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/valyala/fasthttp"
)

// protocol is how one comment server takes and shows comments.
type protocol interface {
	// post makes r a new comment. The text needs no escaping.
	post(r *fasthttp.Request, page, text string)
	read(r *fasthttp.Request, page string)
	// accepted is the status of a stored post.
	accepted() int
	// stored counts comments. Only the growth on these pages has a meaning.
	stored(ctx context.Context, pages []string) (int, error)
}

// target is a server under measurement.
type target struct {
	protocol
	name, address string
	pid           pid
	database      pid      // PostgreSQL's, if the server uses it
	own           *postern // nil for a peer
}

// cpu is what the server and its database have used so far.
func (t *target) cpu() time.Duration { return t.pid.cpu() + t.database.cpu() }

// awaitIdle waits until the server and its database use less than a tenth of a core.
func (t *target) awaitIdle(ctx context.Context) {
	const window = 500 * time.Millisecond
	for ctx.Err() == nil {
		before := t.cpu()
		time.Sleep(window)
		if t.cpu()-before <= window/10 {
			return
		}
	}
}

func postJSON(r *fasthttp.Request, uri string, body ...string) {
	r.Header.SetMethod(fasthttp.MethodPost)
	r.Header.SetContentType("application/json")
	r.SetRequestURI(uri)
	for _, part := range body {
		r.AppendBodyString(part)
	}
}

// siteURL is never fetched: each post carries its page's title.
const siteURL = "http://127.0.0.1:9"

// peerCounts adds up the "count" that a peer reports with each page's comments.
func peerCounts(b *bench, address string, p protocol, pages []string) (int, error) {
	total := 0
	for _, page := range pages {
		response, err := b.once(address, func(r *fasthttp.Request) { p.read(r, page) })
		if err != nil {
			return 0, err
		}
		var answer struct {
			Count int
			Info  struct{ Count int }
		}
		if err := json.Unmarshal(response.Body(), &answer); err != nil {
			return 0, fmt.Errorf("counting comments: %w", err)
		}
		total += answer.Count + answer.Info.Count
	}
	return total, nil
}

type remark42 struct {
	bench          *bench
	address, token string
}

func newRemark42(b *bench, address string) (protocol, error) {
	response, err := b.once(address, func(r *fasthttp.Request) {
		r.SetRequestURI("/auth/anonymous/login?user=visitor&aud=remark&site=remark")
	})
	if err != nil {
		return nil, err
	}
	var cookie fasthttp.Cookie
	cookie.SetKey("JWT")
	if !response.Header.Cookie(&cookie) {
		return nil, errors.New("no token from Remark42: start it with --auth.anon")
	}
	return remark42{b, address, string(cookie.Value())}, nil
}

func (p remark42) post(r *fasthttp.Request, page, text string) {
	postJSON(r, "/api/v1/comment?site=remark", `{"title":"A page","locator":{"site":"remark","url":"`, siteURL, page, `"},"text":"`, text, `"}`)
	r.Header.Set("X-JWT", p.token)
}

func (remark42) read(r *fasthttp.Request, page string) {
	r.SetRequestURI("/api/v1/find?site=remark&format=tree&url=" + url.QueryEscape(siteURL+page))
}

func (remark42) accepted() int { return fasthttp.StatusCreated }

func (p remark42) stored(_ context.Context, pages []string) (int, error) {
	return peerCounts(p.bench, p.address, p, pages)
}

type artalk struct {
	bench   *bench
	address string
}

func newArtalk(b *bench, address string) (protocol, error) { return artalk{b, address}, nil }

func (artalk) post(r *fasthttp.Request, page, text string) {
	postJSON(r, "/api/v2/comments", `{"name":"visitor","email":"visitor@example.com","site_name":"Default Site","page_title":"A page","page_key":"`,
		page, `","content":"`, text, `"}`)
}

func (artalk) read(r *fasthttp.Request, page string) {
	r.SetRequestURI("/api/v2/comments?site_name=Default+Site&limit=50&page_key=" + url.QueryEscape(page))
}

func (artalk) accepted() int { return fasthttp.StatusOK }

func (p artalk) stored(_ context.Context, pages []string) (int, error) {
	return peerCounts(p.bench, p.address, p, pages)
}
