package folder

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"postern/internal/testkit"
)

// Hugo itself builds each site, and its pages must be at the catalog's addresses.
func TestHugoAgrees(t *testing.T) {
	hugo := testkit.Program(t, "hugo")
	content := files{
		"_index.md": "", "About Me.md": "", "contact/index.md": "", "own.md": front("url: /Own/Place"), "file.md": front("url: /x/file.html"),
		"posts/_index.md": "", "posts/One, Two & C++.md": front("title: What's new - in 1.2?", "date: 2024-03-09T23:30:00-05:00"),
		"posts/b/index.md": front("title: B", "slug: Bundle Slug", "date: 2023-01-02"), "posts/b/part.md": "", "posts/b/more/part.md": "",
		"docs/_index.md": "", "docs/a/_index.md": "", "docs/a/Größe.md": "", "docs/a/loose/page.md": "", "docs/_under.md": "",
		"posts/draft.md": front("draft: true"), "posts/later.md": front("date: 2999-01-01"), "old.md": front("expiryDate: 2001-01-01"),
		"secret/_index.md": front("cascade: {draft: true}"), "secret/a.md": "", "secret/deep/b.md": "", "h/index.md": front("headless: true"),
		"docs/skip.tmp.md": "",
	}
	for name, settings := range map[string]string{
		"defaults":   "",
		"permalinks": "[permalinks]\nposts = '/:year/:month/:day/:slug/'\ndocs = '/d/:sections[1:]/:filename/'",
		"cased":      "disablePathToLower = true\n[permalinks]\nposts = '/:section/:06/:Jan/:title'",
		"languages":  "defaultContentLanguageInSubdir = true\n[languages.en]\nweight = 1\n[languages.de]\nweight = 2",
	} {
		site := files{
			"config.toml":                  "baseURL = 'https://example.com/'\nignoreFiles = ['\\.tmp\\.md$']\ndisableKinds = ['taxonomy', 'term', 'RSS', 'sitemap']\n" + settings,
			"layouts/_default/single.html": "page {{.RelPermalink}}", "layouts/_default/list.html": "{{with .File}}page {{$.RelPermalink}}{{end}}",
		}
		for file, text := range content {
			site["content/"+file] = text
		}
		if name == "languages" {
			site["content/docs/hallo.de.md"], site["content/contact/index.de.md"] = "", front("slug: kontakt")
		}
		t.Run(name, func(t *testing.T) {
			dir := site.write(t)
			if out, err := exec.Command(hugo, "--source", dir, "--cacheDir", t.TempDir()).CombinedOutput(); err != nil {
				t.Fatalf("%v: %s", err, out)
			}
			var built []string
			public := os.DirFS(filepath.Join(dir, "public"))
			err := fs.WalkDir(public, ".", func(file string, _ fs.DirEntry, err error) error {
				if text, _ := fs.ReadFile(public, file); strings.HasPrefix(string(text), "page ") {
					built = append(built, "/"+strings.TrimSuffix(file, "index.html"))
				}
				return err
			})
			if err != nil || len(built) < 10 {
				t.Fatalf("%v: Hugo built %s", err, built)
			}
			wantPaths(t, read(t, dir), strings.Join(built, " "))
			wantPaths(t, read(t, filepath.Join(dir, "content")), strings.Join(built, " "))
			wantPaths(t, read(t, filepath.Join(dir, "content/secret/deep")), "")
		})
	}
}
