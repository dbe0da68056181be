package mcphttp

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/gofiber/fiber/v2"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"postern/internal/web"
)

type callerKey struct{}

func testApp(logs io.Writer) *fiber.App {
	type input struct {
		Do string `json:"do"`
	}
	log := slog.New(slog.NewTextHandler(logs, nil))
	server := NewServer(&mcp.Implementation{Name: "test"}, mcp.ServerOptions{}, log)
	mcp.AddTool(server, &mcp.Tool{Name: "act"}, func(ctx context.Context, _ *mcp.CallToolRequest, in input) (*mcp.CallToolResult, any, error) {
		switch in.Do {
		case "refuse":
			return nil, nil, web.ErrNotFound
		case "MARKER fail":
			return nil, nil, errors.New(in.Do)
		case "MARKER panic":
			panic(in.Do)
		}
		return nil, map[string]any{"caller": ctx.Value(callerKey{})}, nil
	})
	app := web.NewApp(web.NewBase(&url.URL{Scheme: "https", Host: "example.com"}), log)
	app.All("/mcp", Handler(func(origin string) bool { return origin == "https://example.com" }, func(c *fiber.Ctx) (*mcp.Server, error) {
		c.SetUserContext(context.WithValue(c.UserContext(), callerKey{}, "known"))
		return server, nil
	}))
	return app
}

func TestAnswersRepeatNoInput(t *testing.T) {
	rpc := func(method, params string) string {
		return `{"jsonrpc":"2.0","id":1,"method":"` + method + `","params":` + params + `}`
	}
	act := func(arguments string) string { return rpc("tools/call", `{"name":"act","arguments":`+arguments+`}`) }
	meta := func(version string) string {
		return `{"_meta":{"io.modelcontextprotocol/protocolVersion":"` + version + `","io.modelcontextprotocol/clientCapabilities":{}},"notifications":{"toolsListChanged":true}}`
	}
	var logs bytes.Buffer
	app := testApp(&logs)
	for name, c := range map[string]struct {
		body    string
		headers []string
		status  int
		want    string
	}{
		"context":          {act(`{"do":"work"}`), nil, 200, `"caller":"known"`},
		"listed origin":    {act(`{"do":"work"}`), []string{"Origin", "https://example.com"}, 200, `"caller"`},
		"other origin":     {act(`{"do":"work"}`), []string{"Origin", "https://MARKER.example"}, 403, "origin_not_allowed"},
		"problem":          {act(`{"do":"refuse"}`), nil, 200, web.ErrNotFound.Detail},
		"error":            {act(`{"do":"MARKER fail"}`), nil, 200, `"isError":true`},
		"panic":            {act(`{"do":"MARKER panic"}`), nil, 200, `"error"`},
		"unknown argument": {act(`{"MARKER":1}`), nil, 200, `"isError":true`},
		"wrong type":       {act(`{"do":["MARKER"]}`), nil, 200, `"isError":true`},
		"unknown tool":     {rpc("tools/call", `{"name":"MARKER"}`), nil, 200, "-32602"},
		"unknown resource": {rpc("resources/read", `{"uri":"file:///MARKER"}`), nil, 200, `"error"`},
		"unknown method":   {rpc("MARKER", `{}`), nil, 200, "-32601"},
		"not JSON":         {"MARKER", nil, 400, "-32700"},
		"batch":            {"[" + rpc("MARKER", `{}`) + "]", nil, 400, "-32600"},
		"notification":     {`{"jsonrpc":"2.0","method":"notifications/initialized"}`, nil, 202, ""},
		"header mismatch":  {rpc("tools/list", meta("2026-07-28")), []string{"Mcp-Protocol-Version", "2026-07-28", "Mcp-Method", "MARKER"}, 400, "-32020"},
		"unknown revision": {rpc("tools/list", meta("MARKER")), []string{"Mcp-Protocol-Version", "MARKER", "Mcp-Method", "tools/list"}, 400, "2026-07-28"},
		"listen returns":   {rpc("subscriptions/listen", meta("2026-07-28")), []string{"Mcp-Protocol-Version", "2026-07-28", "Mcp-Method", "subscriptions/listen"}, 200, `"result"`},
	} {
		request := httptest.NewRequest(fiber.MethodPost, "/mcp", strings.NewReader(c.body))
		request.Header.Set("Content-Type", "application/json")
		for i := 0; i < len(c.headers); i += 2 {
			request.Header.Set(c.headers[i], c.headers[i+1])
		}
		response, err := app.Test(request, 20_000)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		body, _ := io.ReadAll(response.Body)
		response.Body.Close()
		if response.StatusCode != c.status || !strings.Contains(string(body), c.want) || strings.Contains(string(body)+logs.String(), "MARKER") {
			t.Errorf("%s: %d %s\n%s", name, response.StatusCode, body, &logs)
		}
	}
}
