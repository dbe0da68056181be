package people

import (
	"errors"
	"html/template"
	"net/http"
	"net/url"
	"time"

	"github.com/gofiber/fiber/v2"

	"postern/internal/account"
	"postern/internal/web"
	"postern/ui/console"
)

const (
	setupPath = "/setup"
	joinPath  = "/join"

	browserCookie     = "postern_browser"
	browserCookieLife = 365 * 24 * time.Hour
)

// SetupLink returns the address at which a token makes the first admin.
func SetupLink(base web.Base, token string) string { return link(base, setupPath, token) }

func link(base web.Base, path, token string) string {
	return base.URL(console.Root + path + "?token=" + token)
}

// next is where to go once signed in.
func next(c *fiber.Ctx) string { return console.ReturnPath(c.FormValue("next")) }

func (s *section) signInPage(c *fiber.Ctx) error {
	if console.UserOf(c).ID != "" && c.Method() != fiber.MethodPost {
		return s.con.Redirect(c, next(c))
	}
	hasAdmin, err := s.Accounts.HasAdmin(c.UserContext())
	if err != nil {
		return err
	}
	held, err := s.con.Held(c)
	if err != nil {
		return err
	}
	var name string
	if c.Request().PostArgs().Has("password") { // in another form, "name" is not who signs in
		name = posted(c, "name")
	}
	return s.render(c, "sign-in", "Sign in", struct {
		Name, Next string
		HasAdmin   bool
		Held       template.HTML
	}{name, next(c), hasAdmin, held})
}

func (s *section) signIn(c *fiber.Ctx) error {
	login, err := s.Accounts.SignIn(c.UserContext(), account.Attempt{
		Name: posted(c, "name"), Password: posted(c, "password"), From: s.Proxies.Client(c), Browser: c.Cookies(browserCookie),
	})
	if err != nil {
		return err
	}
	return s.enter(c, login)
}

// enter gives the browser a login in place of any that it had.
func (s *section) enter(c *fiber.Ctx, login account.Login, notices ...console.Notice) error {
	if old := console.SessionToken(c); old != "" {
		if err := s.Accounts.SignOut(c.UserContext(), old); err != nil {
			return err
		}
	}
	s.con.StartSession(c, login.Token)
	if !login.NeedsCode {
		s.con.SetCookie(c, browserCookie, login.Browser, browserCookieLife)
	}
	if console.Holds(c) { // a redirect would drop the draft
		return s.con.ResumeHeld(c, notices...)
	}
	if login.NeedsCode {
		return s.con.Redirect(c, "/sign-in/code?next="+url.QueryEscape(next(c)))
	}
	return s.con.Redirect(c, next(c), notices...)
}

func (s *section) codePage(c *fiber.Ctx) error {
	if console.UserOf(c).ID != "" {
		return s.con.Redirect(c, next(c))
	}
	held, err := s.con.Held(c)
	if err != nil {
		return err
	}
	return s.render(c, "code", "Enter your code", struct {
		Next string
		Held template.HTML
	}{next(c), held})
}

var errCodeTooLate = web.Refuse(http.StatusUnauthorized, "signed_out", "That took too long. Start again with your password.")

func (s *section) secondFactor(c *fiber.Ctx) error {
	login, err := s.Accounts.SecondFactor(c.UserContext(), c.Cookies(console.SessionCookie), posted(c, "code"))
	if errors.Is(err, account.ErrNoSession) {
		return refuse(c, errCodeTooLate, s.signInPage)
	}
	if err != nil {
		return err
	}
	if login.Recovered {
		return s.enter(c, login, console.Warning("That recovery code is now spent. If you have lost your app, set up two-step sign-in again under your account."))
	}
	return s.enter(c, login)
}

func (s *section) signOut(c *fiber.Ctx) error {
	return s.leave(c, s.Accounts.SignOut(c.UserContext(), console.SessionToken(c)), "You are signed out.")
}

func (s *section) signOutEverywhere(c *fiber.Ctx) error {
	name := console.UserOf(c).Name
	return s.leave(c, s.Accounts.SignOutEverywhere(c.UserContext(), name, name), "You are signed out everywhere.")
}

func (s *section) leave(c *fiber.Ctx, err error, notice string) error {
	if err != nil {
		return err
	}
	s.con.EndSession(c)
	return s.con.Redirect(c, "/sign-in", console.Done(notice))
}

// joinPage serves both invitations and the link for the first admin.
func (s *section) joinPage(c *fiber.Ctx) error {
	token := c.FormValue("token")
	invitation, err := s.Accounts.Invitation(c.UserContext(), token)
	if err != nil {
		return err
	}
	title, action := "Create your account", joinPath
	if invitation.Inviter == "" {
		title, action = "Create the first admin", setupPath
	}
	return s.render(c, "join", title, struct {
		account.Invitation
		Action, Token, Name, DisplayName string
	}{invitation, action, token, posted(c, "name"), posted(c, "display_name")})
}

func (s *section) join(c *fiber.Ctx) error {
	password, err := newPassword(c, "password")
	if err != nil {
		return err
	}
	signup := account.Signup{Name: posted(c, "name"), DisplayName: posted(c, "display_name"), Password: password}
	login, err := s.Accounts.Join(c.UserContext(), c.FormValue("token"), signup)
	if err != nil {
		return err
	}
	return s.enter(c, login, console.Done("Your account is ready."))
}
