package console

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"path"

	"github.com/gofiber/fiber/v2"

	"postern/internal/web"
)

//go:embed assets
var assetFiles embed.FS

// assets names the folder that the static files are served from. It changes with the
// content of any of them, and is the same for all, so that one script can import another.
type assets string

func newAssets() assets {
	sum := sha256.New()
	files, _ := fs.Glob(assetFiles, "assets/*") // embedded files cannot fail
	for _, file := range files {
		body, _ := assetFiles.ReadFile(file)
		fmt.Fprintf(sum, "%s %d %s", file, len(body), body)
	}
	return assets(fmt.Sprintf("%x", sum.Sum(nil)[:5]))
}

// serve answers for an unknown folder too, uncached: during a rolling restart one
// replica's page may ask another replica for its assets.
func (a assets) serve(c *fiber.Ctx) error {
	body, err := assetFiles.ReadFile("assets/" + c.Params("file"))
	if err != nil {
		return web.ErrNotFound
	}
	if c.Params("version") == string(a) {
		c.Set(fiber.HeaderCacheControl, "public, max-age=31536000, immutable")
	}
	return c.Type(path.Ext(c.Params("file")), "utf-8").Send(body)
}
