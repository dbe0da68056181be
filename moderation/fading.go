package moderation

import (
	"math"
	"time"

	"postern/internal/db"
)

// fading is a count of recent events that halves in each halfLife. Two running totals hold it,
// in thousandths, and when it was last raised. So time lowers it with no write, and never raises it.
type fading struct {
	name     string
	halfLife time.Duration
}

var (
	withdrawals = fading{"withdrawals", 24 * time.Hour}
	proofs      = fading{"proofs", time.Minute}
	challenges  = fading{"challenges", 5 * time.Second}
)

func (f fading) totals(site string) (thousandths, at counter) {
	return total(site, f.name), total(site, f.name+" at")
}

func (f fading) value(site string, now time.Time, totalOf func(counter) int) float64 {
	thousandths, at := f.totals(site)
	elapsed := max(0, int64(db.At(now))-int64(totalOf(at)))
	return float64(totalOf(thousandths)) / 1000 * math.Exp2(-float64(elapsed)/float64(f.halfLife.Microseconds()))
}

// perSecond returns the steady rate that keeps the count where it is, or 0 if nothing has raised it for a half-life.
func (f fading) perSecond(site string, now time.Time, totalOf func(counter) int) int {
	if _, at := f.totals(site); now.Sub(db.Time(totalOf(at)).Time()) > f.halfLife {
		return 0
	}
	return int(f.value(site, now, totalOf) * math.Ln2 / f.halfLife.Seconds())
}

// mendClock lets the count fade from now, if a clock that was ahead raised it last.
func (f fading) mendClock(c *change, site string) {
	if _, at := f.totals(site); c.total(at) > int(db.At(c.now.Add(time.Minute))) {
		f.add(c, site, 0)
	}
}

func (f fading) add(c *change, site string, n int) {
	thousandths, at := f.totals(site)
	c.setTotal(thousandths, int(math.Round(1000*f.value(site, c.now, c.total)))+1000*n)
	c.setTotal(at, int(db.At(c.now)))
}
