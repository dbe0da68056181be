package web

import (
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/gofiber/fiber/v2"

	"postern/internal/db"
)

// Problem is a refusal that a client may see. Its detail is a fixed sentence,
// never a piece of the request.
type Problem struct {
	Status     int
	Code       string
	Detail     string
	Field      string // the form field at fault, if one is
	RetryAfter time.Duration
	Quota      int             // the posts that an hour allows, if the sender's network has made them all
	Challenge  json.RawMessage // to solve before sending the request again
}

// Refuse makes a Problem.
func Refuse(status int, code, detail string) *Problem {
	return &Problem{Status: status, Code: code, Detail: detail}
}

func (p *Problem) Error() string { return p.Detail }

// After returns a copy that tells the client how long to wait.
func (p *Problem) After(wait time.Duration) *Problem {
	later := *p
	later.RetryAfter = max(wait, time.Second)
	return &later
}

// Problems that any route can have.
var (
	ErrNotFound    = Refuse(http.StatusNotFound, "not_found", "There is nothing at this address.")
	ErrMalformed   = Refuse(http.StatusBadRequest, "malformed", "The request could not be read.")
	ErrRateLimited = Refuse(http.StatusTooManyRequests, "rate_limited", "Too many requests. Try again later.")
	ErrUnavailable = Refuse(http.StatusServiceUnavailable, "unavailable", "The store cannot be reached just now. Try again shortly.").After(5 * time.Second)

	errCompressed = Refuse(http.StatusUnsupportedMediaType, "compressed_body", "Send the body without a Content-Encoding.")
	errInternal   = Refuse(http.StatusInternalServerError, "internal", "Something went wrong on the server.")

	// Fiber's own messages quote the request.
	byStatus = map[int]*Problem{
		http.StatusNotFound:                    ErrNotFound,
		http.StatusMethodNotAllowed:            Refuse(http.StatusMethodNotAllowed, "method_not_allowed", "This address does not take that method."),
		http.StatusRequestTimeout:              Refuse(http.StatusRequestTimeout, "too_slow", "The request took too long to arrive."),
		http.StatusRequestEntityTooLarge:       Refuse(http.StatusRequestEntityTooLarge, "too_large", "The request body is too large."),
		http.StatusRequestHeaderFieldsTooLarge: Refuse(http.StatusRequestHeaderFieldsTooLarge, "headers_too_large", "The request's headers are too large."),
	}
)

// AsProblem decides what the client is told about err, and logs what it is not told.
func AsProblem(c *fiber.Ctx, log *slog.Logger, err error) *Problem {
	if problem, ok := errors.AsType[*Problem](err); ok {
		return problem
	}
	if fromFiber, ok := errors.AsType[*fiber.Error](err); ok {
		if problem, ok := byStatus[fromFiber.Code]; ok {
			return problem
		}
		return ErrMalformed
	}
	log.Error("request failed", "id", c.Context().ID(), "route", c.Route().Path, "error", err)
	if db.Failed(err) {
		return ErrUnavailable
	}
	return errInternal
}

// Seconds is RetryAfter, rounded up.
func (p *Problem) Seconds() int { return int((p.RetryAfter + time.Second - 1) / time.Second) }

// Head sets the status and headers, for a caller that writes its own page.
func (p *Problem) Head(c *fiber.Ctx) {
	c.Locals(refusalKey{}, p)
	c.Status(p.Status).Set(fiber.HeaderCacheControl, "no-store")
	if p.RetryAfter > 0 {
		c.Set(fiber.HeaderRetryAfter, strconv.Itoa(p.Seconds()))
	}
}

// Send answers with an RFC 9457 document, or with the bare sentence to a browser.
func (p *Problem) Send(c *fiber.Ctx) error {
	p.Head(c)
	if !WantsJSON(c) && strings.Contains(c.Get(fiber.HeaderAccept), fiber.MIMETextHTML) {
		c.Set(fiber.HeaderContentType, fiber.MIMETextPlainCharsetUTF8)
		return c.SendString(p.Detail + "\n")
	}
	c.Set(fiber.HeaderContentType, "application/problem+json")
	return json.NewEncoder(c).Encode(struct {
		Type   string `json:"type"`
		Title  string `json:"title"`
		Status int    `json:"status"`
		Code   string `json:"code"`
		Detail string `json:"detail"`
		Field  string `json:"field,omitempty"`

		Challenge json.RawMessage `json:"challenge,omitempty"`
	}{"about:blank", http.StatusText(p.Status), p.Status, p.Code, p.Detail, p.Field, p.Challenge})
}

// WantsJSON reports whether the request is JSON or asks for it.
func WantsJSON(c *fiber.Ctx) bool {
	return strings.Contains(strings.ToLower(c.Get(fiber.HeaderContentType)), "/json") ||
		strings.Contains(strings.ToLower(c.Get(fiber.HeaderAccept)), "json")
}
