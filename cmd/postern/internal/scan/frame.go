package scan

import (
	"crypto/sha256"
	"fmt"

	"postern/export/catalog"
)

// shortLabel is the most bytes of a title or the like that cannot hold a passage.
const shortLabel = 26

// WithoutProse keeps a catalog's addresses, dates, hashes and short labels.
func WithoutProse(c *catalog.Catalog) *catalog.Catalog {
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
