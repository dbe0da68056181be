package moderation

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"postern/internal/db"
)

const (
	// forecastLife is how long a Forecast may lack the posts, and the decisions of other processes.
	forecastLife = 20 * time.Millisecond

	// A store that is slow to answer holds up one request, for this long.
	usageWait, regularsWait = 250 * time.Millisecond, 2 * time.Second
)

// Forecast tells, without the database, whether Admit would ask a sender for a proof of work.
type Forecast struct {
	Usage

	regulars  []Fingerprint // sorted, and read only while the site needs proofs
	threads   int64         // their revision, plus 1, when the regulars were read
	read      time.Time
	decisions int64 // of this process, by then
}

// NeedsProofFrom reports whether the sender's next post needs a proof. None would help with a full queue.
func (f *Forecast) NeedsProofFrom(sender Fingerprint) bool {
	_, regular := slices.BinarySearch(f.regulars, sender)
	return f.NeedsProof() && !f.Full() && !regular
}

// siteForecast is the latest Forecast of one site.
type siteForecast struct {
	reading sync.Mutex
	latest  atomic.Pointer[Forecast]
}

// Forecast returns that of a configured site. Its cost to the database does not grow with
// the calls: one caller at a time reads a new one, and the others take the last meanwhile.
// The last also stands in when the store fails, since Admit has the final word.
func (s *Store) Forecast(ctx context.Context, site string) *Forecast {
	entry, known := s.forecasts.Load(site)
	if !known {
		fresh := &siteForecast{}
		fresh.latest.Store(&Forecast{})
		entry, _ = s.forecasts.LoadOrStore(site, fresh)
	}
	forecast := entry.(*siteForecast)
	last, decisions := forecast.latest.Load(), s.decisionsMade.Load()
	if time.Since(last.read) < forecastLife && last.decisions == decisions || !forecast.reading.TryLock() {
		return last
	}
	defer forecast.reading.Unlock()
	next, err := s.readForecast(ctx, site, *last)
	if err != nil {
		next = *last
	}
	next.read, next.decisions = time.Now(), decisions
	forecast.latest.Store(&next)
	return &next
}

func (s *Store) readForecast(ctx context.Context, site string, last Forecast) (Forecast, error) {
	briefly, cancel := context.WithTimeout(ctx, usageWait)
	defer cancel()
	totals, err := s.Totals(briefly)
	if err != nil {
		return Forecast{}, err
	}
	next := Forecast{Usage: s.usageOf(site, s.options.Now(), totals.of)}
	if !next.NeedsProof() {
		return next, nil
	}
	revision, err := db.Revision(briefly, s.db, topicThreads)
	if err != nil {
		return Forecast{}, err
	}
	if next.threads = revision + 1; next.threads == last.threads {
		next.regulars = last.regulars
		return next, nil
	}
	ctx, cancel = context.WithTimeout(ctx, regularsWait)
	defer cancel()
	err = s.db.Select(ctx, &next.regulars, `SELECT DISTINCT fingerprint`+s.fromRegulars()+` AND site = $1 ORDER BY fingerprint`, site)
	return next, err
}

// fromRegulars chooses the posts that make their senders regulars.
func (s *Store) fromRegulars() string {
	return ` FROM ` + s.using("regulars") + ` WHERE state = 'approved' AND fingerprint <> 0`
}
