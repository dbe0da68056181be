package visitor

import (
	"context"
	"slices"
	"strings"

	"github.com/gofiber/fiber/v2"

	"postern/intake/page"
	"postern/internal/reader"
	"postern/moderation"
)

// thread answers GET /thread.
func (p *Pages) thread(c *fiber.Ctx, v view) error {
	address, err := page.Parse(c.Query("page"), v.site.PageKeys)
	if err != nil {
		return errPage
	}
	if parent := parseID(c.Query("reply")); parent != "" {
		if shown, err := p.replyForm(c, v, address, parent); shown || err != nil {
			return err
		}
	}
	key := pageKey{p.Store.KeyOf(v.site.Name, address), v, parseID(c.Query("from")), acceptsGzip(c)}
	rendered, cached := p.cache.find(key)
	if !cached {
		if rendered, err = p.loadThread(c, key, address); err != nil {
			return err
		}
	}
	p.setPageHeaders(c, v.site)
	c.Set(fiber.HeaderCacheControl, "no-cache")
	c.Set(fiber.HeaderVary, "Accept-Encoding, Accept-Language")
	return rendered.send(c)
}

// loadThread answers a miss. The guard and the turn come before the load, which other networks may share.
func (p *Pages) loadThread(c *fiber.Ctx, key pageKey, address reader.Text) (rendered body, err error) {
	if err := p.spend(c, p.guards.threads, threadCost); err != nil {
		return body{}, err
	}
	ctx := c.UserContext()
	render := func() (cachedPage, error) {
		t, err := p.read(ctx, key.view.site.Name, address, key.from)
		if err != nil {
			return cachedPage{}, err
		}
		p.spendOnComments(c, t)
		page, err := p.renderThread(key, address, t)
		return cachedPage{body: page, exists: pageExists(t, key.from)}, err
	}
	err = p.Reading.Run(ctx, p.Proxies.Client(c), func() (err error) {
		var cached bool
		if rendered, cached = p.cache.find(key); !cached { // another request may have loaded it meanwhile
			rendered, err = p.cache.load(ctx, key, render)
		}
		return err
	})
	return rendered, err
}

// parseID returns a copy of s if it has the form of an id, and else no id.
func parseID(s string) moderation.ID {
	const length, alphabet = 26, "abcdefghijklmnopqrstuvwxyz234567"
	if len(s) != length || strings.Trim(s, alphabet) != "" {
		return ""
	}
	return moderation.ID(strings.Clone(s))
}

// published returns the position of a comment in a page, or -1.
func published(t moderation.Thread, id moderation.ID) int {
	return slices.IndexFunc(t.Items, func(c moderation.Comment) bool { return c.ID == id && !c.Gone })
}

// read returns the page that starts with a comment's conversation, or the first
// page if that holds the comment too, so that a link to it hides nothing above.
func (p *Pages) read(ctx context.Context, site string, address reader.Text, from moderation.ID) (moderation.Thread, error) {
	t, err := p.Store.Thread(ctx, site, address, from)
	if err != nil || t.Previous == "" {
		return t, err
	}
	first, err := p.Store.Thread(ctx, site, address, "")
	if published(first, from) >= 0 {
		t = first
	}
	return t, err
}

// threadPage fills the template "thread".
type threadPage struct {
	formPage
	Count        int
	Comments     []*comment
	Older, Newer string
	Locked       bool
}

func (p *Pages) renderThread(key pageKey, address reader.Text, t moderation.Thread) (body, error) {
	link := threadQuery(key.view, address)
	data := threadPage{formPage: formPage{frame: p.frame(key.view), Page: address}, Count: t.Comments, Locked: t.Locked}
	if t.Previous != "" {
		data.Older = link + "&from=" + string(t.Previous)
	}
	if t.Next != "" {
		data.Newer = link + "&from=" + string(t.Next)
	}
	if t.Locked {
		link = ""
	}
	data.Comments = nest(key.view, t.Items, link)
	html, err := render("thread", data)
	if err != nil {
		return body{}, err
	}
	return newBody(html, key.gzipped), nil
}
