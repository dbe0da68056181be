package console

import (
	"errors"
	"net/http"

	"github.com/gofiber/fiber/v2"

	"postern/internal/web"
)

var (
	errSentBefore = web.Refuse(http.StatusConflict, "sent_before",
		"This form was sent and answered more than an hour ago. Nothing was done a second time.")
	errInterrupted = web.Refuse(http.StatusConflict, "interrupted",
		"This form was sent before, and the server failed before it could answer. It may have been carried out, "+
			"so nothing was done a second time. Open the page afresh and look, before you send it again.")
)

// once runs a form's handler unless the same submit has come before. A repeat waits
// for the first one, on whichever replica that runs, and gets its answer. If the first
// was refused or only previewed, the repeat runs in its own right.
func (con *Console) once(c *fiber.Ctx, route Route) error {
	if _, page := tokenOf(c); page == "" {
		return route.Handle(c)
	}
	sent, err := submitOf(c, route)
	if err != nil {
		return err
	}
	// A flood of strangers must not become a flood of writes. Beyond the limit their
	// forms run unclaimed, and only one that starts a session is noted, afterwards.
	claims := route.Access != Anyone || con.guests.Allow("") == nil
	for ctx := c.UserContext(); ; {
		if claims && !con.runsHere(sent.id) {
			first, err := con.claim(ctx, sent.id)
			if err != nil {
				return err
			}
			if first {
				defer con.beat(ctx, sent.id)()
				return con.run(c, route, sent, true)
			}
		}
		earlier, err := con.await(ctx, sent.id)
		switch {
		case err != nil:
			return err
		case earlier.State != formUnknown:
			return con.repeat(c, sent, earlier)
		case !claims:
			return con.run(c, route, sent, false)
		}
	}
}

// run calls the handler, and notes how it ended. Its answer stands even if that fails.
func (con *Console) run(c *fiber.Ctx, route Route, sent submit, claimed bool) error {
	failure := route.Handle(c)
	var err error
	switch ctx, state := c.UserContext(), stateAfter(c, route, failure); {
	case state == formDone:
		err = con.finish(ctx, sent.id, state, sent.seal(answerOf(c, route)))
	case state == formFailed:
		err = con.finish(ctx, sent.id, state, []byte{})
	case claimed:
		err = con.release(ctx, sent.id)
	}
	if err != nil {
		con.Log.Error("cannot note a form's answer", "route", route.Path, "error", err)
	}
	return failure
}

type refusedKey struct{}

// RedirectRefused is Redirect for a form that was stopped by something that may pass, such
// as a server that is down. The answer is not kept, so the same form can be sent again.
func (con *Console) RedirectRefused(c *fiber.Ctx, path string, notices ...Notice) error {
	c.Locals(refusedKey{}, true)
	return con.Redirect(c, path, notices...)
}

// stateAfter reads from a handler's answer whether it acted. It is formUnknown if it did not.
func stateAfter(c *fiber.Ctx, route Route, failure error) formState {
	status := c.Response().StatusCode()
	if problem, ok := errors.AsType[*web.Problem](failure); ok {
		status = problem.Status
	} else if failure != nil {
		status = http.StatusInternalServerError
	}
	switch {
	case c.Locals(refusedKey{}) != nil:
		return formUnknown
	case route.Access == Anyone && (failure != nil || answerOf(c, route).starts() == ""):
		return formUnknown // a stranger leaves nothing behind
	case route.Access == Anyone, status == http.StatusSeeOther, status == http.StatusOK && route.ShowsSecret:
		return formDone
	case status >= http.StatusInternalServerError:
		return formFailed
	}
	return formUnknown
}

func (con *Console) repeat(c *fiber.Ctx, sent submit, earlier sentForm) error {
	if first, kept := sent.open(earlier.Answer); kept {
		return con.replay(c, first)
	}
	if earlier.State == formDone {
		return errSentBefore
	}
	return con.giveBack(c, errInterrupted)
}

// firstAnswer finds the answer for a repeat that the guard refuses, as it does when the
// first submit itself changed the session or the role. A page is given only to the
// session that it started, and nothing is given to a later session.
func (con *Console) firstAnswer(c *fiber.Ctx, route Route) (first answer, ok bool, err error) {
	sent, err := submitOf(c, route)
	if err != nil {
		return first, false, err
	}
	earlier, err := con.await(c.UserContext(), sent.id)
	if err != nil {
		return first, false, err
	}
	first, ok = sent.open(earlier.Answer)
	session := SessionToken(c)
	if session != "" && session == first.starts() {
		return first, ok, nil
	}
	return first, ok && first.Location != "" && (session == "" || genuine(c)), nil
}
