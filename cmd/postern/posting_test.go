package main

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"postern/internal/db/dbtest"
)

const urlEncoded = "application/x-www-form-urlencoded"

func comment(n int) fields { return fields{"page": "/p", "text": fmt.Sprint("Comment number ", n)} }

// race sends 200 posts from one address at once.
func (g *gateway) race(from string) []reply {
	replies := make([]reply, 200)
	var visitors sync.WaitGroup
	for i := range replies {
		visitors.Go(func() {
			var err error
			if replies[i], err = submit(g.url, from, comment(i)); err != nil {
				g.t.Error(err)
			}
		})
	}
	visitors.Wait()
	return replies
}

func TestTheSettingsReachTheForm(t *testing.T) {
	t.Parallel()
	config := writeFile(t, "postern.toml", "origin = ['https://WWW.a.example:443/']\nmax-pending = 4\n"+
		"[[site]]\nname = 'b'\norigin = ['https://b.example']\nposts-per-hour = 1\nmax-chars = 20\n")
	g := startGateway(t, dbtest.SQLite(t), nil, "--config", config)
	for i, c := range []struct{ origin, site, text, code string }{
		{"https://www.a.example", "b", "Hello", "origin_not_allowed"},
		{"https://b.example", "b", "Longer than site b allows", "too_long"},
		{"https://b.example", "b", "Hello", ""},
		{"https://b.example", "b", "Again", "rate_limited"},
		{"https://www.a.example", "", "Longer than site b allows", ""},
		{"https://www.a.example", "", "A second one", ""},
		{"https://www.a.example", "", "A third one", "proof_required"},
	} {
		if r := g.post("203.0.113.1", fields{"page": "/p", "site": c.site, "text": c.text}, "Origin", c.origin); r.field("code") != c.code {
			t.Errorf("case %d: %+v", i, r)
		}
	}
	r := g.do(http.MethodPost, "/submit", "page=/p&text="+strings.Repeat("a", 65<<10), "Content-Type", urlEncoded, "Accept", "application/json")
	wantReply(t, r, http.StatusRequestEntityTooLarge, "too_large")
}
