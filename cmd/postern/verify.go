package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"strings"

	"postern/cmd/postern/internal/config"
	"postern/cmd/postern/internal/scan"
	"postern/cmd/postern/internal/verify"
	"postern/export/catalog"
	"postern/intake"
	"postern/internal/site"
)

type verifyCommand struct {
	URL       string   `env:"-" placeholder:"URL" help:"Where the server answers. Default: at --listen."`
	ExportURL []string `sep:"none" placeholder:"URL" help:"An export of your own site, such as its llms-full.txt, to check too. May be repeated."`
	scan.Acceptance
	jsonOutput
}

func (c *verifyCommand) Run(ctx context.Context, settings *config.Settings, std *stdio) error {
	for _, address := range c.ExportURL {
		if _, ok := scan.WebAddress(address); !ok {
			return fmt.Errorf("--export-url: %q must start with http:// or https://; postern scan takes files", address)
		}
	}
	in, err := open(ctx, settings, std, toUse)
	if err != nil {
		return err
	}
	defer in.close()
	server, err := site.ParseURL(cmp.Or(c.URL, listenerURL(settings.Listen)))
	if err != nil {
		return fmt.Errorf("--url %w", err)
	}
	subject, err := in.verifiable(ctx, server.String())
	if err == nil && len(c.ExportURL) > 0 {
		err = c.addOwnExports(&subject, in, std)
	}
	if err != nil {
		return err
	}
	var finding error
	err = verify.Run(ctx, subject, func(a verify.Answer) {
		verdict := "ok  "
		if !a.OK {
			verdict, finding = "FAIL", errFinding
		}
		if c.JSON {
			_ = json.NewEncoder(std.out).Encode(a)
			return
		}
		fmt.Fprintf(std.out, "%s  %s %s.\n      %s\n", verdict, a.Question, strings.ToUpper(a.Answer[:1])+a.Answer[1:], strings.Join(a.Details, "\n      "))
	})
	return cmp.Or(err, finding)
}

// listenerURL returns the address at which this machine reaches a listener.
func listenerURL(listen string) string {
	host, port, _ := net.SplitHostPort(listen)
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "localhost"
	}
	return "http://" + net.JoinHostPort(host, port)
}

func (in *installation) verifiable(ctx context.Context, server string) (v verify.Installation, err error) {
	declared := in.settings.Tables.Broker
	v = verify.Installation{URL: server, Sites: in.settings.Sites, Tasks: declared.Tasks, Fronted: declared.Fronted, Alerts: in.alerts()}
	v.Store, v.Broker = in.store, in.broker()
	if v.Trials, err = intake.NewTrials(ctx, in.db, in.now); err != nil {
		return v, err
	}
	exports, err := in.snapshot(ctx, catalog.New(in.db, in.now), v.Sites.Default())
	if err == nil {
		v.PublicKey = string(exports.File("minisign.pub").Body)
	}
	return v, err
}

func (c *verifyCommand) addOwnExports(v *verify.Installation, in *installation, std *stdio) error {
	accepted, err := c.Accepted()
	v.OwnExports = func(ctx context.Context) ([]string, []string, error) {
		var own scan.Documents
		for _, address := range c.ExportURL {
			if err := own.Add(ctx, address, nil); err != nil {
				return nil, nil, err
			}
		}
		return own.Names, own.Texts, nil
	}
	v.Scan = func(ctx context.Context, names, texts []string) (passages []string, err error) {
		lines, _, err := in.scan(ctx, scan.Documents{Names: names, Texts: texts}, accepted, std)
		for _, line := range lines {
			passages = append(passages, line.String())
		}
		return passages, err
	}
	return err
}
