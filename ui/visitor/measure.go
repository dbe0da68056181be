package visitor

import (
	"github.com/gofiber/fiber/v2"

	"postern/intake"
	"postern/internal/reader"
	"postern/moderation"
	"postern/sanitize"
)

// replyForm shows the form under one comment, if that can be answered.
func (p *Pages) replyForm(c *fiber.Ctx, v view, address reader.Text, id moderation.ID) (shown bool, err error) {
	t, err := p.Store.Thread(c.UserContext(), v.site.Name, address, id)
	at := published(t, id)
	if err != nil || at < 0 || t.Locked {
		return false, err
	}
	form := formPage{frame: p.frame(v), Page: address, Parent: id, Quoted: newComment(v, t.Items[at])}
	form.linkBack(address, "")
	return true, p.send(c, v, "form-page", form)
}

// measure answers POST /measure, for the form's counter. It keeps nothing, runs
// no detector, and tells only what posting the text would tell.
func (p *Pages) measure(c *fiber.Ctx) error {
	fields := c.Request().PostArgs()
	s, ok := p.Sites.Lookup(string(fields.Peek("site")))
	if !ok {
		return errSite
	}
	text, limits := fields.Peek("text"), intake.TextLimits(s)
	if len(text) > limits.MaxBytes {
		return fiber.ErrRequestEntityTooLarge
	}
	cleaned, err := sanitize.Clean(string(text), limits)
	measured := struct {
		Chars int    `json:"chars"`
		Links int    `json:"links"`
		Code  string `json:"code,omitempty"`
	}{Chars: cleaned.Chars, Links: cleaned.Links}
	if err != nil {
		measured.Code = err.Error()
	}
	c.Set(fiber.HeaderCacheControl, "no-store")
	return c.JSON(measured)
}
