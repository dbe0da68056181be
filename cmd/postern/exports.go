package main

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/gofiber/fiber/v2"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"postern/export"
	"postern/export/catalog"
	"postern/internal/mcphttp"
	"postern/internal/site"
	"postern/internal/web"
)

// mcpCallsPerMinute is what one network may send to the public MCP servers.
const mcpCallsPerMinute = 1000

func (s *server) mountExports(ctx context.Context) error {
	s.catalog = catalog.New(s.db, s.now)
	s.mountEditor()
	guard := web.NewGuard(mcpCallsPerMinute, time.Minute)
	turns := halfOfTheCores() // not the readers': a first call may wait seconds for the search index
	var publishers export.Publishers
	for _, one := range slices.Backward(s.settings.Sites) { // the default site's prefix is the shortest
		publisher, err := s.publisher(ctx, s.catalog, s.exportPlace(one))
		if err != nil {
			return err
		}
		publishers = append(publishers, publisher)
		s.background(publisher.Prepare)

		tools := sync.OnceValue(func() *mcp.Server { return publisher.MCP(buildVersion(), s.log) })
		allows := func(origin string) bool { return s.settings.Base.Owns(origin) || one.Allows(origin) }
		calls := mcphttp.Handler(allows, func(c *fiber.Ctx) (*mcp.Server, error) {
			return tools(), guard.Allow(s.settings.Proxies.Client(c))
		})
		inTurn := func(c *fiber.Ctx) error {
			return turns.Run(c.UserContext(), s.settings.Proxies.Client(c), func() error { return calls(c) })
		}
		for _, prefix := range slices.Compact([]string{"/sites/" + one.Name, exportPrefix(one)}) {
			s.app.All(prefix+"/mcp", inTurn)
			publisher.Mount(s.app, prefix)
		}
	}

	started := false // Prepare does the first rendering, so that start-up need not wait
	return s.db.Watch(ctx, catalog.Topic, func(ctx context.Context) error {
		if !started {
			started = true
			return nil
		}
		return publishers.Refresh(ctx)
	})
}

// exportPrefix is the route under which a site's exports link to each other.
func exportPrefix(one *site.Site) string {
	if one.Name == site.DefaultName {
		return ""
	}
	return "/sites/" + one.Name
}

func (in *installation) exportPlace(one *site.Site) export.Place {
	base := in.settings.Base.URL(exportPrefix(one))
	return export.Place{Site: one.Name, SiteURL: one.URL, Language: one.Language, Base: base, MCP: base + "/mcp"}
}

func (in *installation) publisher(ctx context.Context, store *catalog.Store, place export.Place) (*export.Publisher, error) {
	secret, err := in.db.Secret(ctx, "export signing")
	if err != nil {
		return nil, err
	}
	key, err := export.NewKey(secret, place.Site)
	return export.NewPublisher(place, key, store.Current), err
}
