// Package moderation owns all stored reader text: submissions, decisions, evidence,
// blocks and threads. It knows no HTTP or HTML, and must not import export.
//
// Every write is a change: one transaction at a time, across all processes, which keeps
// the counters, the audit log and the alerts in step with the rows. Reading never writes.
// Search, near-copies and the rank are in package triage, of which this one knows nothing.
package moderation

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"postern/internal/db"
)

// ErrNotFound is the error for what does not exist, or not on the caller's sites.
var ErrNotFound = errors.New("no such submission")

// Sites limits a call to the named sites. Empty means all of them.
type Sites []string

func (sites Sites) has(site string) bool { return len(sites) == 0 || slices.Contains(sites, site) }

// limit adds the condition that a row is on one of the sites.
func (sites Sites) limit(w db.Conditions) db.Conditions {
	return w.AndIf(len(sites) > 0, `site = ANY(?)`, []string(sites))
}

// Actor is who makes a change, and where they may.
type Actor struct {
	Name        string
	DisplayName string // that their replies are published under
	Sites       Sites
	Admin       bool // may undo the decisions of others
}

// Bounds limit what strangers can have each site keep. Zero means no bound.
type Bounds struct {
	ChallengeAbove       int  // weight of waiting posts from which a post needs a proof of work
	AlwaysChallenge      bool // it needs one however few wait
	MaxPending           int  // and from which it is refused
	MaxEvidence          int  // refused attempts
	MaxEvidencePerSender int
}

// MaxSetAside is how many posts of blocked senders a site keeps.
func (b Bounds) MaxSetAside() int { return min(b.MaxEvidence, b.MaxPending) }

// Options are the operator's choices.
type Options struct {
	Sites []string         // names of the configured sites
	Now   func() time.Time // time.Now unless set

	Bounds
	BlockFor time.Duration // after a flag; zero blocks nobody
	Keep     Retention

	// Forget runs in the transaction that deletes submissions, to erase what other
	// packages have stored about them.
	Forget func(ctx context.Context, tx *db.Tx, ids []ID) error
}

// Store is safe for concurrent use, also by several processes on one database.
type Store struct {
	db      *db.DB
	options Options
	names   *names

	refusals      refusals
	forecasts     sync.Map     // a *siteForecast for each site
	decisionsMade atomic.Int64 // changes by people, in this process
	trimmed       atomic.Bool
	afterErasure  func(context.Context, []Key) error
}

// Open returns the store in d. It starts no background work: a server calls
// FlushRefusals, TrimIfDue and Sweep on timers.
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
	return &Store{db: d, options: options, names: names}, nil
}

// using names the submissions and the index to read them through, as db.Using does.
func (s *Store) using(index string) string { return s.db.Using("submissions", index) }

// PageSize returns how many rows a page holds when a caller asks for limit.
func PageSize(limit int) int { return min(cmp.Or(max(limit, 0), 50), 1000) }
