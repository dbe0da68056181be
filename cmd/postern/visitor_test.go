package main

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"postern/internal/db"
	"postern/internal/db/dbtest"
	"postern/internal/reader"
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

func TestThreadShowsOnlyWhatIsApproved(t *testing.T) {
	t.Parallel()
	eachGateway(t, func(t *testing.T, g *gateway) {
		empty := g.get("/thread?page=/a").shows(t, 200, `id="count">0<`, "No comments yet.")
		g.get("/thread?page=/a", "If-None-Match", empty.header.Get("ETag")).shows(t, 304)

		g.pendingComment(fields{"page": "/a", "text": "still waiting"})
		g.cli("queue", "reject", string(g.pendingComment(fields{"page": "/a", "text": "turned down"}).ID))
		id := g.approvedComments(fields{"page": "/a", "name": "<mark>Staff</mark>", "text": `<b>bold</b> & "so"`})[0]
		for _, spelling := range []string{"/a", "/a/index.html", "https://www.example.com//a/?fbclid=x#c"} {
			g.get("/thread?page="+url.QueryEscape(spelling), "If-None-Match", empty.header.Get("ETag")).
				shows(t, 200, `id="count">1<`, "&lt;b&gt;bold&lt;/b&gt; &amp;", "!<mark>", "!still waiting", "!turned down")
		}
		counts := g.get("/counts?page=/b&page=/a/&page=mailto:x", "Origin", "https://example.com")
		if counts.body != `{"counts":[0,1,0]}` || counts.header.Get("Access-Control-Allow-Origin") != "https://example.com" {
			t.Errorf("counts: %+v", counts)
		}
		if r := g.get("/counts?page=/a", "Origin", "https://other.example"); r.header.Get("Access-Control-Allow-Origin") != "" {
			t.Error("an unlisted origin may read counts")
		}
		g.get("/counts?"+strings.Repeat("page=/a&", 101)).shows(t, 400)

		g.cli("queue", "reject", id) // another process, as far as the cache knows
		eventually(t, "the comment goes", func() bool { return !strings.Contains(g.get("/thread?page=/a").body, "bold") })

		must(t, g.store.SetLocked(t.Context(), threadModerator, "default", reader.New("/a"), true))
		g.get("/thread?page=/a").shows(t, 200, "Comments are closed", "!<form", "</html>")
	}, "--origin", "https://example.com")
}

func TestThreadPagesKeepRepliesWithParents(t *testing.T) {
	t.Parallel()
	eachGateway(t, func(t *testing.T, g *gateway) {
		ids := g.approvedComments(numberedComments("/long", 60)...)
		late := g.pendingComment(fields{"page": "/long", "parent": ids[49], "name": "Lena", "text": "a late answer"})
		_, err := g.store.Reply(t.Context(), threadModerator, late, reader.New("an official word"))
		must(t, err)

		first := g.get("/thread?page=/long").shows(t, 200, `id="count">62<`, "number 1,", "number 50,", "!number 51,", `!rel="prev"`,
			"a late answer", "<mark>Staff</mark>", "Replying to <bdi>Lena</bdi>")
		follow := func(r reply, rel string) reply {
			link := regexp.MustCompile(`rel="` + rel + `" href="([^"#]*)`).FindStringSubmatch(r.body)[1]
			return g.get("/thread" + strings.ReplaceAll(link, "&amp;", "&"))
		}
		second := follow(first, "next").shows(t, 200, "!number 50,", "number 51,", "number 60,", `!rel="next"`)
		follow(second, "prev").shows(t, 200, "number 1,", "number 50,")
		g.get("/thread?page=/long&from="+ids[55]).shows(t, 200, "number 56,")
		g.get("/thread?page=/long&from="+ids[5]).shows(t, 200, "number 1,", "number 6,")

		g.get("/thread?page=/long&reply="+ids[55]).shows(t, 200, "number 56,", `name="parent" value="`+ids[55])
		g.get("/thread?page=/other&reply="+ids[55]).shows(t, 200, "!number 56,", "!"+ids[55])

		g.cli("queue", "reject", ids[49])
		eventually(t, "a place-holder", func() bool { return strings.Contains(g.get("/thread?page=/long").body, "was removed") })
		g.get("/thread?page=/long").shows(t, 200, "!number 50,", "a late answer")
	})
}

func TestVisitorsGetReflectsNothingAsText(t *testing.T) {
	t.Parallel()
	g := startGateway(t, db.Options{Dir: t.TempDir()}, nil, "--origin", "https://example.com")
	const marker = "zqmarker"
	pageInLinks := regexp.MustCompile(`name="page" value="[^"<>]*"`)
	for _, route := range []string{"/", "/thread", "/counts", "/look.css", "/embed.js", "/receipt/" + marker} {
		for _, key := range strings.Fields("page site lang theme font accent color background from reply back v") {
			query := url.Values{"page": {"/a"}}
			query.Set(key, `/"><`+marker+` }`)
			r := g.get(route+"?"+query.Encode(), "Accept", "text/html", "Host", marker, "Accept-Language", marker, "Referer", marker, "Origin", marker)
			if whole := fmt.Sprint(r.header) + pageInLinks.ReplaceAllString(r.body, ""); strings.Contains(whole, marker) {
				t.Errorf("%s reflects %s:\n%s", route, key, whole)
			}
		}
	}
	r := g.get("/thread?page=/a", "Accept", "application/json").shows(t, 200, "<!doctype html>", "!style=", "!<style", "!<script>")
	if !strings.HasSuffix(r.header.Get("Content-Security-Policy"), "frame-ancestors 'self' https://example.com") ||
		r.header.Get("X-Robots-Tag") != "noindex, nosnippet" || r.header.Get("Set-Cookie") != "" {
		t.Errorf("headers: %v", r.header)
	}
	g.get("/thread?lang=it", "Accept", "text/html").shows(t, 400, "L’indirizzo della pagina")
	g.get("/thread?page=/a&site=nope").shows(t, 404, "unknown_site")
}

func TestReceiptShowsWordsOnlyToTheAuthorForAnHour(t *testing.T) {
	t.Parallel()
	dbtest.EachStore(t, func(t *testing.T, store db.Options) {
		var ahead atomic.Int64
		g := startGateway(t, store, func(in *installation) {
			in.now = func() time.Time { return time.Now().Add(time.Duration(ahead.Load())) }
		}, "--origin", "https://example.com,https://www.example.com")
		author := stranger()
		posted := g.postForm(author, url.Values{"page": {"/secret-page/"}, "name": {"Zed"}, "text": {"my words https://spam.example/x"}},
			"Origin", "https://www.example.com").shows(t, 303)
		receipt := posted.header.Get("Location")
		onlyStatus := []string{"awaiting review", "!my words", "!Zed", "!secret-page", "!Links were"}

		own := g.get(receipt, "X-Forwarded-For", author).
			shows(t, 200, "awaiting review", "my words […]", "Zed", "Links were removed", `href="https://www.example.com/secret-page"`)
		g.get(receipt, "X-Forwarded-For", stranger()).shows(t, 200, onlyStatus...)
		g.get(receipt, "X-Forwarded-For", author, "Accept", "application/json").shows(t, 200, `{"status":"pending"}`)

		g.cli("queue", "flag", g.queue("pending")[0].ID)
		if g.get(receipt, "X-Forwarded-For", author).body != own.body {
			t.Error("the receipt shows a flag")
		}
		ahead.Store(int64(time.Hour + time.Second))
		g.get(receipt, "X-Forwarded-For", author).shows(t, 200, onlyStatus...)
		g.get("/receipt/"+strings.Repeat("a", 26), "Accept", "text/html").shows(t, 404, "no comment at this address")
	})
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

func TestThreadsStayWithinTheirSite(t *testing.T) {
	t.Parallel()
	settings := writeFile(t, "postern.toml", "[[site]]\nname = 'shop'\norigin = ['https://shop.example']\nlanguage = 'fa-IR'\nmax-chars = 90\n")
	g := startGateway(t, db.Options{Dir: t.TempDir()}, nil, "--config", settings, "--origin", "https://example.com")
	g.approvedComments(fields{"page": "/a", "site": "shop", "text": "in the shop"})
	g.get("/thread?page=/a").shows(t, 200, "!in the shop")
	g.get("/counts?page=/a").shows(t, 200, "[0]")
	shop := g.get("/thread?page=/a&site=shop", "Accept-Language", "de").shows(t, 200, "in the shop", `lang="fa" dir="rtl"`, `data-max="90"`)
	receipt := g.get("/receipt/" + g.post(stranger(), fields{"page": "/a", "site": "shop", "text": "more"}).field("receipt"))
	for _, r := range []reply{shop, receipt} {
		if policy := r.header.Get("Content-Security-Policy"); !strings.HasSuffix(policy, "frame-ancestors 'self' https://shop.example") {
			t.Error(policy)
		}
	}
}
