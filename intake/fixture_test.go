package intake

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"sync/atomic"
	"testing"

	"github.com/valyala/fasthttp"

	"postern/internal/db"
	"postern/internal/db/dbtest"
	"postern/internal/site"
	"postern/internal/web"
	"postern/moderation"
	"postern/moderation/detect"
	"postern/moderation/moderationtest"
)

// fixture is a running Gate on a real store, as one process has it. Requests come from
// loopback, which it trusts as a proxy, so a test picks its visitors with X-Forwarded-For.
type fixture struct {
	*moderationtest.Fixture
	gate   *Gate
	stop   func()
	handle fasthttp.RequestHandler
}

// start has two sites: the default one with the default limits, and "b" with tighter ones.
func start(t *testing.T, where db.Options, adjust ...func(*Options)) *fixture {
	t.Helper()
	return startWith(t, where, func(o *moderation.Options) { o.MaxPending = maxPending }, adjust...)
}

func startWith(t *testing.T, where db.Options, bounds func(*moderation.Options), adjust ...func(*Options)) *fixture {
	t.Helper()
	f := &fixture{Fixture: moderationtest.New(t, dbtest.Open(t, where), bounds)}
	options := Options{
		DB: f.DB, Store: f.Store, Base: web.NewBase(&url.URL{Scheme: "http", Host: "127.0.0.1:8080"}),
		Sites: site.Set{
			{Name: site.DefaultName, Origins: []string{"https://a.example"}, Limits: site.Limits{MaxChars: 400, MaxUnbroken: 60, PostsPerHour: 3}},
			{Name: "b", Origins: []string{"https://b.example"}, Limits: site.Limits{MaxChars: 20, MaxUnbroken: 60, PostsPerHour: 1}},
		},
		Proxies:     web.Proxies{netip.MustParsePrefix("127.0.0.1/32")},
		Challenging: web.NewTurns(1), Inspecting: web.NewTurns(1),
		Detect: detect.Run, Staff: func() []string { return nil }, Now: f.Now, Log: slog.New(slog.DiscardHandler),
	}
	for _, fn := range adjust {
		fn(&options)
	}
	prints, err := NewFingerprints(f.Ctx, f.DB, options.Proxies)
	f.OK(err)
	options.Fingerprints = prints
	gate, err := New(f.Ctx, options)
	f.OK(err)
	app := web.NewApp(options.Base, options.Log)
	gate.Mount(app)
	f.gate, f.handle = gate, app.Handler()

	ctx, stop := context.WithCancel(f.Ctx)
	stopped := make(chan struct{})
	go func() { defer close(stopped); gate.Run(ctx) }()
	f.stop = func() { stop(); <-stopped }
	t.Cleanup(f.stop)
	return f
}

const maxPending = 200

func each(t *testing.T, test func(t *testing.T, f *fixture)) {
	t.Helper()
	dbtest.EachStore(t, func(t *testing.T, where db.Options) { test(t, start(t, where)) })
}

// reply is a whole response.
type reply struct {
	status int
	header http.Header
	body   string
}

// field returns a string member of a JSON body, such as "code" or "receipt".
func (r reply) field(name string) string {
	var members map[string]any
	_ = json.Unmarshal([]byte(r.body), &members)
	value, _ := members[name].(string)
	return value
}

// do makes a request to /submit. Headers are names and values in turn.
func (f *fixture) do(method, body string, headers ...string) reply {
	var request fasthttp.Request
	request.SetRequestURI("/submit")
	request.Header.SetMethod(method)
	request.SetBodyString(body)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	var c fasthttp.RequestCtx
	c.Init(&request, &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}, nil)
	f.handle(&c)
	r := reply{c.Response.StatusCode(), http.Header{}, string(c.Response.Body())}
	for name, value := range c.Response.Header.All() {
		r.header.Add(string(name), string(value))
	}
	return r
}

// fields is the body of a JSON post.
type fields map[string]string

func comment(n int) fields { return fields{"page": "/p", "text": fmt.Sprint("Comment number ", n)} }

// post submits JSON from a visitor's address.
func (f *fixture) post(from string, post fields, headers ...string) reply {
	body, _ := json.Marshal(post) // strings always marshal
	return f.do(http.MethodPost, string(body), append([]string{"Content-Type", "application/json", "X-Forwarded-For", from}, headers...)...)
}

func (f *fixture) stored() []moderation.Item { return f.Listed(moderation.Filter{}) }

func sentText(item moderation.Item) string { return item.Original.Get(moderation.FieldText).Reveal() }

var strangers atomic.Uint32

// stranger returns a documentation address that no test has posted from.
func stranger() string {
	n := strangers.Add(1)
	return fmt.Sprintf("3fff:%x:%x::1", n>>16, n&0xffff)
}
