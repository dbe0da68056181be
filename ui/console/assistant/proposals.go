package assistant

import (
	"cmp"
	"slices"

	"github.com/gofiber/fiber/v2"

	"postern/internal/reader"
	"postern/moderation"
	"postern/moderation/broker"
	"postern/sanitize/escape"
	"postern/ui/console"
)

// mayDecide lets moderators answer on their own sites. The operator's other tools are for admins.
func mayDecide(c *fiber.Ctx, p broker.Proposal) bool {
	user := console.UserOf(c)
	return user.Admin() || p.IsReply() && user.May(p.Site)
}

// waiting counts the proposals that mayDecide lets the user decide on.
func (s *section) waiting(c *fiber.Ctx) (int, error) {
	return s.broker.CountWaiting(c.UserContext(), s.con.SitesOf(c).Names(), !console.UserOf(c).Admin())
}

// glimpse returns the start of a text, for a list.
func glimpse(text reader.Text) string { return console.Shorten(escape.Hidden(text.Reveal()), 100) }

// back returns the page that a card's form names, or else the given one.
func back(c *fiber.Ctx, otherwise string) string {
	return console.ReturnPath(cmp.Or(c.FormValue("back"), otherwise))
}

func (s *section) proposals(c *fiber.Ctx) error {
	proposals, err := s.broker.Proposals(c.UserContext(), s.con.SitesOf(c).Names(), listed)
	if err != nil {
		return err
	}
	return s.pages.Render(c, "proposals", "Proposals", slices.DeleteFunc(proposals, func(p broker.Proposal) bool { return !mayDecide(c, p) }))
}

// named returns the proposal in the path, if it is the user's to decide.
func (s *section) named(c *fiber.Ctx) (broker.Proposal, error) {
	p, err := s.broker.Proposal(c.UserContext(), c.Params("id"))
	if err == nil && !mayDecide(c, p) {
		return broker.Proposal{}, broker.ErrNoProposal
	}
	return p, err
}

func (s *section) proposal(c *fiber.Ctx) error {
	p, err := s.named(c)
	if err != nil {
		return err
	}
	view := struct {
		broker.Proposal
		Sources  []broker.Source
		Warnings []string
	}{Proposal: p}
	if view.Sources, err = s.broker.Sources(c.UserContext(), p); err != nil {
		return err
	}
	if p.Waiting() {
		if view.Warnings, err = s.queue.Warnings(c, p); err != nil {
			return err
		}
	}
	return s.pages.Render(c, "proposal", "Proposal", view)
}

func (s *section) approve(c *fiber.Ctx) error {
	p, err := s.named(c)
	if err != nil {
		return err
	}
	state, err := s.broker.Approve(c.UserContext(), actor(c), p.ID, c.FormValue("digest"))
	notice := console.Done("Approved and carried out.")
	switch {
	case p.Post != nil && p.Post.State == moderation.Pending:
		notice = console.Done("Published the post and the assistant’s reply.")
	case p.IsReply():
		notice = console.Done("Published the assistant’s reply.")
	case state == broker.Failed:
		notice = console.Failed("The tool ran and reported an error. It will not be called again.")
	case state == broker.Unknown:
		notice = console.Warning("The call was sent, but no answer came. It will not be sent again; check at the other end.")
	}
	return s.conclude(c, err, back(c, "/proposals/"+p.ID), notice)
}

func (s *section) reject(c *fiber.Ctx) error {
	p, err := s.named(c)
	if err != nil {
		return err
	}
	return s.conclude(c, s.broker.Reject(c.UserContext(), actor(c), p.ID), back(c, "/proposals"),
		console.Done("Rejected the assistant’s proposal. Nothing was sent or published."))
}
