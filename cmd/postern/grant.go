package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"postern/internal/audit"
	"postern/moderation/broker"
	"postern/moderation/broker/agent"
	"postern/ui/console/diff"
)

type grantCommand struct {
	Create grantCreateCommand `cmd:"" help:"Issue a grant, and print its token."`
	List   grantListCommand   `cmd:"" help:"List the grants."`
	Show   grantShowCommand   `cmd:"" help:"List a grant's calls and proposals."`
	Revoke grantRevokeCommand `cmd:"" help:"End grants, with those derived from them and their waiting proposals."`
	Stop   grantStopCommand   `cmd:"" help:"Revoke every grant, and refuse new ones."`
	Resume grantResumeCommand `cmd:"" help:"Allow new grants again."`
	Tools  grantToolsCommand  `cmd:"" help:"List the fronted tools, or decide on a changed definition."`
}

type grantCreateCommand struct {
	Task       string         `env:"-" required:"" placeholder:"NAME" help:"triage, answer, investigate, or a task of the settings file."`
	Submission string         `env:"-" placeholder:"ID" help:"Cover only this submission; answer needs it."`
	Site       string         `env:"-" placeholder:"NAME" help:"The site to cover. Default: the submission's, or the default site."`
	TTL        *time.Duration `env:"-" placeholder:"10m" help:"Lifetime. Default: 10m, or the task's."`
	Reads      *int           `env:"-" placeholder:"N" help:"Budget of reads. Default: the task's."`
	jsonOutput
}

func (c grantCreateCommand) Run(ctx context.Context, in *installation, std *stdio) error {
	grant, token, err := in.broker().Issue(ctx, audit.Shell, broker.Request{Task: c.Task, Site: c.Site, Submission: c.Submission, TTL: c.TTL, Reads: c.Reads})
	if err != nil {
		return err
	}
	fmt.Fprintf(std.err, "Grant %s for %s expires at %s.\n", grant.ID, agent.Path, grant.Expires.Time().Format(time.RFC3339))
	line := grantLine(grant, grant.Created.Time())
	line["token"] = token
	return c.confirm(std, nil, line, "%s", token)
}

type grantListCommand struct {
	jsonOutput
	Limit uint32 `env:"-" default:"1000" help:"Most grants to list, the active and newest first."`
}

func (c grantListCommand) Run(ctx context.Context, in *installation, std *stdio) error {
	grants, err := in.broker().Grants(ctx, int(c.Limit))
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(std.out, 0, 0, 2, ' ', 0)
	if !c.JSON {
		fmt.Fprintln(table, "ID\tTASK\tSITE\tSTATUS\tEXPIRES\tREADS\tDENIALS\tLABELS")
	}
	for _, g := range grants {
		if c.JSON {
			_ = json.NewEncoder(table).Encode(grantLine(g, in.now())) // Flush reports a failed write
			continue
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%d/%d\t%d\t%s\n", g.ID, g.Task, g.Site, g.Status(in.now()),
			g.Expires.Time().Format(time.RFC3339), g.Spent, g.Budget, g.Denials, strings.Join(g.Labels.Names(), ","))
	}
	return table.Flush()
}

func grantLine(g broker.Grant, now time.Time) map[string]any {
	return map[string]any{"type": "grant", "id": g.ID, "family": g.Family, "task": g.Task, "site": g.Site, "status": g.Status(now),
		"issuer": g.Issuer, "created": g.Created.Time(), "expires": g.Expires.Time(), "terms": g.Terms,
		"labels": g.Labels.Names(), "budget": g.Budget, "reads": g.Spent, "denials": g.Denials}
}

type grantShowCommand struct {
	ID string `arg:"" help:"As grant list prints it."`
	jsonOutput
}

func (c grantShowCommand) Run(ctx context.Context, in *installation, std *stdio) error {
	history, err := in.broker().History(ctx, c.ID)
	if err != nil {
		return err
	}
	out := tracePrinter{out: std.out, json: c.JSON, now: in.now()}
	out.history(history)
	return out.err
}

type grantRevokeCommand struct {
	ID []string `arg:"" help:"As grant list prints it."`
	jsonOutput
}

func (c grantRevokeCommand) Run(ctx context.Context, in *installation, std *stdio) error {
	var failures []error
	for i, id := range c.ID {
		err := in.broker().Revoke(ctx, audit.Shell, id)
		if err = c.confirm(std, err, object{"id": id, "status": "revoked"}, "%s revoked", id); err != nil {
			failures = append(failures, fmt.Errorf("id %d: %w", i+1, err))
		}
	}
	return errors.Join(failures...)
}

type grantStopCommand struct{ jsonOutput }

func (c grantStopCommand) Run(ctx context.Context, in *installation, std *stdio) error {
	return c.confirm(std, in.broker().Stop(ctx, audit.Shell), object{"stopped": true},
		"Every grant is revoked and every waiting proposal is void. To allow new grants: postern grant resume")
}

type grantResumeCommand struct{ jsonOutput }

func (c grantResumeCommand) Run(ctx context.Context, in *installation, std *stdio) error {
	return c.confirm(std, in.broker().Resume(ctx, audit.Shell), object{"stopped": false}, "New grants can be issued.")
}

type grantToolsCommand struct {
	Accept string `env:"-" xor:"action" placeholder:"HASH" help:"Pin the changed definition that has this hash, and enable its tool."`
	Keep   string `env:"-" xor:"action" placeholder:"HASH" help:"Discard the changed definition that has this hash, and enable its tool as it was pinned."`
	Diff   bool   `env:"-" xor:"action" help:"Print what has changed in the disabled tools. That is their servers' text: do not show it to an assistant."`
	jsonOutput
}

func (c grantToolsCommand) Run(ctx context.Context, in *installation, std *stdio) (err error) {
	switch {
	case c.Accept != "":
		err = in.broker().Accept(ctx, audit.Shell, c.Accept)
	case c.Keep != "":
		err = in.broker().Keep(ctx, audit.Shell, c.Keep)
	}
	if err != nil {
		return err
	}
	pins, err := in.broker().Pins(ctx)
	if err != nil {
		return err
	}
	if c.Diff {
		return c.printChanges(std, pins)
	}
	table := tabwriter.NewWriter(std.out, 0, 0, 2, ' ', 0)
	if !c.JSON {
		fmt.Fprintln(table, "TOOL\tSTATUS\tLATEST DEFINITION")
	}
	for _, pin := range pins {
		hash := ""
		if latest := cmp.Or(pin.Changed, pin.Pinned); latest != "" {
			hash = latest.Hash()
		}
		if c.JSON {
			_ = json.NewEncoder(table).Encode(object{"tool": pin.Tool, "status": pin.Status(), "sha256": hash}) // Flush reports a failed write
			continue
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", pin.Tool, pin.Status(), hash)
	}
	return table.Flush()
}

// printChanges prints each disabled tool's definition, with - and + before the lines that went and came.
func (c grantToolsCommand) printChanges(std *stdio, pins []broker.Pin) error {
	for _, pin := range pins {
		if pin.Changed == "" {
			continue
		}
		var marked strings.Builder
		for _, piece := range diff.Lines(pin.Pinned.Readable()+"\n", pin.Changed.Readable()+"\n") {
			for line := range strings.Lines(piece.Text) {
				marked.WriteString(either(piece.Removed, "-", either(piece.Added, "+", " ")) + line)
			}
		}
		line := object{"tool": pin.Tool, "sha256": pin.Changed.Hash(), "diff": marked.String()}
		if err := c.confirm(std, nil, line, "%s, changed to %s\n%s", pin.Tool, pin.Changed.Hash(), marked.String()); err != nil {
			return err
		}
	}
	return nil
}
