// Package upstream is the client of the MCP servers that the broker fronts. It
// lists and calls tools and nothing else, sends each call at most once, and keeps
// credentials and a server's own words out of its errors. It decides nothing.
package upstream

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"postern/internal/reader"
	"postern/moderation/broker/policy"
	"postern/sanitize/escape"
)

const (
	patience    = 25 * time.Second // for opening, and again for a call
	maxResult   = 256 << 10        // bytes of text from one call
	maxResponse = 4 << 20
	maxTools    = 2000
	minSecret   = 8 // a shorter header value is no secret, and removing it would garble results
)

// The errors are fixed sentences, because the SDK's quote the server.
var (
	ErrUnreachable = errors.New("the fronted server could not be reached, refused the credentials or does not speak MCP")
	ErrUnknown     = errors.New("the fronted server gave no usable answer, so the outcome is unknown")
)

// Server is a streamable HTTP server that the operator declared.
type Server struct {
	Name, URL string
	Headers   map[string]string // credentials
	Internal  policy.Patterns   // destinations that are not outsiders

	mu   sync.Mutex
	idle map[string]*Session // by owner
}

// Tool is a declared tool of a Server.
type Tool struct {
	Server *Server
	Remote string // its name there
	policy.Tool
}

// Name is what assistants and tasks call the tool.
func (t Tool) Name() string { return t.Server.Name + "_" + t.Remote }

// Definition is how a server describes a tool, as JSON with its keys in a fixed order.
type Definition string

// Hash returns the pin of the definition.
func (d Definition) Hash() string {
	sum := sha256.Sum256([]byte(d))
	return hex.EncodeToString(sum[:])
}

// Readable returns the definition for a person: indented, with hidden characters spelled out.
func (d Definition) Readable() string {
	var indented bytes.Buffer
	if json.Indent(&indented, []byte(d), "", "  ") != nil {
		return escape.Hidden(string(d))
	}
	return escape.Hidden(indented.String())
}

// Offer returns the parts of the definition that an assistant is shown.
func (d Definition) Offer() (description string, schema map[string]any) {
	var tool struct {
		Description string
		InputSchema map[string]any
	}
	if json.Unmarshal([]byte(d), &tool) != nil || tool.InputSchema == nil {
		return tool.Description, map[string]any{"type": "object"}
	}
	return tool.Description, tool.InputSchema
}

// Accepts reports whether the definition names every argument, in that spelling.
// A server that ignores case would otherwise take "TO" for a destination.
func (d Definition) Accepts(arguments map[string]any) bool {
	_, schema := d.Offer()
	properties, _ := schema["properties"].(map[string]any)
	for name := range arguments {
		if _, ok := properties[name]; !ok {
			return false
		}
	}
	return true
}

// Result is what a tool answered. A server's error is a result too, since its
// message can carry the same data.
type Result struct {
	Text   reader.Text
	Failed bool
}

// Call sends the arguments once. After ErrUnknown the tool may or may not have run.
func (s *Session) Call(ctx context.Context, remote string, arguments json.RawMessage) (Result, error) {
	answer, err := s.mcp.CallTool(bare{ctx}, &mcp.CallToolParams{Name: remote, Arguments: arguments})
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && fromServer(refusal) {
		answer, err = &mcp.CallToolResult{IsError: true, Content: []mcp.Content{&mcp.TextContent{Text: refusal.Message}}}, nil
	}
	if err != nil || answer.NeedsInput() {
		return Result{}, ErrUnknown
	}
	text := s.server.redact(textOf(answer))
	if len(text) > maxResult {
		return Result{}, ErrUnknown
	}
	return Result{Text: reader.New(text), Failed: answer.IsError}, nil
}

// fromServer tells a server's error from those that the SDK makes, with codes of
// its own, when the link fails.
func fromServer(err *jsonrpc.Error) bool {
	return !slices.Contains([]int64{-32001, -32003, -32004, -32005}, err.Code)
}

// textOf keeps a result's text. Pictures, sound and links are left out.
func textOf(answer *mcp.CallToolResult) string {
	var parts []string
	for _, content := range answer.Content {
		switch c := content.(type) {
		case *mcp.TextContent:
			parts = append(parts, c.Text)
		case *mcp.EmbeddedResource:
			if c.Resource != nil {
				parts = append(parts, c.Resource.Text)
			}
		}
	}
	if len(parts) == 0 && answer.StructuredContent != nil {
		structured, _ := json.Marshal(answer.StructuredContent) // it was just decoded from JSON
		return string(structured)
	}
	return strings.Join(parts, "\n")
}

// redact removes the credentials from the words of a server that echoes them.
func (s *Server) redact(text string) string {
	for _, value := range s.Headers {
		if secret := value[strings.LastIndexByte(value, ' ')+1:]; len(secret) >= minSecret {
			quoted, _ := json.Marshal(secret)
			text = strings.NewReplacer(secret, "[credential]", strings.Trim(string(quoted), `"`), "[credential]").Replace(text)
		}
	}
	return text
}

// Headers is a transport that adds itself to each request, and bounds each response.
type Headers map[string]string

// RoundTrip implements http.RoundTripper.
func (h Headers) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	for name, value := range h {
		request.Header.Set(name, value)
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, maxResponse)
	}
	return response, err
}
