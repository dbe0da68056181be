package main

import (
	"context"
	"time"

	"postern/internal/audit"
	"postern/moderation"
	"postern/moderation/broker"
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
		Sites:                in.settings.Sites.Names(),
		Now:                  func() time.Time { return in.now() }, // a test may swap the clock
		Forget:               broker.Forget,
		MaxPending:           m.MaxPending,
		MaxEvidence:          m.MaxEvidence,
		MaxEvidencePerSender: m.MaxEvidencePerSender,
		BlockFor:             time.Duration(m.BlockDays) * day,
		Keep: moderation.Retention{
			Fingerprints: time.Duration(m.KeepFingerprintDays) * day,
			Rejected:     time.Duration(m.KeepRejectedDays) * day,
			Originals:    time.Duration(m.KeepOriginalDays) * day,
			Refused:      time.Duration(m.KeepRefusedDays) * day,
		},
	}
}

func (s *server) mountModeration(context.Context) error {
	s.every(moderation.IndexInterval, "index", s.store.KeepUp)
	s.every(time.Second, "rank", s.store.RerankIfDue)
	s.every(time.Second, "refusals", s.store.FlushRefusals)
	s.every(time.Minute, "retention", s.store.SweepIfDue)
	return nil
}
