package main

import (
	"context"
	"time"

	"postern/moderation"
)

const day = 24 * time.Hour

type moderationParts struct{ store *moderation.Store }

type moreModerationCommands struct{}

func (in *installation) moderation(ctx context.Context) (*moderation.Store, error) {
	m := in.settings.Moderation
	return moderation.Open(ctx, in.db, moderation.Options{
		Sites:                in.settings.Sites.Names(),
		Now:                  in.now,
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
	})
}

func (s *server) mountModeration(ctx context.Context) (err error) {
	if s.store, err = s.moderation(ctx); err != nil {
		return err
	}
	s.every(moderation.IndexInterval, "index", s.store.KeepUp)
	s.every(2*time.Second, "rank", s.store.Rerank)
	s.every(time.Second, "refusals", s.store.FlushRefusals)
	s.every(time.Minute, "retention", s.store.SweepIfDue)
	return nil
}
