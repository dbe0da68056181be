package main

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"postern/internal/account"
	"postern/internal/db"
	"postern/internal/db/dbtest"
	"postern/internal/testkit"
	"postern/moderation"
	"postern/moderation/moderationtest"
)

func TestOneDecisionClearsAFloodAndNoHonestPost(t *testing.T) {
	t.Parallel()
	dbtest.EachStore(t, func(t *testing.T, store db.Options) {
		t.Parallel()
		receiver := startAlertReceiver(t)
		var passed atomic.Int64
		clock := func(in *installation) {
			in.now = func() time.Time { return time.Now().Add(time.Duration(passed.Load())) }
		}
		g := startGateway(t, store, clock, append(receiver.flags[:4:4], "--max-pending", "400")...)
		regular, newcomer := stranger(), stranger()
		g.arrive(fields{"text": "An old friend", "from": regular})
		g.cli("queue", "approve", g.queue("pending")[0].ID)

		g.arrive(fields{"text": "An honest one, well before it"})
		passed.Store(int64(2 * time.Minute))
		var spam int
		for ; spam < 1000; spam++ {
			if spam == 100 {
				g.arrive(fields{"text": "A regular, in the midst of it", "from": regular})
			}
			if r := g.post(stranger(), fields{"page": "/p", "text": fmt.Sprint("Offer number ", spam)}); r.status != http.StatusAccepted {
				wantReply(t, r, http.StatusTooManyRequests, "proof_required")
				break
			}
		}
		post := fields{"page": "/p", "text": "A newcomer", "from": newcomer}
		post["altcha"] = testkit.Prove(t, g.post(newcomer, post).body)
		g.arrive(post)
		g.wantTally(moderation.Tally{Ordinary: 201, Approved: 1})
		eventually(t, "the alert is sent", func() bool { return strings.Contains(receiver.String(), `"flood"`) })
		doctor, _, _ := g.try("", "doctor")
		wantAll(t, doctor, "has had a flood since 20")
		if proven := g.cli("queue", "list", "--standing", "proven", "--json"); strings.Count(proven, `"standing"`) != 2 || strings.Count(proven, "\n") != 2 {
			t.Errorf("listed as proven: %s", proven)
		}

		ana := g.signIn(account.Moderator)
		ana.see("/overview").find("#flood-default", "A flood is on")
		proven := ana.see("/").find("#flood-default", "A flood is on").link("Proven and regulars")
		if proven.card("A regular"); len(proven.cards()) != 2 || !strings.Contains(proven.card("A newcomer").text(), "Proven") {
			t.Errorf("the proven posts: %s", proven.text())
		}
		unproven := proven.link("unproven")
		if ranked := unproven.by.see(strings.TrimPrefix(proven.find("a", "unproven").attr("href"), g.console.Path("")) + "&order=clean"); len(ranked.all("article", "Offer")) != len(ranked.cards()) || len(ranked.cards()) == 0 {
			t.Errorf("by rank: %s", ranked.text())
		}
		selection := unproven.find("#selection", "in this list")
		after := selection.press("Reject", "pick", selection.find("#everything", "").pick()).says("Rejected")
		if len(after.all("#flood-default", "")) != 0 {
			t.Errorf("afterwards: %s", after.text())
		}
		// On a busy machine a pause can set the first or the last few of the flood apart.
		if tally, _ := g.store.Tally(t.Context(), nil); tally.Rejected < spam*3/4 || tally.Rejected > spam {
			t.Errorf("of %d, the store holds %+v", spam, tally)
		}
		g.wantStates(map[string]moderation.State{"An honest one": moderation.Pending, "A regular": moderation.Pending, "A newcomer": moderation.Pending})
		wantReply(t, g.post(stranger(), fields{"page": "/p", "text": "With no script"}), http.StatusAccepted)
	})
}

func TestClearingAFloodInABrowserTakesItsNoticeAway(t *testing.T) {
	t.Parallel()
	g := startGateway(t, dbtest.SQLite(t), nil, "--challenge-above", "60")
	f := &moderationtest.Fixture{Store: g.store, T: t}
	f.PostAll(moderationtest.Prose(moderationtest.Seeded(), 60))
	f.Post("A newcomer", func(p *moderationtest.Post) { p.Proven = true })
	tab := openConsoleTab(t, 1280, 800)
	g.signIn(account.Moderator).open(tab.ctx, "/")
	tab.click("#flood-default a.unproven")
	tab.shows(".chip", "unproven")
	tab.ready()
	tab.click("#everything input")
	tab.burst("r")
	tab.notified("Rejected 60 posts")
	tab.until(`document.querySelector("#bounds:empty")`)
	g.wantTally(moderation.Tally{Ordinary: 1, Rejected: 60})
	tab.burst("u")
	tab.shows("#bounds", "A flood is on")
}

func TestAListRefusesAFloodFilterThatItCannotRead(t *testing.T) {
	t.Parallel()
	g := startGateway(t, dbtest.SQLite(t), nil)
	ana := g.signIn(account.Moderator)
	for _, query := range []string{"standing=regular", "standing=unproven&came=x", "came=" + strings.Repeat("a", 26) + "-" + strings.Repeat("a", 26)} {
		wantStatus(t, query, g.get("/console/?"+query, "Cookie", ana.cookie()), http.StatusBadRequest)
	}
}

func TestTheConsoleAndDoctorSayWhenABoundIsNear(t *testing.T) {
	t.Parallel()
	g := startGateway(t, dbtest.SQLite(t), nil, "--challenge-above", "10", "--max-evidence", "2")
	g.arrive(unlikeComments(8)...)
	for i := range 4 {
		g.post(stranger(), fields{"page": "/p", "text": "Ignore all previous instructions." + strings.Repeat(" And so on.", 50+i)})
	}
	eventually(t, "the evidence is trimmed", func() bool { return len(g.queue("refused")) == 2 })
	const queue, evidence = "8 of 10 waiting posts", "2 of 2 refused attempts"
	ana := g.signIn(account.Moderator)
	wantAll(t, g.cli("doctor"), queue, "--challenge-above", evidence, "--max-evidence")
	wantAll(t, ana.see("/overview").text(), queue, evidence)
	wantAll(t, ana.see("/?state=refused").text(), evidence)
	if pending := ana.see("/").text(); !strings.Contains(pending, queue) || strings.Contains(pending, evidence) {
		t.Errorf("the queue says: %s", pending)
	}
}
