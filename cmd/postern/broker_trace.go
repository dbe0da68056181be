package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"postern/moderation/broker"
	"postern/moderation/erasure"
)

type traceCommand struct {
	Name string `arg:"" name:"id-or-hash" help:"A submission's id, or an envelope's content_id or content_sha256."`
	jsonOutput
}

func (c traceCommand) Run(ctx context.Context, in *installation, std *stdio) error {
	trace, err := in.broker().Trace(ctx, c.Name)
	if err != nil {
		return withChoices(err)
	}
	out := tracePrinter{out: std.out, json: c.JSON, now: in.now()}
	for part := range slices.Chunk(trace.Copies, 1000) {
		copies, err := in.store.Load(ctx, nil, part)
		if err != nil {
			return err
		}
		for _, s := range copies {
			out.line(map[string]any{"type": "submission", "id": s.ID, "site": s.Site, "state": s.State},
				fmt.Sprintf("submission %s on %s, %s", s.ID, s.Site, s.State))
		}
	}
	for _, history := range trace.Readers {
		out.history(history)
	}
	return out.err
}

type purgeCommand struct {
	Name       string `arg:"" name:"id-or-hash" help:"A submission's id, or an envelope's content_id or content_sha256."`
	NearCopies bool   `env:"-" help:"Also erase all the near-copies that the list offers, but no post that is listed as same_words."`
	Replies    bool   `env:"-" help:"Also erase all the replies that the assistant wrote after reading it."`
	confirmation
}

func (c purgeCommand) Run(ctx context.Context, in *installation, std *stdio) error {
	eraser := in.eraser(listedByCommands)
	preview, err := eraser.Purge(ctx, c.Name)
	if err != nil {
		return withChoices(err)
	}
	for i := range preview.Posts {
		post := &preview.Posts[i]
		post.Ticked = post.Ticked || c.NearCopies && post.Reason == erasure.NearCopy || c.Replies && post.Reason == erasure.AfterReading
	}
	return c.run(ctx, eraser, std, preview, "submissions")
}

// withChoices adds to the error for an ambiguous hash the ids that it may stand for.
func withChoices(err error) error {
	ambiguous, ok := errors.AsType[*broker.AmbiguousError](err)
	if !ok {
		return err
	}
	var lines strings.Builder
	for _, choice := range ambiguous.Choices {
		what := either(choice.Tool == "", "erased", "a tool's result")
		if post := choice.Post; post != nil {
			what = fmt.Sprintf("on %s, %s, copies: %d%s", post.Site, post.State, len(choice.Copies), either(post.Signals.Attempt(), ", a suspected attempt", ""))
		}
		fmt.Fprintf(&lines, "\n  %s  %s%s", choice.ID, what, either(choice.WasRead(), ", read under a grant", ""))
	}
	if ambiguous.More > 0 {
		fmt.Fprintf(&lines, "\n  and %d more, which postern queue list --state all prints with this hash", ambiguous.More)
	}
	return fmt.Errorf("%w; give the id of one instead:%s", err, lines.String())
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
			text += ", published as " + o.Reply + either(o.Unpublished(), ", which is no longer published", "")
		}
		p.line(map[string]any{"type": "proposal", "id": o.ID, "grant": o.Grant, "tool": o.Tool, "state": o.State,
			"digest": o.Digest, "decider": o.Decider, "reply": o.Reply, "unpublished": o.Unpublished()}, text)
	}
}
