// Package assistant is the console's pages on the operator's assistant: grants,
// denials, fronted tools, proposals and traces. It decides nothing itself, and
// shows reader text only as text, with hidden characters spelled out.
package assistant

import (
	"embed"
	"errors"
	"html/template"
	"net/http"
	"strings"

	"github.com/gofiber/fiber/v2"

	"postern/internal/reader"
	"postern/internal/web"
	"postern/moderation/broker"
	"postern/sanitize/escape"
	"postern/ui/console"
)

//go:embed templates/*.html
var templates embed.FS

// listed is the most rows on a page.
const listed = 200

// Queue knows what the queue's cards warn of.
type Queue interface {
	// Warnings returns the sentences that have to stand beside a proposal's Approve.
	Warnings(c *fiber.Ctx, p broker.Proposal) ([]string, error)
}

type section struct {
	con       *console.Console
	pages     *console.Pages
	broker    *broker.Broker
	passwords console.Passwords
	queue     Queue
}

// Mount adds the pages. Moderators decide on proposed replies; the rest is for admins.
func Mount(con *console.Console, b *broker.Broker, passwords console.Passwords, queue Queue) {
	s := &section{con: con, broker: b, passwords: passwords, queue: queue}
	s.pages = con.Pages(templates, template.FuncMap{
		"shown":      func(text reader.Text) string { return escape.Hidden(text.Reveal()) },
		"glimpse":    glimpse,
		"difference": difference,
		"short":      func(hash string) string { return hash[:min(len(hash), 12)] },
		"join":       strings.Join,
		"under":      strings.HasPrefix,
		"status":     func(g broker.Grant) string { return g.Status(con.Now()) },
	})
	route := func(method, path string, access console.Access, handle fiber.Handler) console.Route {
		return console.Route{Method: method, Path: path, Access: access, Handle: handle}
	}
	con.Add(console.Section{
		Nav: []console.NavItem{
			{Label: "Assistant", Path: "/assistant", Access: console.Admin, Icon: "assistant", Order: 150},
			{Label: "Proposals", Path: "/proposals", Access: console.Moderator, Icon: "check", Order: 160, Waiting: s.waiting},
		},
		Routes: []console.Route{
			route(fiber.MethodGet, "/assistant", console.Admin, s.grants),
			route(fiber.MethodPost, "/assistant", console.Admin, s.issue).WithSecret(),
			route(fiber.MethodPost, "/assistant/stop", console.Admin, s.stop),
			route(fiber.MethodPost, "/assistant/resume", console.Admin, s.resume),
			route(fiber.MethodGet, "/assistant/grants/:id", console.Admin, s.grant),
			route(fiber.MethodPost, "/assistant/grants/:id/revoke", console.Admin, s.revoke),
			route(fiber.MethodGet, "/assistant/denials", console.Admin, s.denials),
			route(fiber.MethodGet, "/assistant/tools", console.Admin, s.tools),
			route(fiber.MethodPost, "/assistant/tools", console.Admin, s.accept),
			route(fiber.MethodPost, "/assistant/tools/keep", console.Admin, s.keep),
			route(fiber.MethodGet, "/assistant/trace", console.Admin, s.trace),
			route(fiber.MethodGet, "/proposals", console.Moderator, s.proposals),
			route(fiber.MethodGet, "/proposals/:id", console.Moderator, s.proposal),
			route(fiber.MethodPost, "/proposals/:id/approve", console.Moderator, s.approve),
			route(fiber.MethodPost, "/proposals/:id/reject", console.Moderator, s.reject),
		},
	})
}

// refusal returns err as a Problem if the user can do something about it.
func refusal(err error) (*web.Problem, bool) {
	problem, ok := errors.AsType[*web.Problem](err)
	return problem, ok && problem.Status < http.StatusInternalServerError
}

// conclude ends a form's action at a page, with the notice or the reason why not.
func (s *section) conclude(c *fiber.Ctx, err error, path string, notice console.Notice) error {
	if problem, ok := refusal(err); ok && problem.Status != http.StatusNotFound {
		return s.con.RedirectRefused(c, path, console.Failed(problem.Detail))
	}
	if err != nil {
		return err
	}
	return s.con.Redirect(c, path, notice)
}

func actor(c *fiber.Ctx) string { return console.UserOf(c).Name }

// confirm asks for the password, which an agent that drives the browser does not have.
func (s *section) confirm(c *fiber.Ctx) error {
	return s.passwords.Confirm(c.UserContext(), console.UserOf(c), c.FormValue("password"))
}
