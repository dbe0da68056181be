package main

import (
	"context"

	"postern/internal/account"
	"postern/ui/console"
)

type consoleParts struct {
	accounts *account.Store
	console  *console.Console
}

func (s *server) mountConsole(context.Context) error {
	s.accounts = account.New(s.db, s.now)
	s.console = console.New(s.app, console.Options{
		Base: s.settings.Base, Sites: s.settings.Sites, Sessions: s.accounts, Log: s.log, Now: s.now,
	})
	return nil
}
