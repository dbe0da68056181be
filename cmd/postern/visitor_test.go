package main

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"postern/internal/db"
	"postern/moderation"
)

var threadModerator = moderation.Actor{Name: "Mara"}

// pendingComment posts from a new visitor, and returns the post as a moderator sees it.
func (g *gateway) pendingComment(post fields) moderation.Seen {
	g.t.Helper()
	r := g.post(stranger(), post)
	sub, err := g.store.Get(g.t.Context(), nil, g.store.IDOf(moderation.Receipt(r.field("receipt"))))
	if err != nil {
		g.t.Fatalf("post: %d %s: %v", r.status, r.body, err)
	}
	return moderation.Seen{ID: sub.ID, Version: sub.Version, SHA256: sub.SHA256}
}

// approvedComments publishes posts in order, and returns their ids.
func (g *gateway) approvedComments(posts ...fields) (ids []string) {
	g.t.Helper()
	var seen []moderation.Seen
	for _, post := range posts {
		seen = append(seen, g.pendingComment(post))
		ids = append(ids, string(seen[len(seen)-1].ID))
	}
	_, err := g.store.Decide(g.t.Context(), threadModerator, moderation.Approved, seen...)
	must(g.t, err)
	return ids
}

func numberedComments(page string, n int) (posts []fields) {
	for i := range n {
		posts = append(posts, fields{"page": page, "name": "Reader", "text": fmt.Sprintf("Remark number %d, which needs two lines on a narrow screen.", i+1)})
	}
	return posts
}

// postForm submits as a browser without JavaScript does.
func (g *gateway) postForm(from string, form url.Values, headers ...string) reply {
	g.t.Helper()
	return g.do(http.MethodPost, "/submit", form.Encode(), append([]string{
		"Content-Type", "application/x-www-form-urlencoded", "Accept", "text/html", "X-Forwarded-For", from,
	}, headers...)...)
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

func TestWithdrawingRefundsNoSlot(t *testing.T) {
	t.Parallel()
	eachGateway(t, func(t *testing.T, g *gateway) {
		author := stranger()
		receipt := "/receipt/" + g.post(author, fields{"page": "/a", "text": "second thoughts"}).field("receipt")
		g.cli("queue", "approve", g.queue("pending")[0].ID)
		g.get(receipt).shows(t, 200, "has been published")
		g.get(receipt+"/withdraw").shows(t, 405)
		g.get(g.do(http.MethodPost, receipt+"/withdraw", "").shows(t, 303).header.Get("Location")).shows(t, 200, "withdrawn", "!<form")
		g.get("/thread?page=/a").shows(t, 200, "!second thoughts")
		g.postForm(author, url.Values{"page": {"/a"}, "text": {"third thoughts"}}).shows(t, 429, "Try again in 60 min.", ">third thoughts<")
	}, "--posts-per-hour", "1")
}

func TestRefusedFormKeepsTheDraft(t *testing.T) {
	t.Parallel()
	g := startGateway(t, db.Options{Dir: t.TempDir()}, nil, "--origin", "https://example.com")
	post := func(text, more string, headers ...string) reply {
		form, err := url.ParseQuery(more)
		must(t, err)
		form.Add("page", "/a")
		form.Set("text", text)
		return g.postForm(stranger(), form, headers...)
	}
	post("\n</textarea>"+strings.Repeat("x", 61), "lang=sk").shows(t, 422, ">\n\n&lt;/textarea&gt;xxx", "príliš dlhý reťazec")
	post("fine", "name="+strings.Repeat("ab+", 14)).shows(t, 422, "Your name is too long. The limit is 40", `value="ab ab`)
	post("caf\xe9", "", "Accept-Language", "xx, ru;q=0.8").shows(t, 422, "caf\ufffd", "не удалось прочитать")
	post("orphan", "parent="+strings.Repeat("a", 26)).shows(t, 422, "no longer there", `name="parent" value=""`, ">orphan<")
	post("lost", "site=nope").shows(t, 422, "not set up", ">lost<", `name="page" value=""`)
	post("", "", "Origin", "https://example.com").shows(t, 422, "is empty", `href="https://example.com/a"`)
	post("planted", "", "Origin", "https://other.example", "Accept-Language", "de").shows(t, 403, "darf hier keine", "!planted")
}
