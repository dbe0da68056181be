package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"postern/internal/account"
	"postern/internal/db"
	"postern/moderation"
	mt "postern/moderation/moderationtest"
)

const stockCompliment = "{|Hi! |Hello, }{Great|Excellent|Wonderful} {article|post}, {thank you|thanks} for sharing this with {us|everyone}!"

// spun returns n posts from a template for mt.Spin.
func spun(n int, template string) []fields {
	posts, random := make([]fields, n), mt.Seeded()
	for i := range posts {
		posts[i] = fields{"text": mt.Spin(random, template), "name": mt.Spin(random, "{Anna|Mark|Best Loans}")}
	}
	return posts
}

func TestRejectAllLeavesHonestCommentsThatResembleTheSpam(t *testing.T) {
	t.Parallel()
	eachGateway(t, func(t *testing.T, g *gateway) {
		spam := spun(120, stockCompliment+" https://{pills|casino|loans}#.example/")
		g.arrive(fields{"text": "Great article, thank you for sharing this with us!"})
		g.arrive(spam...)
		g.arrive(fields{"text": "Excellent post, thanks for sharing this with us! It fixed my build."}, fields{"text": fmt.Sprint("Careful, spam: ", spam[0]["text"])})
		queue := g.signIn(account.Moderator).see("/").card("120 near-copies").press("Reject all 120")
		g.wantTally(moderation.Tally{Ordinary: 3, Rejected: 120})
		if n := len(queue.cards()); n != 3 {
			t.Errorf("%d cards are left", n)
		}
	})
}

func TestAGroupsCardMarksItsOddestMemberAndCanSpareIt(t *testing.T) {
	t.Parallel()
	eachGateway(t, func(t *testing.T, g *gateway) {
		const link = " https://pills.example/"
		g.arrive(spun(60, stockCompliment+link)...)
		g.arrive(spun(60, "I have bookmarked your {blog|site} and will {return|come back} for more of these."+link)...)
		g.arrive(fields{"text": "I have bookmarked your <b>odd</b> blog and will return for more of these." + link, "name": "<i>Zoë</i>"})
		queue := g.signIn(account.Moderator).see("/")
		card := queue.card("121 near-copies")
		oddest := card.all("li", "")[0]
		if marked := oddest.find("mark", "").text(); !strings.Contains(marked, "<b>odd</b>") || strings.Contains(marked, "bookmarked") {
			t.Errorf("marked: %q", marked)
		}
		oddest.find("a", "<i>Zoë</i>")

		members := g.signInAs("ben", account.Moderator).see("/?order=clean&group=" + card.attr("data-group"))
		if first := members.cards()[0]; idOf(first) != oddest.pick() {
			t.Errorf("least like spam: %q", first.text())
		}
		card.press("Reject all 121", "spare", oddest.pick()).card("Zoë")
		g.wantTally(moderation.Tally{Ordinary: 1, Rejected: 120})
	})
}

func TestTickingAnOutlierKeepsItPending(t *testing.T) {
	t.Parallel()
	g := startGateway(t, db.Options{Dir: t.TempDir()}, nil)
	for _, word := range []string{"", "", "真的"} {
		g.arrive(fields{"text": fmt.Sprintf("文章写得非常好，感谢博主的%s分享，已经收藏了！ https://fapiao.example/", word)})
	}
	tab := openConsoleTab(t, 360, 800)
	g.signIn(account.Moderator).open(tab.ctx, "/")
	tab.shows(".outliers mark", "真的")
	tab.click(".outliers label")
	tab.click(".group [value=reject]")
	tab.shows("#notices", "Rejected 2 posts.")
	g.wantTally(moderation.Tally{Ordinary: 1, Rejected: 2})
}

func TestAGroupsCardShowsAnOwnNameAndNoMerePadding(t *testing.T) {
	t.Parallel()
	g := startGateway(t, db.Options{Dir: t.TempDir()}, nil)
	g.arrive(spun(60, "{Great|Nice} {post|article}! 1#7#")...)
	if shown := g.signIn(account.Moderator).see("/").card("near-copies").all("li", ""); len(shown) > 0 {
		t.Errorf("an outlier: %q", shown[0].text())
	}

	const text = "I have bookmarked your blog and will return for more of these."
	for i := range 24 {
		g.arrive(fields{"text": text, "name": "Cheap Loans"})
		if i == 10 || i == 20 { // too many to be left out
			g.arrive(fields{"text": text, "name": mt.Spin(rand.New(rand.NewPCG(uint64(i), 0)), "~")})
		}
	}
	shown := g.signInAs("ben", account.Moderator).see("/").card("26 near-copies").all("li", "")
	if len(shown) != 2 || !strings.Contains(shown[0].text(), "Name unlike the others") {
		t.Errorf("%d outliers", len(shown))
	}
}
