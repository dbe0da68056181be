package web

import (
	"net"
	"sync/atomic"
	"time"

	"github.com/gofiber/fiber/v2"
	"github.com/valyala/fasthttp"
)

// linger is how long a kept-alive connection has to bring one more request.
const linger = 500 * time.Millisecond

// Server runs an app on one listener, in bounded memory.
type Server struct {
	app      *fiber.App
	listener *listener
	stopping atomic.Bool
}

// NewServer takes over the listener.
func NewServer(app *fiber.App, on net.Listener) *Server {
	s := &Server{app: app, listener: newListener(on)}
	// fasthttp would hand the buffer of a large body on to the next connection.
	fasthttp.SetBodySizePoolLimit(smallRequest, -1)
	handle := app.Server().Handler
	app.Server().Handler = func(c *fasthttp.RequestCtx) {
		markShared(c, false)
		handle(c)
		if s.stopping.Load() {
			c.SetConnectionClose()
		}
		if s.listener.open.Load() > crowd && !c.IsBodyStream() { // leave it no buffers to sit on
			c.Request.Header = fasthttp.RequestHeader{}
			answer := c.Response.Body()
			c.Response.ReleaseBody(smallRequest)
			c.Response.SetBodyRaw(answer)
		}
	}
	return s
}

// SendShared answers with bytes that stay in memory whoever asks for them, so that a
// slow download of them is never cut to make room.
func SendShared(c *fiber.Ctx, body []byte) {
	markShared(c.Context(), true)
	c.Response().SetBodyRaw(body)
}

func markShared(c *fasthttp.RequestCtx, shared bool) {
	if on, ok := c.Conn().(*conn); ok {
		on.shared = shared
	}
}

// Serve answers requests. It returns when Stop has closed the listener.
func (s *Server) Serve() error { return s.app.Listener(s.listener) }

// Stop refuses new connections, and gives requests under way that long to finish.
//
// A proxy sends a refused connection to another replica, but it cannot repeat a
// POST whose kept-alive connection was closed under it. Those connections are
// therefore told to close with their next answer, and only the quiet ones are cut.
func (s *Server) Stop(grace time.Duration) error {
	_ = s.listener.Close() // the shutdown below reports a failure
	s.stopping.Store(true)
	for end := time.Now().Add(linger); s.listener.open.Load() > 0 && time.Now().Before(end); {
		time.Sleep(5 * time.Millisecond)
	}
	return s.app.ShutdownWithTimeout(grace)
}

// Connections returns how many are open, and how many were closed to make room.
func (s *Server) Connections() (open, dropped int64) {
	return s.listener.open.Load(), s.listener.dropped.Load()
}
