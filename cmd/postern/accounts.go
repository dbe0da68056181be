package main

import (
	"context"
	"time"

	"postern/ui/console/people"
)

func (s *server) mountAccounts(ctx context.Context) error {
	people.Mount(s.console, people.Options{Accounts: s.accounts, Alerts: s.alerts(), Audit: s.db, Proxies: s.settings.Proxies})
	s.every(time.Hour, "sweeping sessions", s.accounts.Sweep)
	token, err := s.accounts.InviteFirstAdmin(ctx)
	if token != "" {
		s.welcome = append(s.welcome, "There is no admin yet. This link creates the first one, and works once:\n\n  "+people.SetupLink(s.settings.Base, token)+"\n")
	}
	return err
}
