package web

import (
	"context"
	"time"

	"github.com/ulule/limiter/v3"
)

// Limiter counts requests for each key in fixed windows, in this process only.
// It is a guard against floods, not an exact quota. Once a key has used more than
// half of its limit, no other key can clear its count: see windowStore.
type Limiter struct{ counts *limiter.Limiter }

// NewLimiter allows each key that many requests in each period.
func NewLimiter(requests int, period time.Duration) *Limiter {
	return &Limiter{limiter.New(newWindowStore(), limiter.Rate{Limit: int64(requests), Period: period})}
}

// Allow counts a request. If the key is over its limit, it returns ErrRateLimited
// with the wait. The key is not kept, so it may be a request's string.
func (l *Limiter) Allow(key string) error { return l.Spend(key, 1) }

// Refund takes back one request that Allow counted, for limits on failures only.
func (l *Limiter) Refund(key string) {
	_ = l.Spend(key, -1) // the key may still be over its limit
}

// check refuses a key that is over its limit already. It counts nothing, and stores no new key.
func (l *Limiter) check(key string) error { return l.Spend(key, 0) }

// Spend is Allow for a request that costs as much as that many.
func (l *Limiter) Spend(key string, requests int) error {
	window, err := l.counts.Increment(context.Background(), key, int64(requests))
	if err != nil {
		return err
	}
	if window.Reached {
		return ErrRateLimited.After(time.Until(time.Unix(window.Reset+1, 0)))
	}
	return nil
}
