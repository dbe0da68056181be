package assistant

import (
	"github.com/gofiber/fiber/v2"

	"postern/moderation/broker"
	"postern/ui/console"
	"postern/ui/console/diff"
)

// difference marks what a server has changed in a pinned tool.
func difference(pin broker.Pin) []diff.Piece {
	return diff.Words(pin.Pinned.Readable(), pin.Changed.Readable())
}

func (s *section) tools(c *fiber.Ctx) error {
	pins, err := s.broker.Pins(c.UserContext())
	if err != nil {
		return err
	}
	return s.pages.Render(c, "tools", "Fronted tools", pins)
}

func (s *section) accept(c *fiber.Ctx) error {
	err := s.confirm(c)
	if err == nil {
		err = s.broker.Accept(c.UserContext(), actor(c), c.FormValue("hash"))
	}
	return s.conclude(c, err, "/assistant/tools", console.Done("The new definition is pinned, and the tool is enabled."))
}

func (s *section) keep(c *fiber.Ctx) error {
	err := s.confirm(c)
	if err == nil {
		err = s.broker.Keep(c.UserContext(), actor(c), c.FormValue("hash"))
	}
	return s.conclude(c, err, "/assistant/tools",
		console.Done("The pinned definition stays, and the tool is enabled. If the server still offers another, the next call disables it again."))
}
