package main

import (
	"context"
	"errors"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofiber/fiber/v2"
	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/singleflight"

	"postern/export/catalog"
	"postern/intake"
	"postern/internal/account"
	"postern/internal/panics"
	"postern/internal/web"
	"postern/ui/console"
	"postern/ui/console/review"
)

// shutdownGrace is how long requests in flight get to finish.
const shutdownGrace = 15 * time.Second

// server is every part of a running gateway.
type server struct {
	*installation
	app     *fiber.App
	http    *web.Server // set by serve
	workers []func(context.Context)
	// welcome is printed once the server listens.
	welcome []string

	prints   *intake.Fingerprints
	accounts *account.Store
	catalog  *catalog.Store
	console  *console.Console
	review   *review.Review
	pages    intake.Pages

	metrics  *prometheus.Registry // nil unless they are served
	draining atomic.Bool
	probes   singleflight.Group
}

func newServer(ctx context.Context, in *installation) (*server, error) {
	s := &server{installation: in}
	var err error
	if s.prints, err = intake.NewFingerprints(ctx, in.db, in.settings.Proxies); err != nil {
		return nil, err
	}
	s.app = web.NewApp(in.settings.Base, in.log, s.observers()...)
	for _, mount := range []func(context.Context) error{
		s.mountOperations,
		s.mountModeration,
		s.mountAlerts,
		s.mountConsole,
		s.mountAccounts,
		s.mountVisitor,
		s.mountIntake,
		s.mountBroker,
		s.mountExports,
		s.recordSettings, // last, so that a server which cannot start changes none
	} {
		if err := mount(ctx); err != nil {
			return nil, err
		}
	}
	s.background(func(ctx context.Context) {
		s.db.Poll(ctx, func(topic string, err error) { s.log.Error("cannot refresh", "topic", topic, "error", err) })
	})
	return s, nil
}

// background runs work beside the server. Its context ends after the last request.
func (s *server) background(work func(context.Context)) { s.workers = append(s.workers, work) }

// every runs a job in the background, first after one interval, and logs the
// first failure of each run of failures.
func (s *server) every(interval time.Duration, name string, job func(context.Context) error) {
	s.background(func(ctx context.Context) {
		for failing := false; ; {
			select {
			case <-ctx.Done():
				return
			case <-time.After(interval):
			}
			err := panics.Catch(func() error { return job(ctx) })
			if err != nil && !failing && ctx.Err() == nil {
				s.log.Error("background job failed", "job", name, "error", err)
			}
			failing = err != nil
		}
	})
}

// serve answers on the listener until ctx ends, then finishes what it accepted.
func (s *server) serve(ctx context.Context, listener net.Listener) error {
	s.http = web.NewServer(s.app, listener)
	working, stopWork := context.WithCancel(context.WithoutCancel(ctx))
	var workers sync.WaitGroup
	defer workers.Wait()
	defer stopWork()
	for _, work := range s.workers {
		workers.Go(func() {
			if err := panics.Catch(func() error { work(working); return nil }); err != nil {
				s.fail(err)
			}
		})
	}

	stopped := make(chan error, 1)
	go func() { stopped <- s.http.Serve() }()
	select {
	case err := <-stopped:
		return err
	case err := <-s.failed:
		_ = s.http.Stop(time.Second)
		return err
	case <-ctx.Done():
	}
	s.draining.Store(true)
	time.Sleep(s.settings.Drain)
	err := s.http.Stop(shutdownGrace)
	if errors.Is(err, context.DeadlineExceeded) {
		s.log.Warn("stopped with connections still open")
		return nil
	}
	return errors.Join(err, <-stopped)
}
