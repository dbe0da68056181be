package web

import (
	"context"
	"sync"
	"time"

	"github.com/ulule/limiter/v3"
	"github.com/ulule/limiter/v3/drivers/store/memory"
)

// limiterKeys bounds a Limiter's memory to a few megabytes.
const limiterKeys = 8_000

// Limiter counts requests for each key in fixed windows, in this process only.
// It is a guard against floods, not an exact quota.
type Limiter struct {
	rate limiter.Rate

	mu     sync.Mutex
	counts *limiter.Limiter
	opened int // windows opened in counts
}

// NewLimiter allows each key that many requests in each period.
func NewLimiter(requests int, period time.Duration) *Limiter {
	return &Limiter{rate: limiter.Rate{Limit: int64(requests), Period: period}}
}

// Allow counts a request. If the key is over its limit, it returns ErrRateLimited
// with the wait. The key is not kept, so it may be a request's string.
func (l *Limiter) Allow(key string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	// ulule's memory store grows with every key that it sees, so it is replaced
	// when full. A client then gets one more window's worth of requests.
	if l.counts == nil || l.opened >= limiterKeys {
		l.counts, l.opened = limiter.New(memory.NewStoreWithOptions(limiter.StoreOptions{}), l.rate), 0
	}
	window, err := l.counts.Get(context.Background(), key)
	if err != nil {
		return err
	}
	if window.Reached {
		return ErrRateLimited.After(time.Until(time.Unix(window.Reset+1, 0)))
	}
	if window.Remaining == window.Limit-1 {
		l.opened++
	}
	return nil
}

// Refund takes back one request that Allow counted, for limits on failures only.
func (l *Limiter) Refund(key string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.counts == nil {
		return
	}
	// The memory store returns no errors. A window that has ended has nothing to refund.
	if window, _ := l.counts.Peek(context.Background(), key); window.Remaining < window.Limit {
		_, _ = l.counts.Increment(context.Background(), key, -1)
	}
}
