package moderation

import (
	"context"
	"slices"
	"time"

	"github.com/jmoiron/sqlx"

	"postern/internal/db"
)

// Item is a submission with all that a moderator needs beside it.
type Item struct {
	Submission
	RepliesTo *Submission // nil without a parent, or once the parent is erased
	Sender    Record
	Copies    int  // pending near-copies in its lane, itself included; 0 outside a group
	Locked    bool // its thread is
}

// Record is what one fingerprint has posted on one site.
type Record struct {
	Tally
	More         bool      // counting stopped early
	BlockedUntil time.Time // zero unless blocked
}

// Item returns one submission as a list would show it, or ErrNotFound.
func (s *Store) Item(ctx context.Context, sites Sites, id ID) (Item, error) {
	s.settle(ctx)
	items, err := s.items(ctx, s.db, []int64{s.names.seq(id)})
	if err != nil {
		return Item{}, err
	}
	if len(items) == 0 || !sites.has(items[0].Site) {
		return Item{}, ErrNotFound
	}
	return items[0], nil
}

func (s *Store) items(ctx context.Context, q db.Querier, seqs []int64) ([]Item, error) {
	found, err := s.load(ctx, q, seqs)
	if err != nil || len(found) == 0 {
		return nil, err
	}
	var parentSeqs, fingerprints, groups, threadKeys []int64
	for _, sub := range found {
		parentSeqs = appendNew(parentSeqs, s.names.seq(sub.Parent))
		fingerprints = appendNew(fingerprints, int64(sub.Fingerprint))
		groups = appendNew(groups, s.names.seq(sub.Group))
		threadKeys = appendNew(threadKeys, int64(sub.Thread))
	}
	parents, err := s.load(ctx, q, parentSeqs)
	if err != nil {
		return nil, err
	}
	records, err := s.records(ctx, q, fingerprints)
	if err != nil {
		return nil, err
	}
	sizes, err := groupSizes(ctx, q, groups)
	if err != nil {
		return nil, err
	}
	threads, err := resolveThreads(ctx, q, threadKeys)
	if err != nil {
		return nil, err
	}
	items := make([]Item, 0, len(found))
	for _, seq := range seqs {
		sub := found[seq]
		if sub == nil {
			continue
		}
		items = append(items, Item{
			Submission: *sub,
			RepliesTo:  parents[s.names.seq(sub.Parent)],
			Sender:     records[sender{sub.Site, sub.Fingerprint}],
			Copies:     sizes[groupShelf{s.names.seq(sub.Group), sub.Site, shelvesOf(sub.State, sub.Lane)[0]}],
			Locked:     threads[sub.Thread].Locked,
		})
	}
	return items, nil
}

func appendNew(keys []int64, key int64) []int64 {
	if key == 0 || slices.Contains(keys, key) {
		return keys
	}
	return append(keys, key)
}

// recordRows bounds the rows that one query of records reads: a shared address may have very many.
const recordRows = 300

func (s *Store) records(ctx context.Context, q db.Querier, fingerprints []int64) (map[sender]Record, error) {
	records := map[sender]Record{}
	if len(fingerprints) == 0 {
		return records, nil
	}
	until, err := blockedUntil(ctx, q, fingerprints, s.options.Now())
	if err != nil {
		return nil, err
	}
	slices.Sort(fingerprints)
	for len(fingerprints) > 0 {
		if fingerprints, err = s.countRecords(ctx, q, fingerprints, records); err != nil {
			return nil, err
		}
	}
	for from, end := range until {
		record := records[from]
		record.BlockedUntil = end
		records[from] = record
	}
	return records, nil
}

// countRecords counts for as many of the sorted fingerprints as one query allows, and returns the others.
func (s *Store) countRecords(ctx context.Context, q db.Querier, fingerprints []int64, records map[sender]Record) ([]int64, error) {
	var rows []struct {
		from  sender
		shelf shelf
		n     int
	}
	read := 0
	w := where{}.and(`indexed AND fingerprint <> 0 AND fingerprint = ANY(?)`, fingerprints)
	err := q.Each(ctx, func(row *sqlx.Rows) error {
		rows = slices.Grow(rows, 1)[:len(rows)+1]
		r := &rows[len(rows)-1]
		err := row.Scan(&r.from.fingerprint, &r.from.site, &r.shelf, &r.n)
		read += r.n
		return err
	}, `SELECT fingerprint, site, shelf, count(*) FROM (SELECT fingerprint, site, shelf FROM `+s.using("by_sender")+w.ordered(`fingerprint`, recordRows)+
		`) AS posts GROUP BY fingerprint, site, shelf ORDER BY fingerprint`, w.args...)
	if err != nil || read == 0 {
		return nil, err
	}
	var rest []int64
	last := rows[len(rows)-1].from.fingerprint
	cut, alone := read == recordRows, rows[0].from.fingerprint == last
	if cut {
		rest = fingerprints[slices.Index(fingerprints, int64(last)):]
	}
	if cut && alone {
		rest = rest[1:]
	}
	for _, r := range rows {
		if len(rest) == 0 || int64(r.from.fingerprint) < rest[0] {
			record := records[r.from]
			record.add(r.shelf, r.n)
			record.More = cut && alone
			records[r.from] = record
		}
	}
	return rest, nil
}
