package main

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// version is set by the release build.
var version string

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); version == "" && ok {
		return info.Main.Version
	}
	return version
}

// parse returns the chosen command, or nil and an exit status.
func parse(cli *commands, args []string, std *stdio) (*kong.Context, int) {
	answered := false // by --help or --version
	parser := kong.Must(cli,
		kong.Name("postern"),
		kong.Description("A comment gateway: visitors post, moderators decide, and agents fetch exports that hold no stranger's text."),
		kong.DefaultEnvars("POSTERN"),
		kong.Vars{"version": fmt.Sprintf("postern %s %s %s/%s", buildVersion(), runtime.Version(), runtime.GOOS, runtime.GOARCH)},
		kong.Writers(std.out, std.err),
		kong.Help(printHelp),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, FlagsLast: true, NoExpandSubcommands: true}),
		kong.Exit(func(int) { answered = true }))
	ignoreEmptyVariables(parser.Model.Flags)
	command, err := parser.Parse(respell(args, parser.Model.Children))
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

// ignoreEmptyVariables treats them as unset, since Compose and systemd write them so.
func ignoreEmptyVariables(flags []*kong.Flag) {
	for _, flag := range flags {
		if len(flag.Envs) == 0 {
			continue
		}
		if value, set := os.LookupEnv(flag.Envs[0]); set && value == "" {
			flag.Envs, flag.Tag.Envs = nil, nil
		}
	}
}

// respell turns what people commonly type into what the parser knows.
func respell(args []string, commands []*kong.Node) []string {
	switch {
	case len(args) == 0:
		return []string{"--help"}
	case args[0] == "help" || args[0] == "version":
		return slices.Concat(args[1:], []string{"--" + args[0]})
	case args[0] == "--json" && len(args) > 1:
		return slices.Concat(args[1:], args[:1])
	case len(args) == 1 && slices.ContainsFunc(commands, func(c *kong.Node) bool { return c.Name == args[0] && len(c.Children) > 0 }):
		return []string{args[0], "--help"}
	}
	return args
}

// printHelp lists every setting for serve, and for other commands those that find the store.
func printHelp(options kong.HelpOptions, ctx *kong.Context) error {
	if strings.HasPrefix(ctx.Command(), "serve") {
		return kong.DefaultHelpPrinter(options, ctx)
	}
	for _, flag := range ctx.Model.Flags {
		flag.Hidden = flag.Group != nil && !slices.Contains([]string{"config", "data", "database-url"}, flag.Name)
	}
	if err := kong.DefaultHelpPrinter(options, ctx); err != nil {
		return err
	}
	_, err := fmt.Fprintln(ctx.Stdout, `Every command takes the same settings; "postern serve --help" lists them all.`)
	return err
}
