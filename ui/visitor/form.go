package visitor

import (
	"strings"

	"github.com/gofiber/fiber/v2"

	"postern/intake"
	"postern/intake/page"
	"postern/internal/reader"
	"postern/internal/web"
	"postern/moderation"
)

// formPage fills the form's templates.
type formPage struct {
	frame
	Page, Name, Text reader.Text
	Parent           moderation.ID
	Quoted           *comment // the parent, if known

	Challenge string // as JSON, if the post needs a proof of work
	// ReceiptQuery keeps the receipt's link to the owner's page, since the post
	// with the proof comes from Postern's origin and not from the owner's.
	ReceiptQuery string
}

// Draft is the textarea's content. Browsers drop its first newline, so a text
// that starts with one gets another.
func (f formPage) Draft() string {
	text := strings.ToValidUTF8(f.Text.Reveal(), "\ufffd")
	if strings.HasPrefix(text, "\n") || strings.HasPrefix(text, "\r") {
		return "\n" + text
	}
	return text
}

// Refused shows the form again with the draft and the reason. It needs no store.
func (p *Pages) Refused(c *fiber.Ctx, draft intake.Draft, problem *web.Problem) error {
	v, siteErr := p.viewOf(c, draft.Site, draft.Lang)
	form := formPage{frame: p.frame(v), Name: reader.New(strings.ToValidUTF8(draft.Name.Reveal(), "\ufffd")), Text: draft.Text}
	origin := postedFrom(c, v.site)
	if problem.Challenge == nil {
		form.refuse(c, problem)
	} else { // no reason to show: the script goes on by itself
		problem.Head(c)
		form.Challenge = string(problem.Challenge)
		_, form.ReceiptQuery, _ = strings.Cut(receiptLink(v, "", "", origin), "?")
	}
	if problem.Code != "unknown_parent" {
		form.Parent = parseID(draft.Parent)
	}
	// With no page, sending the form again cannot put the comment on another site's thread.
	if address, err := page.Parse(draft.Page.Reveal(), v.site.PageKeys); err == nil && siteErr == nil {
		form.Page = address
		form.linkBack(address, origin)
	}
	return p.send(c, v, "form-page", form)
}

// translateRefusal covers the posts that intake turns away before it has a
// draft, or whose origin forbids showing one.
func (p *Pages) translateRefusal(c *fiber.Ctx) error {
	err := c.Next()
	if err == nil {
		return nil
	}
	v, _ := p.viewOf(c, c.Query("site"), "")
	return p.notice(c, v, err)
}
