package visitor

import (
	"embed"
	"path"
	"regexp"
	"strings"
	"sync"

	"github.com/gofiber/fiber/v2"
)

//go:embed assets
var assetFiles embed.FS

// assetSources lists each route's files.
var assetSources = map[string][]string{
	"/embed.js":   {"embed.js"},
	"/counts.js":  {"counts.js"},
	"/thread.js":  {"thread.js", "form.js"},
	"/thread.css": {"thread.css"},
	"/start.css":  {"start.css"},
}

type asset struct {
	plain, gzipped body
	version        string
}

// assets are served without their indentation and their lines of comment.
var assets = sync.OnceValue(func() map[string]*asset {
	unneeded := regexp.MustCompile(`(?m)^\s*(//.*|/\*([^*]|\*+[^*/])*\*+/)\n|^\s+`)
	all := map[string]*asset{}
	for route, files := range assetSources {
		var content []byte
		for _, file := range files {
			content = append(content, unneeded.ReplaceAll(must(assetFiles.ReadFile("assets/"+file)), nil)...)
		}
		a := &asset{plain: newBody(content, false), gzipped: newBody(content, true)}
		a.version = strings.Trim(a.plain.etag, `W/"`)
		all[route] = a
	}
	return all
})

func serveAsset(route string) fiber.Handler {
	return func(c *fiber.Ctx) error {
		a := assets()[route]
		c.Type(path.Ext(route), "utf-8")
		c.Set(fiber.HeaderVary, fiber.HeaderAcceptEncoding)
		c.Set(fiber.HeaderCrossOriginResourcePolicy, "cross-origin")
		c.Set(fiber.HeaderAccessControlAllowOrigin, "*") // for a script tag with crossorigin or integrity
		c.Set(fiber.HeaderCacheControl, "public, max-age=3600")
		if c.Query("v") == a.version {
			c.Set(fiber.HeaderCacheControl, "public, max-age=31536000, immutable")
		}
		if acceptsGzip(c) {
			return a.gzipped.send(c)
		}
		return a.plain.send(c)
	}
}
