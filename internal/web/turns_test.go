package web

import (
	"errors"
	"fmt"
	"net/netip"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestTurnsServeACrowdAndRefuseWhoWaitsTooLong(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		turns := NewTurns(2)
		var running, served, refused atomic.Int32
		var crowd sync.WaitGroup
		for i := range 10 {
			crowd.Go(func() {
				err := turns.Run(t.Context(), Client{Address: netip.AddrFrom4([4]byte{192, 0, 2, byte(i / 3)})}, func() error {
					if running.Add(1) > 2 {
						t.Error("more than two run at once")
					}
					time.Sleep(2 * time.Second)
					running.Add(-1)
					served.Add(1)
					return nil
				})
				if errors.Is(err, ErrBusy) {
					refused.Add(1)
				}
			})
		}
		crowd.Wait()
		if served.Load() != 6 || refused.Load() != 4 || len(turns.networks) > 0 {
			t.Errorf("served %d and refused %d", served.Load(), refused.Load())
		}
	})
}

func TestOneNetworksCrowdHoldsUpAnotherForOneTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		turns, work := NewTurns(1), func() error { time.Sleep(time.Millisecond); return nil }
		var crowd sync.WaitGroup
		for i := range 2000 {
			crowd.Go(func() {
				_ = turns.Run(t.Context(), Client{Address: netip.MustParseAddr(fmt.Sprintf("2001:db8:0:%x::1", i))}, work)
			})
		}
		synctest.Wait()
		start := time.Now()
		if err := turns.Run(t.Context(), Client{Address: netip.MustParseAddr("192.0.2.1")}, work); err != nil || time.Since(start) > 2*time.Millisecond {
			t.Errorf("%v after %v", err, time.Since(start))
		}
		crowd.Wait()
	})
}
