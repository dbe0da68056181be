package mcphttp

import (
	"bytes"
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"github.com/gofiber/fiber/v2"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// fault returns the error that the SDK answered with, if any.
func (r *recorder) fault() *jsonrpc.Error {
	body := r.body.Bytes()
	var answer struct{ Error *jsonrpc.Error }
	switch {
	case bytes.Contains(body, []byte(`"error":`)) && json.Unmarshal(body, &answer) == nil:
		return answer.Error
	case r.status < http.StatusBadRequest:
		return nil
	case bytes.HasPrefix(body, []byte("JSON RPC not handled")): // plain text before revision 2026-07-28
		r.status = http.StatusOK
		return &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound}
	}
	return &jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest}
}

// fail answers with the fault's code and a fixed sentence.
func fail(c *fiber.Ctx, status int, id jsonrpc.ID, fault *jsonrpc.Error) error {
	safe := &jsonrpc.Error{Code: fault.Code, Message: sentence(fault.Code)}
	if fault.Code == mcp.CodeUnsupportedProtocolVersion {
		safe.Data = versions(fault.Data)
	}
	return c.Status(status).JSON(struct {
		Version string         `json:"jsonrpc"`
		ID      any            `json:"id"`
		Error   *jsonrpc.Error `json:"error"`
	}{"2.0", id.Raw(), safe})
}

func sentence(code int64) string {
	switch code {
	case jsonrpc.CodeParseError:
		return "The body is not JSON."
	case jsonrpc.CodeInvalidRequest:
		return "The body must be one JSON-RPC message, in a supported revision of MCP."
	case jsonrpc.CodeMethodNotFound:
		return "This server has no such method."
	case jsonrpc.CodeInvalidParams:
		return "The parameters are invalid, or name something that this server does not have."
	case mcp.CodeHeaderMismatch:
		return "The Mcp headers are missing or disagree with the body."
	case mcp.CodeUnsupportedProtocolVersion:
		return "This server does not speak that revision of MCP."
	}
	return "The request failed."
}

// versions keeps what a client needs to choose another revision. The protocol
// asks for the requested one back, which is safe only if it has no words.
func versions(data json.RawMessage) json.RawMessage {
	var known mcp.UnsupportedProtocolVersionData
	_ = json.Unmarshal(data, &known)
	if len(known.Requested) > len(time.DateOnly) || strings.Trim(known.Requested, "v.-0123456789") != "" {
		known.Requested = ""
	}
	data, _ = json.Marshal(known)
	return data
}
