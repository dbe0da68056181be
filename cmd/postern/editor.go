package main

import (
	"context"
	"iter"
	"time"

	"postern/intake/page"
	"postern/internal/site"
	"postern/moderation/overlap"
	"postern/ui/console/editor"
)

func (s *server) mountEditor() {
	editor.Mount(s.console, editor.Options{
		Store:   s.catalog,
		Check:   overlapCheck{overlap.New(s.db, s.store)},
		Exports: func(one *site.Site) string { return s.exportPlace(one).Base },
		Feedback: func(one *site.Site, pageURL string) string {
			address, err := page.Parse(pageURL, one.PageKeys)
			if err != nil {
				return ""
			}
			return "/?state=approved&thread=" + s.store.KeyOf(one.Name, address).String()
		},
	})
}

// overlapCheck is where the editor's texts meet the readers'. Only positions come back.
type overlapCheck struct{ checker *overlap.Checker }

func (o overlapCheck) Repeated(ctx context.Context, text string, owners iter.Seq[string]) ([]editor.Span, error) {
	found, err := o.checker.Passages(ctx, text, func(_ context.Context, each func(string, time.Time) error) error {
		for owned := range owners {
			if err := each(owned, time.Time{}); err != nil {
				return err
			}
		}
		return nil
	})
	spans := make([]editor.Span, len(found))
	for i, span := range found {
		spans[i] = editor.Span(span)
	}
	return spans, err
}
