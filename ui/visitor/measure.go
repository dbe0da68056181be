package visitor

import (
	"github.com/gofiber/fiber/v2"

	"postern/intake"
	"postern/internal/web"
	"postern/sanitize"
)

// measure answers POST /measure, for the form's counter. It keeps nothing, runs
// no detector, and tells only what posting the text would tell.
func (p *Pages) measure(c *fiber.Ctx) error {
	if web.TooManyFields(c.BodyRaw()) {
		return web.ErrMalformed
	}
	fields := c.Request().PostArgs()
	s, ok := p.Sites.Lookup(string(fields.Peek("site")))
	if !ok {
		return errSite
	}
	text, limits := fields.Peek("text"), intake.TextLimits(s)
	if len(text) > limits.MaxBytes {
		return fiber.ErrRequestEntityTooLarge
	}
	if err := p.spend(c, p.guards.measures, measureCost(len(text))); err != nil {
		return err
	}
	return p.Computing.Run(c.UserContext(), p.Proxies.Client(c), func() error {
		c.Set(fiber.HeaderCacheControl, "no-store")
		return c.JSON(measurementOf(string(text), limits))
	})
}

// measurement is the answer of /measure.
type measurement struct {
	Chars int    `json:"chars"`
	Links int    `json:"links"`
	Code  string `json:"code,omitempty"`
}

func measurementOf(text string, limits sanitize.Limits) measurement {
	cleaned, err := sanitize.Clean(text, limits)
	measured := measurement{Chars: cleaned.Chars, Links: cleaned.Links}
	if err != nil {
		measured.Code = err.Error()
	}
	return measured
}
