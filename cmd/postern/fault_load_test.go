//go:build linux

package main

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"postern/internal/audit"
	"postern/moderation"
	"postern/ui/console"
)

// load is a crowd of visitors and one moderator, who send each request until it is
// answered and remember what they were told.
type load struct {
	g       *gateway
	over    atomic.Bool
	running sync.WaitGroup

	mu        sync.Mutex
	texts     map[moderation.Receipt]string
	undecided []moderation.Receipt
	decided   map[moderation.ID]moderation.State
	failures  map[string]int // answers that made a client try again
}

// startLoad sends to g's URL, and checks in g's store.
func startLoad(g *gateway) *load {
	l := &load{g: g, texts: map[moderation.Receipt]string{}, decided: map[moderation.ID]moderation.State{}, failures: map[string]int{}}
	moderator := g.signIn("moderator")
	g.t.Cleanup(l.stop)
	for range 4 {
		l.running.Go(func() {
			for !l.over.Load() {
				l.visit()
			}
		})
	}
	l.running.Go(func() {
		for ; !l.over.Load(); time.Sleep(5 * time.Millisecond) {
			l.decide(moderator)
		}
	})
	return l
}

func (l *load) stop() {
	l.over.Store(true)
	l.running.Wait()
}

// insist repeats a request while the server or its store is away.
func (l *load) insist(request func() (reply, error)) (r reply, answered bool) {
	for pause := 10 * time.Millisecond; ; pause = min(pause*5/4, time.Second) { // or the request guard would step in
		r, err := request()
		if err == nil && r.status != http.StatusServiceUnavailable && r.status != http.StatusBadGateway {
			return r, true
		}
		l.mu.Lock()
		l.failures[fmt.Sprint(r.status, " ", r.field("code"))]++
		l.mu.Unlock()
		if l.over.Load() {
			return r, false
		}
		time.Sleep(pause)
	}
}

// visit is one new visitor, who races four posts against the quota of three.
func (l *load) visit() {
	var posts sync.WaitGroup
	var accepted, refused atomic.Int32
	from := stranger()
	for n := range 4 {
		posts.Go(func() {
			text := fmt.Sprintf("Comment %d of visitor %x", n, sha256.Sum256([]byte(from)))[:50]
			r, answered := l.insist(func() (reply, error) { return submit(l.g.url, from, fields{"page": "/load", "text": text}) })
			switch receipt := moderation.Receipt(r.field("receipt")); {
			case r.status == http.StatusAccepted:
				accepted.Add(1)
				l.mu.Lock()
				defer l.mu.Unlock()
				l.texts[receipt], l.undecided = text, append(l.undecided, receipt)
			case r.status == http.StatusTooManyRequests:
				refused.Add(1)
			case answered:
				l.g.t.Errorf("a post got %d %s", r.status, r.body)
			}
		})
	}
	posts.Wait()
	if accepted.Load() > 3 || refused.Load() > 1 {
		l.g.t.Errorf("of one visitor's four posts, %d were accepted and %d refused", accepted.Load(), refused.Load())
	}
}

func (l *load) decide(moderator *staff) {
	l.mu.Lock()
	if len(l.undecided) == 0 {
		l.mu.Unlock()
		return
	}
	receipt := l.undecided[len(l.undecided)-1]
	l.undecided = l.undecided[:len(l.undecided)-1]
	id, hash := l.g.store.IDOf(receipt), sha256.Sum256([]byte(l.texts[receipt]))
	l.mu.Unlock()

	verdict, state := "approve", moderation.Approved
	if rand.N(2) == 0 {
		verdict, state = "reject", moderation.Rejected
	}
	form := url.Values{console.TokenField: {console.FormToken(moderator.session)}, "verdict": {verdict}, "pick": {fmt.Sprintf("%s.1.%x", id, hash)}}
	r, answered := l.insist(func() (reply, error) {
		return send(http.MethodPost, l.g.url+console.Root+"/decide", form.Encode(),
			"Cookie", moderator.cookie(), "Content-Type", "application/x-www-form-urlencoded")
	})
	if answered && r.status != http.StatusSeeOther {
		l.g.t.Errorf("a decision got %d %s", r.status, r.body)
	} else if answered {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.decided[id] = state
	}
}

// progress waits for more posts and another decision to be acknowledged.
func (l *load) progress() {
	l.g.t.Helper()
	count := func() (posts, decisions int) {
		l.mu.Lock()
		defer l.mu.Unlock()
		return len(l.texts), len(l.decided)
	}
	posts, decisions := count()
	eventually(l.g.t, "the load gets answers", func() bool {
		p, d := count()
		return p > posts+16 && d > decisions+1
	})
}

// check ends the load, and holds every acknowledgement against the store.
func (l *load) check() {
	t, ctx := l.g.t, l.g.t.Context()
	t.Helper()
	l.stop()
	stored := map[moderation.ID]queued{}
	for _, q := range l.g.queue("all") {
		stored[moderation.ID(q.ID)] = q
	}
	for receipt, text := range l.texts {
		if q := stored[l.g.store.IDOf(receipt)]; q.SHA256 != fmt.Sprintf("%x", sha256.Sum256([]byte(text))) {
			t.Errorf("the acknowledged post %q is stored as %+v", text, q)
		}
	}
	for id, state := range l.decided {
		if stored[id].State != string(state) {
			t.Errorf("%s was acknowledged as %s, and is stored as %+v", id, state, stored[id])
		}
	}

	var recorded []string
	must(t, l.g.db.Select(ctx, &recorded, `SELECT subject FROM audit WHERE action IN ('approve', 'reject')`))
	rows := map[string]int{}
	for _, id := range recorded {
		rows[id]++
	}
	for _, q := range stored {
		if pending := q.State == "pending"; pending && rows[q.ID] != 0 || !pending && rows[q.ID] != 1 {
			t.Errorf("%+v has %d audit rows", q, rows[q.ID])
		}
	}
	_, err := audit.Verify(ctx, l.g.db)
	must(t, err)

	for fault, query := range map[string]string{
		"posts are stored twice":     `SELECT 1 FROM submissions GROUP BY sha256 HAVING count(*) > 1`,
		"senders exceed their quota": `SELECT 1 FROM submissions GROUP BY fingerprint HAVING count(*) > 3`,
	} {
		var found []int
		if must(t, l.g.db.Select(ctx, &found, query)); len(found) > 0 {
			t.Errorf("%d %s", len(found), fault)
		}
	}
	tally, err := l.g.store.Tally(ctx, nil)
	must(t, err)
	if counted := tally.Pending() + tally.Approved + tally.Rejected; counted != len(stored) {
		t.Errorf("the counters say %d, and %d posts are stored", counted, len(stored))
	}
	if logs := l.g.logs.String(); strings.Contains(logs, "of visitor") || strings.Contains(logs, "panic") || strings.Contains(logs, "DATA RACE") {
		t.Errorf("the log holds reader text, a panic or a race: %s", logs)
	}
	t.Logf("acknowledged %d posts and %d decisions; stored %d; tried again after %v", len(l.texts), len(l.decided), len(stored), l.failures)
}
