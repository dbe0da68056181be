package main

import (
	"context"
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
	var ids []moderation.ID
	senders := map[moderation.Fingerprint]moderation.ID{}
	for _, sub := range subs {
		switch {
		case !c.Sender || sub.Fingerprint == 0:
			ids = append(ids, sub.ID)
		case sub.Shared && !c.Shared:
			return fmt.Errorf("%s came from an address that many people may share; add --shared to erase all their posts", sub.ID)
		default:
			senders[sub.Fingerprint] = sub.ID
		}
	}
	erased := 0
	if len(ids) > 0 {
		if erased, err = in.store.Erase(ctx, operator(), ids...); err != nil {
			return err
		}
	}
	for _, id := range senders {
		n, err := in.store.EraseSender(ctx, operator(), id)
		if err != nil {
			return err
		}
		erased += n
	}
	return c.confirm(std, nil, object{"erased": erased}, "Submissions erased: %d.", erased)
}

type sweepCommand struct{ jsonOutput }

func (c sweepCommand) Run(ctx context.Context, in *installation, std *stdio) error {
	in.warnIfUnknown("nothing is erased under them", slices.Collect(maps.Keys(in.retention()))...)
	swept, err := in.store.Sweep(ctx)
	counts := object{"fingerprints": swept.Fingerprints, "originals": swept.Originals, "rejected": swept.Rejected, "refused": swept.Refused}
	return c.confirm(std, err, counts, "Erased %d fingerprints, %d originals, %d rejected posts and %d refused attempts.",
		swept.Fingerprints, swept.Originals, swept.Rejected, swept.Refused)
}
