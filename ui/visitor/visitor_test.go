package visitor

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"postern/internal/reader"
	"postern/internal/site"
	"postern/moderation"
)

func TestThreadShowsOnlyWhatIsApproved(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		empty := f.get("/thread?page=/a").shows(t, 200, `id="count">0<`, "No comments yet.")
		f.pending(post{page: "/a", text: "still waiting"})
		f.decide(moderation.Rejected, f.pending(post{page: "/a", text: "turned down"}))
		f.get("/thread?page=/a", "If-None-Match", empty.header.Get("ETag")).shows(t, 304)

		f.publish(post{page: "/a", name: "<mark>Staff</mark>", text: `<b>bold</b> & "so"`})
		for _, spelling := range []string{"/a", "/a/index.html", "https://www.example.com//a/?fbclid=x#c"} {
			f.get("/thread?page="+url.QueryEscape(spelling), "If-None-Match", empty.header.Get("ETag")).
				shows(t, 200, `id="count">1<`, "&lt;b&gt;bold&lt;/b&gt; &amp;", "!<mark>", "!still waiting", "!turned down")
		}
		counts := f.get("/counts?page=/b&page=/a/&page=mailto:x", "Origin", "https://example.com")
		if counts.body != `{"counts":[0,1,0]}` || counts.header.Get("Access-Control-Allow-Origin") != "https://example.com" {
			t.Errorf("counts: %+v", counts)
		}
		if r := f.get("/counts?page=/a", "Origin", "https://other.example"); r.header.Get("Access-Control-Allow-Origin") != "" {
			t.Error("an unlisted origin may read counts")
		}
		f.get("/counts?"+strings.Repeat("page=/a&", 101)).shows(t, 400)
	})
}

func TestEveryChangeShowsAtOnce(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		both := func(texts ...string) {
			t.Helper()
			f.get("/thread?page=/old").shows(t, 200, texts...)
			f.get("/thread?page=/new").shows(t, 200, texts...)
		}
		both("No comments yet.")
		first, second := f.publish(post{page: "/old", text: "first words"}), f.publish(post{page: "/old", text: "second words"})
		f.get("/thread?page=/old").shows(t, 200, "first words", "second words", "Anonymous")

		must(f.store.Move(t.Context(), moderator, site.DefaultName, reader.New("/old"), reader.New("/new"), 0))
		both("first words", "second words")
		f.decide(moderation.Rejected, first)
		both("!first words", "second words", "<form", `class="answer"`)
		if err := f.store.SetLocked(t.Context(), moderator, site.DefaultName, reader.New("/new"), true); err != nil {
			t.Fatal(err)
		}
		both("second words", "Comments are closed", "!<form", `!class="answer"`, "</html>")
		must(f.store.Erase(t.Context(), moderator, second))
		both("!second words")
	})
}

func TestThreadPagesKeepRepliesWithParents(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		var ids []string
		for i := range 60 {
			ids = append(ids, string(f.publish(post{page: "/long", name: "Reader", text: fmt.Sprintf("Remark number %d, in brief.", i+1)})))
		}
		late := f.pending(post{page: "/long", parent: moderation.ID(ids[49]), name: "Lena", text: "a late answer"})
		must(f.store.Reply(t.Context(), moderator, f.seen(late), reader.New("an official word")))

		first := f.get("/thread?page=/long").shows(t, 200, `id="count">62<`, "number 1,", "number 50,", "!number 51,", `!rel="prev"`,
			"a late answer", "<mark>Staff</mark>", "Replying to <bdi>Lena</bdi>", "!Replying to <bdi>Reader</bdi>")
		follow := func(r reply, rel string) reply {
			link := regexp.MustCompile(`rel="` + rel + `" href="([^"#]*)`).FindStringSubmatch(r.body)[1]
			return f.get("/thread" + strings.ReplaceAll(link, "&amp;", "&"))
		}
		second := follow(first, "next").shows(t, 200, "!number 50,", "number 51,", "number 60,", `!rel="next"`)
		follow(second, "prev").shows(t, 200, "number 1,", "number 50,")
		f.get("/thread?page=/long&from="+ids[55]).shows(t, 200, "number 56,")
		f.get("/thread?page=/long&from="+ids[5]).shows(t, 200, "number 1,", "number 6,")

		f.get("/thread?page=/long&reply="+ids[55]).shows(t, 200, "number 56,", `name="parent" value="`+ids[55])
		f.get("/thread?page=/other&reply="+ids[55]).shows(t, 200, "!number 56,", "!"+ids[55])

		f.decide(moderation.Rejected, moderation.ID(ids[49]))
		f.get("/thread?page=/long").shows(t, 200, "was removed", "!number 50,", "a late answer")
		f.decide(moderation.Rejected, late)
		f.get("/thread?page=/long").shows(t, 200, "an official word", "!Lena", "!Replying to <bdi>Anonymous")
	})
}

func TestVisitorsGetReflectsNothingAsText(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		const marker = "zqmarker"
		pageInLinks := regexp.MustCompile(`name="page" value="[^"<>]*"`)
		for _, route := range []string{"/", "/thread", "/counts", "/look.css", "/embed.js", "/receipt/" + marker} {
			for _, key := range strings.Fields("page site lang theme font accent color background from reply back v") {
				query := url.Values{"page": {"/a"}}
				query.Set(key, `/"><`+marker+` }`)
				r := f.get(route+"?"+query.Encode(), "Accept", "text/html", "Host", marker, "Accept-Language", marker, "Referer", marker, "Origin", marker)
				if whole := fmt.Sprint(r.header) + pageInLinks.ReplaceAllString(r.body, ""); strings.Contains(whole, marker) {
					t.Errorf("%s reflects %s:\n%s", route, key, whole)
				}
			}
		}
		r := f.get("/thread?page=/a", "Accept", "application/json").shows(t, 200, "<!doctype html>", "!style=", "!<style", "!<script>")
		if !strings.HasSuffix(r.header.Get("Content-Security-Policy"), "frame-ancestors 'self' https://example.com https://www.example.com") ||
			r.header.Get("X-Robots-Tag") != "noindex, nosnippet" || r.header.Get("Set-Cookie") != "" {
			t.Errorf("headers: %v", r.header)
		}
		f.get("/thread?lang=it", "Accept", "text/html").shows(t, 400, "L’indirizzo della pagina")
		f.get("/thread?page=/a&site=nope").shows(t, 404, "unknown_site")
	})
}

func TestReceiptShowsWordsOnlyToTheAuthorForAnHour(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		token := f.submit(post{page: "/secret-page", name: "Zed", text: "my words […]", links: 1})
		receipt := f.get("/accepted/"+string(token), "Origin", "https://www.example.com").shows(t, 303).header.Get("Location")
		onlyStatus := []string{"awaiting review", "!my words", "!Zed", "!secret-page", "!Links were"}

		own := f.get(receipt, "Author", "yes").
			shows(t, 200, "awaiting review", "my words […]", "Zed", "Links were removed", `href="https://www.example.com/secret-page"`)
		f.get(receipt).shows(t, 200, onlyStatus...)
		f.get(receipt, "Author", "yes", "Accept", "application/json").shows(t, 200, `{"status":"pending"}`)

		f.decide(moderation.Flagged, f.store.IDOf(token))
		if f.get(receipt, "Author", "yes").body != own.body {
			t.Error("the receipt shows a flag")
		}
		f.now = f.now.Add(time.Hour + time.Second)
		f.get(receipt, "Author", "yes").shows(t, 200, onlyStatus...)
		f.get("/receipt/"+strings.Repeat("a", 26), "Accept", "text/html").shows(t, 404, "no comment at this address")
	})
}

func TestThreadsStayWithinTheirSite(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		f.publish(post{site: "shop", page: "/a", text: "in the shop"})
		f.get("/thread?page=/a").shows(t, 200, "!in the shop")
		f.get("/counts?page=/a").shows(t, 200, "[0]")
		shop := f.get("/thread?page=/a&site=shop", "Accept-Language", "de").shows(t, 200, "in the shop", `lang="fa" dir="rtl"`, `data-max="90"`)
		receipt := f.get("/receipt/" + string(f.submit(post{site: "shop", page: "/a", text: "more"})))
		for _, r := range []reply{shop, receipt} {
			if policy := r.header.Get("Content-Security-Policy"); !strings.HasSuffix(policy, "frame-ancestors 'self' https://shop.example") {
				t.Error(policy)
			}
		}
	})
}
