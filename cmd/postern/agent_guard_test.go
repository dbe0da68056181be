package main

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/netip"
	"net/url"
	"testing"
	"testing/synctest"

	"github.com/gofiber/fiber/v2"
	"github.com/valyala/fasthttp"

	"postern/internal/web"
	"postern/moderation/broker"
)

func TestWrongGrantsAreLimitedAndInterruptNoAssistant(t *testing.T) {
	lookups := 0
	app := web.NewApp(web.NewBase(&url.URL{Scheme: "http", Host: "localhost"}), slog.New(slog.DiscardHandler))
	app.Post("/", guardWrongGrants(web.Proxies{netip.MustParsePrefix("0.0.0.0/32")}, func(c *fiber.Ctx) error {
		if lookups++; c.Get(fiber.HeaderAuthorization) != "right" {
			return broker.ErrToken
		}
		return nil
	}))
	handle := app.Handler()
	status := func(subnet int, token string) int {
		var c fasthttp.RequestCtx
		c.Request.Header.SetMethod(http.MethodPost)
		c.Request.Header.Set(fiber.HeaderAuthorization, token)
		c.Request.Header.Set(fiber.HeaderXForwardedFor, fmt.Sprintf("2001:db8:0:%x::1", subnet))
		handle(&c)
		return c.Response.StatusCode()
	}
	synctest.Test(t, func(t *testing.T) { // whose clock stands still
		const limit = web.WideFactor * wrongGrantsPerMinute
		status(0, "right")
		for subnet := range limit + 100 {
			status(subnet, "wrong")
		}
		if lookups != 1+limit {
			t.Errorf("one /48 caused %d lookups", lookups)
		}
		if wrong, right := status(0, "wrong"), status(0, "right"); wrong != http.StatusTooManyRequests || right != http.StatusOK {
			t.Errorf("a wrong token got %d, and the right one %d", wrong, right)
		}
	})
}
