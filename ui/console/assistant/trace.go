package assistant

import (
	"errors"

	"github.com/gofiber/fiber/v2"

	"postern/moderation/broker"
	"postern/ui/console"
)

func (s *section) denials(c *fiber.Ctx) error {
	calls, err := s.broker.Denials(c.UserContext(), listed)
	if err != nil {
		return err
	}
	return s.pages.Render(c, "denials", "Denials", calls)
}

// tracePage is the data of templates/trace.html.
type tracePage struct {
	broker.Trace
	Asked     string
	Ambiguous *broker.AmbiguousError
	Nothing   string // why there is no trace
}

func (s *section) trace(c *fiber.Ctx) error {
	page := tracePage{Asked: c.Query("hash")}
	if page.Asked == "" {
		return s.pages.Render(c, "trace", "Trace", page)
	}
	var err error
	page.Trace, err = s.broker.Trace(c.UserContext(), page.Asked)
	page.Ambiguous, _ = errors.AsType[*broker.AmbiguousError](err)
	switch {
	case errors.Is(err, broker.ErrName):
		broker.ErrName.Head(c)
		return s.pages.Render(c, "trace", "Trace", tracePage{}, console.Failed(broker.ErrName.Detail))
	case errors.Is(err, broker.ErrUntraced):
		page.Nothing = broker.ErrUntraced.Detail
	case err != nil && page.Ambiguous == nil:
		return err
	}
	return s.pages.Render(c, "trace", "Trace", page)
}
