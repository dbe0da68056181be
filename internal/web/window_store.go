package web

import (
	"context"
	"hash/maphash"
	"math"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"github.com/ulule/limiter/v3"
	"github.com/ulule/limiter/v3/drivers/store/common"
)

// These bound a Limiter's memory to about 4 MB.
const (
	recentKeys    = 8_000
	protectedKeys = 24_000
)

// window is a key's count until a time.
type window struct {
	count int64
	end   time.Time
}

// windowStore is a limiter.Store of bounded size, which ulule's own memory store is not.
//
// A key starts among the recent ones, where a new key pushes out the longest unused.
// Past half of its limit it becomes protected, and stays until its window ends. While
// all protected places are taken it is still counted, among the recent keys.
type windowStore struct {
	seed maphash.Seed // keys are kept as hashes, which nobody can make collide

	mu                sync.Mutex
	recent, protected *simplelru.LRU[uint64, window]
}

func newWindowStore() *windowStore {
	// NewLRU fails only for a size below one.
	recent, _ := simplelru.NewLRU[uint64, window](recentKeys, nil)
	protected, _ := simplelru.NewLRU[uint64, window](protectedKeys, nil)
	return &windowStore{seed: maphash.MakeSeed(), recent: recent, protected: protected}
}

// Increment adds to a key's count, which never falls below zero.
func (s *windowStore) Increment(_ context.Context, key string, count int64, rate limiter.Rate) (limiter.Context, error) {
	hash, now := maphash.String(s.seed, key), time.Now()
	s.mu.Lock()
	defer s.mu.Unlock()
	from := s.recent
	if s.protected.Contains(hash) {
		from = s.protected
	}
	w, _ := from.Peek(hash)
	if !now.Before(w.end) {
		w = window{end: now.Add(rate.Period)}
	}
	w.count = max(w.count+count, 0)

	to := s.recent
	if w.count > rate.Limit/2 && (from == s.protected || s.canProtect(now)) {
		to = s.protected
	}
	if to != from || w.count == 0 {
		from.Remove(hash)
	}
	if w.count > 0 {
		to.Add(hash, w)
	}
	return common.GetContextFromState(now, rate, w.end, w.count), nil
}

// canProtect reports whether one more protected key would push out no running window.
func (s *windowStore) canProtect(now time.Time) bool {
	_, oldest, _ := s.protected.GetOldest()
	return s.protected.Len() < protectedKeys || !now.Before(oldest.end)
}

// Get counts one request.
func (s *windowStore) Get(ctx context.Context, key string, rate limiter.Rate) (limiter.Context, error) {
	return s.Increment(ctx, key, 1, rate)
}

// Peek counts nothing.
func (s *windowStore) Peek(ctx context.Context, key string, rate limiter.Rate) (limiter.Context, error) {
	return s.Increment(ctx, key, 0, rate)
}

// Reset takes a key's whole count away.
func (s *windowStore) Reset(ctx context.Context, key string, rate limiter.Rate) (limiter.Context, error) {
	return s.Increment(ctx, key, math.MinInt64, rate)
}
