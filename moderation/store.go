// Package moderation owns all stored reader text: the queue, decisions, evidence,
// blocks and threads. It knows no HTTP or HTML, and must not import export.
//
// Posts come in through a [Door], which only appends. An indexer follows it and
// builds what lists and searches need. Every other write is a change: one
// transaction at a time, which keeps the counters, the audit log and the alerts
// in step with the rows.
package moderation

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"postern/internal/db"
)

// ErrNotFound is the error for what does not exist, or not on the caller's sites.
var ErrNotFound = errors.New("no such submission")

// Sites limits a call to the named sites. Empty means all of them.
type Sites []string

func (sites Sites) has(site string) bool { return len(sites) == 0 || slices.Contains(sites, site) }

// Actor is who makes a change, and where they may.
type Actor struct {
	Name  string
	Sites Sites
}

// Options are the operator's choices. A zero bound means none.
type Options struct {
	Sites []string         // names of the configured sites
	Now   func() time.Time // time.Now unless set

	MaxPending           int           // for each site
	MaxEvidence          int           // refused attempts kept for each site
	MaxEvidencePerSender int           // and for each fingerprint on it
	BlockFor             time.Duration // after a flag; zero blocks nobody
	Keep                 Retention

	// Forget runs in the transaction that erases submissions, to erase what other
	// packages derived from them.
	Forget func(ctx context.Context, tx *db.Tx, ids []ID) error
}

// Store is safe for concurrent use, also by several processes on one database.
type Store struct {
	db      *db.DB
	options Options
	names   *names
	slot    int64 // of the counters that this process's doors add to

	clock    seqClock
	reserves sync.Map // each site's *rate.Limiter
	refusals refusals
	indexer  indexer
	ranks    ranks
	swept    time.Time
}

// Open returns the store in d. It starts no background work: a server calls
// KeepUp, RerankIfDue, FlushRefusals and SweepIfDue on timers.
func Open(ctx context.Context, d *db.DB, options Options) (*Store, error) {
	secret, err := d.Secret(ctx, "submissions")
	if err != nil {
		return nil, err
	}
	names, err := newNames(secret)
	if err != nil {
		return nil, err
	}
	if options.Now == nil {
		options.Now = time.Now
	}
	return &Store{db: d, options: options, names: names, slot: 1 + rand.Int64N(doorSlots)}, nil
}

// using makes SQLite, which keeps no statistics here, read submissions through an index.
func (s *Store) using(index string) string {
	if s.db.Postgres() {
		return "submissions"
	}
	return "submissions INDEXED BY submissions_" + index
}

const defaultLimit = 50

func pageSize(limit int) int { return min(cmp.Or(max(limit, 0), defaultLimit), 1000) }
