package main

import (
	"context"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"postern/internal/account"
	"postern/internal/web"
	"postern/ui/console"
)

const staffPassword = "correct horse battery"

// staff is a signed-in user of the console. Its paths are relative to /console.
type staff struct {
	g       *gateway
	name    string
	session string
}

var staffCount atomic.Uint32

// signIn makes a user whose password is staffPassword, and starts a session.
func (g *gateway) signIn(role account.Role, sites ...string) *staff {
	g.t.Helper()
	return g.signInAs(fmt.Sprintf("%s%d", role, staffCount.Add(1)), role, sites...)
}

func (g *gateway) signInAs(name string, role account.Role, sites ...string) *staff {
	g.t.Helper()
	_, err := g.accounts.Add(g.t.Context(), "test", account.Signup{Name: name, Password: staffPassword}, account.Rights{Role: role, Sites: sites})
	must(g.t, err)
	login, err := g.accounts.SignIn(g.t.Context(), account.Attempt{
		Name: name, Password: staffPassword, From: web.Client{Address: netip.MustParseAddr(stranger())},
	})
	must(g.t, err)
	return &staff{g: g, name: name, session: login.Token}
}

func (s *staff) cookie() string { return console.SessionCookie + "=" + s.session }

func (s *staff) get(path string) reply {
	s.g.t.Helper()
	return s.g.get(console.Root+path, "Cookie", s.cookie())
}

// post sends a form as the console's own page would. The form may be nil.
func (s *staff) post(path string, form url.Values, headers ...string) reply {
	s.g.t.Helper()
	body := console.TokenField + "=" + console.FormToken(s.session) + "&" + form.Encode()
	return s.g.do(http.MethodPost, console.Root+path, body,
		append([]string{"Cookie", s.cookie(), "Content-Type", "application/x-www-form-urlencoded"}, headers...)...)
}

// follow returns the page that a redirect leads to, with its notices.
func (s *staff) follow(r reply) reply {
	s.g.t.Helper()
	if r.status != http.StatusSeeOther {
		s.g.t.Fatalf("got %d, not a redirect: %s", r.status, r.body)
	}
	cookies := []string{s.cookie()}
	for _, line := range r.header.Values("Set-Cookie") {
		pair, _, _ := strings.Cut(line, ";")
		cookies = append(cookies, pair)
	}
	location, _, _ := strings.Cut(r.header.Get("Location"), "#")
	return s.g.get(location, "Cookie", strings.Join(cookies, "; "))
}

// open shows a console page in a browser's tab, signed in as this user.
func (s *staff) open(tab context.Context, path string) {
	s.g.t.Helper()
	_, err := chromedp.Call(tab, network.SetCookie, network.SetCookieParams{
		Name: console.SessionCookie, Value: s.session, URL: s.g.url, Path: s.g.console.Path(""),
	})
	must(s.g.t, err)
	must(s.g.t, chromedp.Do(tab, chromedp.Navigate(s.g.url+s.g.console.Path(path))))
}
