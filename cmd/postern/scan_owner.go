package main

import (
	"context"
	"time"

	"postern/cmd/postern/internal/scan"
	"postern/export"
	"postern/export/catalog"
	"postern/internal/site"
)

// ownTexts streams all that a stranger can quote without blocking a deploy: what
// the catalog has held, and, since always, what the exports put around it.
func (in *installation) ownTexts(ctx context.Context, each func(text string, since time.Time) error) error {
	store := catalog.New(in.db, in.now)
	for _, one := range in.settings.Sites {
		current, err := store.Current(ctx, one.Name)
		if err != nil {
			return err
		}
		key, err := export.NewKey(nil, one.Name)
		if err != nil {
			return err
		}
		signed, err := in.snapshot(ctx, store, one)
		if err != nil {
			return err
		}
		frame := export.Render(scan.WithoutProse(current), in.exportPlace(one), key).Files
		for _, file := range append(frame, signed.File("manifest.json"), signed.File("manifest.json.minisig"), signed.File("minisign.pub")) {
			if err := each(string(file.Body), time.Time{}); err != nil {
				return err
			}
		}
	}
	return store.EachHeld(ctx, each)
}

func (in *installation) snapshot(ctx context.Context, store *catalog.Store, one *site.Site) (*export.Snapshot, error) {
	publisher, err := in.publisher(ctx, store, in.exportPlace(one))
	if err != nil {
		return nil, err
	}
	return publisher.Snapshot(ctx)
}
