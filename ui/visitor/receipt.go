package visitor

import (
	"errors"
	"slices"
	"strconv"

	"github.com/gofiber/fiber/v2"

	"postern/intake"
	"postern/internal/reader"
	"postern/internal/site"
	"postern/internal/web"
	"postern/moderation"
)

// receiptPage fills the template "receipt".
type receiptPage struct {
	frame
	Token      moderation.Receipt
	Status     string
	Name, Text reader.Text
	Links      int
	Withdraw   string
}

// postedFrom returns the site's origin that the owner's own form was on, if any.
func postedFrom(c *fiber.Ctx, s *site.Site) string {
	if at := slices.Index(s.Origins, c.Get(fiber.HeaderOrigin)); at >= 0 {
		return s.Origins[at]
	}
	return ""
}

// returnTo reads the origin that receiptLink wrote as a position in the site's list.
func returnTo(c *fiber.Ctx, s *site.Site) string {
	if at := c.QueryInt("back", -1); at >= 0 && at < len(s.Origins) {
		return s.Origins[at]
	}
	return ""
}

func receiptLink(v view, token moderation.Receipt, action, origin string) string {
	query := v.query()
	if at := slices.Index(v.site.Origins, origin); at >= 0 {
		query.Set("back", strconv.Itoa(at))
	}
	return "/receipt/" + string(token) + action + "?" + query.Encode()
}

// Accepted sends the browser on to its receipt.
func (p *Pages) Accepted(c *fiber.Ctx, draft intake.Draft, receipt moderation.Receipt) error {
	v, err := p.viewOf(c, draft.Site, draft.Lang)
	if err != nil {
		return err
	}
	return c.Redirect(p.Base.Path(receiptLink(v, receipt, "", postedFrom(c, v.site))), fiber.StatusSeeOther)
}

// stub looks up the receipt in the path. The view becomes its site's.
// It waits for no turn: it reads one row, and a browser's post ends with it.
func (p *Pages) stub(c *fiber.Ctx, v *view) (moderation.Receipt, moderation.Stub, error) {
	token := moderation.Receipt(c.Params("token"))
	if err := p.spend(c, p.guards.receipts, receiptCost); err != nil {
		return token, moderation.Stub{}, err
	}
	stub, err := p.Store.Receipt(c.UserContext(), token, p.Fingerprint(c))
	if errors.Is(err, moderation.ErrNotFound) {
		err = web.ErrNotFound
	}
	if s, ok := p.Sites.Lookup(stub.Site); ok {
		v.site = s
	}
	return token, stub, err
}

// receipt answers GET /receipt/:token. The store gives the words and the page's
// address only to the author, so a shared receipt publishes nothing.
func (p *Pages) receipt(c *fiber.Ctx, v view) error {
	token, stub, err := p.stub(c, &v)
	if err != nil {
		return err
	}
	if web.WantsJSON(c) {
		c.Set(fiber.HeaderCacheControl, "no-store")
		return c.JSON(fiber.Map{"status": stub.Status})
	}
	origin := returnTo(c, v.site)
	data := receiptPage{frame: p.frame(v), Token: token, Status: string(stub.Status)}
	if stub.Own {
		data.linkBack(stub.Page, origin)
	} else {
		data.Host = v.site.URL
	}
	if stub.Status != moderation.Withdrawn {
		data.Name, data.Text, data.Links = stub.Name, stub.Text, stub.Links
		data.Withdraw = p.Base.Path(receiptLink(v, token, "/withdraw", origin))
	}
	return p.send(c, v, "receipt", data)
}

// withdraw answers POST /receipt/:token/withdraw. The token is the proof of
// authorship, as the author's address may have changed.
func (p *Pages) withdraw(c *fiber.Ctx, v view) error {
	token, _, err := p.stub(c, &v)
	if err != nil {
		return err
	}
	if err := p.Store.Withdraw(c.UserContext(), token); err != nil {
		return err
	}
	if web.WantsJSON(c) {
		return c.JSON(fiber.Map{"status": moderation.Withdrawn})
	}
	return c.Redirect(p.Base.Path(receiptLink(v, token, "", returnTo(c, v.site))), fiber.StatusSeeOther)
}
