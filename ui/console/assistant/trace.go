package assistant

import (
	"fmt"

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

func (s *section) trace(c *fiber.Ctx) error {
	if c.Query("hash") == "" {
		return s.pages.Render(c, "trace", "Trace", broker.Trace{})
	}
	trace, err := s.broker.Trace(c.UserContext(), c.Query("hash"))
	if problem, ok := refusal(err); ok {
		problem.Head(c)
		return s.pages.Render(c, "trace", "Trace", broker.Trace{}, console.Failed(problem.Detail))
	}
	if err != nil {
		return err
	}
	return s.pages.Render(c, "trace", "Trace", trace)
}

func (s *section) purge(c *fiber.Ctx) error {
	trace, err := s.broker.Trace(c.UserContext(), c.FormValue("hash"))
	if err != nil {
		return err
	}
	var purged broker.Purged
	if err = s.confirm(c); err == nil {
		purged, err = s.broker.Purge(c.UserContext(), actor(c), trace.Hash)
	}
	return s.conclude(c, err, "/assistant/trace?hash="+trace.Hash, console.Done(fmt.Sprintf("Purged: %s erased and %s revoked.",
		console.Plural(purged.Submissions, "submission"), console.Plural(purged.Grants, "grant"))))
}
