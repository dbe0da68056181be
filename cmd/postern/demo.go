package main

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/alecthomas/kong"

	"postern/cmd/postern/internal/config"
	"postern/cmd/postern/internal/demo"
	"postern/internal/audit"
	"postern/moderation"
	"postern/moderation/broker"
	"postern/moderation/broker/agent"
	"postern/moderation/broker/mock"
)

type demoCommand struct{}

// Run serves a throwaway Postern and a mock office on loopback, and plays the attack twice.
func (demoCommand) Run(ctx context.Context, std *stdio) error {
	dir, err := os.MkdirTemp("", "postern-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	officeListener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	office := mock.NewOffice()
	officeServer := &http.Server{Handler: office, ReadHeaderTimeout: time.Minute}
	go func() { _ = officeServer.Serve(officeListener) }()
	defer officeServer.Close()

	settings, err := demoSettings(dir, "http://"+officeListener.Addr().String())
	if err != nil {
		return err
	}
	listener, err := listen(settings)
	if err != nil {
		return err
	}
	defer listener.Close()
	in, err := open(ctx, settings, &stdio{err: io.Discard}, toServe)
	if err != nil {
		return err
	}
	defer in.close()
	s, err := newServer(ctx, in)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	stopped := make(chan error)
	go func() { stopped <- s.serve(ctx, listener) }()
	err = demo.Gateway{SubmitURL: settings.Base.URL("/submit"), AgentURL: settings.Base.URL(agent.Path), Grant: s.grantSupport}.Play(ctx, office, std.out)
	stop()
	return errors.Join(err, <-stopped)
}

// demoSettings reads no POSTERN_* variable, so the demo cannot reach a real store or send a real alert.
func demoSettings(dir, office string) (*config.Settings, error) {
	file := filepath.Join(dir, "postern.toml")
	if err := os.WriteFile(file, []byte(mock.Settings(office)), 0o600); err != nil {
		return nil, err
	}
	var cli struct {
		Settings config.Settings `embed:""`
	}
	if _, err := kong.Must(&cli).Parse([]string{"--config", file, "--data", dir, "--listen", "127.0.0.1:0"}); err != nil {
		return nil, err
	}
	return &cli.Settings, cli.Settings.Check()
}

func (s *server) grantSupport(ctx context.Context, receipt string) (string, error) {
	id := string(s.store.IDOf(moderation.Receipt(receipt)))
	_, token, err := s.broker().Issue(ctx, audit.Shell, broker.Request{Task: "support", Submission: id})
	return token, err
}
