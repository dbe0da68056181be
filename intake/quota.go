package intake

import (
	"context"
	"slices"
	"time"

	"github.com/jmoiron/sqlx"

	"postern/internal/db"
	"postern/moderation"
)

const (
	quotaWindow  = db.Time(time.Hour / time.Microsecond)
	repeatWindow = db.Time(2 * time.Minute / time.Microsecond)
)

// bucket is one rolling-hour allowance on one site.
type bucket struct {
	key   int64
	limit int
	// byWeight makes a large post take several slots, so that one /48 cannot bring on a flood by padding.
	byWeight bool
}

// slot is one accepted post in a bucket.
type slot struct {
	at      db.Time
	digest  int64
	receipt moderation.Receipt
}

// slots are a bucket's posts, oldest first.
type slots []slot

// wait returns how long until the bucket has room, or zero if it has room now.
func (s slots) wait(limit int, now db.Time) time.Duration {
	if len(s) < limit {
		return 0
	}
	return max(0, time.Duration(s[len(s)-limit].at+quotaWindow-now)*time.Microsecond)
}

// repeat finds the receipt of the same post, if it came within two minutes and is not known to be withdrawn.
func (s slots) repeat(p *post, now db.Time) (moderation.Receipt, bool) {
	for _, earlier := range slices.Backward(s) {
		if earlier.at <= now-repeatWindow {
			break
		}
		if earlier.digest == p.digest && !slices.Contains(p.withdrawn, earlier.receipt) {
			return earlier.receipt, true
		}
	}
	return "", false
}

// answerFromQuota answers a post from the slots alone, if they decide it: with the receipt
// of the same post, or with the wait until all its buckets have room.
func answerFromQuota(p *post, now db.Time, slotsOf func(key int64) slots) (outcome, bool) {
	var wait time.Duration
	var spent int
	for _, b := range p.buckets {
		taken := slotsOf(b.key)
		if receipt, ok := taken.repeat(p, now); ok {
			return outcome{receipt: receipt, repeat: true}, true
		}
		if longer := taken.wait(b.limit, now); longer > wait {
			wait, spent = longer, b.limit
		}
	}
	if wait > 0 {
		return outcome{refusal: quotaSpent(spent).After(wait)}, true
	}
	return outcome{}, false
}

// ledger is the part of the quota that one batch of posts draws on.
type ledger struct {
	buckets map[int64]slots
	added   [][]any
}

// readLedger needs no lock of its own: batches are admitted one at a time, across all replicas.
func readLedger(ctx context.Context, q db.Querier, buckets []int64, now db.Time) (*ledger, error) {
	l := &ledger{buckets: make(map[int64]slots, len(buckets))}
	return l, q.Each(ctx, func(rows *sqlx.Rows) error {
		var bucket int64
		var s slot
		err := rows.Scan(&bucket, &s.at, &s.digest, &s.receipt)
		l.buckets[bucket] = append(l.buckets[bucket], s)
		return err
	}, `SELECT bucket, at, digest, receipt FROM quota WHERE bucket = ANY($1) AND at > $2 ORDER BY bucket, at`, buckets, now-quotaWindow)
}

func (l *ledger) slotsOf(key int64) slots { return l.buckets[key] }

// spend takes a slot in each of the post's buckets, and uses up its proof.
func (l *ledger) spend(p *post, receipt moderation.Receipt, now db.Time) {
	for _, key := range p.ledgerKeys() {
		taken, at := l.buckets[key], now
		if len(taken) > 0 { // keeps the order, and the key unique, whatever the clocks do
			at = max(at, taken[len(taken)-1].at+1)
		}
		l.buckets[key] = append(taken, slot{at, p.digest, receipt})
		l.added = append(l.added, []any{key, int64(at), p.digest, string(receipt)})
	}
}

const insertSlots = `INSERT INTO quota (bucket, at, digest, receipt) VALUES ...`

func (l *ledger) save(ctx context.Context, tx *db.Tx) error {
	_, err := tx.Insert(ctx, insertSlots, l.added)
	return err
}

const expiredSlots = ` FROM quota WHERE bucket BETWEEN $1 AND $2 AND at <= $3`

// PruneInterval is how often to call Prune. A round of the ledger then takes
// under nine minutes.
const PruneInterval = 2 * time.Second

// Prune drops the expired slots of the next 256th of the ledger, which is small
// enough not to hold up a post. The ledger has no index on time, since every
// post would pay for it.
func (g *Gate) Prune(ctx context.Context) error {
	low := int64(int8(g.pruned.Add(1))) << 56
	args := []any{low, low + (1<<56 - 1), db.At(g.Now()) - quotaWindow}
	var due bool
	if err := g.DB.Get(ctx, &due, `SELECT EXISTS (SELECT 1`+expiredSlots+`)`, args...); err != nil || !due {
		return err
	}
	return g.DB.Write(ctx, func(tx *db.Tx) error {
		_, err := tx.Exec(ctx, `DELETE`+expiredSlots, args...)
		return err
	})
}
