package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"time"

	"postern/cmd/postern/internal/config"
	"postern/internal/backup"
	"postern/internal/db"
	"postern/moderation"
	"postern/moderation/detect"
	"postern/moderation/triage"
)

// installation is the checked settings and the store that they name.
type installation struct {
	settings *config.Settings
	db       *db.DB
	store    *moderation.Store
	triage   *triage.Index
	log      *slog.Logger
	now      func() time.Time
	detect   detect.Func

	served  bool     // a server has run on the store
	unknown []string // settings that the command was not told, and that server did not record

	purpose purpose
	stderr  io.Writer
	scratch string // the folder of a dry run's stand-in store
	// failed takes the error that ends a server.
	failed chan error
}

// purpose is why an installation is opened.
type purpose int

const (
	// toUse fails if there is no store.
	toUse purpose = iota
	// toDiagnose is toUse with a server's patience.
	toDiagnose
	// toFill leaves a missing store to [installation.ensureStore], so that the
	// command can check its input first.
	toFill
	// toPreview is toFill for a dry run, which neither creates nor upgrades a store.
	toPreview
	// toServe creates a missing store.
	toServe
	// toRestore creates a missing store. It leaves installation.store nil, since the
	// keys that it would hold are about to be replaced.
	toRestore
)

// patience is how long PostgreSQL may stay silent, as in db.Options.
func (p purpose) patience() time.Duration {
	switch p {
	case toServe, toDiagnose:
		return serverPatience
	case toRestore:
		return time.Hour // it builds large indexes
	default:
		return 0
	}
}

// open is the one way to an installation. It upgrades an older store, and says so.
// For a command it completes the settings with those that the server last ran with.
func open(ctx context.Context, settings *config.Settings, std *stdio, why purpose) (*installation, error) {
	in := &installation{
		settings: settings, log: settings.Logger(std.err), now: time.Now, detect: detect.Run,
		purpose: why, stderr: std.err, failed: make(chan error, 1),
	}
	where := in.storeOptions()
	where.MustExist = why != toServe && why != toRestore
	err := in.connect(ctx, where)
	switch missing := errors.Is(err, db.ErrNoStore); {
	case missing && (why == toFill || why == toPreview):
		return in, nil
	case missing:
		return nil, fmt.Errorf("%w, in %s; give the server's --data, --database-url or --config, or run postern serve to create one", err, where.Place())
	case err != nil:
		return nil, errors.Join(err, in.close())
	}
	return in, nil
}

// ensureStore creates the store of an installation that was opened toFill, if it
// has none. A dry run gets an empty stand-in, which close removes.
func (in *installation) ensureStore(ctx context.Context) (err error) {
	if in.db != nil {
		return nil
	}
	where := in.storeOptions()
	if in.purpose != toPreview {
		return in.connect(ctx, where)
	}
	in.tell("There is no store in " + where.Place() + " yet. A real run would create it.")
	if in.scratch, err = os.MkdirTemp("", "postern-dry-run-"); err != nil {
		return err
	}
	return in.connect(ctx, db.Options{Dir: in.scratch})
}

func (in *installation) storeOptions() db.Options {
	return db.Options{Dir: in.settings.Data, URL: in.settings.DatabaseURL, Patience: in.purpose.patience(), Tell: in.tell, BeforeUpgrade: in.mayUpgrade}
}

// mayUpgrade keeps a command from changing the tables under a server of the older release.
func (in *installation) mayUpgrade(ctx context.Context, old *db.DB) error {
	switch in.purpose {
	case toServe:
		return nil
	case toPreview:
		return errors.New("an earlier release wrote this store, and a dry run does not upgrade it; run postern serve or postern doctor first")
	}
	switch err := backup.CallRoll(ctx, old); {
	case errors.Is(err, backup.ErrServing):
		return errors.New("a server of an earlier release is running on this store; stop it first, or use that release's command")
	case db.MissingTable(err): // it never got as far as serving
		return nil
	default:
		return err
	}
}

func fillOrPreview(dryRun bool) purpose {
	if dryRun {
		return toPreview
	}
	return toFill
}

// connect opens the database and all that stands on it. After a failure, call close.
func (in *installation) connect(ctx context.Context, where db.Options) (err error) {
	if in.db, err = db.Open(ctx, where); err != nil || in.purpose == toRestore {
		return err
	}
	if in.purpose == toServe { // before any key is read
		err = backup.Attend(ctx, in.db, func() { in.fail(errors.New("a backup was restored under this server; start it again")) })
	} else {
		err = in.recallSettings(ctx)
	}
	if err != nil {
		return err
	}
	return in.openModeration(ctx)
}

// unused reports whether the store holds no submission and no server has run on it, as
// after a command that made one in the wrong folder.
func (in *installation) unused(ctx context.Context) (bool, error) {
	tally, err := in.store.Tally(ctx, nil)
	return !in.served && tally == moderation.Tally{}, err
}

func (in *installation) close() (err error) {
	if in.db != nil {
		err = in.db.Close()
	}
	if in.scratch != "" {
		err = errors.Join(err, os.RemoveAll(in.scratch))
	}
	return err
}

// tell says a sentence on standard error, as a line of the log if that is JSON.
func (in *installation) tell(sentence string) {
	if in.settings.LogFormat == "json" {
		slog.New(slog.NewJSONHandler(in.stderr, nil)).Info(sentence) // at any --log-level
		return
	}
	fmt.Fprintln(in.stderr, sentence)
}

// fail makes a server stop with err, so that a supervisor starts a new process.
func (in *installation) fail(err error) {
	select {
	case in.failed <- err:
	default:
	}
}
