package moderation

import (
	"context"
	"slices"
	"strconv"
	"time"

	"postern/internal/audit"
	"postern/internal/db"
	"postern/moderation/detect"
)

// Retention says how long things are kept. Zero means for ever.
type Retention struct {
	Fingerprints time.Duration // from the post, unless its sender is blocked
	Rejected     time.Duration // from the decision; suspected attempts stay
	Originals    time.Duration // from the decision; those of imports, attempts and flagged posts stay
	Refused      time.Duration // from the post
}

const (
	sweepInterval = time.Hour
	sweepWindow   = 20_000 // rows that one query looks through
	keptHistory   = 400 * 24 * time.Hour
)

// Swept counts what a sweep erased.
type Swept struct{ Fingerprints, Rejected, Originals, Refused int }

// expiry is one rule of retention.
type expiry struct {
	name  string
	after time.Duration
	due   func(cutoff db.Time) where
	apply func(*change, context.Context, []int64) error
	rows  int // in one change
	count *int
}

func (s *Store) expiries(now time.Time, swept *Swept) []expiry {
	keep, attempt := s.options.Keep, int64(detect.Instruction|detect.HiddenText)
	// "+ 0" keeps the databases on the table's own order.
	return []expiry{
		{"rejected", keep.Rejected, func(cutoff db.Time) where {
			return where{}.and(`shelf + 0 = 4 AND decided_at < ? AND signals & ? = 0`, cutoff, attempt)
		}, (*change).expire, s.rowsPerErasure(), &swept.Rejected},
		{"refused", keep.Refused, func(cutoff db.Time) where {
			return where{}.and(`shelf + 0 = 6 AND created_at < ?`, cutoff)
		}, (*change).expire, s.rowsPerErasure(), &swept.Refused},
		{"originals", keep.Originals, func(cutoff db.Time) where {
			return where{}.and(`shelf + 0 IN (3, 4) AND origin = 'form' AND decided_at < ? AND signals & ? = 0`, cutoff, attempt).
				and(`coalesce(original, original_name, original_page) IS NOT NULL`)
		}, (*change).trim, 500, &swept.Originals},
		{"fingerprints", keep.Fingerprints, func(cutoff db.Time) where {
			return where{}.and(`fingerprint + 0 <> 0 AND created_at < ?`, cutoff).and(`NOT EXISTS (
				SELECT 1 FROM blocks WHERE blocks.fingerprint = submissions.fingerprint AND blocks.site = submissions.site AND expires_at > ?)`, db.At(now))
		}, (*change).anonymise, 500, &swept.Fingerprints},
	}
}

func (c *change) expire(ctx context.Context, seqs []int64) error {
	rows, err := entries(ctx, c, nil, seqs)
	if err != nil {
		return err
	}
	return c.remove(ctx, rows)
}

func (c *change) trim(ctx context.Context, seqs []int64) error {
	return c.exec(ctx, `UPDATE submissions SET trimmed = TRUE, original = NULL, original_name = NULL, original_page = NULL WHERE seq = ANY($1)`, seqs)
}

func (c *change) anonymise(ctx context.Context, seqs []int64) error {
	return c.exec(ctx, `UPDATE submissions SET fingerprint = 0 WHERE seq = ANY($1)`, seqs)
}

// SweepIfDue sweeps on the first call and then once an hour. Only one goroutine may call it.
func (s *Store) SweepIfDue(ctx context.Context) error {
	now := s.options.Now()
	if now.Sub(s.swept) < sweepInterval {
		return nil
	}
	_, err := s.Sweep(ctx)
	if err == nil {
		s.swept = now
	}
	return err
}

// Sweep erases what has outlived its retention, in transactions short enough for
// posts to go on between them.
func (s *Store) Sweep(ctx context.Context) (Swept, error) {
	var swept Swept
	now := s.options.Now()
	for _, rule := range s.expiries(now, &swept) {
		if rule.after == 0 {
			continue
		}
		if err := s.sweep(ctx, rule, now.Add(-rule.after)); err != nil {
			return swept, err
		}
	}
	err := s.change(ctx, Actor{Name: audit.System}, func(c *change) error {
		for _, rule := range s.expiries(now, &swept) {
			if *rule.count > 0 {
				c.note("expire", "", rule.name, strconv.Itoa(*rule.count))
			}
		}
		if err := c.exec(ctx, `DELETE FROM blocks WHERE expires_at <= $1`, db.At(now)); err != nil {
			return err
		}
		if err := c.exec(ctx, `DELETE FROM undo WHERE at <= $1`, db.At(now.Add(-undoWindow))); err != nil {
			return err
		}
		return c.exec(ctx, `DELETE FROM counters WHERE hour BETWEEN 1 AND $1`, hourly(now.Add(-keptHistory), "", "").hour)
	})
	if err != nil || swept == (Swept{}) {
		return swept, err
	}
	return swept, s.db.Scrub(ctx)
}

// sweep looks through the rows from before the cutoff, a window at a time. It holds
// no lock while it looks, so each change checks its rows again.
func (s *Store) sweep(ctx context.Context, rule expiry, cutoff time.Time) error {
	due := rule.due(db.At(cutoff))
	for after := int64(0); ; {
		var last int64
		w := where{}.and(`seq > ? AND seq <= ?`, after, seqAt(cutoff.Add(time.Second)))
		if err := s.db.Get(ctx, &last, `SELECT coalesce(max(seq), 0) FROM (SELECT seq FROM submissions`+w.ordered(`seq`, sweepWindow)+`) AS window_rows`, w.args...); err != nil || last == 0 {
			return err
		}
		var found []int64
		w = due.and(`seq > ? AND seq <= ?`, after, last)
		if err := s.db.Select(ctx, &found, `SELECT seq FROM submissions`+w.sql, w.args...); err != nil {
			return err
		}
		for part := range slices.Chunk(found, rule.rows) {
			var still []int64
			start := time.Now()
			err := s.change(ctx, Actor{Name: audit.System}, func(c *change) error {
				w := due.and(`seq = ANY(?)`, part)
				if err := c.Select(ctx, &still, `SELECT seq FROM submissions`+w.sql, w.args...); err != nil || len(still) == 0 {
					return err
				}
				return rule.apply(c, ctx, still)
			})
			if err != nil {
				return err
			}
			*rule.count += len(still)
			if err := s.giveWay(ctx, time.Since(start)); err != nil {
				return err
			}
		}
		after = last
	}
}
