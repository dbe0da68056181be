package visitor

import (
	"cmp"
	"log/slog"
	"net/http"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/gofiber/fiber/v2"
	"github.com/valyala/fasthttp"

	"postern/intake"
	"postern/internal/db"
	"postern/internal/db/dbtest"
	"postern/internal/reader"
	"postern/internal/site"
	"postern/internal/web"
	"postern/moderation"
	"postern/moderation/moderationtest"
)

var moderator = moderation.Actor{Name: "Mara"}

// author is the fingerprint of every post, and of a request that has the header Author.
const author moderation.Fingerprint = 7

// server is Pages on an app of their own, for two sites.
type server struct {
	pages  *Pages
	handle fasthttp.RequestHandler
}

func newServer(t testing.TB, store Store) server {
	base, log := web.NewBase(must(site.ParseURL("https://comments.example.com"))), slog.New(slog.DiscardHandler)
	pages := must(New(t.Context(), Options{
		Store: store, Base: base, Log: log,
		Proxies: web.Proxies{netip.MustParsePrefix("0.0.0.0/32")}, Computing: web.NewTurns(1), Reading: web.NewTurns(1),
		Sites: site.Set{
			{Name: site.DefaultName, Origins: []string{"https://example.com", "https://www.example.com"}, Limits: site.Limits{MaxChars: 400, MaxUnbroken: 60, PostsPerHour: 3}},
			{Name: "shop", Origins: []string{"https://shop.example"}, Language: "fa-IR", Limits: site.Limits{MaxChars: 90}},
		},
		Fingerprint: func(c *fiber.Ctx) moderation.Fingerprint {
			if c.Get("Author") != "" {
				return author
			}
			return author + 1
		},
	}))
	app := web.NewApp(base, log)
	pages.Mount(app)
	// These two stand for intake's calls.
	app.Get("/accepted/:token", func(c *fiber.Ctx) error {
		return pages.Accepted(c, intake.Draft{}, moderation.Receipt(c.Params("token")))
	})
	app.Get("/refused", func(c *fiber.Ctx) error {
		return pages.Refused(c, intake.Draft{Page: reader.New("/a"), Text: reader.New("my draft")}, web.ErrUnavailable)
	})
	return server{pages, app.Handler()}
}

// reply is a whole response.
type reply struct {
	status int
	header http.Header
	body   string
}

// get makes a request. Headers are names and values in turn.
func (s server) get(uri string, headers ...string) reply {
	return s.request(http.MethodGet, uri, "", headers...)
}

// request is get with a method and a form. Its peer is a trusted proxy.
func (s server) request(method, uri, form string, headers ...string) reply {
	var c fasthttp.RequestCtx
	c.Request.Header.SetMethod(method)
	if form != "" {
		c.Request.Header.SetContentType(fiber.MIMEApplicationForm)
		c.Request.SetBodyString(form)
	}
	c.Request.SetRequestURI(uri)
	for i := 0; i < len(headers); i += 2 {
		c.Request.Header.Set(headers[i], headers[i+1])
	}
	s.handle(&c)
	r := reply{c.Response.StatusCode(), http.Header{}, string(c.Response.Body())}
	for name, value := range c.Response.Header.All() {
		r.header.Add(string(name), string(value))
	}
	return r
}

// shows checks the status, and that the body has each text, or lacks it if it starts with "!".
func (r reply) shows(t *testing.T, status int, texts ...string) reply {
	t.Helper()
	if r.status != status {
		t.Fatalf("status %d, want %d: %s", r.status, status, r.body)
	}
	for _, text := range texts {
		if absent, negated := strings.CutPrefix(text, "!"); strings.Contains(r.body, absent) == negated {
			t.Errorf("want %q in:\n%s", text, r.body)
		}
	}
	return r
}

// fixture is a server over a real store, whose clock the test moves.
type fixture struct {
	server
	t     *testing.T
	db    *db.DB
	store *moderation.Store
	now   time.Time
}

// each runs test on both databases.
func each(t *testing.T, test func(t *testing.T, f *fixture)) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, d *db.DB) {
		f := &fixture{t: t, db: d, now: time.Now()}
		f.store = must(moderation.Open(t.Context(), d, moderation.Options{
			Sites: []string{site.DefaultName, "shop"}, Now: func() time.Time { return f.now },
		}))
		f.server = newServer(t, f.store)
		test(t, f)
	})
}

// post is what the form's rules made of a visitor's words.
type post struct {
	site, page, name, text string
	parent                 moderation.ID
	links                  int
}

// submit stores a post as intake does.
func (f *fixture) submit(p post) moderation.Receipt {
	f.t.Helper()
	sent := moderationtest.NewPost(p.text, moderationtest.At(cmp.Or(p.site, site.DefaultName)), moderationtest.On(p.page),
		moderationtest.With(moderation.FieldName, p.name, p.name), moderationtest.Below(p.parent), moderationtest.From(author))
	sent.Links = p.links
	return must(moderationtest.Send(f.t, f.store, sent))[0]
}

func (f *fixture) pending(p post) moderation.ID { return f.store.IDOf(f.submit(p)) }

func (f *fixture) seen(id moderation.ID) moderation.Seen {
	sub := must(f.store.Get(f.t.Context(), nil, id))
	return moderation.Seen{ID: sub.ID, Version: sub.Version, SHA256: sub.SHA256}
}

func (f *fixture) decide(state moderation.State, id moderation.ID) moderation.ID {
	must(f.store.Decide(f.t.Context(), moderator, state, f.seen(id)))
	return id
}

func (f *fixture) publish(p post) moderation.ID { return f.decide(moderation.Approved, f.pending(p)) }
