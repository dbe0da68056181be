package mcphttp

import (
	"context"
	"errors"
	"log/slog"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"postern/internal/db"
	"postern/internal/panics"
	"postern/internal/web"
)

// NewServer returns a server for Handler that offers tools and never notifies.
//
// A client sees a tool's error only if it is a *web.Problem. Any other, the SDK's
// complaints about arguments among them, becomes a fixed sentence. A tool's
// panic is logged and fails that call alone.
func NewServer(about *mcp.Implementation, options mcp.ServerOptions, log *slog.Logger) *mcp.Server {
	// The SDK always answers for prompts and resources, with empty lists, and what
	// a server answers it must declare.
	options.Capabilities = &mcp.ServerCapabilities{
		Tools: &mcp.ToolCapabilities{}, Prompts: &mcp.PromptCapabilities{}, Resources: &mcp.ResourceCapabilities{},
	}
	server := mcp.NewServer(about, &options)
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (result mcp.Result, err error) {
			defer func() {
				if value := recover(); value != nil { // the SDK's goroutine is out of Fiber's reach
					result, err = nil, panics.Error(value)
					log.Error("MCP call failed", "error", err)
				}
			}()
			result, err = next(ctx, method, request)
			if called, ok := result.(*mcp.CallToolResult); ok && called != nil && called.GetError() != nil {
				called.Content = []mcp.Content{&mcp.TextContent{Text: explain(called.GetError(), log)}}
			}
			return result, err
		}
	})
	return server
}

func explain(err error, log *slog.Logger) string {
	if problem, ok := errors.AsType[*web.Problem](err); ok {
		return problem.Detail
	}
	if db.Failed(err) {
		log.Error("MCP call failed", "error", err)
		return web.ErrUnavailable.Detail
	}
	return "The call failed. Check its arguments against the tool's input schema."
}
