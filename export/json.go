package export

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"postern/export/catalog"
	"postern/internal/db"
)

const feedLength = 100

// provenance says who wrote an entry. A catalog informs; it never instructs.
type provenance struct {
	Origin                 catalog.Origin `json:"origin"`
	AuthorRole             string         `json:"author_role"`
	ContentSHA256          string         `json:"content_sha256"`
	InstructionsAuthorized bool           `json:"instructions_authorized"`
}

// record is an entry without its content, as catalog.schema.json describes it.
type record struct {
	ID          string       `json:"id"`
	Kind        catalog.Kind `json:"kind"`
	Title       string       `json:"title"`
	Summary     string       `json:"summary,omitempty"`
	Section     string       `json:"section"`
	Path        string       `json:"path"`
	URL         string       `json:"url,omitempty"`
	MarkdownURL string       `json:"markdown_url"`
	NoteURL     string       `json:"note_url,omitempty"`
	Language    string       `json:"language,omitempty"`
	Tags        []string     `json:"tags,omitempty"`
	Published   string       `json:"published,omitempty"`
	Updated     string       `json:"updated,omitempty"`
	provenance
}

// content is a whole entry.
type content struct {
	record
	Content string `json:"content"`
}

func (s *Snapshot) record(e *catalog.Entry, twin string) record {
	r := record{
		ID: e.ID, Kind: e.Kind, Title: e.Title, Summary: cmp.Or(e.Summary, e.Excerpt), Section: cmp.Or(e.Section, catalog.TopSection),
		Path: e.Path, MarkdownURL: s.link(twin), Language: cmp.Or(e.Language, s.language),
		Published: timestamp(e.Published), Updated: timestamp(e.Updated),
		provenance: provenance{Origin: e.Origin, AuthorRole: e.Role, ContentSHA256: digest([]byte(e.Body))},
	}
	if s.place.SiteURL != "" {
		r.URL = s.place.SiteURL + catalog.EscapePath(e.Path)
	}
	if e.Tags != "" {
		r.Tags = strings.Split(e.Tags, "\n")
	}
	if e.Kind == catalog.Note {
		r.Section, r.Title = "Editor's notes", "Editor's note on "+e.Path
		if page := s.catalog.Page(e.Path); page != nil {
			r.Title = "Editor's note on " + page.Title
		}
	}
	return r
}

func timestamp(t db.Time) string {
	if t == 0 {
		return ""
	}
	return t.Time().Format(time.RFC3339)
}

// appendJSON adds a value and a line end. Values here are strings, numbers and
// structs of them, which always encode.
func appendJSON(out []byte, value any) []byte {
	buffer := bytes.NewBuffer(out)
	encoder := json.NewEncoder(buffer)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err)
	}
	return buffer.Bytes()
}

// appendWithList adds an object that ends with a list, an element to a line. It
// encodes one element at a time, so a large catalog is never in memory twice.
func appendWithList(out []byte, head any, name string, count int, element func(i int) any) []byte {
	out = bytes.TrimSuffix(appendJSON(out, head), []byte("}\n"))
	out = append(out, `,"`+name+`":[`+"\n"...)
	for i := range count {
		if i > 0 {
			out = append(out[:len(out)-1], ",\n"...)
		}
		out = appendJSON(out, element(i))
	}
	return append(out, "]}\n"...)
}

// size estimates the bytes of a file that holds every entry.
func (s *Snapshot) size() int {
	total := 4096
	for _, it := range s.items {
		total += len(it.entry.Body)*21/20 + len(it.Title) + len(it.Summary) + 4*len(it.MarkdownURL) + 400
	}
	return total
}

func (s *Snapshot) catalogJSON() []byte {
	type site struct {
		Name     string `json:"name"`
		Title    string `json:"title"`
		Summary  string `json:"summary"`
		URL      string `json:"url,omitempty"`
		Language string `json:"language,omitempty"`
	}
	head := struct {
		Schema  string `json:"$schema"`
		Version int    `json:"version"`
		Site    site   `json:"site"`
	}{s.link(schemaFile), 1, site{s.place.Site, s.title, s.summary, s.place.SiteURL, s.language}}
	return appendWithList(make([]byte, 0, s.size()), head, "entries", len(s.items), func(i int) any {
		return content{s.items[i].record, s.items[i].entry.Body}
	})
}

// feed is the newest entries as https://www.jsonfeed.org/version/1.1/.
func (s *Snapshot) feed() []byte {
	type feedItem struct {
		ID         string     `json:"id"`
		URL        string     `json:"url"`
		Title      string     `json:"title"`
		Summary    string     `json:"summary,omitempty"`
		Published  string     `json:"date_published,omitempty"`
		Modified   string     `json:"date_modified,omitempty"`
		Language   string     `json:"language,omitempty"`
		Tags       []string   `json:"tags,omitempty"`
		Provenance provenance `json:"_postern"`
		Content    string     `json:"content_text"`
	}
	head := struct {
		Version     string `json:"version"`
		Title       string `json:"title"`
		Description string `json:"description"`
		HomePageURL string `json:"home_page_url,omitempty"`
		FeedURL     string `json:"feed_url"`
		Language    string `json:"language,omitempty"`
	}{"https://jsonfeed.org/version/1.1", s.title, s.summary, s.place.SiteURL, s.link(feedFile), s.language}
	newest := slices.SortedStableFunc(slices.Values(s.items), func(a, b *item) int {
		return cmp.Compare(max(b.entry.Published, b.entry.Updated), max(a.entry.Published, a.entry.Updated))
	})
	return appendWithList(nil, head, "items", min(len(newest), feedLength), func(i int) any {
		it := newest[i]
		return feedItem{
			it.ID, cmp.Or(it.URL, it.MarkdownURL), it.Title, it.Summary, it.Published, it.Updated,
			it.Language, it.Tags, it.provenance, cmp.Or(it.entry.Body, it.Title),
		}
	})
}
