package moderation

import (
	"context"
	"slices"
)

// boundEvidence makes room for the refused attempts that these senders just added:
// the oldest give way, and are counted.
func (c *change) boundEvidence(ctx context.Context, senders []sender) error {
	if len(senders) == 0 {
		return nil
	}
	if err := c.saveAdded(ctx); err != nil {
		return err
	}
	var sites []string
	for i, from := range senders {
		if slices.Contains(senders[:i], from) {
			continue
		}
		if err := c.dropEvidence(ctx, Filter{Site: from.site, Sender: from.fingerprint}, c.store.options.MaxEvidencePerSender); err != nil {
			return err
		}
		if !slices.Contains(sites, from.site) {
			sites = append(sites, from.site)
		}
	}
	for _, site := range sites {
		if err := c.dropEvidence(ctx, Filter{Site: site}, c.store.options.MaxEvidence); err != nil {
			return err
		}
	}
	return nil
}

// dropEvidence removes the refused attempts that match a filter beyond the newest few. After
// a bound has been lowered that takes several batches, so that no post waits for all of it.
func (c *change) dropEvidence(ctx context.Context, f Filter, newest int) error {
	if newest == 0 {
		return nil
	}
	f.State = Refused
	keys, err := c.store.keys(ctx, c, nil, f, Range{Reverse: true, Limit: newest + 500})
	if err != nil {
		return err
	}
	subs, err := c.load(ctx, keys[min(newest, len(keys)):])
	if err != nil {
		return err
	}
	c.counts[total(f.Site, totalOverflow)] += len(subs)
	return c.remove(ctx, subs)
}
