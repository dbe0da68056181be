package moderation

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"postern/internal/db"
	"postern/moderation/detect"
)

// Retention says how long things are kept. Zero means for ever.
type Retention struct {
	Fingerprints time.Duration // from the post, unless its sender is blocked
	Rejected     time.Duration // from the decision, or from the post if it was set aside
	Originals    time.Duration // from the decision; those of imports and flagged posts stay
	Refused      time.Duration // from the post. No other suspected attempt, or its original, goes sooner
}

// forAttempts returns how long a suspected attempt keeps what other posts keep for so long.
func (r Retention) forAttempts(others time.Duration) time.Duration {
	if others == 0 || r.Refused == 0 {
		return 0
	}
	return max(others, r.Refused)
}

const (
	sweepWindow = 20_000 // rows that one query looks through
	keptHistory = 400 * 24 * time.Hour
)

const dropOriginal = `original = NULL`

// Swept counts what a sweep erased.
type Swept struct{ Fingerprints, Rejected, SetAside, Originals, Refused int }

// expiry is one rule of retention.
type expiry struct {
	name  string
	after time.Duration
	due   string // a condition on a submission, in which ? is the time before which it applies
	clear string // the assignment that carries it out; empty to delete the submission
	count *int
}

func (s *Store) expiries(now time.Time, swept *Swept) []expiry {
	keep := s.options.Keep
	suspicion := ` AND signals & ` + strconv.Itoa(int(detect.Instruction|detect.HiddenText))
	attempt, noAttempt := suspicion+` <> 0`, suspicion+` = 0`
	const (
		rejected  = `state = 'rejected' AND decided_at < ?`
		withdrawn = `lane = 'attempts' AND withdrawn AND created_at < ?`
		setAside  = `lane = 'blocked' AND created_at < ?`
		originals = `state IN ('approved', 'rejected') AND origin = 'form' AND decided_at < ? AND original IS NOT NULL`
	)
	unblocked := ` AND NOT EXISTS (SELECT 1 FROM blocks WHERE blocks.fingerprint = submissions.fingerprint AND blocks.site = submissions.site
		AND expires_at > ` + strconv.FormatInt(int64(db.At(now)), 10) + `)`
	return slices.DeleteFunc([]expiry{
		{"rejected", keep.Rejected, rejected + noAttempt, "", &swept.Rejected},
		{"rejected", keep.forAttempts(keep.Rejected), rejected + attempt, "", &swept.Rejected},
		{"rejected", keep.forAttempts(keep.Rejected), withdrawn, "", &swept.Rejected},
		{"set-aside", keep.Rejected, setAside + noAttempt, "", &swept.SetAside},
		{"set-aside", keep.forAttempts(keep.Rejected), setAside + attempt, "", &swept.SetAside},
		{"refused", keep.Refused, `state = 'refused' AND created_at < ?`, "", &swept.Refused},
		{"originals", keep.Originals, originals + noAttempt, dropOriginal, &swept.Originals},
		{"originals", keep.forAttempts(keep.Originals), originals + attempt, dropOriginal, &swept.Originals},
		{"fingerprints", keep.Fingerprints, `fingerprint <> 0 AND created_at < ?` + unblocked, `fingerprint = 0, neighbourhood = 0`, &swept.Fingerprints},
	}, func(rule expiry) bool { return rule.after == 0 })
}

// Sweep erases what has outlived its retention, in transactions short enough for
// posts to go on between them.
func (s *Store) Sweep(ctx context.Context) (Swept, error) {
	var swept Swept
	now := s.options.Now()
	rules := s.expiries(now, &swept)
	deleted, err := s.sweepSubmissions(ctx, rules, now)
	if err != nil {
		return swept, err
	}
	if err := s.sweepHistory(ctx, now); err != nil {
		return swept, err
	}
	err = s.change(ctx, system(), func(c *change) error {
		for _, rule := range slices.CompactFunc(rules, func(a, b expiry) bool { return a.name == b.name }) {
			if *rule.count > 0 {
				c.note("expire", "", rule.name, strconv.Itoa(*rule.count))
			}
		}
		return c.sweepRecords(ctx)
	})
	if err != nil {
		return swept, err
	}
	return swept, s.finishErasure(ctx, deleted)
}

// sweepSubmissions looks through the table a window at a time, and returns the keys that it
// deleted. It holds no lock while it looks, so each change checks its rows again.
func (s *Store) sweepSubmissions(ctx context.Context, rules []expiry, now time.Time) (deleted []Key, err error) {
	if len(rules) == 0 {
		return nil, nil
	}
	var conditions []string
	var cutoffs []any
	for _, rule := range rules {
		conditions, cutoffs = append(conditions, rule.due), append(cutoffs, db.At(now.Add(-rule.after)))
	}
	anyDue := db.Where(`(`+strings.Join(conditions, ` OR `)+`)`, cutoffs...)
	for after := Key(0); ; {
		var last Key
		if err := s.db.Get(ctx, &last, selectWindowEnd, after, sweepWindow); err != nil {
			return nil, err
		}
		if last == 0 {
			return deleted, nil
		}
		var due []Key
		w := anyDue.And(`seq > ? AND seq <= ?`, after, last)
		if err := s.db.Select(ctx, &due, `SELECT seq FROM `+s.using("")+w.SQL, w.Args...); err != nil {
			return nil, err
		}
		for part := range slices.Chunk(due, rowsPerErasure) {
			gone, err := s.expire(ctx, rules, now, part)
			if err != nil {
				return nil, err
			}
			deleted = append(deleted, gone...)
		}
		after = last
	}
}

const selectWindowEnd = `SELECT coalesce(max(seq), 0) FROM (SELECT seq FROM submissions WHERE seq > $1 ORDER BY seq LIMIT $2) AS next_rows`

// expire applies each rule to those of the keys' submissions that it covers, in one change.
func (s *Store) expire(ctx context.Context, rules []expiry, now time.Time, keys []Key) (deleted []Key, err error) {
	expired := make([]int, len(rules))
	err = s.changeAndRest(ctx, system(), func(c *change) (err error) {
		for i, rule := range rules {
			if expired[i], err = c.expire(ctx, rule, db.Where(rule.due, db.At(now.Add(-rule.after))).And(`seq = ANY(?)`, keys)); err != nil {
				return err
			}
		}
		c.erasure, deleted = true, c.altered
		return nil
	})
	if err != nil {
		return nil, err
	}
	for i, rule := range rules {
		*rule.count += expired[i]
	}
	return deleted, nil
}

func (c *change) expire(ctx context.Context, rule expiry, due db.Conditions) (int, error) {
	if rule.clear == dropOriginal {
		if err := c.keepSentHashes(ctx, due); err != nil {
			return 0, err
		}
	}
	if rule.clear != "" {
		cleared, err := c.Exec(ctx, `UPDATE `+c.store.using("")+` SET `+rule.clear+due.SQL, due.Args...)
		return int(cleared), err
	}
	subs, err := c.loadWhere(ctx, "", due)
	if err != nil {
		return 0, err
	}
	return len(subs), c.remove(ctx, subs)
}

func (c *change) sweepRecords(ctx context.Context) error {
	if err := c.exec(ctx, `DELETE FROM blocks WHERE expires_at <= $1`, db.At(c.now)); err != nil {
		return err
	}
	return c.exec(ctx, `DELETE FROM counters WHERE hour BETWEEN 1 AND $1`, hourly(c.now.Add(-keptHistory), "", "").hour)
}
