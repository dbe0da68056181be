// Package web is the HTTP plumbing that every route shares: a safely configured
// Fiber app, errors, the public URL, client addresses and rate limits. It
// repeats nothing from a request in a response or a log.
package web

import (
	"bytes"
	"log/slog"
	"time"

	"github.com/gofiber/fiber/v2"

	"postern/internal/panics"
)

const (
	// MaxBody is the largest request body.
	MaxBody = 64 << 10

	readBuffer   = 16 << 10 // and so the most that headers may take
	readTimeout  = 10 * time.Second
	writeTimeout = time.Minute
	idleTimeout  = 75 * time.Second // longer than proxies keep an idle upstream link
)

// NewApp returns an app whose routes are registered without the public URL's
// sub-path. It serves them with and without it, so a proxy may strip it or not.
//
// Strings from a request are valid only until its handler returns. Give database
// calls c.UserContext(): c.Context() is cancelled as soon as shutdown begins.
func NewApp(base Base, log *slog.Logger, observe ...Observer) *fiber.App {
	app := fiber.New(fiber.Config{
		BodyLimit:                    MaxBody,
		ReadBufferSize:               readBuffer,
		ReadTimeout:                  readTimeout,
		WriteTimeout:                 writeTimeout,
		IdleTimeout:                  idleTimeout,
		CaseSensitive:                true,
		DisablePreParseMultipartForm: true,
		DisableStartupMessage:        true,
		EnableTrustedProxyCheck:      true, // with none listed, Fiber believes no forwarded header
		ErrorHandler: func(c *fiber.Ctx, err error) error {
			defer observers(observe).tell(c, err)
			return AsProblem(c, log, err).Send(c)
		},
	})
	app.Server().SecureErrorLogMessage = true
	app.Server().CloseOnShutdown = true
	if len(observe) > 0 {
		app.Use(observers(observe).watch)
	}
	prefix := []byte(base.Path("/"))
	app.Use(func(c *fiber.Ctx) (err error) {
		defer func() {
			if value := recover(); value != nil {
				err = panics.Error(value)
			}
		}()
		c.Response().Header.Set(fiber.HeaderXContentTypeOptions, "nosniff")
		if encoding := c.Request().Header.ContentEncoding(); len(encoding) > 0 && !bytes.EqualFold(encoding, []byte("identity")) {
			return errCompressed
		}
		if TooManyFields(c.Request().URI().QueryString()) {
			return ErrMalformed
		}
		if len(prefix) > 1 {
			if rest, ok := bytes.CutPrefix([]byte(c.Path()+"/"), prefix); ok {
				c.Path("/" + string(bytes.TrimSuffix(rest, []byte("/"))))
			}
		}
		return c.Next()
	})
	return app
}
