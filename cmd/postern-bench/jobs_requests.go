package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/valyala/fasthttp"
)

// request reports the median time of 50 requests, sent one after another.
func (j *jobs) request(ctx context.Context, label string, build func(*fasthttp.Request, int)) {
	if j.err != nil {
		return
	}
	l := j.load(j.server, fasthttp.StatusOK, build)
	l.connections, l.duration, l.count = 1, 0, 50
	var r result
	if r, j.err = l.run(ctx); j.err == nil {
		fmt.Printf("| %s | %.1f | |\n", label, milliseconds(r.percentile(50)))
	}
}

// call times an MCP tool, after checking that it does not fail.
func (j *jobs) call(ctx context.Context, route, token, tool, arguments string) {
	build := func(r *fasthttp.Request, _ int) {
		postJSON(r, route, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"`, tool, `","arguments":`, arguments, `}}`)
		r.Header.Set(fasthttp.HeaderAccept, "application/json, text/event-stream")
		r.Header.Set(fasthttp.HeaderAuthorization, "Bearer "+token)
	}
	response, err := j.once(j.server.address, func(r *fasthttp.Request) { build(r, 0) })
	if body := string(response.Body()); err == nil && (!strings.Contains(body, `"result"`) || strings.Contains(body, `"isError":true`)) {
		err = fmt.Errorf("%s: %.300s", tool, body)
	}
	j.err = errors.Join(j.err, err)
	j.request(ctx, route+" "+tool, build)
}

// timeRequests times the console's pages besides the queue, and the assistant's tools.
func (j *jobs) timeRequests(ctx context.Context) {
	large := j.server.own
	for _, route := range []string{"/overview", "/threads", "/blocks", "/audit", "/users", "/catalog"} {
		took, _, err := large.timePage(ctx, route, 50)
		if j.err = err; err != nil {
			return
		}
		fmt.Printf("| /console%s | %.1f | |\n", route, milliseconds(took))
	}

	token, err := large.cli(ctx, "grant", "create", "--task", "triage")
	ids, listErr := large.newest(ctx, 1)
	if j.err = errors.Join(j.err, err, listErr); j.err == nil {
		j.call(ctx, "/agent/mcp", strings.TrimSpace(token), "list_submissions", `{}`)
		j.call(ctx, "/agent/mcp", strings.TrimSpace(token), "read_submission", `{"id":"`+ids[0]+`"}`)
	}
}

func (j *jobs) timeCatalogCalls(ctx context.Context) {
	time.Sleep(time.Second) // for the server to notice the new catalog
	j.server.awaitIdle(ctx)
	j.call(ctx, "/mcp", "", "list_pages", `{}`)
	j.call(ctx, "/mcp", "", "search_pages", `{"query":"notes on subject 7"}`)
}
