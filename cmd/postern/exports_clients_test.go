package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"postern/internal/account"
	"postern/internal/db/dbtest"
	"postern/internal/testkit"
	"postern/internal/testkit/browser"
)

// node runs Node.js in the project's folder, and returns what it printed. A failure
// shows in that, since some checkers exit 1 for findings that do not apply.
func node(t *testing.T, args ...string) string {
	t.Helper()
	program := testkit.Program(t, "node")
	if exec.Command(program, "-e", "process.exit(+(parseInt(process.versions.node) < 22))").Run() != nil {
		testkit.Missing(t, "Node.js 22 or newer")
	}
	command := exec.CommandContext(t.Context(), program, args...)
	command.Env = append(os.Environ(), "HOME="+t.TempDir(), "NO_COLOR=1")
	var problems bytes.Buffer
	command.Stderr = &problems
	out, err := command.Output()
	if err != nil {
		t.Logf("%v: %s", err, &problems)
	}
	return string(out)
}

// The sample has no link to another host, so no client here leaves loopback.
func TestOutsideClientsAcceptTheExports(t *testing.T) {
	t.Parallel()
	g, empty := startGateway(t, dbtest.SQLite(t), nil), startGateway(t, dbtest.SQLite(t), nil)
	g.syncSample()
	g.signIn(account.Moderator).post("/catalog/note", map[string][]string{"path": {"/guides/install/"}, "body": {"Mind the proxy."}})
	for name, server := range map[string]*gateway{"full": g, "empty": empty} {
		t.Run("minisign/"+name, func(t *testing.T) { checkWithMinisign(t, server) })
		t.Run("schema/"+name, func(t *testing.T) { checkSchema(t, server) })
	}
	t.Run("afdocs", func(t *testing.T) { checkWithAfdocs(t, g) })
	t.Run("feedsmith", func(t *testing.T) { checkWithFeedsmith(t, g) })
	t.Run("inspector", func(t *testing.T) {
		out := node(t, browser.NodeModule(t, ".bin/mcp-inspector"), "--cli", g.url+"/mcp",
			"--method", "tools/call", "--tool-name", "search_pages", "--tool-arg", "query=図書館")
		if !strings.Contains(out, `"path": "/posts/東京/"`) {
			t.Error(out)
		}
	})
	t.Run("conformance", func(t *testing.T) { checkConformance(t, g) })
	t.Run("go-sdk", func(t *testing.T) { checkWithGoClient(t, g) })
}

func checkWithMinisign(t *testing.T, g *gateway) {
	dir := writeTree(t, g.servedExports(""))
	verify := func() ([]byte, error) {
		command := exec.Command(testkit.Program(t, "minisign"), "-V", "-H", "-p", "minisign.pub", "-m", "manifest.json")
		command.Dir = dir
		return command.CombinedOutput()
	}
	if out, err := verify(); err != nil {
		t.Errorf("%v: %s", err, out)
	}
	must(t, os.WriteFile(filepath.Join(dir, "manifest.json"), []byte("{}"), 0o600))
	if _, err := verify(); err == nil {
		t.Error("another manifest passed")
	}
}

func checkSchema(t *testing.T, g *gateway) {
	decode := func(text string) any {
		value, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
		must(t, err)
		return value
	}
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	must(t, compiler.AddResource("urn:catalog", decode(g.get("/catalog.schema.json").body)))
	schema, err := compiler.Compile("urn:catalog")
	must(t, err)
	text := g.get("/catalog.json").body
	must(t, schema.Validate(decode(text)))
	if forged := strings.Replace(text, `authorized":false`, `authorized":true`, 1); forged != text && schema.Validate(decode(forged)) == nil {
		t.Error("the schema lets an entry authorize instructions")
	}
}

// The other checks of afdocs are about HTML pages, which the owner's site serves.
func checkWithAfdocs(t *testing.T, g *gateway) {
	checks := []string{
		"llms-txt-exists", "llms-txt-valid", "llms-txt-size", "llms-txt-links-resolve", "llms-txt-links-markdown",
		"llms-txt-directive-md", "markdown-url-support", "page-size-markdown", "markdown-code-fence-validity",
		"http-status-codes", "cache-header-hygiene",
	}
	out := node(t, browser.NodeModule(t, ".bin/afdocs"), "check", g.url, "--format", "json", "--request-delay", "0", "--checks", strings.Join(checks, ","))
	var report struct {
		Results []struct{ ID, Status, Message string }
	}
	if err := json.Unmarshal([]byte(out), &report); err != nil || len(report.Results) != len(checks) {
		t.Fatalf("%v: %s", err, out)
	}
	for _, result := range report.Results {
		if result.Status != "pass" {
			t.Errorf("%+v", result)
		}
	}
}

func checkWithFeedsmith(t *testing.T, g *gateway) {
	browser.NodeModule(t, "feedsmith")
	out := node(t, "--input-type=module", "-e", `
		import { parseFeed } from "feedsmith";
		const { format, feed } = parseFeed(process.argv[1]);
		console.log([format, feed.title, ...feed.items.map(item => item.title)].join("|"));`, g.get("/feed.json").body)
	if want := "json|Lantern|Editor's note on Install|東京の [図書館] (案内)|Install|Lantern\n"; out != want {
		t.Errorf("got %q, want %q", out, want)
	}
}

// The suite's other scenarios need its own test tools, or features that this server lacks.
func checkConformance(t *testing.T, g *gateway) {
	for _, scenario := range []string{"server-initialize", "ping", "tools-list", "server-stateless", "dns-rebinding-protection", "caching", "http-header-validation"} {
		dir := t.TempDir()
		out := node(t, browser.NodeModule(t, ".bin/conformance"), "server", "--url", g.url+"/mcp", "--scenario", scenario, "--output-dir", dir)
		reports, _ := filepath.Glob(filepath.Join(dir, "*", "checks.json"))
		if len(reports) != 1 {
			t.Fatalf("%s: %s", scenario, out)
		}
		text, err := os.ReadFile(reports[0])
		must(t, err)
		var checks []struct{ ID, Status, ErrorMessage string }
		must(t, json.Unmarshal(text, &checks))
		for _, check := range checks {
			if check.Status == "FAILURE" && !strings.HasPrefix(check.ErrorMessage, "Not testable") {
				t.Errorf("%s: %+v", scenario, check)
			}
		}
		if !bytes.Contains(text, []byte(`"SUCCESS"`)) {
			t.Errorf("%s passed nothing: %s", scenario, out)
		}
	}
}

func checkWithGoClient(t *testing.T, g *gateway) {
	client := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil)
	session, err := client.Connect(t.Context(), &mcp.StreamableClientTransport{Endpoint: g.url + "/mcp", HTTPClient: testClient}, nil)
	must(t, err)
	defer session.Close()
	for tool, err := range session.Tools(t.Context(), nil) {
		if err != nil || !tool.Annotations.ReadOnlyHint {
			t.Errorf("%+v: %v", tool, err)
		}
	}
	for _, c := range []struct {
		tool      string
		arguments map[string]any
		want      string
	}{
		{"list_pages", map[string]any{"limit": 1}, "next_offset:1 total:4"},
		{"list_pages", map[string]any{"section": "guides"}, "title:Install]] total:1"},
		{"get_page", map[string]any{"id": "guides/install"}, "content:Mind the proxy."},
		{"get_page", map[string]any{"id": "https://example.com/posts/%E6%9D%B1%E4%BA%AC/"}, "月曜日"},
		{"search_pages", map[string]any{"query": "UNPACK archive"}, "title:Install]] total:1"},
	} {
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: c.tool, Arguments: c.arguments})
		must(t, err)
		if got := fmt.Sprint(result.StructuredContent); !strings.Contains(got, c.want) {
			t.Errorf("%s %v: %s", c.tool, c.arguments, got)
		}
	}
}
