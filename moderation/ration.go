package moderation

import (
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// The last fiftieth of a queue is handed out slowly, so that a flood cannot take
// it in seconds and leave no room for the visitors who come after.
const (
	rationedShare   = 50
	rationPerSecond = 1
	rationBurst     = 20
)

// RationedFrom returns the length at which a queue with that limit starts to refuse posts.
func RationedFrom(limit int) int { return limit - limit/rationedShare }

// rations holds each site's *rate.Limiter.
type rations struct{ sync.Map }

// allow reports whether a site's queue of that length takes one more post.
func (r *rations) allow(site string, length, limit int, now time.Time) bool {
	if limit == 0 || length < RationedFrom(limit) {
		return true
	}
	ration, _ := r.LoadOrStore(site, rate.NewLimiter(rationPerSecond, rationBurst))
	return length < limit && ration.(*rate.Limiter).AllowN(now, 1)
}
