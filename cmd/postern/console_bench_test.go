package main

import (
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/valyala/fasthttp"

	"postern/internal/account"
	"postern/ui/console"
)

// BenchmarkQueuePage times whole requests, from the session check to the last byte
// of HTML. It reads the store that moderation's BenchmarkLarge leaves in
// POSTERN_BENCH_DATA or POSTERN_BENCH_DATABASE_URL.
func BenchmarkQueuePage(b *testing.B) {
	data, database := os.Getenv("POSTERN_BENCH_DATA"), os.Getenv("POSTERN_BENCH_DATABASE_URL")
	if data == "" && database == "" {
		b.Skip("needs POSTERN_BENCH_DATA or POSTERN_BENCH_DATABASE_URL")
	}
	std := &stdio{out: io.Discard, err: os.Stderr}
	var cli commands
	if command, _ := parse(&cli, []string{"serve", "--data=" + data, "--database-url=" + database}, std); command == nil {
		b.FailNow()
	}
	in, err := open(b.Context(), &cli.Settings, std, toServe)
	must(b, err)
	defer in.close()
	s, err := newServer(b.Context(), in)
	must(b, err)
	_, _ = s.accounts.Add(b.Context(), "test", "bench", staffPassword, account.Rights{Role: account.Moderator}) // it may be there from the last run
	login, err := s.accounts.SignIn(b.Context(), account.Attempt{Name: "bench", Password: staffPassword})
	must(b, err)

	handle := s.app.Handler()
	var c fasthttp.RequestCtx
	get := func(b *testing.B, path string) {
		c.Request.Reset()
		c.Response.Reset()
		c.ResetUserValues()
		c.Request.SetRequestURI(console.Root + path)
		c.Request.Header.SetCookie(console.SessionCookie, login.Token)
		if handle(&c); c.Response.StatusCode() != http.StatusOK {
			b.Fatalf("%s: %d", path, c.Response.StatusCode())
		}
	}
	// The last of the newest posts is a position near the end of the oldest-first order.
	get(b, "/?order=newest")
	_, deep, _ := strings.Cut(string(c.Response.Body()), `rel="next" href="/console/?after=`)
	deep, _, _ = strings.Cut(deep, "&")
	for _, page := range [][2]string{
		{"first", "/"}, {"deep", "/?after=" + deep}, {"by rank", "/?order=spam"}, {"approved", "/?state=approved"}, {"all", "/?state=all"},
		{"signal", "/?signal=links_removed"}, {"search", "/?q=reader"}, {"overview", "/overview"},
	} {
		b.Run(page[0], func(b *testing.B) {
			for b.Loop() {
				get(b, page[1])
			}
			b.ReportMetric(float64(strings.Count(string(c.Response.Body()), "<article")), "cards")
		})
	}
}
