package console

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha512"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"

	"github.com/gofiber/fiber/v2"
)

// submit identifies one way of filling in one form of one rendered page. Its id and key
// are hashes of the whole request, page token included, so only the browser that
// sent it can find or open its answer.
type submit struct {
	id  []byte
	key cipher.AEAD
}

func submitOf(c *fiber.Ctx, route Route) (submit, error) {
	var guest string
	if route.Access == Anyone { // the answer is a session, which the body alone must not get
		guest = c.Cookies(guestCookie)
	}
	hash := sha512.New()
	fmt.Fprintf(hash, "%q %q %q ", guest, c.Path(), c.Request().URI().QueryString())
	hash.Write(c.BodyRaw())
	sum := hash.Sum(nil)
	block, err := aes.NewCipher(sum[32:])
	if err != nil {
		return submit{}, err
	}
	key, err := cipher.NewGCMWithRandomNonce(block)
	return submit{id: sum[:16], key: key}, err
}

// answer is a response, as a repeat gets it.
type answer struct {
	Location string   `json:",omitempty"` // of a redirect
	Page     []byte   `json:",omitempty"` // that shows a secret
	Cookies  []string `json:",omitempty"` // whole Set-Cookie values
	// Held is set for a sign-in that carried a held form. Its page shows the draft, so it
	// is not kept, but made again from the repeat's own body.
	Held *heldAnswer `json:",omitempty"`
}

func answerOf(c *fiber.Ctx, route Route) answer {
	a := answer{Location: c.GetRespHeader(fiber.HeaderLocation)}
	a.Held, _ = c.Locals(heldKey{}).(*heldAnswer)
	if route.ShowsSecret {
		a.Page = c.Response().Body()
	}
	for _, line := range c.Response().Header.Cookies() {
		a.Cookies = append(a.Cookies, string(line))
	}
	return a
}

// starts returns the token of the session that the answer gives the browser, or "".
func (a answer) starts() string {
	for _, line := range slices.Backward(a.Cookies) {
		if cookie, err := http.ParseSetCookie(line); err == nil && cookie.Name == SessionCookie {
			return cookie.Value
		}
	}
	return ""
}

// replay gives a repeat the first answer.
func (con *Console) replay(c *fiber.Ctx, a answer) error {
	for _, line := range a.Cookies {
		c.Response().Header.Add(fiber.HeaderSetCookie, line)
	}
	if a.Location != "" {
		return c.Redirect(a.Location, fiber.StatusSeeOther)
	}
	if a.Held != nil {
		useSession(c, a.starts())
		return con.ResumeHeld(c, a.Held.Notices...)
	}
	return c.Type("html", "utf-8").Send(a.Page)
}

func (s submit) seal(a answer) []byte {
	plain, _ := json.Marshal(a) // strings and bytes always marshal
	return s.key.Seal(nil, nil, plain, nil)
}

// open reports false for an answer that is not there, or no longer.
func (s submit) open(sealed []byte) (a answer, ok bool) {
	plain, err := s.key.Open(nil, nil, sealed, nil)
	return a, err == nil && json.Unmarshal(plain, &a) == nil
}
