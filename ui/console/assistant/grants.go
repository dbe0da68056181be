package assistant

import (
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/gofiber/fiber/v2"

	"postern/internal/web"
	"postern/moderation/broker"
	"postern/moderation/broker/agent"
	"postern/moderation/broker/policy"
	"postern/ui/console"
)

var errMinutes = web.Refuse(http.StatusUnprocessableEntity, "invalid_ttl", "The lifetime must be a whole number of minutes.")

// grantForm is what the admin typed, but for the password.
type grantForm struct{ Task, Site, Submission, Minutes string }

func readGrantForm(c *fiber.Ctx) grantForm {
	field := func(name string) string { return strings.TrimSpace(c.FormValue(name)) }
	return grantForm{field("task"), field("site"), field("submission"), field("minutes")}
}

func (f grantForm) request() (broker.Request, error) {
	request := broker.Request{Task: f.Task, Site: f.Site, Submission: f.Submission}
	if f.Minutes == "" {
		return request, nil
	}
	minutes, err := strconv.ParseUint(f.Minutes, 10, 24)
	if err != nil {
		return request, errMinutes
	}
	request.TTL = new(time.Duration(minutes) * time.Minute)
	return request, nil
}

func (s *section) grants(c *fiber.Ctx) error { return s.showGrants(c, grantForm{Task: "triage"}) }

func (s *section) showGrants(c *fiber.Ctx, form grantForm, notices ...console.Notice) error {
	grants, err := s.broker.Grants(c.UserContext(), listed)
	if err != nil {
		return err
	}
	stopped, err := s.broker.Stopped(c.UserContext())
	if err != nil {
		return err
	}
	return s.pages.Render(c, "grants", "Assistant", struct {
		Form    grantForm
		Tasks   []policy.Task
		Sites   []string
		Grants  []broker.Grant
		Stopped bool
	}{form, s.broker.Tasks(), s.con.Sites.Names(), grants, stopped}, notices...)
}

func (s *section) issue(c *fiber.Ctx) error {
	var issued struct {
		Grant           broker.Grant
		Token, Endpoint string
	}
	form := readGrantForm(c)
	request, err := form.request()
	if err == nil {
		err = s.confirm(c)
	}
	if err == nil {
		issued.Grant, issued.Token, err = s.broker.Issue(c.UserContext(), actor(c), request)
	}
	if problem, ok := refusal(err); ok {
		problem.Head(c)
		return s.showGrants(c, form, console.Failed(problem.Detail))
	}
	if err != nil {
		return err
	}
	issued.Endpoint = s.con.Base.URL(agent.Path)
	return s.pages.Render(c, "token", "New grant", issued)
}

func (s *section) grant(c *fiber.Ctx) error {
	history, err := s.broker.History(c.UserContext(), c.Params("id"))
	if err != nil {
		return err
	}
	return s.pages.Render(c, "grant", "Grant", history)
}

func (s *section) revoke(c *fiber.Ctx) error {
	err := s.broker.Revoke(c.UserContext(), actor(c), c.Params("id"))
	return s.conclude(c, err, "/assistant", console.Done("The grant is revoked, and its waiting proposals are void."))
}

func (s *section) stop(c *fiber.Ctx) error {
	err := s.broker.Stop(c.UserContext(), actor(c))
	return s.conclude(c, err, "/assistant", console.Done("Every grant is revoked, and every waiting proposal is void."))
}

func (s *section) resume(c *fiber.Ctx) error {
	err := s.confirm(c)
	if err == nil {
		err = s.broker.Resume(c.UserContext(), actor(c))
	}
	return s.conclude(c, err, "/assistant", console.Done("New grants can be issued."))
}
