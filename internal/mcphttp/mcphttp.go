// Package mcphttp serves a stateless MCP server from Fiber. It adds what the SDK
// leaves out: a check of Origin, and errors that repeat nothing of the request
// but its id. It knows no tool.
package mcphttp

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"time"

	"github.com/gofiber/fiber/v2"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"postern/internal/web"
)

const (
	callTimeout = 30 * time.Second

	allowedHeaders = "Authorization, Content-Type, Mcp-Protocol-Version, Mcp-Method, Mcp-Name"
)

var (
	errOrigin = web.Refuse(http.StatusForbidden, "origin_not_allowed", "Pages of this origin may not call this server.")
	errMethod = web.Refuse(http.StatusMethodNotAllowed, "method_not_allowed", "This MCP server is stateless. Send each message as a POST.")
	errType   = web.Refuse(http.StatusUnsupportedMediaType, "unsupported_media_type", "Send the message as application/json.")
)

// Handler answers every method at one address; register it with app.All.
//
// A request with an Origin is refused unless allows accepts it. That also stops
// DNS rebinding, because browsers send Origin with every POST. Then pick chooses
// the server, or refuses with a *web.Problem. Tools get c.UserContext().
func Handler(allows func(origin string) bool, pick func(*fiber.Ctx) (*mcp.Server, error)) fiber.Handler {
	return func(c *fiber.Ctx) error {
		if origin := c.Get(fiber.HeaderOrigin); origin != "" {
			if !allows(origin) {
				return errOrigin
			}
			c.Set(fiber.HeaderAccessControlAllowOrigin, origin)
		}
		if c.Method() == fiber.MethodOptions {
			c.Set(fiber.HeaderAccessControlAllowHeaders, allowedHeaders)
			return c.SendStatus(http.StatusNoContent)
		}
		server, err := pick(c)
		switch {
		case err != nil:
			return err
		case c.Method() != fiber.MethodPost:
			c.Set(fiber.HeaderAllow, fiber.MethodPost)
			return errMethod
		case !c.Is("json"):
			return errType
		}
		c.Set(fiber.HeaderCacheControl, "no-store")
		return call(c, server)
	}
}

func call(c *fiber.Ctx, server *mcp.Server) error {
	body := bytes.Clone(bytes.TrimSpace(bytes.TrimPrefix(c.BodyRaw(), []byte("\ufeff"))))
	if !json.Valid(body) {
		return fail(c, http.StatusBadRequest, jsonrpc.ID{}, &jsonrpc.Error{Code: jsonrpc.CodeParseError})
	}
	// This also refuses a batch, which would be many calls for the price of one.
	message, err := jsonrpc.DecodeMessage(body)
	if err != nil {
		return fail(c, http.StatusBadRequest, jsonrpc.ID{}, &jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest})
	}
	var id jsonrpc.ID
	if request, ok := message.(*jsonrpc.Request); ok {
		id = request.ID
	}

	ctx, cancel := context.WithTimeout(c.UserContext(), callTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "/", bytes.NewReader(body))
	if err != nil {
		return err
	}
	for name, value := range c.Request().Header.All() {
		request.Header.Add(string(name), string(value))
	}
	request.Header.Set(fiber.HeaderAccept, "application/json, text/event-stream") // every answer is JSON
	answer := &recorder{header: http.Header{}, status: http.StatusOK}
	options := &mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true}
	mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, options).ServeHTTP(answer, request)

	if fault := answer.fault(); fault != nil {
		return fail(c, answer.status, id, fault)
	}
	if answer.body.Len() > 0 {
		c.Set(fiber.HeaderContentType, answer.header.Get(fiber.HeaderContentType))
	}
	return c.Status(answer.status).Send(answer.body.Bytes())
}

// recorder holds the SDK's answer until it has been checked.
type recorder struct {
	header http.Header
	status int
	body   bytes.Buffer
}

func (r *recorder) Header() http.Header         { return r.header }
func (r *recorder) WriteHeader(status int)      { r.status = status }
func (r *recorder) Write(p []byte) (int, error) { return r.body.Write(p) }
