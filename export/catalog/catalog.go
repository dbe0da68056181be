package catalog

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"strings"
)

// Catalog is one site's entries at one moment. It never changes.
type Catalog struct {
	// Title and Summary are the console's, or else the synced site's. Any of
	// these four may be empty.
	Title, Summary, Language, URL string
	// Entries are the pages in reading order, and then the notes.
	Entries []*Entry

	byID map[string]*Entry
}

// Of arranges entries as a catalog. Their order does not matter.
func Of(entries []*Entry) *Catalog {
	c := &Catalog{byID: make(map[string]*Entry, len(entries))}
	for _, e := range entries {
		if e.ID == "" {
			e.seal()
		}
		c.byID[e.ID] = e
		if e.Kind != Site {
			c.Entries = append(c.Entries, e)
		}
	}
	slices.SortFunc(c.Entries, readingOrder)
	for _, origin := range []Origin{Console, Files} {
		if site := c.byID[ID(origin, Site, "")]; site != nil {
			c.Title, c.Summary = cmp.Or(c.Title, site.Title), cmp.Or(c.Summary, site.Summary)
			c.Language, c.URL = site.Language, site.Path
		}
	}
	return c
}

// TopSection is the heading of the pages that have no section. It comes first.
const TopSection = "Pages"

func readingOrder(a, b *Entry) int {
	section := func(e *Entry) string {
		if e.Section == TopSection {
			return ""
		}
		return e.Section
	}
	return cmp.Or(
		cmp.Compare(b.Kind, a.Kind),
		strings.Compare(section(a), section(b)),
		cmp.Compare(cmp.Or(a.Weight, math.MaxInt64), cmp.Or(b.Weight, math.MaxInt64)),
		cmp.Compare(b.Published, a.Published),
		strings.Compare(a.Path, b.Path),
		cmp.Compare(b.Origin, a.Origin),
	)
}

// Entry returns the entry with that id, or nil. A nil catalog is an empty one.
func (c *Catalog) Entry(id string) *Entry {
	if c == nil {
		return nil
	}
	return c.byID[id]
}

// Page returns the page at a path, or nil. A synced page comes before the console's.
func (c *Catalog) Page(path string) *Entry {
	return cmp.Or(c.Entry(ID(Files, Page, path)), c.Entry(ID(Console, Page, path)))
}

// Note returns the editor's note about the page at a path, or nil.
func (c *Catalog) Note(path string) *Entry { return c.Entry(ID(Console, Note, path)) }

// Texts yields the Text of every entry, the site's title and summary included.
func (c *Catalog) Texts() iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, e := range c.byID {
			if !yield(e.Text()) {
				return
			}
		}
	}
}

// SiteURL chooses between the address that the operator set and the one in the
// generator's settings, which wins only where it adds a sub-path.
func SiteURL(configured, generators string) string {
	if configured == "" || strings.HasPrefix(generators, configured+"/") {
		return generators
	}
	return configured
}
