package main

import (
	"context"
	"fmt"
	"time"

	"postern/internal/notify"
	"postern/moderation"
	"postern/moderation/detect"
)

const alertPoll = time.Second

func (in *installation) alerts() *notify.Dispatcher {
	return notify.New(in.db, notify.Options{
		Channels: in.settings.AlertChannels, Quiet: in.settings.AlertInterval, Digest: in.settings.AlertDigest,
		Base: in.settings.Base, Sites: in.settings.Sites, Log: in.log, Now: in.now,
		SignalNames: func(signals uint32) []string { return detect.Signals(signals).Names() },
	})
}

func (s *server) mountAlerts(context.Context) error {
	alerts := s.alerts()
	alerts.Waiting = func(ctx context.Context, site string) (bool, error) {
		tally, err := s.store.Tally(ctx, moderation.Sites{site})
		return tally.Pending() > 0, err
	}
	s.every(alertPoll, "collecting alerts", alerts.Collect)
	for _, channel := range alerts.Channels {
		s.every(alertPoll, "sending alerts by "+channel.Name(), func(ctx context.Context) error { return alerts.Deliver(ctx, channel) })
	}
	return nil
}

// checkAlerts sends a test alert on a channel, and says what to fix if that fails
// or if the server has one that it cannot deliver.
func (in *installation) checkAlerts(ctx context.Context, channel notify.Channel) error {
	alerts := in.alerts()
	if err := alerts.Test(ctx, channel); err != nil {
		return fmt.Errorf("a test alert by %s failed: %w; check that channel's settings, and that its receiver can be reached from here", channel.Name(), err)
	}
	stuck, err := alerts.Stuck(ctx, channel)
	if stuck != nil {
		return fmt.Errorf("a test alert by %s went through, but the server's alert of %s has not: %s; restart the server with these settings, or wait for its next try at %s",
			channel.Name(), stuck.Since.Format(time.RFC3339), stuck.Failure, stuck.NextTry.Format(time.RFC3339))
	}
	return err
}
