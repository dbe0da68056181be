package main

import (
	"context"
	"crypto/sha256"
	"fmt"
	"time"

	"postern/export"
	"postern/export/catalog"
	"postern/internal/site"
)

// shortLabel is the most bytes of a title or the like that cannot hold a passage.
const shortLabel = 26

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
		frame := export.Render(withoutProse(current), in.exportPlace(one), key).Files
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

// withoutProse keeps a catalog's addresses, dates, hashes and short labels.
func withoutProse(c *catalog.Catalog) *catalog.Catalog {
	short := func(label string) string {
		if len(label) > shortLabel {
			return ""
		}
		return label
	}
	entries := make([]*catalog.Entry, len(c.Entries))
	for i, entry := range c.Entries {
		e := *entry
		e.Title, e.Summary, e.Excerpt, e.Section, e.Tags = short(e.Title), short(e.Summary), short(e.Excerpt), short(e.Section), short(e.Tags)
		e.Body = fmt.Sprintf("%x", sha256.Sum256([]byte(e.Body)))
		entries[i] = &e
	}
	frame := catalog.Of(entries)
	frame.Title, frame.Summary, frame.Language, frame.URL = short(c.Title), short(c.Summary), c.Language, c.URL
	return frame
}
