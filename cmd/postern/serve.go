package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"runtime/debug"
	"time"

	"postern/cmd/postern/internal/config"
)

// serverPatience is how long a serving process waits on a silent PostgreSQL.
const serverPatience = 10 * time.Second

// serverGCPercent trades a few percent of CPU for a quarter less heap than Go's default.
const serverGCPercent = 50

type serveCommand struct{}

func (serveCommand) Run(ctx context.Context, settings *config.Settings, std *stdio) error {
	if err := settings.CheckProxy(); err != nil {
		return err
	}
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(serverGCPercent)
	}
	listener, err := listen(settings)
	if err != nil {
		return err
	}
	defer listener.Close()
	if settings.MetricsListen != "" { // a wrong address must fail before a store is created
		trial, err := listenForMetrics(settings)
		if err != nil {
			return err
		}
		_ = trial.Close()
	}
	in, err := open(ctx, settings, std, toServe)
	if err != nil {
		return err
	}
	defer in.close()
	s, err := newServer(ctx, in)
	if err != nil {
		return err
	}

	base := settings.Base
	fmt.Fprintf(std.out, "Postern is listening on %s.\n\n  Start page  %s\n  Console     %s\n  For agents  %s\n\n",
		listener.Addr(), base.URL("/"), base.URL("/console/"), base.URL("/llms.txt"))
	for _, line := range s.welcome {
		fmt.Fprintln(std.out, line)
	}
	return s.serve(ctx, listener)
}

// listen opens the port. If the system chose it, the settings learn its number.
func listen(settings *config.Settings) (net.Listener, error) {
	listener, err := net.Listen("tcp", settings.Listen)
	if err != nil {
		return nil, fmt.Errorf("--listen: %w; choose another address, as in --listen 127.0.0.1:8081", err)
	}
	if _, port, _ := net.SplitHostPort(settings.Listen); port == "0" {
		settings.Listen = listener.Addr().String()
		return listener, settings.Check()
	}
	return listener, nil
}

func listenForMetrics(settings *config.Settings) (net.Listener, error) {
	listener, err := net.Listen("tcp", settings.MetricsListen)
	if err != nil {
		return nil, fmt.Errorf("--metrics-listen: %w; choose another address, as in 127.0.0.1:9464", err)
	}
	return listener, nil
}
