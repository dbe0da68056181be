package main

import (
	"context"
	"time"

	"postern/intake"
	"postern/internal/account"
	"postern/ui/console"
	"postern/ui/console/review"
)

func (s *server) mountConsole(ctx context.Context) error {
	s.accounts = account.New(s.db, s.now)
	s.console = console.New(s.app, console.Options{
		Base: s.settings.Base, Sites: s.settings.Sites, Sessions: s.accounts, Log: s.log, Now: s.now,
		Forms: console.NewForms(s.db, s.now),
	})
	if err := s.console.AllowLongForms(ctx); err != nil {
		return err
	}
	s.every(10*time.Minute, "sweeping forms", s.console.SweepForms)
	s.review = review.Mount(s.console, s.store, s.triage)
	s.review.ProxyFault = func(ctx context.Context) (string, error) {
		if unlisted, err := intake.UnlistedProxy(ctx, s.db); err != nil || !unlisted {
			return "", err
		}
		return intake.ProxyAdvice, nil
	}
	return nil
}
