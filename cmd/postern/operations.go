package main

import (
	"context"
	"log/slog"
	"net/http"
	"time"

	"github.com/gofiber/fiber/v2"
	"github.com/prometheus/client_golang/prometheus"

	"postern/internal/web"
)

// probeTime is how long the database has to answer /readyz.
const probeTime = 900 * time.Millisecond // Kubernetes allows a probe one second

var errDraining = web.Refuse(http.StatusServiceUnavailable, "draining", "This server is stopping.")

// observers returns those that the settings switch on.
func (s *server) observers() (observers []web.Observer) {
	if s.settings.MetricsListen != "" {
		s.metrics = prometheus.NewRegistry()
		observers = append(observers, countRequests(s.metrics))
	}
	if s.settings.AccessLog {
		observers = append(observers, func(e web.Exchange) {
			s.log.LogAttrs(context.Background(), slog.LevelInfo, "request",
				slog.Uint64("id", e.ID), slog.String("method", e.Method), slog.String("route", e.Route),
				slog.Int("status", e.Status), slog.String("code", e.Code), slog.Int64("micros", e.Took.Microseconds()))
		})
	}
	return observers
}

func (s *server) mountOperations(context.Context) error {
	ok := func(c *fiber.Ctx) error {
		c.Set(fiber.HeaderCacheControl, "no-store")
		return c.SendString("ok\n")
	}
	s.app.Get("/healthz", ok)
	s.app.Get("/readyz", func(c *fiber.Ctx) error {
		switch {
		case s.draining.Load():
			return errDraining
		case !s.storeAnswers():
			return web.ErrUnavailable
		}
		return ok(c)
	})
	if s.metrics == nil {
		return nil
	}
	return s.serveMetrics()
}

// storeAnswers returns within probeTime, even on a silent link. Callers share one query.
func (s *server) storeAnswers() bool {
	select {
	case result := <-s.probes.DoChan("", func() (any, error) { return s.db.SchemaVersion(context.Background()) }):
		return result.Err == nil
	case <-time.After(probeTime):
		return false
	}
}
