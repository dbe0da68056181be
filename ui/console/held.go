package console

import (
	"bytes"
	"cmp"
	"html/template"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/gofiber/fiber/v2"

	"postern/internal/web"
)

// A form with typed text that cannot be carried out, as when its session has ended, is
// held: its fields travel inside the sign-in forms, and are then offered to be sent
// again. The server keeps nothing of it.
const (
	heldAction = "held"  // the field that holds its console path
	heldPrefix = "held." // before the name of each of its fields
)

// The pages that carry a held form along. A section serves them.
const (
	signInPath = "/sign-in"
	codePath   = "/sign-in/code"
)

// typedFields labels the held forms' fields into which a user types.
var typedFields = map[string]string{
	"text": "Reply", "body": "Text", "title": "Title", "section": "Section", "summary": "Summary",
	"path": "Address", "page": "Address", "to": "New address", "display_name": "Display name",
}

// heldForm is a form that was sent and not carried out.
type heldForm struct {
	Action, Button string
	fields         []heldField
}

type heldField struct {
	Name, Value string
	Label       string // if it was typed
}

// heldIn returns the form that the request carries along, or else the request's own.
// It reports false unless its route has a DraftButton, and something was typed into it.
func (con *Console) heldIn(c *fiber.Ctx) (heldForm, bool) {
	args := c.Request().PostArgs()
	form, prefix := heldForm{Action: Location(c)}, ""
	if args.Has(heldAction) {
		form.Action, prefix = ReturnPath(string(args.Peek(heldAction))), heldPrefix
	}
	for key, value := range args.All() {
		if name, ok := strings.CutPrefix(string(key), prefix); ok && name != TokenField && name != "preview" { // which is another button
			form.fields = append(form.fields, heldField{name, string(value), typedFields[name]})
		}
	}
	for _, route := range con.routes {
		if route.DraftButton != "" && fiber.RoutePatternMatch(form.Action, route.Path) {
			form.Button = route.DraftButton
		}
	}
	typed := slices.ContainsFunc(form.fields, func(f heldField) bool { return f.Label != "" && f.Value != "" })
	return form, typed && form.Button != ""
}

// A textarea drops its first line break, so one is added.
var heldFields = template.Must(template.New("").Parse(`{{range .Fields}}
{{- if not .Label}}<input type="hidden" name="{{$.Prefix}}{{.Name}}" value="{{.Value}}">
{{- else if or (eq .Name "text") (eq .Name "body")}}<label class="field"><span>{{.Label}}</span><textarea name="{{$.Prefix}}{{.Name}}" rows="8" dir="auto">
{{.Value}}</textarea></label>
{{- else}}<label class="field"><span>{{.Label}}</span><input name="{{$.Prefix}}{{.Name}}" value="{{.Value}}" dir="auto"></label>
{{- end}}{{end}}`))

func (f heldForm) html(prefix string) (template.HTML, error) {
	var out bytes.Buffer
	err := heldFields.Execute(&out, map[string]any{"Prefix": prefix, "Fields": f.fields})
	return template.HTML(out.String()), err
}

// Held returns the fields by which a sign-in form carries a held form along, or "".
func (con *Console) Held(c *fiber.Ctx) (template.HTML, error) {
	form, ok := con.heldIn(c)
	if !ok {
		return "", nil
	}
	fields, err := form.html(heldPrefix)
	return template.HTML(`<input type="hidden" name="`+heldAction+`" value="`+template.HTMLEscapeString(form.Action)+`">`) + fields, err
}

// Holds reports whether a sign-in form carries a held form.
func Holds(c *fiber.Ctx) bool { return c.Request().PostArgs().Has(heldAction) }

// heldAnswer is what ResumeHeld needs, beside the request, to make the same page again.
type heldAnswer struct {
	Notices []Notice
	// page is the request's page token, which the answer takes over: however often it is
	// made, it is one page, and its draft is carried out once.
	page string
}

type heldKey struct{}

// ResumeHeld answers a sign-in that carries a held form, after StartSession. It shows the
// form, ready to be sent, or first asks for the code if the session is waiting for one.
func (con *Console) ResumeHeld(c *fiber.Ctx, notices ...Notice) error {
	_, page := tokenOf(c)
	c.Locals(heldKey{}, &heldAnswer{notices, page})
	if err := con.identify(c); err != nil {
		return err
	}
	if askForCode, ok := con.pageAt(codePath); ok && UserOf(c).ID == "" {
		return askForCode(c)
	}
	form, ok := con.heldIn(c)
	if !ok {
		return con.Redirect(c, "/", notices...)
	}
	return con.offer(c, form, append(notices, Done("You are signed in again."))...)
}

func (con *Console) offer(c *fiber.Ctx, form heldForm, notices ...Notice) error {
	fields, err := form.html("")
	if err != nil {
		return err
	}
	return con.pages.Render(c, "held", "Your draft", struct {
		heldForm
		Fields template.HTML
	}{form, fields}, notices...)
}

// giveBack refuses a form. If text was typed into it, the answer offers that to be sent again.
func (con *Console) giveBack(c *fiber.Ctx, problem *web.Problem) error {
	form, ok := con.heldIn(c)
	if !ok || web.WantsJSON(c) || UserOf(c).ID == "" {
		return problem
	}
	problem.Head(c)
	return con.offer(c, form, Warning(problem.Detail))
}

// askToSignIn answers a request that needs a session and has none.
func (con *Console) askToSignIn(c *fiber.Ctx) error {
	back, notices := Location(c), []Notice(nil)
	if c.Method() == fiber.MethodPost {
		signIn, served := con.pageAt(signInPath)
		if _, ok := con.heldIn(c); ok && served {
			return signIn(c.Status(http.StatusUnauthorized))
		}
		from, _ := strings.CutPrefix(c.Get(fiber.HeaderReferer), con.Base.URL(Root))
		back = ReturnPath(cmp.Or(string(c.Request().PostArgs().Peek("back")), from))
		notices = []Notice{Warning("Your session had ended, so nothing was changed. Sign in, and try again.")}
	}
	if back == "/" {
		return con.Redirect(c, signInPath, notices...)
	}
	return con.Redirect(c, signInPath+"?next="+url.QueryEscape(back), notices...)
}

// pageAt returns the handler that shows the page at a path.
func (con *Console) pageAt(path string) (fiber.Handler, bool) {
	for _, route := range con.routes {
		if route.Method == fiber.MethodGet && route.Path == path {
			return route.Handle, true
		}
	}
	return nil, false
}
