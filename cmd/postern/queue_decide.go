package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"postern/moderation"
)

type verdictArgs struct {
	IDs []string `arg:"" name:"id" help:"As queue list prints them. ID@VERSION refuses a submission that someone has decided since."`
	jsonOutput
}

type (
	queueApprove struct{ verdictArgs }
	queueReject  struct{ verdictArgs }
	queueFlag    struct{ verdictArgs }
	queueRequeue struct{ verdictArgs }
)

func (c *queueApprove) Run(ctx context.Context, in *installation, std *stdio) error {
	return c.decide(ctx, in, std, moderation.Approved)
}

func (c *queueReject) Run(ctx context.Context, in *installation, std *stdio) error {
	return c.decide(ctx, in, std, moderation.Rejected)
}

func (c *queueFlag) Run(ctx context.Context, in *installation, std *stdio) error {
	return c.decide(ctx, in, std, moderation.Flagged)
}

func (c *queueRequeue) Run(ctx context.Context, in *installation, std *stdio) error {
	return c.decide(ctx, in, std, moderation.Pending)
}

// decide changes nothing unless every argument names a submission that can take the verdict.
func (c *verdictArgs) decide(ctx context.Context, in *installation, std *stdio, verdict moderation.State) error {
	ids := make([]moderation.ID, len(c.IDs))
	for i, arg := range c.IDs {
		id, _, _ := strings.Cut(arg, "@")
		ids[i] = moderation.ID(id)
	}
	subs, err := findSubmissions(ctx, in.store, ids...)
	if err != nil {
		return err
	}
	var (
		seen  []moderation.Seen
		lines = map[moderation.ID]verdictLine{}
	)
	for i, sub := range subs {
		if !sub.Takes(verdict) {
			return fmt.Errorf("%s: %w", sub.ID, moderation.ErrVerdict)
		}
		if _, version, bound := strings.Cut(c.IDs[i], "@"); bound {
			if sub.Version, err = strconv.ParseInt(version, 10, 64); err != nil {
				return fmt.Errorf("%q: the version after @ must be a number, as queue list --json prints it", c.IDs[i])
			}
		}
		if _, repeated := lines[sub.ID]; !repeated {
			seen = append(seen, sub.Seen())
			lines[sub.ID] = verdictLine{sub.ID, verdict, sub.State, sub.DecidedBy}
		}
	}
	if verdict == moderation.Flagged {
		in.warnIfUnknown("the default applies", "block-days")
	}
	outcome, err := in.store.Decide(ctx, operator(), verdict, seen...)
	if _, stale := errors.AsType[*moderation.StaleError](err); err != nil && !stale {
		return err
	}
	var late []error
	for _, stale := range outcome.Stale {
		delete(lines, stale.ID)
		late = append(late, &moderation.StaleError{Stale: []moderation.Stale{stale}})
	}
	for _, one := range seen {
		if line, done := lines[one.ID]; done {
			if err := c.print(std, line); err != nil {
				return err
			}
		}
	}
	if outcome.Blocked > 0 && !c.JSON {
		fmt.Fprintf(std.out, "Senders blocked for %d days: %d.\n", in.settings.BlockDays, outcome.Blocked)
	}
	return errors.Join(late...)
}

type verdictLine struct {
	ID    moderation.ID    `json:"id"`
	State moderation.State `json:"state"`
	Was   moderation.State `json:"was"`
	WasBy string           `json:"was_by,omitempty"`
}

func (c *verdictArgs) print(std *stdio, line verdictLine) error {
	if line.Was != moderation.Pending && line.WasBy != "" {
		return c.confirm(std, nil, line, "%s  %s (was %s by %s)", line.ID, line.State, line.Was, line.WasBy)
	}
	return c.confirm(std, nil, line, "%s  %s", line.ID, line.State)
}
