package visitor

import "github.com/gofiber/fiber/v2"

// demoPage has the start page's thread. "/" would be the owner's home page.
const demoPage = "/postern-demo"

// start answers GET /.
func (p *Pages) start(c *fiber.Ctx) error {
	v := view{site: p.Sites.Default(), lang: chooseLanguage()}
	data := struct {
		frame
		Demo string
	}{p.frame(v), demoPage}
	data.Thread = p.Base.Path("/thread?page=" + demoPage)
	return p.send(c, v, "start", data)
}
