package main

import (
	"context"
	"time"

	"postern/moderation/broker"
	"postern/moderation/broker/agent"
	"postern/ui/console/assistant"
	"postern/ui/console/review"
)

func (in *installation) broker() *broker.Broker {
	declared := in.settings.Tables.Broker
	return broker.New(broker.Options{
		DB: in.db, Store: in.store, Sites: in.settings.Sites, Tasks: declared.Tasks, Fronted: declared.Fronted, Log: in.log, Now: in.now,
		AddSignals: in.triage.AddSignals,
	})
}

func (s *server) mountBroker(context.Context) error {
	b := s.broker()
	s.app.All(agent.Path, guardWrongGrants(s.settings.Proxies, agent.Handler(b, s.settings.Base, buildVersion(), s.log)))
	s.review.Assistant = b
	s.review.MountErasure(s.eraser(review.ErasedAtOnce), s.accounts)
	assistant.Mount(s.console, b, s.accounts, s.review)
	for _, u := range s.settings.Tables.Upstream {
		if u.LacksToken() {
			s.log.Warn("a fronted server gets no token, because its token-env variable is not set", "upstream", u.Name, "variable", u.TokenEnv)
		}
	}
	s.every(time.Minute, "grants", func(ctx context.Context) error {
		return b.Sweep(ctx, time.Duration(s.settings.KeepOriginalDays)*day)
	})
	return nil
}
