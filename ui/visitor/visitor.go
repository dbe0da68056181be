// Package visitor is what people see of Postern: the thread page and its form,
// the receipt, the scripts for an owner's site, and the start page.
//
// Reader text leaves here only as HTML: approved comments on the thread page, and
// an author's own words on their receipt or form. Whatever else a request carries
// is parsed to a configured site, an enum, a number or an id, or, for the page's
// address, kept inside an attribute. The package sets no cookie and never imports export.
package visitor

import (
	"context"
	"log/slog"
	"net/http"

	"github.com/gofiber/fiber/v2"

	"postern/internal/reader"
	"postern/internal/site"
	"postern/internal/web"
	"postern/moderation"
)

var (
	errSite = web.Refuse(http.StatusNotFound, "unknown_site", "No site of that name is set up here.")
	errPage = web.Refuse(http.StatusBadRequest, "invalid_page", "Name the page with ?page=, as an http or https URL or a path of at most 2,048 bytes.")
)

// Store is the part of moderation that is open to visitors.
type Store interface {
	KeyOf(site string, page reader.Text) moderation.ThreadKey
	Thread(ctx context.Context, site string, page reader.Text, from moderation.ID) (moderation.Thread, error)
	WatchThreads(ctx context.Context, changed func([]moderation.ThreadKey)) error
	Counts(ctx context.Context, site string, pages []reader.Text) ([]int, error)
	Receipt(ctx context.Context, receipt moderation.Receipt, viewer moderation.Fingerprint) (moderation.Stub, error)
	Withdraw(ctx context.Context, receipt moderation.Receipt) error
}

// Options are what Pages work with.
type Options struct {
	Store       Store
	Sites       site.Set
	Base        web.Base
	Fingerprint func(*fiber.Ctx) moderation.Fingerprint
	Log         *slog.Logger
	Proxies     web.Proxies
	// Reads that no cache answers take turns: in Reading if they need the store, and else in Computing.
	Computing, Reading *web.Turns
}

// Pages serves visitors. It is also intake's Pages.
type Pages struct {
	Options
	policies map[*site.Site]string
	cache    *pageCache
	guards   guards
}

// New makes Pages, which watch the store from then on.
func New(ctx context.Context, options Options) (*Pages, error) {
	p := &Pages{Options: options, policies: map[*site.Site]string{}, cache: newPageCache(defaultCacheBytes), guards: newGuards()}
	for _, s := range p.Sites {
		p.policies[s] = policyOf(s)
	}
	return p, p.Store.WatchThreads(ctx, p.cache.invalidate)
}

// Mount adds the visitors' routes. Call it before intake adds its own.
func (p *Pages) Mount(app fiber.Router) {
	app.Get("/thread", p.withView(p.thread))
	app.Get("/", p.start)
	app.Get("/counts", p.counts)
	app.Get("/receipt/:token", p.withView(p.receipt))
	app.Post("/receipt/:token/withdraw", p.withView(p.withdraw))
	app.Post("/measure", p.measure)
	app.Post("/submit", p.translateRefusal)
	app.Get("/look.css", serveLook)
	for route := range assetSources {
		app.Get(route, serveAsset(route))
	}
}

// must is for embedded files and constant arguments, which the tests cover.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
