package console

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"sync"

	"github.com/gofiber/fiber/v2"

	"postern/internal/web"
)

//go:embed assets
var assetFiles embed.FS

// asset is a static file, served under a name that changes with its content.
type asset struct {
	hashed string
	body   []byte
}

// assets returns the static files by their plain names.
type assets func() map[string]asset

func newAssets() assets {
	return sync.OnceValue(func() map[string]asset {
		all := map[string]asset{}
		files, _ := fs.Glob(assetFiles, "assets/*") // embedded files cannot fail
		for _, file := range files {
			body, _ := assetFiles.ReadFile(file)
			sum, name := sha256.Sum256(body), path.Base(file)
			all[name] = asset{fmt.Sprintf("%x-%s", sum[:5], name), body}
		}
		return all
	})
}

// serve answers an unknown hash too, uncached: during a rolling restart one
// replica's page may ask another replica for its assets.
func (a assets) serve(c *fiber.Ctx) error {
	_, name, _ := strings.Cut(c.Params("file"), "-")
	file, ok := a()[name]
	if !ok {
		return web.ErrNotFound
	}
	if c.Params("file") == file.hashed {
		c.Set(fiber.HeaderCacheControl, "public, max-age=31536000, immutable")
	}
	return c.Type(path.Ext(name), "utf-8").Send(file.body)
}
