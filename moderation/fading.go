package moderation

import (
	"math"
	"time"

	"postern/internal/db"
)

// fading is a count of recent events that halves in each halfLife. Its running total holds
// the moment at which it will have fallen to 1, so time alone lowers it, with no write.
type fading struct {
	name     string
	halfLife time.Duration
}

var (
	withdrawals = fading{"withdrawals fade", 24 * time.Hour}
	proofs      = fading{"proofs fade", time.Minute}
	challenges  = fading{"challenges fade", 5 * time.Second}
)

// mostHalfLives keeps a count finite although a clock has been put back.
const mostHalfLives = 40

func (f fading) value(site string, now time.Time, totalOf func(counter) int) float64 {
	left := float64(int64(totalOf(total(site, f.name))) - int64(db.At(now)))
	return math.Exp2(min(left/float64(f.halfLife.Microseconds()), mostHalfLives))
}

// perSecond returns the steady rate that keeps a count at that value.
func (f fading) perSecond(value float64) float64 { return value * math.Ln2 / f.halfLife.Seconds() }

func (f fading) add(c *change, site string, n int) {
	halfLives := math.Log2(f.value(site, c.now, c.total) + float64(n))
	c.setTotal(total(site, f.name), int(db.At(c.now))+int(halfLives*float64(f.halfLife.Microseconds())))
}
