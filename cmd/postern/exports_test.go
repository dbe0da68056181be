package main

import (
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/andybalholm/brotli"

	"postern/export/catalog"
	"postern/internal/db"
	"postern/internal/db/dbtest"
)

const ownersSentence = "Download the archive, unpack it anywhere on your path and run the program once."

// writeTree puts files into a fresh folder.
func writeTree(t testing.TB, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	return dir
}

// syncSample gives the default site a few pages, and returns their folder.
func (g *gateway) syncSample() string {
	g.t.Helper()
	dir := writeTree(g.t, map[string]string{
		"index.md":          "# Lantern\n\nNotes on a small program.\n",
		"guides/install.md": "---\ntitle: Install\ndate: 2024-03-01\ntags: [setup]\n---\n" + ownersSentence + "\n\n```sh\nlantern --help\n```\n",
		"posts/東京.md":       "+++\ntitle = '東京の [図書館] (案内)'\ndate = 2024-05-06T07:00:00+09:00\n+++\n東京都立図書館は月曜日に休館します。\n",
		"posts/later.md":    "---\ntitle: Unfinished\ndraft: true\n---\n",
	})
	g.cli("catalog", "sync", dir)
	eventually(g.t, "the sync is served", func() bool { return strings.Contains(g.get("/llms.txt").body, "[Install]") })
	return dir
}

// servedExports fetches all that the manifest under a prefix lists, and checks its hashes.
func (g *gateway) servedExports(prefix string) map[string]string {
	g.t.Helper()
	files := map[string]string{}
	for _, name := range []string{"manifest.json", "manifest.json.minisig"} {
		files[name] = g.get(prefix + "/" + name).body
	}
	var manifest struct {
		Files []struct{ Path, SHA256 string }
	}
	must(g.t, json.Unmarshal([]byte(files["manifest.json"]), &manifest))
	for _, f := range manifest.Files {
		files[f.Path] = g.get(prefix + "/" + catalog.EscapePath(f.Path)).body
		if fmt.Sprintf("%x", sha256.Sum256([]byte(files[f.Path]))) != f.SHA256 {
			g.t.Errorf("%s is not what the manifest says: %s", f.Path, files[f.Path])
		}
	}
	return files
}

func TestExportsAreEqualOnReplicasAndOnDisk(t *testing.T) {
	t.Parallel()
	dbtest.EachStore(t, func(t *testing.T, store db.Options) {
		flags := []string{"--public-url", "https://example.com/comments", "--config", writeFile(t, "postern.toml", "[[site]]\nname = 'shop'\n")}
		g, replica := startGateway(t, store, nil, flags...), startGateway(t, store, nil, flags...)
		g.syncSample()
		g.cli("catalog", "sync", "--site", "shop", writeTree(t, map[string]string{"prices.md": "Ten coins."}))
		for prefix, site := range map[string]string{"": "default", "/sites/shop": "shop"} {
			dir := filepath.Join(t.TempDir(), "out")
			g.cli("export", dir, "--site", site)
			manifest, err := os.ReadFile(filepath.Join(dir, "manifest.json"))
			must(t, err)
			for _, server := range []*gateway{g, replica} {
				eventually(t, "the server catches up", func() bool { return server.get(prefix+"/manifest.json").body == string(manifest) })
				for name, served := range server.servedExports(prefix) {
					if written, err := os.ReadFile(filepath.Join(dir, name)); string(written) != served {
						t.Errorf("%s%s differs on disk: %v", prefix, name, err)
					}
				}
			}
		}
		wantReply(t, g.get("/comments/sites/shop/llms.txt", "Host", "other.example"), http.StatusOK, "(https://example.com/comments/sites/shop/prices/index.md)")
		for _, path := range []string{"/prices/index.md", "/sites/shop/guides/install/index.md", "/sites/none/llms.txt", "/posts/later/index.md"} {
			wantReply(t, g.get(path), http.StatusNotFound)
		}
		if g.get("/minisign.pub").body == g.get("/sites/shop/minisign.pub").body {
			t.Error("two sites share a key")
		}
	})
}

func TestExportsAreCompressedAndRevalidated(t *testing.T) {
	t.Parallel()
	g := startGateway(t, dbtest.SQLite(t), nil)
	empty := g.get("/llms-full.txt").header.Get("Etag")
	g.syncSample()
	plain := g.get("/llms-full.txt", "Accept-Encoding", "identity", "If-None-Match", empty)
	wantReply(t, plain, http.StatusOK, ownersSentence)
	if link := plain.header.Get("Link"); !strings.Contains(link, "<"+g.url+`/llms.txt>; rel="llms-txt"`) {
		t.Errorf("Link: %s", link)
	}
	for accepted, coding := range map[string]string{"gzip, deflate, br": "br", "br;q=0, GZIP;q=0.5": "gzip", "gzip;q=0.0, zstd": ""} {
		r := g.get("/llms-full.txt", "Accept-Encoding", accepted)
		var body io.Reader = strings.NewReader(r.body)
		switch coding {
		case "br":
			body = brotli.NewReader(body)
		case "gzip":
			var err error
			body, err = gzip.NewReader(body)
			must(t, err)
		}
		text, err := io.ReadAll(body)
		if err != nil || string(text) != plain.body || r.header.Get("Content-Encoding") != coding || r.header.Get("Vary") != "Accept-Encoding" {
			t.Errorf("%s: %v %v", accepted, err, r.header)
		}
		tag := r.header.Get("Etag")
		if (tag == plain.header.Get("Etag")) != (coding == "") {
			t.Errorf("%s: ETag %s", accepted, tag)
		}
		again := g.get("/llms-full.txt", "Accept-Encoding", accepted, "If-None-Match", `"other", W/`+tag)
		if again.status != http.StatusNotModified || again.header.Get("Etag") != tag {
			t.Errorf("%s: %d %v", accepted, again.status, again.header)
		}
	}
	if head := g.do(http.MethodHead, "/llms-full.txt", ""); head.header.Get("Content-Length") != fmt.Sprint(len(plain.body)) {
		t.Errorf("HEAD: %v", head.header)
	}
	for _, alias := range []string{"/guides/install.md", "/guides/install/index.html.md"} {
		wantReply(t, g.get(alias), http.StatusOK, ownersSentence)
	}
}

func TestExportsOutliveTheDatabase(t *testing.T) {
	t.Parallel()
	store := dbtest.Postgres(t)
	g := startGateway(t, store, nil)
	g.syncSample()
	must(t, g.db.Close())
	eventually(t, "a refresh fails", func() bool { return strings.Contains(g.logs.String(), "topic=catalog") })
	wantReply(t, g.get("/llms-full.txt"), http.StatusOK, ownersSentence)
	wantReply(t, g.callTool("search_pages", `{"query":"archive"}`), http.StatusOK, "Install")
}

// A page whose address is one of Postern's own must still have a twin that answers.
func TestNoRouteHidesATwin(t *testing.T) {
	t.Parallel()
	g := startGateway(t, dbtest.SQLite(t), nil)
	addresses := map[string]bool{}
	for _, route := range g.app.GetRoutes() {
		addresses[catalog.Key(regexp.MustCompile(`:\w+|\*.*`).ReplaceAllString(route.Path, "x"))] = true
	}
	files := map[string]string{}
	for address := range addresses {
		files[fmt.Sprint(len(files), ".md")] = "---\ntitle: Twin\nurl: " + address + "/y/..\n---\n"
	}
	g.cli("catalog", "sync", writeTree(t, files))
	eventually(t, "the sync is served", func() bool { return strings.Contains(g.get("/llms.txt").body, "[Twin]") })
	if served := g.servedExports(""); len(served) != len(files)+8 {
		t.Errorf("%d exports for %d pages", len(served), len(files))
	}
}

func (g *gateway) callTool(name, arguments string, headers ...string) reply {
	g.t.Helper()
	body := `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"` + name + `","arguments":` + arguments + `}}`
	return g.do(http.MethodPost, "/mcp", body, append([]string{"Content-Type", "application/json"}, headers...)...)
}

func TestMCPGuards(t *testing.T) {
	t.Parallel()
	g := startGateway(t, dbtest.SQLite(t), nil, "--origin", "https://example.com")
	g.syncSample()
	wantReply(t, g.callTool("list_pages", `{}`, "Origin", "https://example.com"), http.StatusOK, "Install")
	wantReply(t, g.callTool("list_pages", `{}`, "Origin", "https://other.example"), http.StatusForbidden)
	wantReply(t, g.get("/mcp"), http.StatusMethodNotAllowed)
	for _, call := range [][2]string{
		{"get_page", `{"id":"MARKER"}`}, {"search_pages", `{"query":"MARKER"}`}, {"list_pages", `{"section":"MARKER"}`},
		{"search_pages", `{"query":"` + strings.Repeat("MARKER ", 99) + `"}`}, {"list_pages", `{"limit":"MARKER"}`}, {"MARKER", `{}`},
	} {
		if r := g.callTool(call[0], call[1]); r.status != http.StatusOK || strings.Contains(strings.ToUpper(r.body+g.logs.String()), "MARKER") {
			t.Errorf("%v: %d %s", call, r.status, r.body)
		}
	}

	client := stranger()
	for calls := 0; ; calls++ {
		r := g.do(http.MethodPost, "/mcp", "", "X-Forwarded-For", client)
		if limited := r.status == http.StatusTooManyRequests; limited && calls >= mcpCallsPerMinute && r.header.Get("Retry-After") != "" {
			break
		} else if limited || calls > 3*mcpCallsPerMinute {
			t.Fatalf("call %d: %d", calls, r.status)
		}
	}
	wantReply(t, g.callTool("list_pages", `{}`, "X-Forwarded-For", stranger()), http.StatusOK)
}
