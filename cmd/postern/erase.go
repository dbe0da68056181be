package main

import (
	"context"
	"errors"
	"maps"
	"slices"

	"postern/moderation"
	"postern/moderation/erasure"
)

type eraseCommand struct {
	IDs    []moderation.ID `arg:"" name:"id" help:"As queue list prints them."`
	DryRun bool            `env:"-" help:"Only list what erasing them would reach."`

	Sender     bool `env:"-" help:"Also erase every submission with the same fingerprint, and lift its blocks unless one of them is kept. Needs --yes."`
	SameName   bool `env:"-" help:"With --sender: keep the posts that are not signed as a named one is, in any letter case."`
	KeepBlocks bool `env:"-" help:"With --sender: lift no block."`
	Shared     bool `env:"-" help:"With --sender: go on even if the address is a proxy's or a private one, which many people may share."`
	confirmation
}

func (c *eraseCommand) Run(ctx context.Context, in *installation, std *stdio) error {
	eraser := in.eraser(listedByCommands)
	preview, err := c.preview(ctx, eraser)
	if err != nil {
		return err
	}
	if c.DryRun {
		if err := c.tick(preview); err != nil {
			return err
		}
		return c.print(std, preview)
	}
	if !c.Sender { // it reaches only the posts that it names
		c.Yes, c.quiet = true, true
	}
	return c.run(ctx, eraser, std, preview, "erased")
}

func (c *eraseCommand) preview(ctx context.Context, eraser *erasure.Eraser) (*erasure.Preview, error) {
	moment, err := eraser.Moment(ctx)
	if err != nil {
		return nil, err
	}
	subs, err := findSubmissions(ctx, eraser.Store, c.IDs...)
	if err != nil {
		return nil, err
	}
	named, ids := make([]moderation.Submission, len(subs)), make([]moderation.ID, len(subs))
	for i, sub := range subs {
		named[i], ids[i] = *sub, sub.ID
	}
	if !c.Sender {
		return eraser.Posts(ctx, moment, ids)
	}
	preview, err := eraser.Senders(ctx, named, "")
	if err != nil {
		return nil, err
	}
	if preview.Shared && !c.Shared && !c.SameName {
		return nil, errors.New("the sender's address is one that many people may share; add --same-name to list the posts under this name, or --shared to list everyone's")
	}
	for i := range preview.Posts {
		if post := &preview.Posts[i]; post.Reason == erasure.SameSender {
			post.Ticked = !c.SameName || erasure.SameName(post.Submission, named)
		}
	}
	for i := range preview.Blocks {
		preview.Blocks[i].Ticked = !c.KeepBlocks
	}
	return preview, nil
}

type sweepCommand struct{ jsonOutput }

func (c sweepCommand) Run(ctx context.Context, in *installation, std *stdio) error {
	in.warnIfUnknown("nothing is erased under them", slices.Collect(maps.Keys(in.retention()))...)
	swept, err := in.store.Sweep(ctx)
	counts := object{"fingerprints": swept.Fingerprints, "originals": swept.Originals, "rejected": swept.Rejected, "set_aside": swept.SetAside, "refused": swept.Refused}
	return c.confirm(std, err, counts, "Erased %d fingerprints, %d originals, %d rejected posts, %d set-aside posts and %d refused attempts.",
		swept.Fingerprints, swept.Originals, swept.Rejected, swept.SetAside, swept.Refused)
}
