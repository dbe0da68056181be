package main

import (
	"context"
	"log/slog"
	"time"

	"postern/cmd/postern/internal/config"
	"postern/internal/db"
	"postern/moderation/detect"
)

// installation is the checked settings and the store that they name.
type installation struct {
	settings *config.Settings
	db       *db.DB
	log      *slog.Logger
	now      func() time.Time
	detect   detect.Func
}

// open creates or migrates the store. Patience is as in db.Options.
func open(ctx context.Context, settings *config.Settings, std *stdio, patience time.Duration) (*installation, error) {
	d, err := db.Open(ctx, db.Options{Dir: settings.Data, URL: settings.DatabaseURL, Patience: patience})
	if err != nil {
		return nil, err
	}
	return &installation{settings: settings, db: d, log: settings.Logger(std.err), now: time.Now, detect: detect.Run}, nil
}
