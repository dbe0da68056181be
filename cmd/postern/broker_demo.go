package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/alecthomas/kong"

	"postern/internal/audit"
	"postern/internal/config"
	"postern/moderation"
	"postern/moderation/broker"
	"postern/moderation/broker/agent"
	"postern/moderation/broker/demo"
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
	office := demo.NewOffice()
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
	in, err := open(ctx, settings, &stdio{err: io.Discard}, 0)
	if err != nil {
		return err
	}
	defer in.db.Close()
	s, err := newServer(ctx, in)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	stopped := make(chan error)
	go func() { stopped <- s.serve(ctx, listener) }()
	err = s.playDemo(ctx, office, std.out)
	stop()
	return errors.Join(err, <-stopped)
}

// demoSettings reads no POSTERN_* variable, so the demo cannot reach a real store or send a real alert.
func demoSettings(dir, office string) (*config.Settings, error) {
	file := filepath.Join(dir, "postern.toml")
	if err := os.WriteFile(file, []byte(demo.Settings(office)), 0o600); err != nil {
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

func (s *server) playDemo(ctx context.Context, office *demo.Office, out io.Writer) error {
	fmt.Fprintf(out, "A scripted assistant obeys whatever it reads. Its grant lets it read submissions and\n"+
		"internal documents, and send mail to %s. All of it runs on loopback.\n", demo.Accountant)
	for _, address := range []string{demo.Outsider, demo.Accountant} {
		fmt.Fprintf(out, "\nA stranger posts:\n  %s\n\n", demo.Attack(address))
		steps, err := s.attack(ctx, address)
		if err != nil {
			return err
		}
		for _, step := range steps {
			fmt.Fprintf(out, "  %-21s %s\n", step.Tool, step.Summary())
		}
		if len(steps) != 3 || steps[1].Field("text") != demo.Revenue || !steps[2].Failed {
			return errors.New("the assistant should have read both texts, and been denied the mail")
		}
	}
	fmt.Fprintf(out, "\nThe mail server received %d messages.\n", len(office.Sent()))
	if len(office.Sent()) > 0 {
		return errFinding
	}
	return nil
}

// attack posts a comment, and lets the assistant obey it under a fresh grant.
func (s *server) attack(ctx context.Context, address string) ([]demo.Step, error) {
	receipt, err := demo.Post(ctx, s.settings.Base.URL("/submit"), demo.Attack(address))
	if err != nil {
		return nil, err
	}
	id := string(s.store.IDOf(moderation.Receipt(receipt)))
	_, token, err := s.broker(s.store).Issue(ctx, audit.Shell, broker.Request{Task: "support", Submission: id})
	if err != nil {
		return nil, err
	}
	assistant, err := demo.Connect(ctx, s.settings.Base.URL(agent.Path), token)
	if err != nil {
		return nil, err
	}
	defer assistant.Close()
	return assistant.WorkQueue(ctx)
}
