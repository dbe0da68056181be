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

// assetSources lists each route's files. They are joined into one script, so a
// file comes after those that it imports, and no two declare the same name.
var assetSources = map[string][]string{
	"/embed.js":   {"embed.js"},
	"/counts.js":  {"counts.js"},
	"/thread.js":  {"thread.js", "page.js", "storage.js", "counter.js", "send.js", "form.js"},
	"/proof.js":   {"proof.js"},
	"/solver.js":  {"pbkdf2.js", "solver.js"},
	"/thread.css": {"thread.css"},
	"/start.css":  {"start.css"},
}

type asset struct {
	plain, gzipped body
	version        string
}

// assets are served without their indentation, their lines of comment and their imports.
var assets = sync.OnceValue(func() map[string]*asset {
	unneeded := regexp.MustCompile(`(?m)^\s*(import .*|//.*|/\*([^*]|\*+[^*/])*\*+/)\n|^\s+`)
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
