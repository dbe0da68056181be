package console

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"strconv"
	"strings"
	"time"

	"github.com/gofiber/fiber/v2"
	"github.com/valyala/fasthttp"

	"postern/internal/web"
)

const (
	// MaxForm is the largest body of a console form: the editor's longest page, in any script.
	MaxForm = 1 << 20

	// editorCookie shows, also once its session has ended, that a user opened a long form in this browser.
	editorCookie     = "postern_editor"
	editorCookieLife = 30 * 24 * time.Hour

	// How many bodies over web.MaxBody are read in a minute without a session: for each
	// user with an editorCookie, and for all other browsers together.
	editorLongForms = 20
	guestLongForms  = 6

	chunked = -1 // as a body's length
)

// AllowLongForms lets the console's forms exceed web.MaxBody. Call it before serving.
func (con *Console) AllowLongForms(ctx context.Context) (err error) {
	if con.editorKey, err = con.db.Secret(ctx, "long-forms"); err != nil {
		return err
	}
	editors, guests := web.NewLimiter(editorLongForms, time.Minute), web.NewLimiter(guestLongForms, time.Minute)
	allowed := func(h *fasthttp.RequestHeader) bool {
		if _, err := con.Sessions.Session(context.WithoutCancel(ctx), string(h.Cookie(SessionCookie))); err == nil {
			return true
		}
		if user, ok := con.editorOf(string(h.Cookie(editorCookie))); ok {
			return editors.Allow(user) == nil
		}
		return h.ContentLength() != chunked && guests.Allow("") == nil // a browser states a form's length
	}
	roots := [2][]byte{[]byte(con.Path("/")), []byte(Root + "/")} // a proxy may strip the sub-path
	con.app.Server().HeaderReceived = func(h *fasthttp.RequestHeader) fasthttp.RequestConfig {
		long := h.ContentLength() == chunked || h.ContentLength() > web.MaxBody && h.ContentLength() <= MaxForm
		if long && (bytes.HasPrefix(h.RequestURI(), roots[0]) || bytes.HasPrefix(h.RequestURI(), roots[1])) && allowed(h) {
			return fasthttp.RequestConfig{MaxRequestBodySize: MaxForm}
		}
		return fasthttp.RequestConfig{}
	}
	return nil
}

// ExpectLongForm is for a page whose form may exceed web.MaxBody. If the session ends before
// that is sent, it is still read, out of an allowance that no stranger can use up.
func (con *Console) ExpectLongForm(c *fiber.Ctx) {
	con.SetCookie(c, editorCookie, con.signEditor(UserOf(c).ID, con.Now().Add(editorCookieLife).Unix()), editorCookieLife)
}

// signEditor returns a value of editorCookie.
func (con *Console) signEditor(user string, expires int64) string {
	claim := user + "." + strconv.FormatInt(expires, 10)
	mac := hmac.New(sha256.New, con.editorKey)
	mac.Write([]byte(claim))
	return claim + "." + hex.EncodeToString(mac.Sum(nil))
}

// editorOf returns the id of the user who was given an editorCookie, unless it is forged or has expired.
func (con *Console) editorOf(cookie string) (user string, ok bool) {
	user, rest, _ := strings.Cut(cookie, ".")
	seconds, _, _ := strings.Cut(rest, ".")
	expires, err := strconv.ParseInt(seconds, 10, 64)
	return user, err == nil && con.Now().Unix() < expires && hmac.Equal([]byte(cookie), []byte(con.signEditor(user, expires)))
}
