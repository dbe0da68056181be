package intake

import (
	"errors"
	"slices"

	"github.com/gofiber/fiber/v2"

	"postern/internal/site"
	"postern/internal/web"
	"postern/moderation"
)

// Pages answers a browser's form.
type Pages interface {
	// Accepted sends the browser on to its receipt.
	Accepted(c *fiber.Ctx, draft Draft, receipt moderation.Receipt) error
	// Refused shows the form again, with the draft and the reason.
	Refused(c *fiber.Ctx, draft Draft, problem *web.Problem) error
}

// Mount adds POST /submit.
func (g *Gate) Mount(app fiber.Router) {
	app.Post("/submit", g.submit)
	app.Options("/submit", g.preflight)
}

func (g *Gate) submit(c *fiber.Ctx) error {
	origin := c.Get(fiber.HeaderOrigin)
	if !g.allowOrigin(c, origin) {
		return g.count(g.Sites.Default(), errOrigin)
	}
	from := g.senderOf(c)
	flooding := g.guard(from)
	if flooding != nil && web.WantsJSON(c) { // only a browser's body is worth reading, for its draft
		return g.count(g.Sites.Default(), flooding).Send(c)
	}
	draft, err := decode(c.Get(fiber.HeaderContentType), c.BodyRaw())
	if problem, ok := errors.AsType[*web.Problem](err); ok {
		return g.count(g.Sites.Default(), problem)
	}
	s, ok := g.Sites.Lookup(draft.Site)
	if !ok {
		return g.answer(c, draft, outcome{refusal: g.count(g.Sites.Default(), errSite)})
	}
	if origin != "" && !s.Allows(origin) && !g.Base.Owns(origin) {
		return g.count(s, errOrigin)
	}
	result := outcome{refusal: flooding}
	if flooding == nil {
		result = g.accept(c.UserContext(), s, from, draft)
	}
	if result.refusal != nil && !from.trial {
		g.Store.CountRefusal(s.Name, result.refusal.Code)
	}
	return g.answer(c, draft, result)
}

func (g *Gate) count(s *site.Site, refusal *web.Problem) *web.Problem {
	g.Store.CountRefusal(s.Name, refusal.Code)
	return refusal
}

func (g *Gate) answer(c *fiber.Ctx, draft Draft, result outcome) error {
	switch json := web.WantsJSON(c); {
	case json && result.refusal != nil:
		return result.refusal.Send(c)
	case json:
		return c.Status(fiber.StatusAccepted).JSON(struct {
			Receipt moderation.Receipt `json:"receipt"`
			Status  string             `json:"status"`
		}{result.receipt, "pending"})
	case result.refusal != nil:
		return g.Pages.Refused(c, draft, result.refusal)
	default:
		return g.Pages.Accepted(c, draft, result.receipt)
	}
}

func (g *Gate) preflight(c *fiber.Ctx) error {
	if !g.allowOrigin(c, c.Get(fiber.HeaderOrigin)) {
		return errOrigin
	}
	c.Set(fiber.HeaderAccessControlAllowMethods, fiber.MethodPost)
	c.Set(fiber.HeaderAccessControlAllowHeaders, fiber.HeaderContentType)
	c.Set(fiber.HeaderAccessControlMaxAge, "7200")
	return c.SendStatus(fiber.StatusNoContent)
}

// allowOrigin reports whether any site lists the origin, and if so lets its
// scripts read the answer. Programs send no origin, and are allowed.
func (g *Gate) allowOrigin(c *fiber.Ctx, origin string) bool {
	if origin == "" || g.Base.Owns(origin) {
		return true
	}
	if !slices.ContainsFunc(g.Sites, func(s *site.Site) bool { return s.Allows(origin) }) {
		return false
	}
	c.Set(fiber.HeaderVary, fiber.HeaderOrigin)
	c.Set(fiber.HeaderAccessControlAllowOrigin, origin)
	c.Set(fiber.HeaderAccessControlExposeHeaders, fiber.HeaderRetryAfter)
	return true
}
