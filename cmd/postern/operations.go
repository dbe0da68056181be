package main

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/gofiber/fiber/v2"

	"postern/internal/metrics"
	"postern/internal/web"
	"postern/moderation"
)

// probeTime is how long the database has to answer /readyz.
const probeTime = 900 * time.Millisecond // Kubernetes allows a probe one second

var errDraining = web.Refuse(http.StatusServiceUnavailable, "draining", "This server is stopping.")

// observers returns those that the settings switch on.
func (s *server) observers() (observers []web.Observer) {
	if s.settings.MetricsListen != "" {
		s.metrics = &metrics.Metrics{}
		observers = append(observers, s.metrics.Observe)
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
	listener, err := net.Listen("tcp", s.settings.MetricsListen)
	if err != nil {
		return fmt.Errorf("--metrics-listen: %w; choose another address, as in 127.0.0.1:9464", err)
	}
	s.welcome = append(s.welcome, fmt.Sprintf("Metrics are at http://%s/metrics", listener.Addr()))
	s.background(func(ctx context.Context) {
		if err := s.metrics.Serve(ctx, listener, func(to *metrics.Scrape) { s.scrape(ctx, to) }); err != nil {
			s.log.Error("cannot serve metrics", "error", err)
		}
	})
	return nil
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

func (s *server) scrape(ctx context.Context, to *metrics.Scrape) {
	open, dropped := s.http.Connections()
	to.Family("postern_build_info", "gauge", "Always 1.").Add(1, "version", buildVersion())
	to.Family("postern_connections", "gauge", "Open client connections.").Add(float64(open))
	to.Family("postern_connections_dropped_total", "counter", "Idle or slow connections closed to make room.").Add(float64(dropped))
	to.Family("postern_max_pending", "gauge", "Pending posts at which a site refuses more.").Add(float64(s.settings.MaxPending))
	up := 0.0
	if s.storeAnswers() && s.scrapeStore(ctx, to) == nil {
		up = 1
	}
	to.Family("postern_database_up", "gauge", "Whether the database answered this scrape.").Add(up)
}

func (s *server) scrapeStore(ctx context.Context, to *metrics.Scrape) error {
	submissions := to.Family("postern_submissions", "gauge", "Stored submissions.")
	for _, site := range s.settings.Sites.Names() {
		t, err := s.store.Tally(ctx, moderation.Sites{site})
		if err != nil {
			return err
		}
		counts := map[moderation.State]int{
			moderation.Pending: t.Pending() + t.Blocked, moderation.Approved: t.Approved,
			moderation.Rejected: t.Rejected, moderation.Flagged: t.Flagged, moderation.Refused: t.Refused,
		}
		for _, state := range moderation.States() {
			submissions.Add(float64(counts[state]), "site", site, "state", string(state))
		}
	}
	alerts := s.alerts()
	waits := to.Family("postern_alert_stuck_seconds", "gauge", "Age of the oldest alert that failed to go out, or 0.")
	for _, channel := range alerts.Channels {
		stuck, err := alerts.Stuck(ctx, channel)
		if err != nil {
			return err
		}
		var waited time.Duration
		if stuck != nil {
			waited = s.now().Sub(stuck.Since)
		}
		waits.Add(waited.Seconds(), "channel", channel.Name())
	}
	return nil
}
