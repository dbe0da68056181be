// Package people is the console's pages about the staff: signing in, one's own
// account, users and invitations, where they are alerted, and the audit log of
// what they did. It shows no reader text, and no GET of it changes anything.
package people

import (
	"embed"
	"errors"
	"html/template"
	"net/http"
	"strings"

	"github.com/gofiber/fiber/v2"

	"postern/internal/account"
	"postern/internal/db"
	"postern/internal/notify"
	"postern/internal/web"
	"postern/ui/console"
)

//go:embed templates/*.html
var templates embed.FS

// Options are what the pages need.
type Options struct {
	Accounts *account.Store
	Alerts   *notify.Dispatcher
	Audit    db.Querier
	Proxies  web.Proxies
}

type section struct {
	Options
	con   *console.Console
	pages *console.Pages
}

// Mount adds the pages to the console.
func Mount(con *console.Console, options Options) {
	s := &section{options, con, con.Pages(templates, template.FuncMap{"join": strings.Join, "span": console.Span})}
	get := func(path string, access console.Access, handle fiber.Handler) console.Route {
		return console.Route{Method: http.MethodGet, Path: path, Access: access, Handle: handle}
	}
	post := func(path string, access console.Access, handle fiber.Handler) console.Route {
		return console.Route{Method: http.MethodPost, Path: path, Access: access, Handle: handle}
	}
	con.Add(console.Section{
		Nav: []console.NavItem{
			{Label: "Users", Path: "/users", Access: console.Admin, Icon: "people", Order: 210},
			{Label: "Alerts", Path: "/alerts", Access: console.Admin, Icon: "bell", Order: 220},
			{Label: "Audit log", Path: "/audit", Access: console.Admin, Icon: "log", Order: 230},
		},
		Routes: []console.Route{
			get("/sign-in", console.Anyone, s.signInPage),
			post("/sign-in", console.Anyone, form(s.signIn, s.signInPage)),
			get("/sign-in/code", console.Anyone, s.codePage),
			post("/sign-in/code", console.Anyone, form(s.secondFactor, s.codePage)),
			get(setupPath, console.Anyone, s.joinPage),
			post(setupPath, console.Anyone, form(s.join, s.joinPage)),
			get(joinPath, console.Anyone, s.joinPage),
			post(joinPath, console.Anyone, form(s.join, s.joinPage)),
			post("/sign-out", console.Moderator, s.signOut),

			get("/account", console.Moderator, s.accountPage),
			post("/account/display-name", console.Moderator, form(s.renameSelf, s.accountPage)).WithDraft("Rename"),
			post("/account/password", console.Moderator, form(s.confirmed(s.changePassword), s.accountPage)),
			post("/account/sign-out", console.Moderator, s.signOutEverywhere),
			get("/account/two-step", console.Moderator, s.enrolPage),
			post("/account/two-step", console.Moderator, form(s.confirmed(s.enrol), s.enrolPage)).WithSecret(),
			post("/account/two-step/off", console.Moderator, form(s.confirmed(s.unenrol), s.accountPage)),
			post("/account/recovery-codes", console.Moderator, form(s.confirmed(s.renewCodes), s.accountPage)).WithSecret(),

			get("/users", console.Admin, s.usersPage),
			post("/users/invite", console.Admin, form(s.confirmed(s.invite), s.usersPage)).WithSecret(),
			post("/users/withdraw", console.Admin, form(s.withdraw, s.usersPage)),
			get("/users/edit", console.Admin, s.userPage),
			post("/users/display-name", console.Admin, form(s.renameUser, s.userPage)).WithDraft("Rename"),
			post("/users/rights", console.Admin, form(s.confirmed(s.setRights), s.userPage)),
			post("/users/sign-out", console.Admin, s.signOutUser),
			post("/users/two-step/off", console.Admin, form(s.confirmed(s.resetTOTP), s.userPage)),
			post("/users/remove", console.Admin, form(s.confirmed(s.remove), s.userPage)),

			get("/alerts", console.Admin, s.alertsPage),
			post("/alerts/test", console.Admin, s.testAlerts),
			get("/audit", console.Admin, s.auditPage),
		},
	})
}

type refusalKey struct{}

// form runs an action. If that is refused, it shows the page again with the reason.
func form(action, page fiber.Handler) fiber.Handler {
	return func(c *fiber.Ctx) error {
		err := action(c)
		if problem, refused := errors.AsType[*web.Problem](err); refused {
			return refuse(c, problem, page)
		}
		return err
	}
}

// refuse shows a page with the reason for a refusal.
func refuse(c *fiber.Ctx, problem *web.Problem, page fiber.Handler) error {
	problem.Head(c)
	reason := problem.Detail
	if problem.RetryAfter > 0 {
		reason = "Too many tries. Try again in " + console.Plural((problem.Seconds()+59)/60, "minute") + "."
	}
	c.Locals(refusalKey{}, []console.Notice{console.Failed(reason)})
	return page(c)
}

func (s *section) render(c *fiber.Ctx, name, title string, data any) error {
	refusal, _ := c.Locals(refusalKey{}).([]console.Notice)
	return s.pages.Render(c, name, title, data, refusal...)
}

// confirmed runs an action only if the form holds the user's password, so that an
// open browser, or an agent driving one, is not enough to change who has access.
func (s *section) confirmed(action fiber.Handler) fiber.Handler {
	return func(c *fiber.Ctx) error {
		if err := s.Accounts.Confirm(c.UserContext(), console.UserOf(c), posted(c, "password")); err != nil {
			return err
		}
		return action(c)
	}
}

// posted returns a field of the form's body. Secrets are never taken from the
// address, which proxies log.
func posted(c *fiber.Ctx, field string) string { return string(c.Request().PostArgs().Peek(field)) }

var errPasswordsDiffer = web.Refuse(http.StatusUnprocessableEntity, "passwords_differ", "The two passwords differ.")

// newPassword returns a field that the form may have had typed twice.
func newPassword(c *fiber.Ctx, field string) (string, error) {
	if c.Request().PostArgs().Has("again") && posted(c, "again") != posted(c, field) {
		return "", errPasswordsDiffer
	}
	return posted(c, field), nil
}
