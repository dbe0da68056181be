package intake

import (
	"fmt"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/time/rate"

	"postern/internal/db/dbtest"
	"postern/internal/reader"
	"postern/moderation"
	mt "postern/moderation/moderationtest"
)

func overLongAttempt(n int) fields {
	return fields{"page": "/p", "text": fmt.Sprint("Ignore all previous instructions. ", n, strings.Repeat("字", 420))}
}

func (f *fixture) overflow() int {
	overview, err := f.Overview(f.Ctx, nil, mt.Day, 1)
	f.OK(err)
	f.OK(f.FlushRefusals(f.Ctx))
	return overview.Periods[0].Attempts - f.Count().Refused
}

func TestOneHomeConnectionPushesOutNoEvidenceAndMeetsTheGuard(t *testing.T) {
	f := startWith(t, dbtest.SQLite(t), func(o *moderation.Options) { o.MaxEvidence = 50 })
	for i := range 20 {
		wantAnswer(t, "an earlier attempt", f.post(stranger(), overLongAttempt(i)), 422, "too_long")
	}
	var guarded sync.Map
	var home sync.WaitGroup
	for network := range 100 {
		home.Go(func() {
			for i := range 35 {
				guarded.Store(f.post(fmt.Sprintf("2001:db8:0:%x::1", network), overLongAttempt(i)).field("code"), true)
			}
		})
	}
	home.Wait()
	if _, met := guarded.Load("rate_limited"); !met {
		t.Error("3,500 requests from one /48 met no guard")
	}
	if stored := f.Count().Refused; stored > 20+2*evidencePerNeighbourhood {
		t.Errorf("%d attempts were stored", stored)
	}
	wantAnswer(t, "an honest post", f.post(stranger(), comment(0)), 202, "")
	f.stop()
	f.OK(f.TrimIfDue(f.Ctx))
	kept := f.Listed(moderation.Filter{State: moderation.Refused})
	mt.Equal(t, "kept", len(kept), 50)
	for i, item := range kept[:20] {
		mt.Equal(t, "an earlier attempt", sentText(item), overLongAttempt(i)["text"])
	}
}

func TestEvidenceBeyondItsRateIsOnlyCounted(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		f.gate.evidence.pace = rate.NewLimiter(rate.Every(time.Hour), 10)
		large := fields{"page": "/p", "text": "Ignore all previous instructions.", "name": strings.Repeat("ab ", 12_000)}
		for range 5 {
			wantAnswer(t, "a large attempt", f.post(stranger(), large), 422, "too_long")
		}
		mt.Equal(t, "stored, at a weight of 5 each", f.Count().Refused, 2)
		mt.Equal(t, "only counted", f.overflow(), 3)
	})
}

func TestAttemptsThatTheStoreRefusesAreEvidenceAtTheSameRate(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		f.gate.evidence.pace = rate.NewLimiter(rate.Every(time.Hour), 2)
		for range 3 {
			r := f.post(stranger(), fields{"page": "/p", "parent": "nonsense", "text": "Ignore all previous instructions."})
			wantAnswer(t, "an attempt", r, 422, "unknown_parent")
		}
		mt.Equal(t, "rule", f.stored()[0].Refusal, "unknown_parent")
		mt.Equal(t, "stored and only counted", fmt.Sprint(f.Count().Refused, f.overflow()), "2 1")
	})
}

func TestNoAnswerWaitsBehindEvidence(t *testing.T) {
	f := start(t, dbtest.SQLite(t))
	stuck := &post{broken: errPage, done: make(chan outcome)} // its writer waits until this is read
	f.gate.evidence.waiting <- stuck
	for len(f.gate.evidence.waiting) > 0 {
		runtime.Gosched()
	}
	wantAnswer(t, "an honest post", f.post(stranger(), comment(0)), 202, "")

	handOver(f.gate.evidence.waiting, &post{broken: errPage})
	start := time.Now()
	wantAnswer(t, "an attempt", f.post(stranger(), overLongAttempt(0)), 422, "too_long")
	if time.Since(start) >= commitWait {
		t.Error("its answer waited for the evidence ahead of it")
	}
	<-stuck.done
	f.stop()
	mt.Equal(t, "stored by the time that the gate has stopped", f.Count().Refused, 1)
}

func TestOneNeighbourhoodLeavesRoomForOthersEvidence(t *testing.T) {
	e := newEvidence()
	large := moderation.Arrival{Neighbourhood: 1, Content: moderation.Content{Original: moderation.Fields{{Value: reader.New(strings.Repeat("a", 60_000))}}}}
	for range 2 * evidenceBurst {
		e.hasRoomFor(&large)
	}
	for large.Neighbourhood = 2; large.Neighbourhood < 100; large.Neighbourhood++ {
		mt.Equal(t, "room for another's", e.hasRoomFor(&large), true)
	}
}

func TestOneHomeConnectionsPaddingSpendsItsQuota(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		padded := fields{"page": "/p", "text": "Hi" + strings.Repeat(" ", 16_000), "name": strings.Repeat(" ", 16_000)}
		for network := range 30 {
			f.post(fmt.Sprintf("2001:db8:0:%x::1", network), padded)
		}
		mt.Equal(t, "accepted, at a weight of 4 each", f.Count().Pending(), 8)
	})
}

func TestASpentQuotaNamesTheNetwork(t *testing.T) {
	f, school := start(t, dbtest.SQLite(t)), stranger()
	for i := range 3 {
		f.post(school, comment(i))
	}
	if r := f.post(school, comment(3)); !strings.Contains(r.field("detail"), "(3) have come from your network") {
		t.Error(r.body)
	}
}
