package console

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"html/template"
	"net/http"
	"strings"
	"time"

	"github.com/gofiber/fiber/v2"

	"postern/internal/account"
	"postern/internal/web"
)

const (
	// SessionCookie holds the session token.
	SessionCookie = "postern_session"
	// TokenField is the form field that proves a form to be the console's own.
	TokenField = "csrf"

	// guestCookie stands in for the session in the forms that precede one.
	guestCookie = "postern_guest"
	// sessionCookieLife only has to outlast a session, which ends in the database.
	sessionCookieLife = 90 * 24 * time.Hour

	policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

// ErrForbidden refuses a signed-in user something outside their role or sites.
var ErrForbidden = web.Refuse(http.StatusForbidden, "forbidden", "Your account may not do this. Ask an admin.")

var (
	errCrossSite = web.Refuse(http.StatusForbidden, "cross_site",
		"This request did not come from the console, so nothing was changed. Open the console at its public URL and try again.")
	errStaleForm = web.Refuse(http.StatusForbidden, "stale_form",
		"This form belongs to another session, so nothing was changed. Allow cookies, reload the page and try again.")
)

// visit is who is asking. The user is zero until a session is found.
type visit struct {
	user    account.User
	session string
}

type visitKey struct{}

func visitOf(c *fiber.Ctx) visit {
	v, _ := c.Locals(visitKey{}).(visit)
	return v
}

// UserOf returns the signed-in user, or the zero User if there is none.
func UserOf(c *fiber.Ctx) account.User { return visitOf(c).user }

// SessionToken returns the token of the signed-in user's session, or "".
func SessionToken(c *fiber.Ctx) string { return visitOf(c).session }

// StartSession gives the browser its session token, in place of the request's.
func (con *Console) StartSession(c *fiber.Ctx, token string) {
	useSession(c, token)
	con.SetCookie(c, SessionCookie, token, sessionCookieLife)
}

// useSession makes the request one that came with a token, and is yet to be identified.
func useSession(c *fiber.Ctx, token string) {
	c.Locals(visitKey{}, visit{})
	c.Request().Header.SetCookie(SessionCookie, token)
}

// EndSession makes the browser forget its session token.
func (con *Console) EndSession(c *fiber.Ctx) { con.clearCookie(c, SessionCookie) }

// SetCookie sets a cookie for the console alone. A zero life ends with the browser.
// It is SameSite=Lax, so that the link in an alert opens signed in.
func (con *Console) SetCookie(c *fiber.Ctx, name, value string, life time.Duration) {
	c.Cookie(&fiber.Cookie{
		Name: name, Value: value, Path: con.Path(""), MaxAge: int(life.Seconds()),
		HTTPOnly: true, Secure: con.Base.Secure(), SameSite: fiber.CookieSameSiteLaxMode,
	})
}

func (con *Console) clearCookie(c *fiber.Ctx, name string) { con.SetCookie(c, name, "", -time.Second) }

// frame sets the headers of every console response, and turns errors into pages.
func (con *Console) frame(c *fiber.Ctx) error {
	c.Set(fiber.HeaderContentSecurityPolicy, policy)
	c.Set(fiber.HeaderXFrameOptions, "DENY")
	c.Set(fiber.HeaderCacheControl, "no-store")
	c.Set(fiber.HeaderReferrerPolicy, "same-origin") // under no-referrer, forms send "Origin: null"
	c.Set(fiber.HeaderXRobotsTag, "noindex, nofollow")
	c.Set("Cross-Origin-Opener-Policy", "same-origin")
	c.Set(fiber.HeaderCrossOriginResourcePolicy, "same-origin")
	err := c.Next()
	if err == nil {
		return nil
	}
	problem := web.AsProblem(c, con.Log, err)
	if web.WantsJSON(c) {
		return problem.Send(c)
	}
	problem.Head(c)
	return con.pages.Render(c, "problem", http.StatusText(problem.Status), problem)
}

func (a Access) admits(user account.User) bool {
	return a == Anyone || user.ID != "" && (a == Moderator || user.Admin())
}

// guard runs a route's handler only for those whom the route admits, and a form's only once.
func (con *Console) guard(route Route) fiber.Handler {
	changes := route.Method != fiber.MethodGet
	return func(c *fiber.Ctx) error {
		if changes && con.crossSite(c) {
			return errCrossSite
		}
		if err := con.identify(c); err != nil {
			return err
		}
		if UserOf(c).ID == "" && web.TooManyFields(c.BodyRaw()) {
			c.Request().ResetBody() // a moderator's selection still leads to the sign-in
		}
		switch admitted := route.Access.admits(UserOf(c)); {
		case admitted && !changes:
			return route.Handle(c)
		case admitted && genuine(c):
			return con.once(c, route)
		case !changes:
			return con.refuse(c, route)
		}
		first, repeated, err := con.firstAnswer(c, route)
		if err != nil {
			return err
		}
		if repeated {
			return con.replay(c, first)
		}
		return con.refuse(c, route)
	}
}

func (con *Console) refuse(c *fiber.Ctx, route Route) error {
	switch user := UserOf(c); {
	case route.Access.admits(user):
		return con.giveBack(c, errStaleForm)
	case user.ID != "":
		return ErrForbidden
	}
	return con.askToSignIn(c)
}

func (con *Console) identify(c *fiber.Ctx) error {
	token := strings.Clone(c.Cookies(SessionCookie))
	if token == "" {
		return nil
	}
	user, err := con.Sessions.Session(c.UserContext(), token)
	if errors.Is(err, account.ErrNoSession) {
		return nil
	}
	if err == nil {
		c.Locals(visitKey{}, visit{user, token})
	}
	return err
}

// crossSite reports whether the browser says that another origin sent the request.
func (con *Console) crossSite(c *fiber.Ctx) bool {
	switch c.Get("Sec-Fetch-Site") {
	case "same-origin":
		return false
	case "", "none":
		origin := c.Get(fiber.HeaderOrigin)
		return origin != "" && !con.Base.Owns(origin)
	}
	return true
}

// formSecret is the cookie that this browser's forms are bound to, if it has one.
func formSecret(c *fiber.Ctx) string {
	if session := SessionToken(c); session != "" {
		return session
	}
	return c.Cookies(guestCookie)
}

// FormToken returns a value of TokenField for a session. Replicas agree on it
// without sharing anything, and it does not give the session away. It names no
// page, so a form that a program sends with it acts every time.
func FormToken(session string) string {
	sum := sha256.Sum256([]byte("postern console form\x00" + session))
	return base64.RawURLEncoding.EncodeToString(sum[:])
}

// CSRF returns the hidden field that every POST form needs. Besides the FormToken it
// holds a random page token: the same body with the same page token is a repeat, so a
// script that stays on a page takes a new field from each answer.
func (con *Console) CSRF(c *fiber.Ctx) template.HTML {
	secret := formSecret(c)
	if secret == "" {
		secret = rand.Text()
		con.SetCookie(c, guestCookie, secret, 0)
	}
	page := rand.Text()
	if held, ok := c.Locals(heldKey{}).(*heldAnswer); ok && held.page != "" {
		page = held.page
	}
	return template.HTML(`<input type="hidden" name="` + TokenField + `" value="` + FormToken(secret) + "." + template.HTMLEscapeString(page) + `">`)
}

// tokenOf returns the two parts of the request's TokenField.
func tokenOf(c *fiber.Ctx) (form, page string) {
	form, page, _ = strings.Cut(string(c.Request().PostArgs().Peek(TokenField)), ".")
	return form, page
}

func genuine(c *fiber.Ctx) bool {
	secret := formSecret(c)
	token, _ := tokenOf(c)
	return secret != "" && subtle.ConstantTimeCompare([]byte(token), []byte(FormToken(secret))) == 1
}
