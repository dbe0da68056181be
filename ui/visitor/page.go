package visitor

import (
	"bytes"
	"embed"
	"html/template"
	"strings"
	"sync"

	"github.com/gofiber/fiber/v2"

	"postern/internal/reader"
	"postern/internal/site"
	"postern/internal/web"
)

//go:embed templates/*.html
var templateFiles embed.FS

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.ParseFS(templateFiles, "templates/*.html"))
})

// frame is what every template can use.
type frame struct {
	web.Base
	view view

	Code, Reason string // of a refusal
	Thread, Host string // links back to the thread, and to the owner's page
}

func (p *Pages) frame(v view) frame { return frame{Base: p.Base, view: v} }

func (f frame) Site() *site.Site      { return f.view.site }
func (f frame) Lang() *language       { return f.view.lang }
func (f frame) Scheme() string        { return f.view.look.scheme() }
func (f frame) Say(key string) string { return f.view.say(key) }
func (f frame) Action() string        { return f.Path("/submit?" + f.view.query().Encode()) }

func (f frame) Asset(route string) string { return f.Path(route + "?v=" + assets()[route].version) }

func (f frame) LookSheet() string {
	if f.view.look.css() == "" {
		return ""
	}
	return f.Path("/look.css?" + f.view.look.query().Encode())
}

// refuse puts a problem's status on the response and its reason on the page.
func (f *frame) refuse(c *fiber.Ctx, problem *web.Problem) {
	problem.Head(c)
	f.Code, f.Reason = problem.Code, f.view.lang.explain(problem, f.view.site.Limits)
}

// linkBack links to a thread and, given one of the site's origins, to its page there.
func (f *frame) linkBack(page reader.Text, origin string) {
	f.Thread = f.Path("/thread" + threadQuery(f.view, page))
	if origin != "" {
		f.Host = origin + page.Reveal() // a canonical page starts with one slash
	}
}

// threadQuery is the relative link to a thread in a view.
func threadQuery(v view, page reader.Text) string {
	query := v.query()
	query.Set("page", page.Reveal())
	return "?" + strings.ReplaceAll(query.Encode(), "%2F", "/")
}

func render(name string, data any) ([]byte, error) {
	var html bytes.Buffer
	err := templates().ExecuteTemplate(&html, name, data)
	return html.Bytes(), err
}

// policyOf allows a page only Postern's own files, and only the site as its parent.
func policyOf(s *site.Site) string {
	return "default-src 'self'; img-src data:; base-uri 'none'; form-action 'self'; " +
		strings.Join(append([]string{"frame-ancestors 'self'"}, s.Origins...), " ")
}

func (p *Pages) setPageHeaders(c *fiber.Ctx, s *site.Site) {
	header := &c.Response().Header
	header.SetContentType(fiber.MIMETextHTMLCharsetUTF8)
	header.Set(fiber.HeaderContentSecurityPolicy, p.policies[s])
	header.Set(fiber.HeaderXRobotsTag, "noindex, nosnippet")
	header.Set(fiber.HeaderReferrerPolicy, "same-origin") // no-referrer would make a form's Origin "null"
}

// send answers with a page that is made for this request alone.
func (p *Pages) send(c *fiber.Ctx, v view, name string, data any) error {
	html, err := render(name, data)
	if err != nil {
		return err
	}
	p.setPageHeaders(c, v.site)
	c.Set(fiber.HeaderCacheControl, "no-store")
	return c.Send(html)
}

// withView gives a handler the query's view, and shows its error in that view.
func (p *Pages) withView(handle func(*fiber.Ctx, view) error) fiber.Handler {
	return func(c *fiber.Ctx) error {
		v, err := p.viewOf(c, c.Query("site"), "")
		if err == nil {
			err = handle(c, v)
		}
		return p.notice(c, v, err)
	}
}

// notice turns an error into a translated page, if a browser asked.
func (p *Pages) notice(c *fiber.Ctx, v view, err error) error {
	if err == nil || web.WantsJSON(c) || !strings.Contains(c.Get(fiber.HeaderAccept), fiber.MIMETextHTML) {
		return err
	}
	f := p.frame(v)
	f.refuse(c, web.AsProblem(c, p.Log, err))
	return p.send(c, v, "notice", f)
}
