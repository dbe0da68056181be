package export

import (
	"bytes"
	"encoding/json"
	"html"
	"math/rand/v2"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"postern/export/catalog"
	"postern/export/catalog/markdown"
)

var testPlace = Place{Site: "default", SiteURL: "https://example.com", Base: "https://example.com/agents", MCP: "https://example.com/mcp"}

func render(entries ...*catalog.Entry) *Snapshot {
	key, _ := NewKey([]byte("secret"), testPlace.Site)
	return Render(catalog.Of(entries), testPlace, key)
}

func page(path, body string) *catalog.Entry {
	return &catalog.Entry{Kind: catalog.Page, Origin: catalog.Files, Role: catalog.Owner, Path: path, Title: "Title", Body: body}
}

// awkward draws text from what means something in Markdown, JSON, URLs or file names.
func awkward(pieces ...string) *rapid.Generator[string] {
	pieces = append(pieces, "a", "A", "é", "語", " ", "[", "]", "(", ")", "](", "<b>", "`", "*", "_", "#", "\\", "&amp;", "&", `"`, ":", "!", "~~", "-", ">", "?", "%", "1.")
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 8), func(parts []string) string { return strings.Join(parts, "") })
}

func awkwardPages(t *rapid.T) []*catalog.Entry {
	one := rapid.Custom(func(t *rapid.T) *catalog.Entry {
		path, err := catalog.ParsePath(awkward("/", "/", "..", ".md", ".html", "index", "llms.txt/", "entries/").Draw(t, "path"))
		if err != nil {
			t.Skip()
		}
		text := awkward("\n", "\n## ", "\u2028")
		body := awkward("\n```", "\n").Draw(t, "body")
		e := page(path, markdown.Parse(body).Close(body))
		e.Title, e.Summary, e.Section = text.Draw(t, "title")+"x", text.Draw(t, "summary"), "s"+text.Draw(t, "section")
		return e
	})
	return rapid.SliceOfNDistinct(one, 0, 6, func(e *catalog.Entry) string { return catalog.Key(e.Path) }).Draw(t, "pages")
}

func TestTitlesAndAddressesBreakNoFormat(t *testing.T) {
	var (
		simpleLink   = regexp.MustCompile(`^- \[[^\]]+\]\([^)\s]+\)(: .+)?$`)
		renderedLink = regexp.MustCompile(`<li><a href="([^"]*)">(.*?)</a>`)
	)
	rapid.Check(t, func(t *rapid.T) {
		s := render(awkwardPages(t)...)
		index := string(s.File(indexFile).Body)
		_, sections, _ := strings.Cut(index, "\n## ")
		for line := range strings.SplitSeq("## "+sections, "\n") {
			if line != "" && !strings.HasPrefix(line, "## ") && !simpleLink.MatchString(line) {
				t.Fatalf("stray line %q", line)
			}
		}
		rendered, _ := markdown.HTML(index)
		links := renderedLink.FindAllStringSubmatch(rendered, -1)
		if len(links) != len(s.items)+1 {
			t.Fatalf("%d links for %d pages: %s", len(links), len(s.items), rendered)
		}
		for i, it := range s.items {
			name, _ := url.PathUnescape(strings.TrimPrefix(html.UnescapeString(links[i][1]), testPlace.Base+"/"))
			if html.UnescapeString(links[i][2]) != markdown.Line(it.Title) || !bytes.Contains(s.File(name).Body, []byte(it.ContentSHA256)) {
				t.Fatalf("%q for %+v", links[i][0], it.record)
			}
		}
		if full, _ := markdown.HTML(string(s.File(fullFile).Body)); strings.Count(full, "<li>instructions_authorized: false</li>") != len(s.items) {
			t.Fatalf("an entry swallows another: %s", full)
		}
		for _, f := range s.Files {
			if strings.HasSuffix(f.Name, ".json") && !json.Valid(f.Body) || s.byName[f.Name] != f {
				t.Fatalf("%s: %s", f.Name, f.Body)
			}
		}
	})
}

func TestSnapshotIgnoresTheOrderOfEntries(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pages := awkwardPages(t)
		first := render(slices.Clone(pages)...)
		rand.Shuffle(len(pages), func(i, j int) { pages[i], pages[j] = pages[j], pages[i] })
		if !bytes.Equal(first.File(signatureFile).Body, render(pages...).File(signatureFile).Body) {
			t.Fatal("the signatures differ")
		}
	})
}

func TestLongPageComesInWholeCharacters(t *testing.T) {
	body := strings.Repeat("語", contentChunk)
	s, joined := render(page("/long", body)), ""
	for offset := 0; offset > 0 || joined == ""; {
		out, err := s.getPage(getInput{ID: "/long", Offset: offset})
		if err != nil || !utf8.ValidString(out.Content) || len(out.Content) > contentChunk {
			t.Fatalf("at %d: %v", offset, err)
		}
		joined, offset = joined+out.Content, out.NextOffset
	}
	if joined != body {
		t.Error("the parts are not the page")
	}
}
