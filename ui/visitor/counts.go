package visitor

import (
	"net/http"

	"github.com/gofiber/fiber/v2"

	"postern/intake/page"
	"postern/internal/reader"
	"postern/internal/web"
)

const maxCounts = 100

var errCounts = web.Refuse(http.StatusBadRequest, "invalid_page", "Name from 1 to 100 pages, each with its own page= parameter.")

// counts answers GET /counts with numbers alone, in the order asked. What is
// not a page's address has no comments, so one bad link spoils no index.
func (p *Pages) counts(c *fiber.Ctx) error {
	s, ok := p.Sites.Lookup(c.Query("site"))
	if !ok {
		return errSite
	}
	c.Set(fiber.HeaderVary, fiber.HeaderOrigin)
	if origin := c.Get(fiber.HeaderOrigin); s.Allows(origin) {
		c.Set(fiber.HeaderAccessControlAllowOrigin, origin)
	}
	asked := c.Context().QueryArgs().PeekMulti("page")
	if len(asked) == 0 || len(asked) > maxCounts {
		return errCounts
	}
	if err := p.spend(c, p.guards.threads, countsCost(len(asked))); err != nil {
		return err
	}
	return p.Reading.Run(c.UserContext(), p.Proxies.Client(c), func() error {
		pages := make([]reader.Text, len(asked))
		for i, address := range asked {
			pages[i], _ = page.Parse(string(address), s.PageKeys)
		}
		counts, err := p.Store.Counts(c.UserContext(), s.Name, pages)
		if err != nil {
			return err
		}
		c.Set(fiber.HeaderCacheControl, "no-cache")
		return c.JSON(fiber.Map{"counts": counts})
	})
}
