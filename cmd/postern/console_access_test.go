package main

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"postern/internal/account"
	"postern/internal/db"
	"postern/moderation"
	"postern/ui/console"
)

// The walk takes these two lists as the truth, and not the table's own claims.
var (
	openToAnyone = []string{"/assets/:version/:file", "/sign-in", "/sign-in/code", "/setup", "/join"}
	adminsOnly   = []string{"/users", "/audit", "/alerts", "/assistant", "/erase"}
)

func TestEveryConsoleRouteIsGuarded(t *testing.T) {
	t.Parallel()
	g := startGateway(t, db.Options{Dir: t.TempDir()}, nil)
	admin, moderator := g.signIn(account.Admin), g.signIn(account.Moderator)
	routes := g.console.Routes()
	for _, served := range g.app.GetRoutes(true) {
		path, inConsole := strings.CutPrefix(served.Path, console.Root)
		if inConsole && !slices.ContainsFunc(routes, func(r console.Route) bool {
			return r.Path == path && r.Method == strings.Replace(served.Method, http.MethodHead, http.MethodGet, 1)
		}) {
			t.Errorf("%s %s bypasses the route table", served.Method, served.Path)
		}
	}
	for _, route := range routes {
		name, path := route.Method+" "+route.Path, console.Root+strings.ReplaceAll(route.Path, ":", "")
		ask := func(session, token string, headers ...string) reply {
			r := g.do(route.Method, path, console.TokenField+"="+token, append(headers, "Accept", "application/json",
				"Cookie", console.SessionCookie+"="+session, "Content-Type", "application/x-www-form-urlencoded")...)
			policy := r.header.Get("Content-Security-Policy")
			if !strings.Contains(policy, "frame-ancestors 'none'") || strings.Contains(policy, "unsafe") || r.header.Get("Cache-Control") != "no-store" {
				t.Errorf("%s: headers %v", name, r.header)
			}
			return r
		}
		refused := func(why, code string, r reply) {
			if r.status != http.StatusForbidden || r.field("code") != code {
				t.Errorf("%s %s: got %d %q, want 403 %q", name, why, r.status, r.field("code"), code)
			}
		}
		if !slices.Contains(openToAnyone, route.Path) {
			for _, session := range []string{"", "made-up"} {
				r := ask(session, console.FormToken(session))
				if r.status != http.StatusSeeOther || !strings.HasPrefix(r.header.Get("Location"), "/console/sign-in") {
					t.Errorf("%s lets in the anonymous: %d", name, r.status)
				}
			}
		}
		if route.Access == console.Admin || slices.ContainsFunc(adminsOnly, func(p string) bool { return strings.HasPrefix(route.Path, p) }) {
			refused("from a moderator", "forbidden", ask(moderator.session, console.FormToken(moderator.session)))
		}
		if route.Method == http.MethodGet {
			if r := ask(admin.session, ""); r.status == http.StatusForbidden || r.status >= 500 {
				t.Errorf("%s fails for an admin: %d", name, r.status)
			}
			continue
		}
		token := console.FormToken(admin.session)
		for _, header := range [][]string{
			{"Origin", "https://elsewhere.example"}, {"Origin", "null"}, {"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"},
		} {
			refused("with "+header[1], "cross_site", ask(admin.session, token, header...))
		}
		refused("without a token", "stale_form", ask(admin.session, "", "Origin", g.url))
		refused("with another's token", "stale_form", ask(admin.session, console.FormToken(moderator.session), "Origin", g.url))
		if route.Access == console.Anyone {
			refused("without a cookie", "stale_form", ask("", console.FormToken("")))
		}
	}
	wantStatus(t, "the same form from the console itself", admin.post("/pause", nil, "Origin", g.url, "Sec-Fetch-Site", "same-origin"), http.StatusSeeOther)
}

func TestConsoleKeepsTheSubPath(t *testing.T) {
	t.Parallel()
	g := startGateway(t, db.Options{Dir: t.TempDir()}, nil, "--public-url", "https://example.com/comments/")
	g.arrive(fields{"text": "Under a sub-path."})
	if got := g.get("/comments/console/blocks").header.Get("Location"); got != "/comments/console/sign-in?next=%2Fblocks" {
		t.Errorf("redirected to %s", got)
	}
	admin := g.signIn(account.Admin)
	queue := admin.see("/")
	for _, page := range []screen{queue, queue.link("Evidence"), admin.see("/overview"), admin.see("/threads")} {
		for node := range page.node.Descendants() {
			for _, a := range node.Attr {
				if slices.Contains([]string{"href", "src", "action", "formaction"}, a.Key) && a.Val != "#main" && !strings.HasPrefix(a.Val, "/comments/") {
					t.Errorf("%s=%q leaves the sub-path", a.Key, a.Val)
				}
			}
		}
	}
	if r := g.get(queue.all("link", "")[1].attr("href")); !strings.Contains(r.header.Get("Cache-Control"), "immutable") || !strings.HasPrefix(r.header.Get("Content-Type"), "text/css") {
		t.Errorf("the stylesheet: %d %v", r.status, r.header)
	}
	r := queue.card("sub-path").submit("Approve")
	if cookie := r.header.Get("Set-Cookie"); r.header.Get("Location") != "/comments/console/" ||
		!strings.Contains(cookie, "path=/comments/console;") || !strings.Contains(cookie, "secure") || !strings.Contains(cookie, "HttpOnly") {
		t.Errorf("after a decision: %v", r.header)
	}
}

func TestModeratorSeesAndTouchesOnlyTheirSites(t *testing.T) {
	t.Parallel()
	eachGateway(t, func(t *testing.T, g *gateway) {
		admin, own := g.signIn(account.Admin), g.signIn(account.Moderator, "shop")
		from := stranger()
		g.arrive(fields{"text": "Shop question about walnuts.", "site": "shop", "from": from},
			fields{"text": "Zebra waits with walnuts.", "page": "/zebra", "from": from},
			fields{"text": "Zebra is published.", "page": "/zebra"}, fields{"text": "Zebra gets flagged.", "page": "/zebra"})
		admin.see("/").card("is published").press("Approve").card("gets flagged").press("Flag")
		foreign := admin.see("/").card("Zebra waits")
		id, block := idOf(foreign), admin.see("/blocks").find("button", "Lift").attr("value")
		thread := strings.TrimPrefix(admin.see("/threads").find("a", "/zebra").attr("href"), "/console/threads/")

		for _, path := range []string{"/", "/?state=all", "/?state=all&q=walnuts", "/?state=all&sender=" + block, "/?thread=" + thread, "/threads", "/blocks", "/overview"} {
			if body := strings.ToLower(own.see(path).text()); strings.Contains(body, "zebra") || strings.Contains(body, "default") {
				t.Errorf("%s shows another site", path)
			}
		}
		if card := own.see("/").card("Shop question"); !strings.Contains(card.text(), "New sender") {
			t.Errorf("the sender's record counts another site: %s", card.text())
		}
		own.see("/blocks").find("h2", "Nobody is blocked")
		own.see("/overview").find("a", "Pending1")
		for _, path := range []string{"/submissions/" + id, "/threads/" + thread, "/?site=default", "/overview?site=default"} {
			wantStatus(t, path, own.get(path), http.StatusNotFound)
		}

		form := url.Values{
			"pick": {foreign.pick()}, "verdict": {"approve"}, "text": {"Hello"}, "site": {"default"}, "sender": {block},
			"locked": {"true"}, "paused": {"true"}, "page": {"/zebra"}, "to": {"/moved"}, "batch": {"1"},
		}
		before := admin.see("/audit").all("tr", "")
		for _, route := range g.console.Routes() {
			if route.Method == http.MethodPost && route.Path != "/sign-out" && !strings.HasPrefix(route.Path, "/account") && route.Access != console.Anyone {
				own.post(strings.NewReplacer(":id", id, ":key", thread).Replace(route.Path), form)
			}
		}
		if after := admin.see("/audit").all("tr", ""); len(after) != len(before) {
			t.Errorf("something was done to another site: %s", after[1].text())
		}
		own.read(own.post("/decide", url.Values{"verdict": {"reject"}, "pick": {"zzzzzzzzzzzz-0/?state=all"}})).says("Rejected 1 post.")
		g.wantTally(moderation.Tally{Ordinary: 1, Approved: 1, Flagged: 1, Rejected: 1})

		own.see("/").press("Pause intake")
		wantStatus(t, "a post to the paused site", g.post(stranger(), fields{"text": "Hi", "page": "/p", "site": "shop"}), http.StatusServiceUnavailable)
		g.arrive(fields{"text": "The other site is still open."})
	}, "--config", writeFile(t, "postern.toml", "[[site]]\nname = \"shop\"\norigin = [\"https://shop.example\"]\n"))
}
