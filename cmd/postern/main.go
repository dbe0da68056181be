// Postern is a self-hosted comment gateway. This package wires its parts into
// commands, and is the only reader of the settings.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"

	"postern/cmd/postern/internal/config"
)

type commands struct {
	Serve serveCommand `cmd:"" help:"Run the gateway."`
	Demo  demoCommand  `cmd:"" help:"Watch an attack on an obedient assistant fail."`

	Queue    queueCommand    `cmd:"" group:"Comments" help:"List, read and decide submissions."`
	Block    blockCommand    `cmd:"" group:"Comments" help:"List, add and lift blocks of senders."`
	Erase    eraseCommand    `cmd:"" group:"Comments" help:"Delete submissions, or all of a sender's, for good."`
	Import   importCommand   `cmd:"" group:"Comments" help:"Bring in comments from another system."`
	Sanitize sanitizeCommand `cmd:"" group:"Comments" help:"Apply the text rules to standard input."`

	Catalog catalogCommand `cmd:"" group:"Exports" help:"Manage the owner's content that agents fetch."`
	Export  exportCommand  `cmd:"" group:"Exports" help:"Write the exports as static files."`
	Scan    scanCommand    `cmd:"" group:"Exports" help:"Search files for passages of stored submissions."`

	Grant grantCommand `cmd:"" group:"Your assistant" help:"Let your own assistant read submissions."`
	Trace traceCommand `cmd:"" group:"Your assistant" help:"Show which grants read a submission or a tool's result, and what they did."`
	Purge purgeCommand `cmd:"" group:"Your assistant" help:"List and then erase the copies of a submission, and revoke the grants that read it."`

	User    userCommand    `cmd:"" group:"Running it" help:"Manage admins and moderators."`
	Doctor  doctorCommand  `cmd:"" group:"Running it" help:"Check the installation and say what to fix."`
	Verify  verifyCommand  `cmd:"" group:"Running it" help:"Prove by experiment that reader text reaches no export, acts on nothing and leaves a record."`
	Backup  backupCommand  `cmd:"" group:"Running it" help:"Write a portable copy of the store."`
	Restore restoreCommand `cmd:"" group:"Running it" help:"Load a backup."`
	Sweep   sweepCommand   `cmd:"" group:"Running it" help:"Erase what has outlived its retention now; a server does so every hour."`

	Version  kong.VersionFlag `env:"-" help:"Print the version."`
	Settings config.Settings  `embed:""`
}

// stdio is a command's input and output.
type stdio struct {
	in       io.Reader
	out, err io.Writer
}

// errFinding ends a check that has already printed what it found.
var errFinding = errors.New("the check has findings")

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(run(ctx, os.Args[1:], &stdio{os.Stdin, os.Stdout, os.Stderr}))
}

// run carries out one command line and returns its exit status. A command's Run
// method may ask for a context, *stdio, *config.Settings and *installation; only
// the last opens the store, and fails if there is none.
func run(ctx context.Context, args []string, std *stdio) int {
	var cli commands
	command, status := parse(&cli, args, std)
	if command == nil {
		return status
	}
	var opened *installation
	command.BindTo(ctx, (*context.Context)(nil))
	command.Bind(std, &cli.Settings)
	err := command.BindSingletonProvider(func() (_ *installation, err error) {
		opened, err = open(ctx, &cli.Settings, std, toUse)
		return opened, err
	})
	if err == nil {
		err = command.Run()
	}
	if opened != nil {
		err = errors.Join(err, opened.close())
	}
	if err == nil {
		return 0
	}
	if !errors.Is(err, errFinding) {
		fmt.Fprintln(std.err, "postern:", err)
	}
	return 1
}
