package console

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gofiber/fiber/v2"

	"postern/internal/account"
	"postern/internal/db"
	"postern/internal/db/dbtest"
	"postern/internal/web"
)

// shell is a console with one form of each kind. Each request meets a new process.
type shell struct {
	t       *testing.T
	db      *db.DB
	ahead   time.Duration // of the clock
	ended   bool          // the session
	ran     atomic.Int32
	during  func() error // runs inside the form /reply
	process func() *fiber.App
}

func eachShell(t *testing.T, test func(t *testing.T, s *shell)) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, d *db.DB) {
		s := &shell{t: t, db: d, during: func() error { return nil }}
		s.process = s.start
		test(t, s)
	})
}

func (s *shell) now() time.Time { return time.Now().Add(s.ahead) }

func (s *shell) Session(context.Context, string) (account.User, error) {
	if s.ended {
		return account.User{}, account.ErrNoSession
	}
	return account.User{ID: "1", Name: "Ada", Role: account.Admin}, nil
}

func (s *shell) start() *fiber.App {
	log := slog.New(slog.DiscardHandler)
	base := web.NewBase(&url.URL{Scheme: "http", Host: "example.com"})
	app := web.NewApp(base, log)
	con := New(app, Options{Base: base, Sessions: s, Log: log, Now: s.now, Forms: NewForms(s.db, s.now)})
	show := func(c *fiber.Ctx) error { return c.SendString(fmt.Sprint("SECRET ", s.ran.Add(1))) }
	con.Add(Section{Routes: []Route{
		{Method: fiber.MethodGet, Path: "/", Access: Admin, Handle: func(c *fiber.Ctx) error { return c.SendString(string(con.CSRF(c))) }},
		{Method: fiber.MethodPost, Path: "/secret", Access: Admin, ShowsSecret: true, Handle: show},
		{Method: fiber.MethodPost, Path: "/preview", Access: Admin, Handle: show},
		{Method: fiber.MethodPost, Path: "/reply", Access: Admin, DraftButton: "Reply", Handle: func(c *fiber.Ctx) error {
			n := s.ran.Add(1)
			if err := s.during(); err != nil {
				return err
			}
			return con.Redirect(c, fmt.Sprint("/done/", n))
		}},
		{Method: fiber.MethodPost, Path: "/open", Access: Anyone, Handle: func(c *fiber.Ctx) error {
			if err := s.during(); err != nil {
				return err
			}
			if c.FormValue("password") == "right" {
				con.StartSession(c, rand.Text())
			}
			return con.Redirect(c, fmt.Sprint("/done/", s.ran.Add(1)))
		}},
	}})
	return app
}

// send returns the status, the location and the body of an answer.
func (s *shell) send(method, path, body string) string {
	request := httptest.NewRequest(method, Root+path, strings.NewReader(body))
	request.Header.Set("Content-Type", fiber.MIMEApplicationForm)
	request.AddCookie(&http.Cookie{Name: SessionCookie, Value: "session"})
	response, err := s.process().Test(request, -1)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return fmt.Sprint(response.StatusCode, " ", response.Header.Get("Location"), string(text))
}

// page loads a page, and returns its token as the start of a body.
func (s *shell) page() string {
	return TokenField + "=" + regexp.MustCompile(`value="(.*)"`).FindStringSubmatch(s.send(http.MethodGet, "/", ""))[1]
}

func (s *shell) want(path, body, pattern string) {
	s.t.Helper()
	if got := s.send(http.MethodPost, path, body); !regexp.MustCompile("(?s)" + pattern).MatchString(got) {
		s.t.Errorf("%s: got %s, want %s", path, got, pattern)
	}
}

func (s *shell) stored() (answers [][]byte) {
	s.t.Helper()
	if err := s.db.Select(s.t.Context(), &answers, `SELECT answer FROM sent_forms`); err != nil {
		s.t.Error(err)
	}
	return answers
}

func TestARepeatIsTheSameBodyFromTheSamePage(t *testing.T) {
	eachShell(t, func(_ *testing.T, s *shell) {
		page := s.page()
		s.want("/reply", page+"&post=a", "done/1")
		s.want("/reply", page+"&post=b", "done/2")
		s.want("/secret", page+"&post=a", "SECRET 3")
		s.want("/reply", page+"&post=a", "done/1")
		s.want("/reply", s.page()+"&post=a", "done/4")
	})
}

func TestRefusalsAndPreviewsAreNotKept(t *testing.T) {
	eachShell(t, func(t *testing.T, s *shell) {
		page := s.page()
		s.want("/preview", page, "SECRET 1")
		s.want("/preview", page, "SECRET 2")
		s.during = func() error { return web.ErrRateLimited }
		if s.want("/reply", page, "^429"); len(s.stored()) != 0 {
			t.Error("a form that changed nothing was kept")
		}
		s.during = func() error { return nil }
		s.want("/reply", page, "done/4")
	})
}

func TestARepeatWaitsForASlowAction(t *testing.T) {
	eachShell(t, func(_ *testing.T, s *shell) {
		s.during = func() error { time.Sleep(silence + 2*beatInterval); return nil }
		page := s.page()
		var clicks sync.WaitGroup
		for range 3 {
			clicks.Go(func() { s.want("/reply", page, "done/1") })
		}
		clicks.Wait()
	})
}

func TestARepeatWaitsForAnActionThatHoldsTheOnlyWriter(t *testing.T) {
	t.Parallel()
	s := &shell{t: t, db: dbtest.Open(t, dbtest.SQLite(t))}
	app := s.start()
	s.process = func() *fiber.App { return app }
	s.during = func() error {
		time.Sleep(beatInterval / 2) // for the repeats to start waiting
		return s.db.Write(t.Context(), func(*db.Tx) error { time.Sleep(silence + beatInterval); return nil })
	}
	page := s.page()
	var clicks sync.WaitGroup
	for range 3 {
		clicks.Go(func() { s.want("/reply", page, "done/1") })
	}
	clicks.Wait()
}

func TestAnInterruptedFormIsNotRunAgain(t *testing.T) {
	eachShell(t, func(t *testing.T, s *shell) {
		// A panic leaves the row as a killed process does.
		for _, fail := range []func() error{func() error { panic("killed") }, func() error { return errors.New("the commit was lost") }} {
			body := s.page() + "&text=My+reply"
			s.during = fail
			s.want("/reply", body, "^500")
			s.want("/reply", body, `^409.*may have been carried out.*My reply</textarea>`)
		}
		if s.ran.Load() != 2 {
			t.Errorf("two forms ran %d times", s.ran.Load())
		}
	})
}

func TestASecretIsSealedAndEndsWithItsSessionOrTheHour(t *testing.T) {
	eachShell(t, func(t *testing.T, s *shell) {
		page, sweep := s.page(), NewForms(s.db, s.now).SweepForms
		s.want("/secret", page, "SECRET 1")
		if kept := s.stored(); len(kept) != 1 || regexp.MustCompile(`SECRET|U0VDUkVU`).Match(kept[0]) { // also in Base64
			t.Errorf("stored: %q", kept)
		}
		s.ended = true
		s.want("/secret", page, "^303 /console/sign-in$")
		s.ended, s.ahead = false, answerLife-time.Minute
		if err := sweep(t.Context()); err != nil {
			t.Fatal(err)
		}
		s.want("/secret", page, "SECRET 1")

		s.ahead = answerLife
		s.want("/secret", page, "^409.*more than an hour ago")
		if err := sweep(t.Context()); err != nil || len(s.stored()[0]) != 0 {
			t.Errorf("the answer outlived its hour (%v)", err)
		}
		s.want("/secret", page, "^409.*more than an hour ago")
		s.ahead = formLife
		if err := sweep(t.Context()); err != nil || len(s.stored()) != 0 {
			t.Errorf("the form outlived its session (%v)", err)
		}
	})
}

func TestStrangersStoreNothingAndShutOutNobody(t *testing.T) {
	eachShell(t, func(t *testing.T, s *shell) {
		app, writes := s.start(), 0
		s.process = func() *fiber.App { return app }
		s.during = func() error { writes += len(s.stored()); return nil }
		for range 2 * guestClaims {
			s.want("/open", s.page()+"&password=wrong", "^303")
		}
		if writes != guestClaims || len(s.stored()) != 0 {
			t.Errorf("a flood was written %d times, and left %d rows", writes, len(s.stored()))
		}
		body := s.page() + "&password=right"
		s.want("/open", body, "done/121")
		s.want("/open", body, "done/121")
	})
}
