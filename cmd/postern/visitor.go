package main

import (
	"context"

	"postern/intake"
	"postern/ui/visitor"
)

func (s *server) mountVisitor(ctx context.Context) error {
	prints, err := intake.NewFingerprints(ctx, s.db, s.settings.Proxies)
	if err != nil {
		return err
	}
	pages, err := visitor.New(ctx, visitor.Options{
		Store: s.store, Sites: s.settings.Sites, Base: s.settings.Base, Fingerprint: prints.Of, Log: s.log,
	})
	if err != nil {
		return err
	}
	pages.Mount(s.app)
	s.pages = pages
	return nil
}
