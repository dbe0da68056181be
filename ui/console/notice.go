package console

import (
	"encoding/base64"
	"encoding/json"
	"time"

	"github.com/gofiber/fiber/v2"
)

const noticeCookie = "postern_notice"

// Notice is a sentence shown once, above the next page. It travels in a cookie,
// so it must be short and hold no reader text and no secret.
type Notice struct {
	Kind string // "good", "warn" or "bad"
	Text string

	NamesPage   bool   `json:",omitempty"` // its text ends with what the next page's template "page-name" gives
	Undo        int64  `json:",omitempty"` // a decision that it offers to take back
	Link, Label string `json:",omitempty"` // a console path that it offers, and its words
	Post, Group string `json:",omitempty"` // the ids of the card that it is about, for a list's cursor
}

// Done reports that something worked.
func Done(text string) Notice { return Notice{Kind: "good", Text: text} }

// Warning reports that something did not go wholly as asked.
func Warning(text string) Notice { return Notice{Kind: "warn", Text: text} }

// Failed reports that something was refused.
func Failed(text string) Notice { return Notice{Kind: "bad", Text: text} }

// Redirect answers with a 303 to a console path, where the notices are shown.
func (con *Console) Redirect(c *fiber.Ctx, path string, notices ...Notice) error {
	if len(notices) > 0 {
		packed, err := json.Marshal(notices)
		if err != nil {
			return err
		}
		con.SetCookie(c, noticeCookie, base64.RawURLEncoding.EncodeToString(packed), time.Minute)
	}
	return c.Redirect(con.Path(path), fiber.StatusSeeOther)
}

// takeNotices returns the notices that a redirect left, once.
func (con *Console) takeNotices(c *fiber.Ctx) []Notice {
	cookie := c.Cookies(noticeCookie)
	if cookie == "" {
		return nil
	}
	con.clearCookie(c, noticeCookie)
	var notices []Notice
	packed, err := base64.RawURLEncoding.DecodeString(cookie)
	if err != nil || json.Unmarshal(packed, &notices) != nil {
		return nil
	}
	return notices
}
