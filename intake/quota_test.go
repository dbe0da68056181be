package intake

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"postern/internal/db"
	"postern/internal/db/dbtest"
	"postern/moderation"
)

// race sends 200 posts from one address at once, spread over the gates.
func race(gates []*fixture, from string, post func(int) fields) []reply {
	replies := make([]reply, 200)
	var visitors sync.WaitGroup
	for i := range replies {
		visitors.Go(func() { replies[i] = gates[i%len(gates)].post(from, post(i)) })
	}
	visitors.Wait()
	return replies
}

func TestQuotaIsExactUnderRaceAcrossProcessesAndRestarts(t *testing.T) {
	dbtest.EachStore(t, func(t *testing.T, store db.Options) {
		replicas := []*fixture{start(t, store), start(t, store)}
		answers := map[string]int{}
		for _, r := range race(replicas, "203.0.113.1", comment) {
			answers[fmt.Sprint(r.status, r.field("code"), r.header.Get("Retry-After"))]++
		}
		if answers["202"] != 3 || answers["429rate_limited3600"] != 197 {
			t.Errorf("answers: %v", answers)
		}

		receipts := map[string]bool{}
		for _, r := range race(replicas, "203.0.113.2", func(int) fields { return comment(0) }) {
			receipts[r.field("receipt")] = true
		}
		if stored := len(replicas[0].stored()); len(receipts) != 1 || receipts[""] || stored != 4 {
			t.Errorf("one post sent 200 times gave receipts %v, with %d stored in all", receipts, stored)
		}

		restarted := start(t, store)
		restarted.Wait(10 * time.Minute)
		if r := restarted.post("203.0.113.1", comment(-1)); r.header.Get("Retry-After") != "3000" {
			t.Errorf("after a restart: %+v", r)
		}
	})
}

func TestAWithdrawnPostCanBeSentAgain(t *testing.T) {
	dbtest.EachStore(t, func(t *testing.T, store db.Options) {
		replicas, from := []*fixture{start(t, store), start(t, store)}, stranger()
		f, seen := replicas[0], map[string]bool{"": true}
		for round := 1; round <= 3; round++ { // the third fills the quota, which is then answered from memory
			replies := make([]reply, 6)
			var clicks sync.WaitGroup
			for i := range replies {
				clicks.Go(func() { replies[i] = replicas[i%2].post(from, comment(0)) })
			}
			clicks.Wait()
			receipt := replies[0].field("receipt")
			if seen[receipt] || len(f.stored()) != round || slices.ContainsFunc(replies, func(r reply) bool { return r.field("receipt") != receipt }) {
				t.Fatalf("round %d stored %d posts in all, and answered %v", round, len(f.stored()), replies)
			}
			seen[receipt] = true
			f.OK(f.Withdraw(f.Ctx, moderation.Receipt(receipt)))
		}
		for _, replica := range replicas {
			if r := replica.post(from, comment(0)); r.status != http.StatusTooManyRequests {
				t.Errorf("a withdrawal gave back its slot, or a full quota repeats it: %+v", r)
			}
		}
	})
}

// The gate agrees with a plain model of the rolling hour, the repeat window and the wait.
func TestQuotaFollowsItsModel(t *testing.T) {
	dbtest.EachStore(t, func(t *testing.T, store db.Options) {
		f := start(t, store)
		type accepted struct {
			at      time.Time
			text    int
			receipt string
		}
		steps := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) [2]int {
			return [2]int{rapid.SampledFrom([]int{1, 1, 30, 119, 121, 900, 1799, 3601}).Draw(t, "seconds"), rapid.IntRange(0, 2).Draw(t, "text")}
		}), 25, 25)
		for seed := range 6 {
			from := stranger()
			var history []accepted
			for _, step := range steps.Example(seed) {
				f.Wait(time.Duration(step[0]) * time.Second)
				now, r := f.Now(), f.post(from, comment(step[1]))
				var repeat string
				for len(history) > 0 && now.Sub(history[0].at) >= time.Hour {
					history = history[1:]
				}
				for _, earlier := range history {
					if earlier.text == step[1] && now.Sub(earlier.at) < 2*time.Minute {
						repeat = earlier.receipt
					}
				}
				var ok bool
				switch {
				case repeat != "":
					ok = r.field("receipt") == repeat
				case len(history) == 3:
					ok = r.header.Get("Retry-After") == strconv.Itoa(int(history[0].at.Add(time.Hour).Sub(now).Seconds()))
				default:
					ok = r.status == http.StatusAccepted && (len(history) == 0 || r.field("receipt") != history[len(history)-1].receipt)
					history = append(history, accepted{now, step[1], r.field("receipt")})
				}
				if !ok {
					t.Fatalf("seed %d, step %v, history %v: %+v", seed, step, history, r)
				}
			}
		}
	})
}

func TestFingerprintIsTheNetworkAlone(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		sent := 0
		accepted := func(n int, from func(int) string) (count int) {
			for i := range n {
				sent++
				if f.post(from(i), comment(sent), "User-Agent", strconv.Itoa(i), "Cookie", fmt.Sprint("a=", i)).status == http.StatusAccepted {
					count++
				}
			}
			return count
		}
		for _, c := range []struct {
			from       string
			sent, want int
		}{
			{"198.51.100.%d", 5, 5},                 // readers behind the trusted proxy
			{"198.51.100.%d, 203.0.113.7", 5, 3},    // a forged header
			{"2001:db8:1:1::%x", 5, 3},              // one /64
			{"2001:db8:2:%x::1", 40, 30},            // one /48
			{"10.0.0.%d, ::ffff:203.0.113.7", 1, 0}, // the same address, respelled
		} {
			if got := accepted(c.sent, func(i int) string { return fmt.Sprintf(c.from, i+1) }); got != c.want {
				t.Errorf("%s: %d accepted, want %d", c.from, got, c.want)
			}
		}
	})
}

func TestRefusalCostsNoSlotAndLimitedClientCostsNoQuery(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		const from = "203.0.113.1"
		for _, refused := range []fields{{"page": "/p"}, {"text": "No page"}, {"page": "/p", "text": "Hello", "parent": "nobody"}} {
			if r := f.post(from, refused); r.status != http.StatusUnprocessableEntity {
				t.Fatalf("%v: %+v", refused, r)
			}
		}
		var last string
		for i := range 3 {
			if last = f.post(from, comment(i)).field("receipt"); last == "" {
				t.Fatalf("post %d was refused", i)
			}
		}
		flooder := "203.0.113.2"
		for sent := 0; f.post(flooder, fields{"page": "/p", "text": "Hello", "parent": "nobody"}).status != http.StatusTooManyRequests; sent++ {
			if sent > 2000 {
				t.Fatal("the request guard never closed")
			}
		}

		f.Exec(`DROP TABLE quota`)
		if r := f.post("203.0.113.3", comment(0)); r.field("code") != "unavailable" {
			t.Errorf("a new visitor, with the ledger gone: %+v", r)
		}
		for _, limited := range []string{from, flooder} {
			if r := f.post(limited, comment(9)); r.status != http.StatusTooManyRequests {
				t.Errorf("%s needed the database: %+v", limited, r)
			}
		}
		if r := f.post(from, comment(2)); r.field("receipt") != last {
			t.Errorf("a repeat at the quota: %+v", r)
		}
	})
}
