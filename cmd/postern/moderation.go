package main

import (
	"context"
	"errors"
	"time"

	"postern/internal/audit"
	"postern/internal/progress"
	"postern/moderation"
	"postern/moderation/broker"
	"postern/moderation/triage"
)

const day = 24 * time.Hour

type siteLimit struct {
	Site []string `env:"-" placeholder:"NAME" help:"Only these sites. Default: all."`
}

// actor is the operator, on the chosen sites.
func (l siteLimit) actor(in *installation) (moderation.Actor, error) {
	sites, err := siteNames(in.settings.Sites, l.Site)
	return moderation.Actor{Name: audit.Shell, Sites: sites}, err
}

// operator is whoever runs a command. They may act on every site.
func operator() moderation.Actor { return moderation.Actor{Name: audit.Shell} }

func (in *installation) moderationOptions() moderation.Options {
	m := in.settings.Moderation
	return moderation.Options{
		Sites:  in.settings.Sites.Names(),
		Now:    func() time.Time { return in.now() }, // a test may swap the clock
		Forget: broker.Forget,
		Bounds: moderation.Bounds{
			ChallengeAbove:       min(m.ChallengeAbove, max(1, m.MaxPending/2)),
			AlwaysChallenge:      m.ChallengeAbove == 0,
			MaxPending:           m.MaxPending,
			MaxEvidence:          m.MaxEvidence,
			MaxEvidencePerSender: m.MaxEvidencePerSender,
		},
		BlockFor: time.Duration(m.BlockDays) * day,
		Keep: moderation.Retention{
			Fingerprints: time.Duration(m.KeepFingerprintDays) * day,
			Rejected:     time.Duration(m.KeepRejectedDays) * day,
			Originals:    time.Duration(m.KeepOriginalDays) * day,
			Refused:      time.Duration(m.KeepRefusedDays) * day,
		},
	}
}

// openModeration opens the store of submissions and its index, which its erasures then reach.
func (in *installation) openModeration(ctx context.Context) (err error) {
	if in.store, err = moderation.Open(ctx, in.db, in.moderationOptions()); err != nil {
		return err
	}
	in.triage, err = triage.New(ctx, in.db, in.store)
	return err
}

func (in *installation) rebuildTriage(ctx context.Context) error {
	bar := progress.Start(in.stderr, "Building search, near-copies and the rank", 0)
	defer bar.Stop()
	if err := in.triage.Reset(ctx); err != nil {
		return err
	}
	return in.triage.CatchUp(ctx)
}

// scrubInterval is how soon erased bytes leave SQLite's log once no read holds them there.
const scrubInterval = 5 * time.Second

func (s *server) mountModeration(context.Context) error {
	s.background(func(ctx context.Context) {
		s.triage.Run(ctx, func(err error) {
			s.log.Error("cannot update search, near-copies and the rank; no post is affected", "error", err)
		})
	})
	s.every(time.Second, "refusals", s.store.FlushRefusals)
	s.every(s.moderationOptions().TrimInterval(), "trim", s.store.TrimIfDue)
	s.every(scrubInterval, "scrub", func(ctx context.Context) error { return errors.Join(s.db.Scrub(ctx), s.db.Derived().Scrub(ctx)) })
	var swept time.Time
	s.every(time.Minute, "retention", func(ctx context.Context) error {
		if s.now().Sub(swept) < time.Hour {
			return nil
		}
		_, err := s.store.Sweep(ctx)
		if err == nil || errors.Is(err, moderation.ErrTraces) {
			swept = s.now()
		}
		return err
	})
	return nil
}
