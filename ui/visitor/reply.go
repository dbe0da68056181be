package visitor

import (
	"github.com/gofiber/fiber/v2"

	"postern/internal/reader"
	"postern/moderation"
)

// replyForm shows the form under one comment, if that can be answered.
func (p *Pages) replyForm(c *fiber.Ctx, v view, address reader.Text, id moderation.ID) (shown bool, err error) {
	if err := p.spend(c, p.guards.threads, threadCost); err != nil {
		return false, err
	}
	err = p.Reading.Run(c.UserContext(), p.Proxies.Client(c), func() error {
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
