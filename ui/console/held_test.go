package console

import (
	"strings"
	"testing"

	"github.com/gofiber/fiber/v2"
	"github.com/valyala/fasthttp"
)

func TestAFormOfEndlessFieldsIsNotHeld(t *testing.T) {
	con := &Console{routes: []Route{{Path: "/reply", DraftButton: "Reply"}}}
	for fields, want := range map[int]bool{maxHeldFields: true, maxHeldFields + 1: false} {
		c := fiber.New().AcquireCtx(&fasthttp.RequestCtx{})
		c.Request().SetRequestURI(Root + "/reply")
		c.Request().Header.SetContentType(fiber.MIMEApplicationForm)
		c.Request().SetBodyString("held=/reply&held.text=draft" + strings.Repeat("&held.a=b", fields-2))
		if _, held := con.heldIn(c); held != want {
			t.Errorf("%d fields: held is %v", fields, held)
		}
	}
}
