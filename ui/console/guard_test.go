package console

import (
	"errors"
	"io"
	"log/slog"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/gofiber/fiber/v2"

	"postern/internal/db/dbtest"
	"postern/internal/web"
)

func TestAStrangersEndlessFieldsAreNotHeld(t *testing.T) {
	log, base := slog.New(slog.DiscardHandler), web.NewBase(&url.URL{Scheme: "http", Host: "example.com"})
	s := &shell{ended: true}
	app := web.NewApp(base, log)
	con := New(app, Options{Base: base, Sessions: s, Log: log, Now: time.Now, Forms: NewForms(dbtest.Open(t, dbtest.SQLite(t)), time.Now)})
	showHeld := func(c *fiber.Ctx) error {
		held, err := con.Held(c)
		return errors.Join(err, c.SendString(string(held)))
	}
	con.Add(Section{Routes: []Route{
		{Method: fiber.MethodGet, Path: signInPath, Access: Anyone, Handle: showHeld},
		{Method: fiber.MethodPost, Path: "/reply", Access: Admin, DraftButton: "Reply", Handle: showHeld},
	}})
	for fields, want := range map[int]bool{web.MaxFields: true, web.MaxFields + 1: false} {
		request := httptest.NewRequest(fiber.MethodPost, Root+"/reply", strings.NewReader("text=my+draft"+strings.Repeat("&a", fields-1)))
		request.Header.Set("Content-Type", fiber.MIMEApplicationForm)
		response, err := app.Test(request, -1)
		if err != nil {
			t.Fatal(err)
		}
		page, _ := io.ReadAll(response.Body)
		_ = response.Body.Close()
		if held := strings.Contains(string(page), "my draft"); held != want {
			t.Errorf("%d fields: held is %v, with status %d", fields, held, response.StatusCode)
		}
	}
}
