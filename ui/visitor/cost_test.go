package visitor

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"postern/internal/reader"
	"postern/internal/web"
	"postern/moderation"
)

func (*rig) Counts(_ context.Context, _ string, pages []reader.Text) ([]int, error) {
	return make([]int, len(pages)), nil
}

func (*rig) Receipt(context.Context, moderation.Receipt, moderation.Fingerprint) (moderation.Stub, error) {
	return moderation.Stub{Status: moderation.Waiting}, nil
}

func (*rig) Withdraw(context.Context, moderation.Receipt) error { return nil }

const forwardedFor = "X-Forwarded-For"

// uncachedReads has a request of each kind, made from an address. No two threads are the same.
func uncachedReads(r *rig) map[string]func(address string) reply {
	var pages atomic.Int64
	request := func(method, uri, form string) func(string) reply {
		return func(address string) reply {
			return r.request(method, strings.Replace(uri, "*", fmt.Sprint(pages.Add(1)), 1), form, forwardedFor, address)
		}
	}
	return map[string]func(string) reply{
		"thread":       request(http.MethodGet, "/thread?page=/*", ""),
		"reply":        request(http.MethodGet, "/thread?page=/a&reply="+strings.Repeat("a", 26), ""),
		"20 counts":    request(http.MethodGet, "/counts?"+strings.Repeat("&page=/a", 20), ""),
		"100 counts":   request(http.MethodGet, "/counts?"+strings.Repeat("&page=/a", 100), ""),
		"measure":      request(http.MethodPost, "/measure", "text=a.b"),
		"long measure": request(http.MethodPost, "/measure", "text="+strings.Repeat("a+", 8000)),
		"receipt":      request(http.MethodGet, "/receipt/token", ""),
		"withdrawal":   request(http.MethodPost, "/receipt/token/withdraw", ""),
	}
}

func oneComment(string) (moderation.Thread, error) {
	t := threadOf("a comment")
	t.Items[0].ID = moderation.ID(strings.Repeat("a", 26))
	return t, nil
}

// limitTo gives every guard a small allowance that does not end during a test.
func (r *rig) limitTo(units int) {
	guard := func() *web.Guard { return web.NewGuard(units, time.Hour) }
	r.pages.guards = guards{guard(), guard(), guard()}
}

func TestEachUncachedReadIsGuardedByItsCost(t *testing.T) {
	r := newRig(t, oneComment)
	reads := uncachedReads(r)
	for kind, want := range map[string]int{
		"thread": 10, "reply": 10, "20 counts": 14, "100 counts": 3, "measure": 100, "long measure": 3, "receipt": 10, "withdrawal": 10,
	} {
		r.limitTo(100)
		served := 0
		for served <= want && reads[kind]("203.0.113.1").status != http.StatusTooManyRequests {
			served++
		}
		if other := reads[kind]("203.0.113.2").status; served != want || other >= 400 {
			t.Errorf("%s: served %d, want %d; another network got %d", kind, served, want, other)
		}
	}
}

func TestALongPageCostsMoreAndARefusedReaderStillGetsCachedPages(t *testing.T) {
	r := newRig(t, func(string) (moderation.Thread, error) { return threadOf(make([]string, 200)...), nil })
	r.limitTo(100)
	r.get("/thread?page=/a&accent=c00").shows(t, 200)
	r.get("/thread?page=/b&lang=de", "Accept", "text/html").shows(t, 429, `data-code="rate_limited"`, languages()["de"].sentences()["rate_limited"])
	r.get("/thread?page=/a&accent=c00").shows(t, 200)
	r.get("/receipt/token").shows(t, 200)
}

func TestASchoolIsServedAfterARestart(t *testing.T) {
	r := newRig(t, oneComment)
	reads := uncachedReads(r)
	var pupils sync.WaitGroup
	for range 1000 {
		pupils.Go(func() {
			for kind, times := range map[string]int{"thread": 2, "20 counts": 2, "measure": 30, "receipt": 1} {
				for range times {
					if got := reads[kind]("203.0.113.1"); got.status != 200 {
						t.Errorf("%s: %d", kind, got.status)
						return
					}
				}
			}
		})
	}
	pupils.Wait()
}

func TestARefusalDoesNotReachThoseWhoShareTheLoad(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release := make(chan struct{})
		r := newRig(t, func(string) (moderation.Thread, error) {
			<-release
			return threadOf(make([]string, 200)...), nil // which takes the first reader past the allowance
		})
		r.limitTo(threadCost)
		var statuses [3]int
		var readers sync.WaitGroup
		for i, address := range []string{"203.0.113.1", "203.0.113.1", "203.0.113.2"} {
			readers.Go(func() { statuses[i] = r.get("/thread?page=/a", forwardedFor, address).status })
			synctest.Wait()
		}
		close(release)
		readers.Wait()
		if statuses != [3]int{200, 429, 200} {
			t.Errorf("got %v", statuses)
		}
	})
}

func TestUncachedReadsTakeTurnsAndCachedOnesDoNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, oneComment)
		r.pages.Computing = r.pages.Reading
		r.get("/thread?page=/cached")
		_ = r.pages.Reading.Run(t.Context(), web.Client{}, func() error {
			r.get("/thread?page=/cached").shows(t, 200)
			for kind, read := range uncachedReads(r) {
				got, ofAPost := read("203.0.113.1").status, kind == "receipt" || kind == "withdrawal"
				if (got == http.StatusServiceUnavailable) == ofAPost {
					t.Errorf("%s, while another read has the turn: %d", kind, got)
				}
			}
			return nil
		})
	})
}

func TestAReaderDoesNotWaitInAnotherNetworksCrowdForTheSamePage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, func(page string) (moderation.Thread, error) {
			time.Sleep(10 * time.Millisecond)
			return oneComment(page)
		})
		var crowd sync.WaitGroup
		for i := range 300 {
			crowd.Go(func() { r.get(fmt.Sprint("/thread?page=/", i), forwardedFor, "203.0.113.1") })
			synctest.Wait()
		}
		start := time.Now()
		if r.get("/thread?page=/299", forwardedFor, "198.51.100.7").shows(t, 200); time.Since(start) > 20*time.Millisecond {
			t.Errorf("it took %v", time.Since(start))
		}
		crowd.Wait()
	})
}

func TestEndlessFieldsAreRefusedUnparsed(t *testing.T) {
	r := newRig(t, oneComment)
	padding := strings.Repeat("&a", web.MaxFields-1)
	r.get("/thread?page=/a"+padding).shows(t, 200)
	r.get("/thread?page=/a&a"+padding).shows(t, 400)
	r.request(http.MethodPost, "/measure", "text=a"+padding).shows(t, 200)
	r.request(http.MethodPost, "/measure", "text=a&a"+padding).shows(t, 400)
}
