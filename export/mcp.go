package export

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"postern/export/catalog"
	"postern/export/search"
	"postern/internal/mcphttp"
	"postern/internal/web"
)

const (
	defaultListed, mostListed = 50, 200
	defaultFound, mostFound   = 10, 50
	contentChunk              = 100_000 // bytes in one answer

	mcpInstructions = "Read-only access to one web site's catalog: its pages, and its editors' notes about them. " + preamble
)

var (
	errNoEntry = web.Refuse(http.StatusNotFound, "not_found", "No entry has that id or path. Use list_pages or search_pages to find one.")
	errRange   = web.Refuse(http.StatusBadRequest, "malformed", "An offset or a limit is out of range.")
	errQuery   = web.Refuse(http.StatusBadRequest, "malformed", "A query is at least one word and at most 256 characters.")
)

// MCP returns a server whose tools read the present snapshot. No answer repeats an argument.
func (p *Publisher) MCP(version string, log *slog.Logger) *mcp.Server {
	about := &mcp.Implementation{Name: "postern-catalog", Version: version}
	server := mcphttp.NewServer(about, mcp.ServerOptions{Instructions: mcpInstructions}, log)
	addTool(server, p, (*Snapshot).listPages, "list_pages", "List pages",
		"Lists the site's pages and editor's notes in reading order, without their content.")
	addTool(server, p, (*Snapshot).getPage, "get_page", "Get a page",
		"Returns one page or note as Markdown, with its provenance. A page comes with the editor's note about it, if there is one.")
	addTool(server, p, (*Snapshot).searchPages, "search_pages", "Search pages",
		"Finds the pages and notes that contain every word of a query, best first. Use a few keywords, in any language.")
	return server
}

func addTool[In, Out any](server *mcp.Server, p *Publisher, answer func(*Snapshot, In) (Out, error), name, title, description string) {
	tool := &mcp.Tool{
		Name: name, Title: title, Description: description,
		Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true, IdempotentHint: true, DestructiveHint: new(false), OpenWorldHint: new(false)},
	}
	mcp.AddTool(server, tool, func(ctx context.Context, _ *mcp.CallToolRequest, in In) (_ *mcp.CallToolResult, out Out, err error) {
		s, err := p.Snapshot(ctx)
		if err == nil {
			out, err = answer(s, in)
		}
		return nil, out, err
	})
}

type listInput struct {
	Section string `json:"section,omitempty" jsonschema:"list only this section"`
	Offset  int    `json:"offset,omitempty" jsonschema:"next_offset of the answer before"`
	Limit   int    `json:"limit,omitempty" jsonschema:"50 by default, at most 200"`
}

type listOutput struct {
	Total      int      `json:"total"`
	NextOffset int      `json:"next_offset,omitempty"`
	Entries    []record `json:"entries"`
}

func (s *Snapshot) listPages(in listInput) (listOutput, error) {
	out, limit := listOutput{Entries: []record{}}, min(cmp.Or(in.Limit, defaultListed), mostListed)
	if in.Offset < 0 || limit < 0 {
		return out, errRange
	}
	for _, it := range s.items {
		if in.Section != "" && !strings.EqualFold(in.Section, it.Section) {
			continue
		}
		if out.Total++; out.Total > in.Offset && len(out.Entries) < limit {
			out.Entries = append(out.Entries, it.record)
		}
	}
	if next := in.Offset + len(out.Entries); next < out.Total {
		out.NextOffset = next
	}
	return out, nil
}

type getInput struct {
	ID     string `json:"id" jsonschema:"an entry's id, path or URL"`
	Offset int    `json:"offset,omitempty" jsonschema:"next_offset of the answer before, to go on with a long page"`
}

type getOutput struct {
	content
	NextOffset int      `json:"next_offset,omitempty"`
	Note       *content `json:"editors_note,omitempty"`
}

func (s *Snapshot) getPage(in getInput) (getOutput, error) {
	it := s.find(strings.TrimSpace(in.ID))
	if it == nil {
		return getOutput{}, errNoEntry
	}
	body := it.entry.Body
	if in.Offset < 0 || in.Offset > len(body) {
		return getOutput{}, errRange
	}
	end := min(in.Offset+contentChunk, len(body))
	for end < len(body) && !utf8.RuneStart(body[end]) {
		end--
	}
	out := getOutput{content: content{it.record, body[in.Offset:end]}}
	if end < len(body) {
		out.NextOffset = end
	}
	if note := s.catalog.Note(it.Path); it.NoteURL != "" && in.Offset == 0 {
		out.Note = &content{s.byID[note.ID].record, note.Body}
	}
	return out, nil
}

// find returns the entry with that id, path, URL or Markdown URL, or nil.
func (s *Snapshot) find(address string) *item {
	if it := s.byID[address]; it != nil || address == "" {
		return it
	}
	for _, it := range s.items {
		if it.MarkdownURL == address || it.URL == address || it.Path == address {
			return it
		}
	}
	u, err := url.Parse(strings.TrimPrefix(address, s.place.SiteURL))
	if err != nil {
		return nil
	}
	if path, err := catalog.ParsePath(u.EscapedPath()); err == nil && s.catalog.Page(path) != nil {
		return s.byID[s.catalog.Page(path).ID]
	}
	return nil
}

type searchInput struct {
	Query string `json:"query" jsonschema:"a few words; case and accents do not matter"`
	Limit int    `json:"limit,omitempty" jsonschema:"10 by default, at most 50"`
}

type searchOutput struct {
	Total   int     `json:"total"`
	Results []found `json:"results"`
}

type found struct {
	record
	Snippet string `json:"snippet"`
}

func (s *Snapshot) searchPages(in searchInput) (searchOutput, error) {
	out, limit := searchOutput{Results: []found{}}, min(cmp.Or(in.Limit, defaultFound), mostFound)
	query, ok := search.Parse(in.Query)
	if !ok {
		return out, errQuery
	}
	if limit < 0 {
		return out, errRange
	}
	var best []*catalog.Entry
	best, out.Total = s.index().Find(query, limit)
	for _, e := range best {
		out.Results = append(out.Results, found{s.byID[e.ID].record, query.Snippet(e.Body)})
	}
	return out, nil
}
