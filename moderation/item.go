package moderation

import (
	"context"
	"slices"
	"time"

	"github.com/jmoiron/sqlx"
)

// Item is a submission with all that a moderator needs beside it.
type Item struct {
	Submission
	RepliesTo *Submission // nil without a parent, or once the parent is erased
	Sender    Record      // empty for a shared address
	Locked    bool        // its thread is
}

// Record is what one fingerprint has posted on one site.
type Record struct {
	Tally
	BlockedUntil time.Time // zero unless blocked
}

// Items returns those of the keys' submissions that exist, in the order of the keys.
func (s *Store) Items(ctx context.Context, sites Sites, keys []Key) ([]Item, error) {
	subs, err := s.Load(ctx, sites, keys)
	if err != nil {
		return nil, err
	}
	var parentIDs []ID
	var fingerprints, threadKeys []int64
	for i := range subs {
		if subs[i].Parent != "" {
			parentIDs = append(parentIDs, subs[i].Parent)
		}
		if subs[i].blockable() { // the quota keeps such a sender's posts few enough to count
			fingerprints = append(fingerprints, int64(subs[i].Fingerprint))
		}
		threadKeys = append(threadKeys, int64(subs[i].Thread))
	}
	parents, err := s.GetAll(ctx, sites, parentIDs)
	if err != nil {
		return nil, err
	}
	records, err := s.records(ctx, fingerprints)
	if err != nil {
		return nil, err
	}
	threads, err := resolveThreads(ctx, s.db, threadKeys)
	if err != nil {
		return nil, err
	}
	items := make([]Item, len(subs))
	for i, sub := range subs {
		items[i] = Item{sub, parents[sub.Parent], records[sub.sender()], threads[sub.Thread].Locked}
	}
	slices.SortFunc(items, func(a, b Item) int { return slices.Index(keys, a.Key) - slices.Index(keys, b.Key) })
	return items, nil
}

func (s *Store) records(ctx context.Context, fingerprints []int64) (map[sender]Record, error) {
	if len(fingerprints) == 0 {
		return nil, nil
	}
	until, err := blockedUntil(ctx, s.db, fingerprints, s.options.Now())
	if err != nil {
		return nil, err
	}
	records := map[sender]Record{}
	err = s.db.Each(ctx, func(rows *sqlx.Rows) error {
		var (
			from  sender
			place Place
			n     int
		)
		err := rows.Scan(&from.fingerprint, &from.site, &place.State, &place.Lane, &n)
		record := Record{records[from].Tally, until[from]}
		record.add(place, n)
		records[from] = record
		return err
	}, `SELECT fingerprint, site, state, lane, count(*) FROM `+s.using("by_sender")+`
		WHERE fingerprint <> 0 AND fingerprint = ANY($1) GROUP BY fingerprint, site, state, lane`, fingerprints)
	return records, err
}
