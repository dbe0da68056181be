package main

import (
	"context"
	"sync/atomic"
	"time"

	"postern/intake"
)

func (s *server) mountIntake(ctx context.Context) error {
	staff, err := s.staffNames(ctx)
	if err != nil {
		return err
	}
	gate, err := intake.New(ctx, intake.Options{
		DB: s.db, Store: s.store, Sites: s.settings.Sites, Base: s.settings.Base, Proxies: s.settings.Proxies,
		Fingerprints: s.prints, Pages: s.pages, Challenging: halfOfTheCores(), Inspecting: halfOfTheCores(),
		Detect: s.detect, Staff: staff, Now: s.now, Log: s.log,
	})
	if err != nil {
		return err
	}
	gate.Mount(s.app)
	s.background(gate.Run)
	s.every(intake.PruneInterval, "prune quota", gate.Prune)
	return nil
}

// staffNames keeps the names of the moderators in memory, for the detectors.
func (s *server) staffNames(ctx context.Context) (func() []string, error) {
	var names atomic.Pointer[[]string]
	refresh := func(ctx context.Context) error {
		fresh, err := s.accounts.Names(ctx)
		if err == nil {
			names.Store(&fresh)
		}
		return err
	}
	s.every(time.Second, "staff names", refresh)
	return func() []string { return *names.Load() }, refresh(ctx)
}
