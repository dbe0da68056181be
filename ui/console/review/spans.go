package review

import (
	"strings"

	"postern/moderation"
)

// The filter "came" names stretches of arrivals by their first and last ids: id-id.id-id

func (r *Review) formatSpans(spans []moderation.Span) string {
	parts := make([]string, len(spans))
	for i, s := range spans {
		parts[i] = string(r.store.IDOfKey(s.First) + "-" + r.store.IDOfKey(s.Last))
	}
	return strings.Join(parts, ".")
}

// parseSpans returns none if any cannot be read.
func (r *Review) parseSpans(text string) (spans []moderation.Span) {
	for part := range strings.SplitSeq(text, ".") {
		first, last, _ := strings.Cut(part, "-")
		s := moderation.Span{First: r.store.KeyOfID(moderation.ID(first)), Last: r.store.KeyOfID(moderation.ID(last))}
		if s.First == 0 || s.Last == 0 || len(spans) == moderation.MaxSpans {
			return nil
		}
		spans = append(spans, s)
	}
	return spans
}
