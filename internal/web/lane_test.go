package web

import (
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestLaneServesACrowdInTurnAndRefusesWhoWaitsTooLong(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lane := NewLane(2)
		var running, served, refused atomic.Int32
		var crowd sync.WaitGroup
		for range 10 {
			crowd.Go(func() {
				err := lane.Run(t.Context(), func() error {
					if running.Add(1) > 2 {
						t.Error("more than two run at once")
					}
					time.Sleep(2 * time.Second)
					running.Add(-1)
					served.Add(1)
					return nil
				})
				if problem, ok := errors.AsType[*Problem](err); ok && problem.Code == "rate_limited" {
					refused.Add(1)
				}
			})
		}
		crowd.Wait()
		if served.Load() != 6 || refused.Load() != 4 {
			t.Errorf("served %d and refused %d", served.Load(), refused.Load())
		}
	})
}

func TestALaneThatHangsIsAnOutageAndNoRateLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lane, succeed := NewLane(1), func() error { return nil }
		_ = lane.Run(t.Context(), succeed)
		if err := lane.Run(t.Context(), func() error { return lane.Run(t.Context(), succeed) }); !errors.Is(err, ErrUnavailable) {
			t.Errorf("got %v", err)
		}
	})
}
