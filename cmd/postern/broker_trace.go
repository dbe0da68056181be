package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"postern/internal/audit"
	"postern/moderation/broker"
)

var errUntraced = errors.New("no submission holds content with that hash, and no grant has read any")

type traceCommand struct {
	Hash string `arg:"" help:"An envelope's content_sha256, or the sha256 of queue list."`
	jsonOutput
}

func (c traceCommand) Run(ctx context.Context, in *installation, std *stdio) error {
	trace, err := in.broker().Trace(ctx, c.Hash)
	if err != nil {
		return err
	}
	if trace.Empty() {
		return errUntraced
	}
	out := tracePrinter{out: std.out, json: c.JSON, now: in.now()}
	for _, s := range trace.Submissions {
		out.line(map[string]any{"type": "submission", "id": s.ID, "site": s.Site, "state": s.State},
			fmt.Sprintf("submission %s on %s, %s", s.ID, s.Site, s.State))
	}
	for _, history := range trace.Readers {
		out.history(history)
	}
	return out.err
}

type purgeCommand struct {
	Hash string `arg:"" help:"An envelope's content_sha256, or the sha256 of queue list."`
	jsonOutput
}

func (c purgeCommand) Run(ctx context.Context, in *installation, std *stdio) error {
	purged, err := in.broker().Purge(ctx, audit.Shell, c.Hash)
	if err != nil {
		return err
	}
	if purged == (broker.Purged{}) {
		return errUntraced
	}
	return c.confirm(std, nil, object{"submissions": purged.Submissions, "grants": purged.Grants},
		"Submissions erased: %d. Grants revoked, with their texts erased: %d.", purged.Submissions, purged.Grants)
}

// tracePrinter writes ids, hashes and decisions, and no reader text.
type tracePrinter struct {
	out  io.Writer
	json bool
	now  time.Time
	err  error
}

func (p *tracePrinter) line(object map[string]any, text string) {
	if p.json {
		p.err = cmp.Or(p.err, json.NewEncoder(p.out).Encode(object))
		return
	}
	_, err := fmt.Fprintln(p.out, strings.TrimRight(text, " "))
	p.err = cmp.Or(p.err, err)
}

func (p *tracePrinter) history(h broker.History) {
	g := h.Grant
	p.line(grantLine(g, p.now), fmt.Sprintf("grant %s for %s on %s, issued by %s, %s, labels %v", g.ID, g.Task, g.Site, g.Issuer, g.Status(p.now), g.Labels.Names()))
	for _, g := range h.Derived {
		p.line(grantLine(g, p.now), fmt.Sprintf("  derived grant %s, %s", g.ID, g.Status(p.now)))
	}
	for _, c := range h.Calls {
		p.line(map[string]any{"type": "call", "grant": c.Grant, "at": c.At.Time(), "tool": c.Tool, "outcome": c.Outcome,
			"labels": c.Held.Names(), "gained": c.Gained.Names(), "submission": c.Submission, "sha256": c.Hash, "made": c.Made},
			fmt.Sprintf("  %s  %-22s  %-9s  %s", c.At.Time().Format(time.RFC3339), cmp.Or(c.Tool, "(no such tool)"), c.Outcome,
				strings.Join(strings.Fields(c.Submission+" "+c.Hash+" "+c.Made), "  ")))
	}
	for _, o := range h.Proposals {
		text := fmt.Sprintf("  proposal %s of %s: %s", o.ID, o.Tool, o.State)
		if o.Decider != "" {
			text += ", decided by " + o.Decider
		}
		if o.Reply != "" {
			text += ", published as " + o.Reply
		}
		p.line(map[string]any{"type": "proposal", "id": o.ID, "grant": o.Grant, "tool": o.Tool, "state": o.State,
			"digest": o.Digest, "decider": o.Decider, "reply": o.Reply}, text)
	}
}
