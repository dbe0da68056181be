package people

import (
	"net/http"
	"slices"

	"github.com/gofiber/fiber/v2"

	"postern/internal/account"
	"postern/internal/web"
	"postern/ui/console"
)

var errUnknownSite = web.Refuse(http.StatusUnprocessableEntity, "unknown_site", "One of those sites is not in the settings.")

// rightsForm is the state of the role and site fields.
type rightsForm struct {
	Admin bool
	Sites []siteChoice
}

type siteChoice struct {
	Name   string
	Chosen bool
}

// siteNames includes the held sites that have left the settings. Without them,
// saving the form unchanged could lift a moderator's limit.
func (s *section) siteNames(held account.Rights) []string {
	return slices.Compact(slices.Sorted(slices.Values(append(s.con.Sites.Names(), held.Sites...))))
}

// rightsForm shows the held rights, or those just sent if they were refused.
func (s *section) rightsForm(c *fiber.Ctx, held account.Rights) rightsForm {
	shown := held
	if sent, err := s.postedRights(c, held); err == nil && sent.Role != "" {
		shown = sent
	}
	fields := rightsForm{Admin: shown.Role == account.Admin}
	if names := s.siteNames(held); len(names) > 1 || len(held.Sites) > 0 {
		for _, name := range names {
			fields.Sites = append(fields.Sites, siteChoice{name, slices.Contains(shown.Sites, name)})
		}
	}
	return fields
}

func (s *section) postedRights(c *fiber.Ctx, held account.Rights) (account.Rights, error) {
	rights := account.Rights{Role: account.Role(posted(c, "role"))}
	for _, name := range c.Request().PostArgs().PeekMulti("site") {
		if !slices.Contains(s.siteNames(held), string(name)) {
			return rights, errUnknownSite
		}
		rights.Sites = append(rights.Sites, string(name))
	}
	return rights, nil
}

func (s *section) usersPage(c *fiber.Ctx) error {
	users, err := s.Accounts.List(c.UserContext())
	if err != nil {
		return err
	}
	invitations, err := s.Accounts.Invitations(c.UserContext())
	if err != nil {
		return err
	}
	return s.render(c, "users", "Users", struct {
		Users       []account.User
		Invitations []account.Invitation
		Form        rightsForm
	}{users, invitations, s.rightsForm(c, account.Rights{})})
}

func (s *section) invite(c *fiber.Ctx) error {
	rights, err := s.postedRights(c, account.Rights{})
	if err != nil {
		return err
	}
	token, err := s.Accounts.Invite(c.UserContext(), console.UserOf(c), rights)
	if err != nil {
		return err
	}
	return s.render(c, "invitation", "Invitation", struct {
		Link, Lifetime string
		Rights         account.Rights
	}{link(s.con.Base, joinPath, token), console.Span(account.InvitationLifetime), rights})
}

func (s *section) withdraw(c *fiber.Ctx) error {
	return s.backToUsers(c, s.Accounts.Withdraw(c.UserContext(), console.UserOf(c).Name, posted(c, "id")), "The invitation is withdrawn.")
}

// chosen returns the user whom the request is about.
func (s *section) chosen(c *fiber.Ctx) (account.User, error) {
	return s.Accounts.Find(c.UserContext(), c.FormValue("name"))
}

func (s *section) userPage(c *fiber.Ctx) error {
	user, err := s.chosen(c)
	if err != nil {
		return err
	}
	sessions, err := s.Accounts.Sessions(c.UserContext(), user)
	if err != nil {
		return err
	}
	return s.render(c, "user", user.Name, struct {
		account.User
		Sessions  int
		Form      rightsForm
		TypedName string
	}{user, sessions, s.rightsForm(c, user.Rights()), typedDisplayName(c, user)})
}

func (s *section) renameUser(c *fiber.Ctx) error {
	name := c.FormValue("name")
	shown, err := s.Accounts.SetDisplayName(c.UserContext(), console.UserOf(c).Name, name, posted(c, "display_name"))
	return s.backToUsers(c, err, name+" now replies as "+shown+".")
}

func (s *section) setRights(c *fiber.Ctx) error {
	user, err := s.chosen(c)
	if err != nil {
		return err
	}
	rights, err := s.postedRights(c, user.Rights())
	if err != nil {
		return err
	}
	me := console.UserOf(c)
	err = s.Accounts.SetRights(c.UserContext(), me.Name, user.Name, rights)
	if err == nil && user.ID == me.ID {
		return s.con.Redirect(c, "/account", console.Done("You are now "+rights.String()+"."))
	}
	return s.backToUsers(c, err, user.Name+" is now "+rights.String()+".")
}

func (s *section) signOutUser(c *fiber.Ctx) error {
	name := c.FormValue("name")
	return s.backToUsers(c, s.Accounts.SignOutEverywhere(c.UserContext(), console.UserOf(c).Name, name), name+" is signed out everywhere.")
}

func (s *section) resetTOTP(c *fiber.Ctx) error {
	name := c.FormValue("name")
	err := s.Accounts.DisableTOTP(c.UserContext(), console.UserOf(c).Name, name, console.SessionToken(c))
	return s.backToUsers(c, err, name+" now signs in with the password alone.")
}

func (s *section) remove(c *fiber.Ctx) error {
	name := c.FormValue("name")
	return s.backToUsers(c, s.Accounts.Remove(c.UserContext(), console.UserOf(c).Name, name), name+" is removed.")
}

func (s *section) backToUsers(c *fiber.Ctx, err error, notice string) error {
	if err != nil {
		return err
	}
	return s.con.Redirect(c, "/users", console.Done(notice))
}
