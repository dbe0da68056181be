package web

import (
	"errors"
	"net/http"
	"time"

	"github.com/gofiber/fiber/v2"
)

// Unrouted stands for the method and route of a request that reached no handler.
const Unrouted = "none"

// Exchange is what may be logged or counted about a request. Each of its strings
// comes from the program, and none from the client.
type Exchange struct {
	ID     uint64 // also in the log line of a failure
	Method string
	Route  string // a pattern, such as /receipt/:token
	Status int
	Code   string // of the Problem, if it was refused
	Took   time.Duration
}

// Observer is told of each request, once its answer is ready.
type Observer func(Exchange)

type observers []Observer

// refusalKey finds the Problem of a refused request among its locals.
type refusalKey struct{}

// watch is the outermost handler.
func (o observers) watch(c *fiber.Ctx) error {
	err := c.Next()
	if err == nil {
		o.tell(c, nil)
	}
	return err
}

// tell reports a request whose handlers returned err.
func (o observers) tell(c *fiber.Ctx, err error) {
	if len(o) == 0 {
		return
	}
	e := Exchange{ID: c.Context().ID(), Method: Unrouted, Route: Unrouted, Status: c.Response().StatusCode()}
	if problem, ok := c.Locals(refusalKey{}).(*Problem); ok {
		e.Code = problem.Code
	}
	// For a request that it could not read, Fiber makes up a route from the path.
	if route := c.Route(); len(route.Handlers) > 0 {
		e.Took = time.Since(c.Context().Time())
		if !unrouted(err) {
			e.Method, e.Route = route.Method, route.Path
		}
	}
	for _, observe := range o {
		observe(e)
	}
}

func unrouted(err error) bool {
	if fromFiber, ok := errors.AsType[*fiber.Error](err); ok {
		return fromFiber.Code == http.StatusNotFound || fromFiber.Code == http.StatusMethodNotAllowed
	}
	return errors.Is(err, errCompressed)
}
