package folder

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"postern/export/catalog"
)

var today = time.Date(2025, 6, 1, 12, 0, 0, 0, time.UTC)

type files map[string]string

func (f files) write(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range f {
		name = filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func read(t testing.TB, dir string) *Result {
	t.Helper()
	result, err := Read(dir, Options{Now: today})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func front(lines ...string) string { return "---\n" + strings.Join(lines, "\n") + "\n---\nText.\n" }

func wantPaths(t *testing.T, result *Result, want string) {
	t.Helper()
	var got []string
	for _, page := range result.Pages {
		got = append(got, page.Path)
	}
	slices.Sort(got)
	if wanted := slices.Sorted(slices.Values(strings.Fields(want))); !slices.Equal(got, wanted) {
		t.Errorf("got  %s\nwant %s", got, wanted)
	}
}

func TestPlainFolder(t *testing.T) {
	dir := files{
		"README.md": "# Home", "About Us.markdown": "", "docs/index.md": "", "docs/README.md": "", "docs/a.MD": front("slug: b"),
		"posts/_index.md": "", "posts/bundle/index.md": front("slug: renamed"), "posts/own.md": front("url: /mine/index.html"),
		"posts/link.md": front("url: https://example.org/x"), "posts/up.md": front("permalink: ../../up.html"),
		"_posts/2024-03-09-hello.md": "", "json.md": "{\n\"url\": \"/from-json/\"\n}\nText", "kept.md": front("hidden: true", "postern: true"),

		"page.html": "<p>A comment</p>", ".git/x.md": "", "node_modules/x.md": "", "_drafts/x.md": "", "drafts/x.md": "", "_part.md": "",
		"_posts/2099-01-01-later.md": "", "d1.md": front(`Draft: "Yes"`), "d2.md": "\n+++\ndraft = true\n+++", "d3.md": front("published: false"),
		"f1.md": front("date: 2025-06-01T13:00:00Z"), "f2.md": front("date: 2020-01-01", "publishDate: July 4, 2025"), "f3.md": front("pubDate: 2030-01-01"),
		"s/_index.md": front("draft: true"), "s/a.md": "", "c/_index.md": front("cascade: {draft: true}"), "c/d/e.md": "",
		"x1.md": front("expiryDate: 2025-01-01"), "x2.md": front("password: hunter2"), "x3.md": front("postern: no"), "x4.md": front("_build:", "  render: never"),
	}.write(t)
	secret := files{"secret.md": "Not the site's."}.write(t)
	if err := os.Symlink(filepath.Join(secret, "secret.md"), filepath.Join(dir, "secret.md")); err != nil {
		t.Fatal(err)
	}
	result := read(t, dir)
	wantPaths(t, result, "/ /About-Us/ /docs/ /docs/README/ /docs/b/ /posts/ /posts/renamed/ /mine/ /posts/link/ /up.html /2024/03/09/hello.html /from-json/ /kept/")
	if len(result.Skipped) != 19 || result.Site.Title != "Home" {
		t.Errorf("%q skipped %v", result.Site.Title, result.Skipped)
	}
	wantPaths(t, read(t, filepath.Join(dir, "_posts")), "/2024/03/09/hello.html")
}

func TestJekyll(t *testing.T) {
	dir := files{
		"_config.yml": `
title: Blog
url: https://example.com
baseurl: /blog
timezone: Asia/Tokyo
permalink: pretty
exclude: [notes/, "*.tmp.md"]
include: [_pages]
collections:
  docs: {output: true}
  talks: {output: true, permalink: /t/:name}
  comments: {}
defaults:
  - {scope: {path: secret/shown}, values: {published: true}}
  - {scope: {path: secret}, values: {published: false}}`,
		"index.md": front(), "about.md": front(), "_pages/cv.md": front("permalink: /cv.html"), "secret/shown/a.md": front(),
		"_posts/2024-01-31-Hi There.md":    front("date: 2024-01-31 20:00:00 +0000", "categories: Go web"),
		"news/_posts/2024/2024-2-3-two.md": front("slug: second"), "_docs/a/b.md": front(), "_talks/My_Talk.md": front(),

		"README.md": "", "LICENSE.md": "", "_posts/undated.md": front(), "_drafts/x.md": front(), "_comments/1.md": front(), "_site/x.md": "",
		"notes/x.md": front(), "a/b.tmp.md": front(), "vendor/x.md": "", "secret/x.md": front(),
	}.write(t)
	result := read(t, dir)
	wantPaths(t, result, "/ /about/ /cv.html /secret/shown/a/ /go/web/2024/02/01/Hi-There/ /news/2024/02/03/second/ /docs/a/b/ /t/my-talk")
	if result.Site.Path != "https://example.com/blog" {
		t.Errorf("site: %+v", result.Site)
	}
	wantPaths(t, read(t, filepath.Join(dir, "_posts")), "/go/web/2024/02/01/Hi-There/")
	wantPaths(t, read(t, filepath.Join(dir, "_drafts")), "")
}

func TestMkDocs(t *testing.T) {
	dir := files{
		"mkdocs.yml": `
site_name: Docs
site_url: https://example.com/docs/
nav: [Home: index.md, Guide: [guide/z.md, guide/a.md]]
plugins: [search, blog]
markdown_extensions: [emoji: {index: !!python/name:material.emoji ""}]
draft_docs: |
  *_wip.md  # unfinished
  !kept_wip.md
  /private/`,
		"README.md": "", "docs/index.md": "", "docs/README.md": "", "docs/guide/README.md": "", "docs/guide/z.md": front("slug: ignored"),
		"docs/guide/a.md": "[Z](z.md#top), ![i](../img/i.png), `[c](z.md)`\n\n[home]: ../index.md\n[^1]: Footnote", "docs/kept_wip.md": "", "docs/guide/x_wip.md": "", "docs/private/x.md": "",
		"docs/blog/posts/p.md": "---\ndate: {created: 2024-01-02}\n---\n# Hello, world!",
	}.write(t)
	result := read(t, filepath.Join(dir, "docs"))
	wantPaths(t, result, "/ /guide/ /guide/z/ /guide/a/ /kept_wip/ /blog/2024/01/02/hello-world/")
	c := catalog.Of(result.Pages)
	a, z := c.Entry(catalog.ID("", catalog.Page, "/guide/a")), c.Entry(catalog.ID("", catalog.Page, "/guide/z"))
	want := "[Z](https://example.com/docs/guide/z/#top), ![i](https://example.com/docs/img/i.png), `[c](z.md)`\n\n[home]: https://example.com/docs/\n[^1]: Footnote"
	if a.Body != want || slices.Index(c.Entries, z) > slices.Index(c.Entries, a) {
		t.Errorf("%+v", a)
	}
	wantPaths(t, read(t, files{"mkdocs.yml": "use_directory_urls: false", "docs/a b.md": "", "docs/c/index.md": ""}.write(t)+"/docs/c"), "/c/")
}

func TestAstro(t *testing.T) {
	dir := files{
		"astro.config.mjs": `import starlight from "@astrojs/starlight"; export default { site: 'https://example.com', base: '/x' }`,
		"README.md":        "", "src/pages/About.md": "", "src/pages/_hidden.md": "", "src/content/docs/index.mdx": "", "src/content/docs/Guides/First Steps.md": "",
		"src/content/blog/v1.2/index.md": "", "src/content/blog/a.md": front("slug: b/c"), "src/content/blog/d.md": front("draft: true"),
	}.write(t)
	result := read(t, dir)
	wantPaths(t, result, "/ /About/ /guides/first-steps/ /blog/v12/ /blog/b/c/")
	if result.Site.Path != "https://example.com/x" {
		t.Errorf("site: %+v", result.Site)
	}
	wantPaths(t, read(t, filepath.Join(dir, "src/content/blog")), "/blog/v12/ /blog/b/c/")
}

func TestPageText(t *testing.T) {
	for _, c := range []struct{ name, text, title, excerpt, body string }{
		{"my-page.md", "Just *text* &amp; more.\n\nNext.", "My page", "Just text & more.", "Just *text* &amp; more.\n\nNext."},
		{"a.md", "# The `x` {#id}\n\n![i](i.png)\n\nLead\nline.", "The x", "Lead line.", "![i](i.png)\n\nLead\nline."},
		{"a.md", "# 1. *Start*\nSee [this].\n\n[this]: /a", "1. Start", "See this.", "See [this].\n\n[this]: /a"},
		{"a.md", "Title\n=====\nText", "Title", "Text", "Text"},
		{"a.md", "---\ntitle: 1.10\n---\n# Other\n", "1.10", "", "# Other"},
		{"a.md", "```\n# code\n<!-- shown -->\n```\n<!-- secret\n```\n-->\nA `<!-- b -->` {% comment %}secret{% endcomment %}c", "A", "A <!-- b --> c", "```\n# code\n<!-- shown -->\n```\n\nA `<!-- b -->` c"},
		{"a.mdx", "import {\n  A,\n} from './a';\nimport B from \"b\"\n\nimport taxes {/* secret */}rose", "A", "import taxes rose", "import taxes rose"},
		{"a.md", "~~~~go\nopen\n", "A", "", "~~~~go\nopen\n~~~~"},
		{"a.md", "- ```\n  x\n  ```", "A", "", "- ```\n  x\n  ```"},
	} {
		page := read(t, files{c.name: c.text}.write(t)).Pages[0]
		if page.Title != c.title || page.Excerpt != c.excerpt || page.Body != c.body {
			t.Errorf("%q: got %q, %q, %q", c.text, page.Title, page.Excerpt, page.Body)
		}
	}
}

func TestSpellingsOfAFileAgree(t *testing.T) {
	const clean = "---\ntitle: Café\ndate: 2024-03-09\ntags: [a, b]\n---\n\nOne\n\nTwo\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	want := *read(t, files{"a.md": clean}.write(t)).Pages[0]
	for _, text := range []string{
		"\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), strings.ReplaceAll(clean, "\n", "\r"), utf16,
		"\n--- \nTitle: 'Café'\nDATE: March 9th, 2024\ntags: a, b\n...\nOne\n\nTwo",
		"+++\ntitle = 'Café'\ndate = 2024-03-09\ntags = ['a', 'b']\n+++\nOne\n\nTwo",
	} {
		if got := *read(t, files{"a.md": text}.write(t)).Pages[0]; got != want {
			t.Errorf("%q: %+v", text, got)
		}
	}
}

func TestDates(t *testing.T) {
	for want, spellings := range map[string][]string{
		"2024-03-09T00:00:00Z": {"2024-3-9", "2024/03/09", "2024.03.09", "20240309", "2024年3月9日", "9.3.2024", "9 March 2024", "9th of March, 2024",
			"Mar 09 2024", "mar 9, 2024", "Mar. 9, 2024", "Saturday, March 9, 2024", "9. March 2024", "09-Mar-2024", "09-Mar-24"},
		"2024-03-25T00:00:00Z": {"25/03/2024", "3/25/2024", "25-03-2024"},
		"2024-09-03T00:00:00Z": {"Sept 3, 2024"},
		"2024-03-09T14:30:00Z": {"2024-03-09 14:30", "2024-03-09T14:30", "2024-03-09 2:30 PM", "2024-03-09 15:30:00 +0100", "2024-03-09T09:30:00.000-05:00",
			"Sat, 09 Mar 2024 14:30:00 GMT", "2024-03-09 06:30:00 2024 -0800", "March 9, 2024 at 2:30pm", "2024-03-09 14:30:00 UTC", "2024-03-09 15:30 +01:00"},
		errAmbiguous.Error(): {"01/02/2024", "13/12/24"},
		errNoDate.Error():    {"soon", "2024-02-30", "2024-13-01", "31/31/2024"},
	} {
		for _, text := range spellings {
			at, err := parseDate(text, time.UTC)
			got := at.UTC().Format(time.RFC3339)
			if err != nil {
				got = err.Error()
			}
			if got != want {
				t.Errorf("%s: got %s, want %s", text, got, want)
			}
		}
	}
}

func TestFaultsNameFileAndLine(t *testing.T) {
	for text, want := range map[string]string{
		front("a: b", "title: x: y", "c: d"):        "bad.md:3: invalid YAML",
		front("a: b", "tags: [x", "c: d", "e: f"):   "bad.md:3: invalid YAML",
		front("a: b", `title: "x`, "c: d"):          "bad.md:3: invalid YAML",
		front("a: b", "c: d", "no colon", "e: f"):   "bad.md:4: invalid YAML",
		front("just prose"):                         "bad.md:2: expected",
		"+++\na = 1\ntitle = x\n+++":                "bad.md:3: invalid TOML",
		"{\n\"a\": 1,\n}":                           "bad.md:3: invalid JSON",
		"\n---\ntitle: x\n":                         "bad.md:2: the front matter that opens here has no closing ---",
		front("a: b", "Date: someday"):              `bad.md:3: date "someday" is not a date`,
		front("draft: maybe"):                       "bad.md:2: draft is",
		front("a: b", "url: /a"):                    "bad.md:3: its address /a is also that of a.md",
		front(`url: "/a\nb"`):                       "bad.md:2: an address is",
		strings.Repeat("> - ", 101):                 "bad.md:1: quotes or lists are nested",
		"fine\ncaf\xe9":                             "bad.md:2: this is not UTF-8",
		front("a: " + strings.Repeat("[", 100_000)): "bad.md:2: invalid YAML",
	} {
		if _, err := Read(files{"a.md": "", "bad.md": text}.write(t), Options{Now: today}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %s", text, err, want)
		}
	}
}

func FuzzPage(f *testing.F) {
	f.Add(front("title: a", "date: 1 May 2020", "url: /a/../b") + "# a\n<!-- b -->[c](d)\n```")
	f.Add("+++\ndate = 2020-01-01\n[a]\nb = [1]\n+++\nT\n=\n")
	f.Add(front(`title: "\0"`, "a: &x [*x]", "date: 1/2/2003 4pm"))
	f.Fuzz(func(t *testing.T, text string) {
		d := &document{file: "a.md", name: "a.md"}
		r := &reading{Options: Options{Now: today, SiteURL: "https://example.com"}, project: plainProject(), documents: []*document{d}}
		if !usable(text) || d.split(text) != nil {
			return
		}
		r.publish()
		for _, page := range r.content().Pages {
			if page.Title == "" || strings.Contains(page.Title+page.Summary+page.Excerpt, "\n") || !usable(page.Text()) {
				t.Errorf("%+v", page)
			}
		}
	})
}

// BenchmarkRead reads 10,000 pages of 4 KB.
func BenchmarkRead(b *testing.B) {
	site := files{}
	for i := range 10_000 {
		site[fmt.Sprintf("s%d/p%d.md", i%20, i)] = front(fmt.Sprint("title: Page ", i), "date: 2024-01-02") +
			strings.Repeat("\n## Part\n\nA paragraph with *stress*, `code` and a [link](../other/), "+strings.Repeat("and plain words ", 20)+"\n", 10)
	}
	dir := site.write(b)
	for b.Loop() {
		if _, err := Read(dir, Options{Now: today, SiteURL: "https://example.com"}); err != nil {
			b.Fatal(err)
		}
	}
}
