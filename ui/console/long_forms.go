package console

import (
	"bytes"
	"context"
	"time"

	"github.com/valyala/fasthttp"

	"postern/internal/web"
)

const (
	// MaxForm is the largest body of a console form: the editor's longest page, in any script.
	MaxForm = 1 << 20

	// guestLongForms is how many bodies over web.MaxBody are read in a minute without a
	// session: enough for a draft that outlived its own.
	guestLongForms = 6
)

// AllowLongForms lets the console's forms exceed web.MaxBody. Call it before serving.
func (con *Console) AllowLongForms() {
	guests := web.NewLimiter(guestLongForms, time.Minute)
	roots := [2][]byte{[]byte(con.Path("/")), []byte(Root + "/")} // a proxy may strip the sub-path
	con.app.Server().HeaderReceived = func(h *fasthttp.RequestHeader) fasthttp.RequestConfig {
		const chunked = -1
		if size := h.ContentLength(); size <= web.MaxBody && size != chunked || size > MaxForm ||
			!bytes.HasPrefix(h.RequestURI(), roots[0]) && !bytes.HasPrefix(h.RequestURI(), roots[1]) {
			return fasthttp.RequestConfig{}
		}
		_, err := con.Sessions.Session(context.Background(), string(h.Cookie(SessionCookie)))
		if err != nil && guests.Allow("") != nil {
			return fasthttp.RequestConfig{}
		}
		return fasthttp.RequestConfig{MaxRequestBodySize: MaxForm}
	}
}
