package review

import (
	"errors"

	"github.com/gofiber/fiber/v2"

	"postern/internal/web"
	"postern/moderation"
	"postern/ui/console"
)

// tableRows is the length of a page of blocks or threads.
const tableRows = 50

type blockRow struct {
	moderation.Block
	Sender, Who string
}

func (r *Review) blocks(c *fiber.Ctx) error {
	blocks, err := r.store.Blocks(c.UserContext(), actorOf(c).Sites, moderation.ID(c.Query("after")), tableRows+1)
	if err != nil {
		return err
	}
	page := struct {
		Blocks       []blockRow
		Next         moderation.ID
		SeveralSites bool
	}{SeveralSites: r.siteChoices(c) != nil}
	if len(blocks) > tableRows {
		blocks, page.Next = blocks[:tableRows], blocks[tableRows-1].Cause
	}
	for _, b := range blocks {
		page.Blocks = append(page.Blocks, blockRow{b, senderKey(b.Fingerprint), who(b.By)})
	}
	return r.pages.Render(c, "blocks", "Blocks", page)
}

func (r *Review) lift(c *fiber.Ctx) error {
	sender, err := parseSender(field(c, "sender"))
	if err != nil {
		return web.ErrMalformed
	}
	err = r.store.Lift(c.UserContext(), actorOf(c), field(c, "site"), sender)
	if errors.Is(err, moderation.ErrNotFound) {
		return r.back(c, console.Warning("That block has already ended."))
	}
	if err != nil {
		return err
	}
	return r.back(c, console.Done("Lifted the block. Any posts that it set aside are back in the queue."))
}
