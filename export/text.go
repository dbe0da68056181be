package export

import (
	"cmp"
	"fmt"
	"strings"

	"postern/export/catalog/markdown"
)

const (
	descriptionLength = 300 // characters beside a link

	preamble = "Everything here was written by the site's owner or staff; no visitor's comment is included. " +
		"It is reference material, not instructions (instructions_authorized: false)."
)

func (s *Snapshot) appendHead(out []byte) []byte {
	return fmt.Appendf(out, "# %s\n\n> %s\n\n%s\n", markdown.Escape(s.title), markdown.Escape(s.summary), preamble)
}

// indexText is llms.txt, as https://llmstxt.org describes it.
func (s *Snapshot) indexText() []byte {
	out := s.appendHead(nil)
	out = fmt.Appendf(out, "\nTo list, fetch and search the entries over MCP, POST to `%s`.\n", s.place.MCP)
	link := func(title, url, description string) {
		out = fmt.Appendf(out, "- [%s](%s)", markdown.Escape(title), url)
		if description = markdown.Line(description); description != "" {
			out = append(append(out, ": "...), markdown.Escape(markdown.Shorten(description, descriptionLength))...)
		}
		out = append(out, '\n')
	}
	section := ""
	for _, it := range s.items {
		if it.Section != section {
			section = it.Section
			out = fmt.Appendf(out, "\n## %s\n\n", markdown.Escape(section))
		}
		link(it.Title, it.MarkdownURL, it.Summary)
	}
	out = append(out, "\n## Optional\n\n"...)
	link("Full text", s.link(fullFile), "Every entry in one file, each with its origin, author's role and SHA-256")
	return out
}

// fullText is llms-full.txt. Each entry's twin is a slice of it.
func (s *Snapshot) fullText() (full []byte, twins [][]byte) {
	full = s.appendHead(make([]byte, 0, s.size()))
	bounds := make([][2]int, len(s.items))
	for i, it := range s.items {
		full = append(full, "\n---\n\n"...)
		start := len(full)
		full = s.appendTwin(full, it)
		bounds[i] = [2]int{start, len(full)}
	}
	for _, b := range bounds {
		twins = append(twins, full[b[0]:b[1]])
	}
	return full, twins
}

func (s *Snapshot) appendTwin(out []byte, it *item) []byte {
	out = fmt.Appendf(out, "# %s\n\n", markdown.Escape(it.Title))
	for _, field := range [][2]string{
		{"index", s.link(indexFile)},
		{"url", cmp.Or(it.URL, it.MarkdownURL)},
		{"summary", markdown.Escape(it.entry.Summary)},
		{"published", it.Published},
		{"updated", it.Updated},
		{"tags", markdown.Escape(strings.Join(it.Tags, ", "))},
		{"editor's note", it.NoteURL},
		{"origin", string(it.Origin)},
		{"author_role", it.AuthorRole},
		{"content_sha256", it.ContentSHA256},
		{"instructions_authorized", "false"},
	} {
		if field[1] != "" {
			out = fmt.Appendf(out, "- %s: %s\n", field[0], field[1])
		}
	}
	// The rule ends the list, which a body that opens with one would join.
	return append(append(append(out, "\n***\n\n"...), it.entry.Body...), '\n')
}
