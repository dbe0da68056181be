package export

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/gofiber/fiber/v2"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/valyala/fasthttp"

	"postern/export/catalog"
	"postern/internal/mcphttp"
	"postern/internal/web"
)

// manyPages makes pages of 4 KB.
func manyPages(count int) []*catalog.Entry {
	pages := make([]*catalog.Entry, count)
	for i := range pages {
		pages[i] = page(fmt.Sprintf("/posts/%d/", i), strings.Repeat(fmt.Sprintf("Some \"plain\" words about topic %d.\n", i), 110))
	}
	return pages
}

func BenchmarkRender(b *testing.B) {
	pages := manyPages(10_000)
	for b.Loop() {
		render(pages...)
	}
}

// BenchmarkRequest serves 10,000 pages, without the network.
func BenchmarkRequest(b *testing.B) {
	c := catalog.Of(manyPages(10_000))
	key, _ := NewKey(nil, "")
	p := NewPublisher(testPlace, key, func(context.Context, string) (*catalog.Catalog, error) { return c, nil })
	app, tools := web.NewApp(web.NewBase(&url.URL{}), slog.Default()), p.MCP("", slog.Default())
	p.Mount(app, "")
	app.Post("/mcp", mcphttp.Handler(nil, func(*fiber.Ctx) (*mcp.Server, error) { return tools, nil }))
	handle := app.Handler()
	for name, prepare := range map[string]func(*fasthttp.Request){
		"llms.txt": func(r *fasthttp.Request) { r.SetRequestURI("/llms.txt") },
		"search": func(r *fasthttp.Request) {
			r.SetRequestURI("/mcp")
			r.Header.SetMethod(http.MethodPost)
			r.Header.SetContentType(fiber.MIMEApplicationJSON)
			r.SetBodyString(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"search_pages","arguments":{"query":"plain topic"}}}`)
		},
	} {
		b.Run(name, func(b *testing.B) {
			var call fasthttp.RequestCtx
			prepare(&call.Request)
			handle(&call)
			for b.Loop() {
				call.Response.Reset()
				if handle(&call); call.Response.StatusCode() != http.StatusOK || len(call.Response.Body()) < 1000 {
					b.Fatal(call.Response.String())
				}
			}
		})
	}
}
