package main

import (
	"math/rand/v2"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"postern/internal/account"
	"postern/internal/db"
	"postern/internal/db/dbtest"
	"postern/moderation"
	"postern/ui/console"
)

// Ana works on one replica and ben on the other; on SQLite there is only one.
func eachPairOfModerators(t *testing.T, test func(t *testing.T, g *gateway, ana, ben *staff)) {
	t.Helper()
	t.Parallel()
	dbtest.EachStore(t, func(t *testing.T, store db.Options) {
		g := startGateway(t, store, nil, "--origin", "https://example.com")
		other := g
		if store.URL != "" {
			other = startGateway(t, store, nil, "--origin", "https://example.com")
		}
		test(t, g, g.signInAs("ana", account.Moderator), other.signInAs("ben", account.Admin))
	})
}

func TestHistoryListsEachDecisionAndUndoesItFromElsewhere(t *testing.T) {
	eachPairOfModerators(t, func(t *testing.T, g *gateway, ana, ben *staff) {
		g.arrive(unlikeComments(60)...)
		ben.see("/").card("Comment 000").press("Approve and reply", "text", "Quite so.")
		bar := ana.see("/").find("#selection", "")
		bar.press("Reject", "pick", bar.find("#everything", "").pick()).says("Rejected 59 posts.")

		history := ana.see("/history")
		if theirs := history.card("ben approved a post and replied"); len(theirs.all("button", "")) > 0 {
			t.Error("a moderator is offered a colleague's undo")
		}
		if mine := history.link("Yours").cards(); len(mine) != 1 {
			t.Errorf("%d of the decisions are ana's", len(mine))
		}
		first := history.card("You rejected 59 posts").link("All 59 posts")
		if n := len(first.all("li", "Now rejected")) + len(first.link("Next page").all("li", "Now rejected")); n != 59 {
			t.Errorf("the decision lists %d posts", n)
		}

		onTheOtherReplica := &staff{g: ben.g, name: ana.name, session: ana.session}
		onTheOtherReplica.see("/blocks").find("#undo", "You rejected 59 posts").press("Undo").says("Undone for 59 posts.")
		ben.see("/history").card("ana rejected 59 posts").find("span", "Undone by ana")
		ana.see("/").card("Comment 001").press("Flag")
		ben.see("/history").card("ana flagged 1 post").press("Undo").says("Undone for 1 post. Lifted 1 block.")
		g.wantTally(moderation.Tally{Ordinary: 59, Approved: 2})
		ana.see("/").find("#undo", "Nothing to undo")
	})
}

func TestAGroupOrListThatAColleagueDecidedFirstSaysWhoDidWhat(t *testing.T) {
	eachPairOfModerators(t, func(_ *testing.T, g *gateway, ana, ben *staff) {
		random := rand.New(rand.NewPCG(4, 5))
		for range 30 {
			g.arrive(spamVariant(random, 1))
		}
		group, search := ana.see("/").card("30 near-copies"), ana.see("/?q=watches").find("#selection", "All 30")
		members := ben.see("/?q=watches&order=newest").cards()
		members[0].press("Approve")
		members[1].press("Flag")
		group.press("Reject all").says("Rejected 28 posts. Left 2 alone").says("1 already approved by ben").says("1 already flagged by ben")
		search.press("Flag", "pick", search.find("#everything", "").pick()).says("Nothing was changed").says("28 already rejected by you").says("1 already approved by ben")
	})
}

func TestReturningAFlaggedPostSaysThatTheBlockStays(t *testing.T) {
	t.Parallel()
	g := startGateway(t, db.Options{Dir: t.TempDir()}, nil)
	g.arrive(unlikeComments(1)...)
	returned := g.signIn(account.Moderator).see("/").card("Comment").press("Flag").link("Flagged").card("Comment").press("Return to queue")
	returned.says("still blocked").find("#notices", "").link("Blocks").press("Lift").says("Lifted the block.")
}

func TestAMoveIsListedAndTakenBack(t *testing.T) {
	eachPairOfModerators(t, func(t *testing.T, g *gateway, ana, ben *staff) {
		shows := func(page, want string) {
			t.Helper()
			eventually(t, page+" shows "+want, func() bool {
				body, got := g.get("/thread?page="+page).body, ""
				for _, text := range []string{"Apples", "Beans"} {
					if strings.Contains(body, text) {
						got += text
					}
				}
				return got == want
			})
		}
		g.arrive(fields{"text": "Apples", "page": "/a"}, fields{"text": "Beans", "page": "/b"})
		ana.see("/").card("Apples").press("Approve").card("Beans").press("Approve")
		moved := ana.see("/threads").link("/a").press("Move", "to", "example.com/typo/").says("Moved the thread to /typo")
		shows("/typo", "Apples")
		moved.find("#undo", "You moved a thread").press("Undo").says("Took the move back").find("#undo", "You approved 1 post")
		shows("/typo", "")
		ana.see("/threads").link("/a").press("Move", "to", "/typo").press("Move", "to", "/a")
		shows("/typo", "")
		shows("/a", "Apples")

		stale := ana.see("/threads").link("/a")
		ben.see("/threads").link("/a").press("Move", "to", "/b").press("Merge the threads").says("Merged")
		shows("/a", "ApplesBeans")
		stale.press("Lock").says("Nothing was changed")
		ana.see("/threads?q=https://example.com/a/").find("tbody", "").link("/b")
		row := ana.see("/history").link("Thread moves").find("form", "/a leads to /b")
		row.find("p", "Merged by ben just now")
		row.press("Take back").says("1 post returned")
		shows("/a", "Apples")
		shows("/b", "Beans")
		ben.see("/history/moves").find("h2", "No thread has been moved")
	})
}

func TestEveryFieldReadsAnAddressAlike(t *testing.T) {
	eachPairOfModerators(t, func(t *testing.T, g *gateway, ana, _ *staff) {
		g.arrive(fields{"text": "Published", "page": "/recepty/Čučoriedky"}, fields{"text": "Waiting", "page": "/?p=42"})
		ana.see("/").card("Published").press("Approve")
		for _, typed := range []string{"example.com/posts/a/", "https://www.example.com/posts/a/index.html?utm_source=x#comments", "posts/a"} {
			ana.see("/threads").find("section", "Lock a page").press("Lock", "page", typed).says("Locked the thread of /posts/a").press("Unlock")
		}
		refused := ana.see("/threads").find("section", "Lock a page").submit("Lock", "page", "readme.md")
		wantStatus(t, "an ambiguous address", refused, http.StatusUnprocessableEntity)
		ana.read(refused).says("a host or a path")

		for search, want := range map[string]string{
			"čučo": "/recepty/Čučoriedky", "CUCO": "/recepty/Čučoriedky", "example.com/recepty/%25C4%258Cu%25C4%258Doriedky/": "/recepty/Čučoriedky",
			"https://example.com/index.php%3Fp=42": "/?p=42",
		} {
			if rows := ana.see("/threads?q="+search).all("td", "/"); len(rows) != 1 || rows[0].text() != want {
				t.Errorf("a search for %s finds %d threads", search, len(rows))
			}
		}

		note := func(path string) screen {
			return ana.see("/catalog/note").press("Save and publish", "path", path, "body", "Proof it overnight.")
		}
		note("/?p=42").find("small", "only its query")
		note("example.com/guides/install/?utm_source=x").says("for /guides/install/.")
		if rows := ana.see("/catalog?q=https://example.com/guides/install").all("tr", "/"); len(rows) != 1 || !strings.Contains(rows[0].text(), " /guides/install/ ") {
			t.Errorf("the catalog lists %d notes at that address", len(rows))
		}
	})
}

func TestAReplyIsSignedWithTheDisplayName(t *testing.T) {
	t.Parallel()
	g := startGateway(t, db.Options{Dir: t.TempDir()}, nil)
	g.arrive(unlikeComments(1)...)
	card := g.signInAs("ana@example.com", account.Moderator).see("/").card("Comment")
	signature := card.find("small", "Published as").find("bdi", "").text()
	card.press("Approve and reply", "text", "Thank you.")
	if body := g.get("/thread?page=/p").body; signature == "" || !strings.Contains(body, signature) || strings.Contains(body, "ana@") {
		t.Errorf("the card promised %q, and the thread is: %s", signature, body)
	}
}

func TestARefusedReplyGetsItsOwnReasonAndCanStillBeSent(t *testing.T) {
	t.Parallel()
	g := startGateway(t, db.Options{Dir: t.TempDir()}, nil)
	g.arrive(fields{"text": "See https://wiki.example/thunks for more."}, fields{"text": "Another."})
	ana := g.signIn(account.Moderator)
	card := ana.see("/").card("Linked to wiki.example")
	unfollowed, _, _ := strings.Cut(ana.see("/").card("Another").submit("Approve").header.Get("Set-Cookie"), ";")
	g.cli("queue", "reject", idOf(card))

	form := url.Values{console.TokenField: {console.FormToken(ana.session)}, "pick": {card.pick()}, "text": {"Thank you."}}
	back := ana.read(g.do(http.MethodPost, "/console/reply", form.Encode(), "Cookie", ana.cookie()+"; "+unfollowed, "Content-Type", "application/x-www-form-urlencoded"))
	if notices := back.says("already rejected").find("#notices", "").all("p", ""); len(notices) != 1 {
		t.Errorf("the refusal comes with %d notices", len(notices))
	}
	back.press("Approve and reply", "text", "Thank you.").says("published your reply")
}
