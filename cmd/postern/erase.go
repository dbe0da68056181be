package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"postern/moderation"
)

type eraseCommand struct {
	IDs    []moderation.ID `arg:"" name:"id" help:"As queue list prints them."`
	Sender bool            `env:"-" help:"Also erase every submission with the same fingerprint, and its blocks."`
	Shared bool            `env:"-" help:"With --sender: go on even if the address is a proxy's or a private one, which many people may share."`
	jsonOutput
}

func (c *eraseCommand) Run(ctx context.Context, in *installation, std *stdio) error {
	subs, err := findSubmissions(ctx, in.store, c.IDs...)
	if err != nil {
		return err
	}
	ids := make([]moderation.ID, len(subs))
	for i, sub := range subs {
		ids[i] = sub.ID
	}
	var erased int
	if c.Sender {
		erased, err = in.store.EraseSenders(ctx, operator(), c.Shared, ids...)
	} else {
		erased, err = in.store.Erase(ctx, operator(), ids...)
	}
	if errors.Is(err, moderation.ErrShared) {
		return fmt.Errorf("%w; add --shared to erase all their posts", err)
	}
	return c.confirm(std, err, object{"erased": erased}, "Submissions erased: %d.", erased)
}

type sweepCommand struct{ jsonOutput }

func (c sweepCommand) Run(ctx context.Context, in *installation, std *stdio) error {
	in.warnIfUnknown("nothing is erased under them", slices.Collect(maps.Keys(in.retention()))...)
	swept, err := in.store.Sweep(ctx)
	counts := object{"fingerprints": swept.Fingerprints, "originals": swept.Originals, "rejected": swept.Rejected, "refused": swept.Refused}
	return c.confirm(std, err, counts, "Erased %d fingerprints, %d originals, %d rejected posts and %d refused attempts.",
		swept.Fingerprints, swept.Originals, swept.Rejected, swept.Refused)
}
