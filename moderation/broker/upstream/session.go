package upstream

import (
	"context"
	"encoding/json"
	"net/http"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// lingering is how long an idle session waits for its owner's next call.
const lingering = time.Minute

// Session is one owner's conversation with a server. No other owner gets it, so
// what a server remembers of a session cannot pass from one grant to another.
type Session struct {
	// Definitions are the server's tools when Open returned, by their remote names.
	Definitions map[string]Definition

	server *Server
	owner  string
	mcp    *mcp.ClientSession
	expiry *time.Timer
}

// bare is a context without its values. The SDK keeps the assistant's protocol
// version among them, and its client would send that to the server.
type bare struct{ context.Context }

func (bare) Value(any) any { return nil }

// Open lists the tools, in the owner's idle session if that still works and
// otherwise in a new one.
func (s *Server) Open(ctx context.Context, owner string) (*Session, error) {
	ctx, cancel := context.WithTimeout(bare{ctx}, patience)
	defer cancel()
	if session := s.take(owner); session != nil && session.list(ctx) {
		return session, nil
	}
	client := mcp.NewClient(&mcp.Implementation{Name: "postern", Version: "1"}, &mcp.ClientOptions{
		Capabilities:   &mcp.ClientCapabilities{},
		MultiRoundTrip: &mcp.MultiRoundTripOptions{Disabled: true}, // it repeats calls
	})
	connected, err := client.Connect(ctx, &mcp.StreamableClientTransport{
		Endpoint: s.URL, MaxRetries: -1, DisableStandaloneSSE: true,
		HTTPClient: &http.Client{
			Transport: Headers(s.Headers), Timeout: patience,
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}, nil)
	session := &Session{server: s, owner: owner, mcp: connected}
	if err != nil || !session.list(ctx) {
		return nil, ErrUnreachable
	}
	return session, nil
}

// list reads the definitions, or else ends the session.
func (s *Session) list(ctx context.Context) bool {
	s.Definitions = map[string]Definition{}
	for tool, err := range s.mcp.Tools(ctx, nil) {
		if err != nil || len(s.Definitions) >= maxTools {
			s.end()
			return false
		}
		definition, _ := json.Marshal(tool) // it was just decoded from JSON
		s.Definitions[tool.Name] = Definition(s.server.redact(string(definition)))
	}
	return true
}

func (s *Server) take(owner string) *Session {
	s.mu.Lock()
	defer s.mu.Unlock()
	session := s.idle[owner]
	if session == nil || !session.expiry.Stop() {
		return nil
	}
	delete(s.idle, owner)
	return session
}

// Release ends the session in a while, unless its owner takes it up again.
func (s *Session) Release() {
	server := s.server
	server.mu.Lock()
	defer server.mu.Unlock()
	if server.idle[s.owner] != nil {
		go s.end()
		return
	}
	if server.idle == nil {
		server.idle = map[string]*Session{}
	}
	server.idle[s.owner] = s
	s.expiry = time.AfterFunc(lingering, func() {
		server.mu.Lock()
		delete(server.idle, s.owner)
		server.mu.Unlock()
		s.end()
	})
}

func (s *Session) end() { _ = s.mcp.Close() }
