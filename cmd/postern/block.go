package main

import (
	"context"
	"fmt"
	"time"

	"postern/moderation"
)

type blockCommand struct {
	List blockList `cmd:"" help:"List the blocks in force."`
	Add  blockAdd  `cmd:"" help:"Block the sender of a submission without flagging it."`
	Lift blockLift `cmd:"" help:"End a block, and return the sender's posts to the main queue."`
}

// eachBlock visits every block in force.
func eachBlock(ctx context.Context, store *moderation.Store, visit func(moderation.Block) error) error {
	for after := moderation.ID(""); ; {
		blocks, err := store.Blocks(ctx, nil, after, 1000)
		if err != nil || len(blocks) == 0 {
			return err
		}
		for _, b := range blocks {
			if err := visit(b); err != nil {
				return err
			}
			after = b.Cause
		}
	}
}

type blockList struct{ jsonOutput }

func (c *blockList) Run(ctx context.Context, in *installation, std *stdio) error {
	return eachBlock(ctx, in.store, func(b moderation.Block) error {
		line := object{"id": b.Cause, "site": b.Site, "by": b.By, "since": b.At, "until": b.Until}
		return c.confirm(std, nil, line, "%s  %s  until %s  by %s", b.Cause, b.Site, b.Until.Format(time.DateOnly), b.By)
	})
}

type blockAdd struct {
	ID moderation.ID `arg:"" help:"One of the sender's submissions."`
	jsonOutput
}

func (c *blockAdd) Run(ctx context.Context, in *installation, std *stdio) error {
	sub, err := findSubmission(ctx, in.store, c.ID)
	if err != nil {
		return err
	}
	in.warnIfUnknown("the default applies", "block-days")
	return c.confirm(std, in.store.Block(ctx, operator(), sub.ID), object{"id": sub.ID, "site": sub.Site, "blocked": true}, "The sender is blocked on %s.", sub.Site)
}

type blockLift struct {
	ID moderation.ID `arg:"" help:"As block list prints it."`
	jsonOutput
}

func (c *blockLift) Run(ctx context.Context, in *installation, std *stdio) error {
	var found moderation.Block
	err := eachBlock(ctx, in.store, func(b moderation.Block) error {
		if b.Cause == c.ID {
			found = b
		}
		return nil
	})
	if err != nil {
		return err
	}
	if found.Cause == "" {
		return fmt.Errorf("no block has the id %q; postern block list prints them", c.ID)
	}
	err = in.store.Lift(ctx, operator(), found.Site, found.Fingerprint)
	return c.confirm(std, err, object{"id": found.Cause, "site": found.Site, "blocked": false}, "The block is lifted.")
}
