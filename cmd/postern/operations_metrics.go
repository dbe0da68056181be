package main

import (
	"context"
	"fmt"
	"net/http"
	"runtime"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"postern/internal/web"
	"postern/moderation"
)

// countRequests returns the observer behind the two request metrics. An Exchange
// holds nothing that a client wrote, so no request can add a series of its choosing.
func countRequests(registry prometheus.Registerer) web.Observer {
	labels := []string{"method", "route", "status", "code"}
	requests := promauto.With(registry).NewCounterVec(prometheus.CounterOpts{
		Name: "postern_requests_total", Help: "Requests answered. The code names the refusal, if there was one.",
	}, labels)
	durations := promauto.With(registry).NewHistogramVec(prometheus.HistogramOpts{
		Name: "postern_request_duration_seconds", Help: "Time from a whole request to its answer.",
		Buckets: []float64{.001, .005, .025, .1, .5, 2.5, 10},
	}, labels)
	return func(e web.Exchange) {
		values := []string{e.Method, e.Route, strconv.Itoa(e.Status), e.Code}
		requests.WithLabelValues(values...).Inc()
		durations.WithLabelValues(values...).Observe(e.Took.Seconds())
	}
}

// serveMetrics answers GET /metrics on a listener of its own.
func (s *server) serveMetrics() error {
	listener, err := listenForMetrics(s.settings)
	if err != nil {
		return err
	}
	s.welcome = append(s.welcome, fmt.Sprintf("Metrics are at http://%s/metrics", listener.Addr()))
	s.metrics.MustRegister(serverCollector{s, time.Now()})
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", promhttp.HandlerFor(s.metrics, promhttp.HandlerOpts{}))
	server := &http.Server{Handler: routes, ReadTimeout: 10 * time.Second, WriteTimeout: time.Minute, IdleTimeout: 2 * time.Minute}
	s.background(func(ctx context.Context) {
		context.AfterFunc(ctx, func() { _ = server.Close() })
		if err := server.Serve(listener); ctx.Err() == nil {
			s.log.Error("cannot serve metrics", "error", err)
		}
	})
	return nil
}

// serverCollector reads the present values at each scrape.
type serverCollector struct {
	*server
	started time.Time
}

// Describe sends nothing, which lets Collect name each metric where it reads it.
func (serverCollector) Describe(chan<- *prometheus.Desc) {}

func (c serverCollector) Collect(to chan<- prometheus.Metric) {
	open, dropped := c.http.Connections()
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	to <- gauge("postern_build_info", "Always 1.", 1, prometheus.Labels{"version": buildVersion()})
	to <- gauge("process_start_time_seconds", "When the server started, since 1970.", float64(c.started.Unix()), nil)
	to <- gauge("go_goroutines", "Goroutines that exist.", float64(runtime.NumGoroutine()), nil)
	to <- gauge("postern_memory_bytes", "Memory that the Go runtime holds.", float64(memory.Sys-memory.HeapReleased), nil)
	to <- gauge("postern_challenge_above", "Weight from which a site asks for a proof of work.", float64(c.moderationOptions().ChallengeAbove), nil)
	to <- gauge("postern_max_pending", "Weight from which a site refuses posts.", float64(c.settings.MaxPending), nil)
	to <- gauge("postern_connections", "Open client connections.", float64(open), nil)
	to <- prometheus.MustNewConstMetric(
		prometheus.NewDesc("postern_connections_dropped_total", "Idle or slow connections closed to make room.", nil, nil),
		prometheus.CounterValue, float64(dropped))
	up := 0.0
	if c.storeAnswers() && c.collectStore(context.Background(), to) == nil {
		up = 1
	}
	to <- gauge("postern_database_up", "Whether the database answered this scrape.", up, nil)
}

func (c serverCollector) collectStore(ctx context.Context, to chan<- prometheus.Metric) error {
	usages, err := c.store.Usage(ctx, nil)
	if err != nil {
		return err
	}
	for _, u := range usages {
		site, t := u.Site, u.Tally
		to <- gauge("postern_queue_weight", "Weight of the waiting posts or of the lately withdrawn ones, whichever is more.", float64(u.Taken()), prometheus.Labels{"site": site})
		counts := map[moderation.State]int{
			moderation.Pending: t.Pending() + t.Blocked, moderation.Approved: t.Approved,
			moderation.Rejected: t.Rejected, moderation.Flagged: t.Flagged, moderation.Refused: t.Refused,
		}
		for _, state := range moderation.States() {
			to <- gauge("postern_submissions", "Stored submissions.", float64(counts[state]), prometheus.Labels{"site": site, "state": string(state)})
		}
	}
	alerts := c.alerts()
	for _, channel := range alerts.Channels {
		stuck, err := alerts.Stuck(ctx, channel)
		if err != nil {
			return err
		}
		var waited time.Duration
		if stuck != nil {
			waited = c.now().Sub(stuck.Since)
		}
		to <- gauge("postern_alert_stuck_seconds", "Age of the oldest alert that failed to go out, or 0.",
			waited.Seconds(), prometheus.Labels{"channel": channel.Name()})
	}
	return nil
}

func gauge(name, help string, value float64, labels prometheus.Labels) prometheus.Metric {
	return prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, labels), prometheus.GaugeValue, value)
}
