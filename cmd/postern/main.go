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
	"runtime/debug"
	"syscall"

	"github.com/alecthomas/kong"

	"postern/internal/config"
)

// version is set by the release build.
var version string

type commands struct {
	Serve    serveCommand    `cmd:"" help:"Run the gateway."`
	User     userCommand     `cmd:"" help:"Manage admins and moderators."`
	Queue    queueCommand    `cmd:"" help:"List, read and decide submissions."`
	Catalog  catalogCommand  `cmd:"" help:"Manage the owner's content that agents fetch."`
	Export   exportCommand   `cmd:"" help:"Write the exports as static files."`
	Import   importCommand   `cmd:"" help:"Bring in comments from another system."`
	Grant    grantCommand    `cmd:"" help:"Let your own assistant read submissions."`
	Sanitize sanitizeCommand `cmd:"" help:"Apply the text rules to standard input."`
	Verify   verifyCommand   `cmd:"" help:"Test a running installation's three guards."`
	Scan     scanCommand     `cmd:"" help:"Search files for passages of stored submissions."`
	Doctor   doctorCommand   `cmd:"" help:"Check the installation and say what to fix."`
	Backup   backupCommand   `cmd:"" help:"Write a portable copy of the store."`
	Restore  restoreCommand  `cmd:"" help:"Load a backup."`

	moreModerationCommands `embed:""`
	moreBrokerCommands     `embed:""`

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
// the last opens the store.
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
		opened, err = open(ctx, &cli.Settings, std, 0)
		return opened, err
	})
	if err == nil {
		err = command.Run()
	}
	if opened != nil {
		err = errors.Join(err, opened.db.Close())
	}
	if err == nil {
		return 0
	}
	if !errors.Is(err, errFinding) {
		fmt.Fprintln(std.err, "postern:", err)
	}
	return 1
}

// parse returns the chosen command, or nil and an exit status.
func parse(cli *commands, args []string, std *stdio) (*kong.Context, int) {
	answered := false // by --help or --version
	parser := kong.Must(cli,
		kong.Name("postern"),
		kong.Description("A comment gateway: visitors post, moderators decide, and agents fetch exports that hold no stranger's text."),
		kong.DefaultEnvars("POSTERN"),
		kong.Vars{"version": "postern " + buildVersion()},
		kong.Writers(std.out, std.err),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, FlagsLast: true, NoExpandSubcommands: true}),
		kong.Exit(func(int) { answered = true }))
	if len(args) == 0 {
		args = []string{"--help"}
	}
	command, err := parser.Parse(args)
	if answered {
		return nil, 0
	}
	if err == nil {
		err = cli.Settings.Check()
	}
	if err != nil {
		fmt.Fprintln(std.err, "postern:", err)
		return nil, 2
	}
	return command, 0
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); version == "" && ok {
		return info.Main.Version
	}
	return version
}
