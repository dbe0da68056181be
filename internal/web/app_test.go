package web

import (
	"errors"
	"io"
	"log/slog"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/gofiber/fiber/v2"
	"github.com/valyala/fasthttp"
)

func TestAppRepeatsNothingFromARequest(t *testing.T) {
	var logs strings.Builder
	app := NewApp(NewBase(&url.URL{Scheme: "https", Host: "example.com", Path: "/comments"}), slog.New(slog.NewTextHandler(&logs, nil)))
	app.Get("/", func(c *fiber.Ctx) error { return c.SendString("start") })
	app.Get("/ok", func(c *fiber.Ctx) error { return c.SendString("fine " + c.Query("q")) })
	app.Get("/panic/:what", func(c *fiber.Ctx) error { panic(errors.New(c.Params("what"))) })

	for _, c := range []struct {
		method, target, encoding string
		status                   int
		body                     string
	}{
		{"GET", "/ok", "", 200, "fine"},
		{"GET", "/comments/ok?q=1", "", 200, "fine 1"},
		{"GET", "/comments", "", 200, "start"},
		{"GET", "/comments/", "", 200, "start"},
		{"GET", "/commentsok", "", 404, `"code":"not_found"`},
		{"GET", "/OK", "", 404, `"code":"not_found"`},
		{"GET", "/marker", "", 404, `"code":"not_found"`},
		{"POST", "/ok?marker", "", 405, `"code":"method_not_allowed"`},
		{"GET", "/ok", "marker", 415, `"code":"compressed_body"`},
		{"GET", "/panic/marker", "", 500, `"code":"internal"`},
	} {
		request := httptest.NewRequest(c.method, c.target, nil)
		request.Header.Set("Content-Encoding", c.encoding)
		response, err := app.Test(request, -1)
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(response.Body)
		response.Body.Close()
		if response.StatusCode != c.status || !strings.Contains(string(body), c.body) || strings.Contains(string(body), "marker") {
			t.Errorf("%s %s: %d %s", c.method, c.target, response.StatusCode, body)
		}
	}
	if got := logs.String(); !strings.Contains(got, "/panic/:what") || strings.Contains(got, "marker") {
		t.Errorf("log: %s", got)
	}
}

// BenchmarkRequest shows what an observer adds to the least of requests.
func BenchmarkRequest(b *testing.B) {
	for name, observe := range map[string][]Observer{"plain": nil, "observed": {func(Exchange) {}}} {
		b.Run(name, func(b *testing.B) {
			app := NewApp(NewBase(&url.URL{Scheme: "http", Host: "localhost"}), slog.New(slog.DiscardHandler), observe...)
			app.Get("/ok", func(c *fiber.Ctx) error { return c.SendString("ok") })
			handle := app.Handler()
			var request fasthttp.RequestCtx
			request.Request.SetRequestURI("/ok")
			for b.Loop() {
				request.Response.Reset()
				handle(&request)
			}
		})
	}
}
