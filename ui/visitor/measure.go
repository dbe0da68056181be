package visitor

import (
	"github.com/gofiber/fiber/v2"

	"postern/intake"
	"postern/internal/reader"
	"postern/internal/web"
	"postern/moderation"
	"postern/sanitize"
)

// replyForm shows the form under one comment, if that can be answered.
func (p *Pages) replyForm(c *fiber.Ctx, v view, address reader.Text, id moderation.ID) (shown bool, err error) {
	if err := p.spend(c, p.guards.threads, threadCost); err != nil {
		return false, err
	}
	err = p.Reading.Run(c.UserContext(), func() error {
		t, err := p.Store.Thread(c.UserContext(), v.site.Name, address, id)
		if err != nil {
			return err
		}
		p.spendOnComments(c, t)
		at := published(t, id)
		if shown = at >= 0 && !t.Locked; !shown {
			return nil
		}
		form := formPage{frame: p.frame(v), Page: address, Parent: id, Quoted: newComment(v, t.Items[at])}
		form.linkBack(address, "")
		return p.send(c, v, "form-page", form)
	})
	return shown, err
}

// measure answers POST /measure, for the form's counter. It keeps nothing, runs
// no detector, and tells only what posting the text would tell.
func (p *Pages) measure(c *fiber.Ctx) error {
	if web.TooManyFields(c.BodyRaw()) {
		return fiber.ErrRequestEntityTooLarge
	}
	fields := c.Request().PostArgs()
	s, ok := p.Sites.Lookup(string(fields.Peek("site")))
	if !ok {
		return errSite
	}
	text, limits := fields.Peek("text"), intake.TextLimits(s)
	if len(text) > limits.MaxBytes {
		return fiber.ErrRequestEntityTooLarge
	}
	if err := p.spend(c, p.guards.measures, measureCost(len(text))); err != nil {
		return err
	}
	return p.Computing.Run(c.UserContext(), func() error {
		c.Set(fiber.HeaderCacheControl, "no-store")
		return c.JSON(measurementOf(string(text), limits))
	})
}

// measurement is the answer of /measure.
type measurement struct {
	Chars int    `json:"chars"`
	Links int    `json:"links"`
	Code  string `json:"code,omitempty"`
}

func measurementOf(text string, limits sanitize.Limits) measurement {
	cleaned, err := sanitize.Clean(text, limits)
	measured := measurement{Chars: cleaned.Chars, Links: cleaned.Links}
	if err != nil {
		measured.Code = err.Error()
	}
	return measured
}
