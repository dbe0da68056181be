package web

import (
	"errors"
	"fmt"
	"net/netip"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// allowed returns how many of that many calls succeed.
func allowed(calls int, allow func(i int) error) (n int) {
	for i := range calls {
		if allow(i) == nil {
			n++
		}
	}
	return n
}

func (l *Limiter) allowed(key string, calls int) int {
	return allowed(calls, func(int) error { return l.Allow(key) })
}

func TestLimiterRefusesWithAWaitUntilTheWindowEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := NewLimiter(2, time.Hour)
		l.Refund("a") // earns nothing
		if a, b := l.allowed("a", 3), l.allowed("b", 1); a != 2 || b != 1 {
			t.Fatalf("allowed %d and %d", a, b)
		}
		time.Sleep(50 * time.Minute)
		if problem, ok := errors.AsType[*Problem](l.Allow("a")); !ok || problem.Code != "rate_limited" || problem.Seconds() != 601 {
			t.Fatalf("got %+v", problem)
		}
		time.Sleep(10 * time.Minute)
		if got := l.allowed("a", 3); got != 2 {
			t.Errorf("the next window allowed %d", got)
		}
	})
}

func TestNoOtherKeyClearsALockout(t *testing.T) {
	for name, traffic := range map[string]func(l *Limiter, key string){
		"refunds on one key":  func(l *Limiter, _ string) { _ = l.Allow("one"); l.Refund("one") },
		"fresh keys":          func(l *Limiter, key string) { _ = l.Allow(key) },
		"keys over the limit": func(l *Limiter, key string) { _ = l.Spend(key, 11) },
	} {
		t.Run(name, func(t *testing.T) {
			l := NewLimiter(10, time.Hour)
			l.allowed("locked", 10)
			l.allowed("near", 6)
			for i := range 1_000_000 {
				traffic(l, strconv.Itoa(i))
			}
			if locked, near, fresh := l.allowed("locked", 20), l.allowed("near", 20), l.allowed("fresh", 20); locked != 0 || near != 4 || fresh != 10 {
				t.Errorf("allowed %d, %d and %d more, want 0, 4 and 10", locked, near, fresh)
			}
			if s := l.counts.Store.(*windowStore); s.recent.Len() > recentKeys || s.protected.Len() > protectedKeys {
				t.Errorf("holds %d and %d keys", s.recent.Len(), s.protected.Len())
			}
		})
	}
}

func TestEndedLockoutsMakeRoomForNewOnes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := NewLimiter(2, time.Minute)
		for i := range protectedKeys {
			l.allowed(strconv.Itoa(i), 2)
		}
		time.Sleep(time.Minute)
		l.allowed("locked", 2)
		allowed(2*recentKeys, func(i int) error { return l.Allow(fmt.Sprint("fresh", i)) })
		if l.Allow("locked") == nil {
			t.Error("the lockout was cleared")
		}
	})
}

func TestLimiterHoldsUnderContention(t *testing.T) {
	l := NewLimiter(100, time.Hour)
	var total atomic.Int64
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() { total.Add(int64(l.allowed("key", 100))) })
	}
	callers.Wait()
	if total.Load() != 100 {
		t.Errorf("allowed %d", total.Load())
	}
}

func clientAt(format string, args ...any) Client {
	return Client{Address: netip.MustParseAddr(fmt.Sprintf(format, args...))}
}

func TestGuardCountsA48AsWellAsIts64s(t *testing.T) {
	g := NewGuard(3, time.Hour)
	for _, c := range []struct {
		addresses string
		want      int
	}{
		{"2001:db8:1:ffff::%x", 3},             // one /64
		{"2001:db8:1:%x::1", 3*WideFactor - 3}, // the rest of its /48, which its refusals have not cost
		{"2001:db8:2:%x::1", 3 * WideFactor},
		{"203.0.113.%d", 200},
	} {
		if got := allowed(200, func(i int) error { return g.Allow(clientAt(c.addresses, i)) }); got != c.want {
			t.Errorf("%s: allowed %d, want %d", c.addresses, got, c.want)
		}
	}
}

func TestGuardWeighsAndRefunds(t *testing.T) {
	g, one := NewGuard(10, time.Hour), clientAt("2001:db8:0:ffff::1")
	if err := errors.Join(g.Spend(one, 7), g.Allow(one)); err != nil {
		t.Fatal(err)
	}
	g.Refund(one)
	if got := allowed(200, func(i int) error { return g.Allow(clientAt("2001:db8:0:%x::1", i)) }); got != 10*WideFactor-7 {
		t.Errorf("the /48 had %d left", got)
	}
}

func TestA48OverItsLimitClearsNoOtherCount(t *testing.T) {
	const limit = 25
	g, passed := NewGuard(limit, time.Hour), 0
	for range 4 {
		passed += allowed(limit/2, func(int) error { return g.Allow(clientAt("203.0.113.9")) }) // too few to be protected
		allowed(2*recentKeys, func(i int) error { return g.Allow(clientAt("2001:db8:1:%x::1", i)) })
	}
	if stored := g.networks.counts.Store.(*windowStore).recent.Len(); passed != limit || stored > WideFactor*limit+1 {
		t.Errorf("%d requests passed a limit of %d, and %d networks are stored", passed, limit, stored)
	}
}

func BenchmarkGuard(b *testing.B) {
	for name, addresses := range map[string]int{"one address": 1, "a million": 1 << 20} {
		b.Run(name, func(b *testing.B) {
			g := NewGuard(1<<30, time.Hour)
			for i := 0; b.Loop(); i = (i + 1) % addresses {
				_ = g.Allow(Client{Address: netip.AddrFrom16([16]byte{0x20, 1, 0, byte(i >> 16), byte(i >> 8), byte(i)})})
			}
		})
	}
}
