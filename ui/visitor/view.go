package visitor

import (
	"net/url"

	"github.com/gofiber/fiber/v2"

	"postern/internal/site"
)

// view is how a page is to look. Each field is configured, or parsed to an enum
// or a number, so a view holds nothing of a request's text and can be a cache key.
type view struct {
	site *site.Site
	lang *language
	look look
}

// viewOf reads the query. A site that does not exist gives the default site's
// view, in which the refusal can be shown.
func (p *Pages) viewOf(c *fiber.Ctx, siteName, lang string) (view, error) {
	s, known := p.Sites.Lookup(siteName)
	if !known {
		s = p.Sites.Default()
	}
	v := view{s, chooseLanguage(lang, c.Query("lang"), s.Language, c.Get(fiber.HeaderAcceptLanguage)), lookOf(c)}
	if !known {
		return v, errSite
	}
	return v, nil
}

// query carries the view to the next page.
func (v view) query() url.Values {
	query := v.look.query()
	query.Set("lang", v.lang.Tag)
	if v.site.Name != site.DefaultName {
		query.Set("site", v.site.Name)
	}
	return query
}

func (v view) say(key string) string { return v.lang.say(key, v.site.Limits) }
