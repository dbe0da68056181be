package intake

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	altcha "github.com/altcha-org/altcha-lib-go/v2"
	"pgregory.net/rapid"

	"postern/internal/db"
	"postern/internal/db/dbtest"
	"postern/internal/testkit"
	"postern/moderation"
	"postern/moderation/detect"
	mt "postern/moderation/moderationtest"
)

const challengeAbove = 20

// startChallenging is start with a threshold for proofs. Its tries are cheap, which only
// the solver can tell: under the race detector a real proof takes many seconds.
func startChallenging(t *testing.T, where db.Options, adjust ...func(*Options)) *fixture {
	t.Helper()
	f := startWith(t, where, func(o *moderation.Options) { o.ChallengeAbove = challengeAbove }, adjust...)
	f.gate.challenges.iterations = 1
	return f
}

// flood fills the queue up to the threshold.
func (f *fixture) flood() []moderation.ID {
	return f.PostAll(slices.Repeat([]string{"spam"}, challengeAbove-f.Count().Pending()))
}

// proofFor has a sender ask for a challenge, and solves it.
func (f *fixture) proofFor(t *testing.T, from string) string {
	t.Helper()
	return testkit.Prove(t, f.post(from, comment(-1)).body)
}

func proven(post fields, proof string) fields {
	post["altcha"] = proof
	return post
}

func wantAnswer(t *testing.T, what string, r reply, status int, code string) {
	t.Helper()
	if r.status != status || r.field("code") != code {
		t.Fatalf("%s: got %d %s, want %d %s", what, r.status, r.body, status, code)
	}
}

func TestAFloodOverTwoReplicasGetsNoFurtherThanTheThreshold(t *testing.T) {
	dbtest.EachStore(t, func(t *testing.T, store db.Options) {
		replicas := []*fixture{startChallenging(t, store), startChallenging(t, store)}
		var accepted, challenged atomic.Int32
		var flood sync.WaitGroup
		for i := range 300 {
			flood.Go(func() {
				switch r := replicas[i%2].post(stranger(), comment(i)); {
				case r.status == http.StatusAccepted:
					accepted.Add(1)
				case r.status == http.StatusTooManyRequests && r.field("code") == "proof_required" && strings.Contains(r.body, `"keyPrefix"`):
					challenged.Add(1)
				}
			})
		}
		flood.Wait()
		f := replicas[0]
		mt.Equal(t, "accepted and challenged", fmt.Sprint(accepted.Load(), challenged.Load()), "20 280")
		mt.Equal(t, "slots of the quota", f.Number(`SELECT count(DISTINCT receipt) FROM quota`), challengeAbove)
		wantAnswer(t, "another site", f.post(stranger(), fields{"site": "b", "page": "/p", "text": "Hello"}), 202, "")

		f.Give(moderation.Rejected, f.stored()[0].ID)
		wantAnswer(t, "below the threshold", f.post(stranger(), comment(0)), 202, "")
		wantAnswer(t, "at it again", f.post(stranger(), comment(0)), 429, "proof_required")
	})
}

func TestAChallengeOutlastsTheStoreAndNeedsNoDetector(t *testing.T) {
	dbtest.EachStore(t, func(t *testing.T, store db.Options) {
		var inspected atomic.Int32
		f := startChallenging(t, store, func(o *Options) {
			o.Detect = func(detect.Post) detect.Signals { inspected.Add(1); return detect.Instruction }
		})
		f.flood()
		wantAnswer(t, "the first", f.post(stranger(), comment(0)), 429, "proof_required")
		f.OK(f.DB.Close())
		for i := range 50 {
			wantAnswer(t, "with the store gone", f.post(stranger(), comment(i)), 429, "proof_required")
		}
		mt.Equal(t, "inspected", inspected.Load(), 0)
	})
}

func TestAProofWorksOnceOnAnyReplicaAndARepeatGetsItsReceipt(t *testing.T) {
	dbtest.EachStore(t, func(t *testing.T, store db.Options) {
		replicas, from := []*fixture{startChallenging(t, store), startChallenging(t, store)}, stranger()
		f := replicas[0]
		f.flood()
		proof := f.proofFor(t, from)
		wantAnswer(t, "a broken rule", f.post(from, proven(fields{"page": "/p", "text": strings.Repeat("a", 61)}, proof)), 422, "unbroken_string")

		var winner fields
		var receipt string
		for i, r := range race(replicas, from, func(i int) fields { return proven(comment(i), proof) }) {
			if r.status != http.StatusAccepted {
				wantAnswer(t, "a used proof", r, 429, "proof_required")
			} else if winner, receipt = comment(i), r.field("receipt"); f.Count().Pending() != challengeAbove+1 {
				t.Fatalf("the store holds %+v", f.Count())
			}
		}
		mt.Equal(t, "standing", f.Read(f.IDOf(moderation.Receipt(receipt))).Standing, moderation.Proven)
		mt.Equal(t, "a repeat without the proof", f.post(from, winner).field("receipt"), receipt)
		restarted := startChallenging(t, store)
		mt.Equal(t, "a repeat after a restart", restarted.post(from, proven(winner, proof)).field("receipt"), receipt)
		wantAnswer(t, "another post after a restart", restarted.post(from, proven(comment(-2), proof)), 429, "proof_required")
	})
}

func TestAProofHoldsOnlyAsItWasIssued(t *testing.T) {
	f, from := startChallenging(t, dbtest.SQLite(t)), "2001:db8:0:1::1"
	f.flood()
	f.PostAll(slices.Repeat([]string{"spam"}, challengeAbove), mt.At("b"))
	proof := f.proofFor(t, from)
	altered := func(alter func(*altcha.Payload)) string {
		var payload altcha.Payload
		decoded, _ := base64.StdEncoding.DecodeString(proof)
		f.OK(json.Unmarshal(decoded, &payload))
		alter(&payload)
		return testkit.EncodeProof(payload)
	}
	f.gate.challenges.life = -time.Second
	for what, r := range map[string]reply{
		"expired":         f.post(from, proven(comment(0), f.proofFor(t, from))),
		"another network": f.post("2001:db8:0:2::1", proven(comment(0), proof)),
		"another site":    f.post(from, proven(fields{"site": "b", "page": "/p", "text": "Hello"}, proof)),
		"unsolved":        f.post(from, proven(comment(0), altered(func(p *altcha.Payload) { p.Solution = altcha.Solution{} }))),
		"only the prefix": f.post(from, proven(comment(0), altered(func(p *altcha.Payload) { p.Solution.DerivedKey = p.Challenge.Parameters.KeyPrefix }))),
		"another nonce":   f.post(from, proven(comment(0), altered(func(p *altcha.Payload) { p.Challenge.Parameters.Nonce += "00" }))),
		"lasting longer":  f.post(from, proven(comment(0), altered(func(p *altcha.Payload) { p.Challenge.Parameters.ExpiresAt = 0 }))),
		"claiming more":   f.post(from, proven(comment(0), altered(func(p *altcha.Payload) { p.Challenge.Parameters.Data["maxCounter"] = mostWork }))),
		"no Base64":       f.post(from, proven(comment(0), "{}")),
	} {
		if wantAnswer(t, what, r, 429, "proof_required"); !strings.Contains(r.field("detail"), "is wrong") {
			t.Errorf("%s: %s", what, r.body)
		}
	}
	wrapped := proof[:76] + "\r\n" + strings.TrimRight(proof[76:], "=") + "\n"
	r := f.do("POST", url.Values{"page": {"/p"}, "text": {"Hello"}, "altcha": {wrapped}}.Encode(),
		"Content-Type", urlEncoded, "Accept", "application/json", "X-Forwarded-For", "2001:db8:0:1::2")
	wantAnswer(t, "from the same /64, as base64(1) prints it", r, 202, "")
}

func TestAProofThatIsNotNeededIsNoFault(t *testing.T) {
	f, from := startChallenging(t, dbtest.SQLite(t)), stranger()
	flood := f.flood()
	proof := f.proofFor(t, from)
	f.Give(moderation.Rejected, flood...)
	var standings []moderation.Standing
	for i, sent := range []string{proof, proof, "nonsense"} {
		r := f.post(from, proven(comment(i), sent))
		wantAnswer(t, "below the threshold", r, 202, "")
		standings = append(standings, f.Read(f.IDOf(moderation.Receipt(r.field("receipt")))).Standing)
	}
	mt.Equal(t, "standings", fmt.Sprintf("%q", standings), `["proven" "" ""]`)
}

func TestARegularNeedsNoProof(t *testing.T) {
	dbtest.EachStore(t, func(t *testing.T, store db.Options) {
		f, regular := startChallenging(t, store), stranger()
		first := f.IDOf(moderation.Receipt(f.post(regular, comment(0)).field("receipt")))
		f.PostAll(slices.Repeat([]string{"spam"}, 2*challengeAbove), func(p *mt.Post) { p.Proven = true })
		f.PostAll(slices.Repeat([]string{"spam"}, challengeAbove), mt.At("b"))
		wantAnswer(t, "while their comment waits", f.post(regular, comment(1)), 429, "proof_required")

		approval := f.Give(moderation.Approved, first)
		r := f.post(regular, comment(1))
		wantAnswer(t, "once it is approved", r, 202, "")
		mt.Equal(t, "standing", f.Read(f.IDOf(moderation.Receipt(r.field("receipt")))).Standing, moderation.Regular)
		wantAnswer(t, "on another site", f.post(regular, fields{"site": "b", "page": "/p", "text": "Hello"}), 429, "proof_required")

		f.TakeBack(approval)
		wantAnswer(t, "once that is undone", f.post(regular, comment(2)), 429, "proof_required")
	})
}

func TestTheWorkRisesAndOldChallengesBuyLittle(t *testing.T) {
	f, from := startChallenging(t, dbtest.SQLite(t)), stranger()
	f.flood()
	work := func() float64 {
		return testkit.Challenge(t, f.post(stranger(), comment(0)).body).Parameters.Data["maxCounter"].(float64)
	}
	mt.Equal(t, "at the threshold", work(), leastWork)
	cheap := f.proofFor(t, from)

	solved := f.PostAll(slices.Repeat([]string{"spam"}, 601), func(p *mt.Post) { p.Proven = true })
	f.Give(moderation.Rejected, solved[0])
	if got := work(); got < 3*leastWork {
		t.Errorf("after 600 proofs at once: %v", got)
	}
	wantAnswer(t, "a proof from before", f.post(from, proven(comment(0), cheap)), 429, "proof_required")

	f.Wait(time.Hour)
	f.Give(moderation.Rejected, solved[1])
	if got := work(); got <= leastWork || got > 1.1*leastWork {
		t.Errorf("an hour later, with them in the queue: %v", got)
	}
}

func TestAPostPaysForItsWeight(t *testing.T) {
	f, from := startChallenging(t, dbtest.SQLite(t)), stranger()
	f.flood()
	families := strings.Repeat("👨\u200d👩\u200d👧\u200d👦 ", 199) // 5 KB, which are stored twice
	for _, post := range []fields{{"text": "Hi" + strings.Repeat(" ", 16_000)}, {"text": families}} {
		post["page"] = "/p"
		refusal := f.post(from, proven(post, f.proofFor(t, from)))
		wantAnswer(t, "with the proof for a short post", refusal, 429, "proof_required")
		first := f.post(from, proven(post, ""))
		wantAnswer(t, "with its first challenge", f.post(from, proven(post, testkit.Prove(t, first.body))), 202, "")
	}
}

func TestTheWorkNeverFallsAsTheQueueOrTheRateGrows(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		u := moderation.Usage{Waiting: rapid.IntRange(0, 1e9).Draw(t, "waiting"), Proofs: rapid.IntRange(0, 1e6).Draw(t, "proofs")}
		u.MaxPending = rapid.IntRange(1, 1e9).Draw(t, "most")
		u.ChallengeAbove = rapid.IntRange(0, max(1, u.MaxPending/2)).Draw(t, "threshold")
		before := workFor(u)
		u.Waiting += rapid.IntRange(0, 1000).Draw(t, "more waiting")
		u.Proofs += rapid.IntRange(0, 1000).Draw(t, "more proofs")
		if after := workFor(u); before < leastWork || after < before || after > mostWork {
			t.Fatalf("from %d to %d", before, after)
		}
	})
}

func FuzzProof(f *testing.F) {
	c, owner := &challenges{key: []byte("key"), life: time.Hour, iterations: 1}, challenged{"default", 1}
	f.Add(`{"challenge":` + string(c.ask(owner, 1<<30, false).Challenge) + `,"solution":{"counter":0,"derivedKey":"00"}}`)
	f.Add(`{"challenge":{"parameters":{"data":{"maxCounter":1e99,"a":[[{"1":null}]]}},"signature":"0"}}`)
	f.Fuzz(func(t *testing.T, payload string) {
		if c.check(owner, base64.StdEncoding.EncodeToString([]byte(payload))) != (proof{}) {
			t.Error("a proof that nobody solved is valid")
		}
	})
}
