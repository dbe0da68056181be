package main

import (
	"context"

	"postern/ui/visitor"
)

func (s *server) mountVisitor(ctx context.Context) error {
	computing, reading := visitorTurns(s.db)
	pages, err := visitor.New(ctx, visitor.Options{
		Store: s.store, Sites: s.settings.Sites, Base: s.settings.Base, Fingerprint: s.prints.Of, Log: s.log,
		Proxies: s.settings.Proxies, Computing: computing, Reading: reading,
	})
	if err != nil {
		return err
	}
	pages.Mount(s.app)
	s.pages = pages
	return nil
}
