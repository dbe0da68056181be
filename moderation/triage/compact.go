package triage

import (
	"context"
	"time"
)

// compaction is how far SQLite has come with dropping erased rows from the search index,
// where a deletion only marks them. It merges all segments into one, a step at a time.
type compaction string

const (
	compacted         compaction = "done"
	compactionDue     compaction = "due"
	compactionRunning compaction = "running"

	compactionPages = 500 // in one step
)

// erasing reports whether an erasure may still be going on. A merge should wait for its end, since
// FTS5 makes every deletion do a share of one.
func (s state) erasing() bool {
	return s.Compaction == compactionDue && time.Since(time.UnixMicro(s.Erased)).Abs() < 2*time.Second
}

// compact must come before the step's new terms, whose writing would count as merging.
func (u *update) compact(ctx context.Context) error {
	switch {
	case u.index.db.Postgres(): // its vacuum does that, but see resetIfBloated
		u.Compaction = compacted
	case u.Compaction == compactionDue:
		u.Compaction = compactionRunning
		return u.startMerge(ctx)
	case u.Compaction == compactionRunning:
		return u.carryOnMerge(ctx)
	}
	return nil
}

// startMerge adds a segment with a made-up row first. FTS5 would not carry on with the merge
// of a single segment once a new one stood beside it.
func (u *update) startMerge(ctx context.Context) error {
	for _, statement := range []string{
		`INSERT INTO triage_search (rowid, terms) VALUES (0, 'x')`,
		`INSERT INTO triage_search (triage_search, rank) VALUES ('merge', -1)`, // negative for all segments
		`DELETE FROM triage_search WHERE rowid = 0`,
	} {
		if _, err := u.Exec(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

func (u *update) carryOnMerge(ctx context.Context) error {
	var before, after int64
	if err := u.Get(ctx, &before, `SELECT total_changes()`); err != nil {
		return err
	}
	if _, err := u.Exec(ctx, `INSERT INTO triage_search (triage_search, rank) VALUES ('merge', $1)`, compactionPages); err != nil {
		return err
	}
	if err := u.Get(ctx, &after, `SELECT total_changes()`); err != nil {
		return err
	}
	if after-before < 2 { // FTS5's sign that nothing was left to merge
		u.Compaction, u.merged = compacted, true
	}
	return nil
}
