package moderation

import (
	"cmp"
	"context"
	"encoding/hex"
	"slices"
	"time"

	"github.com/jmoiron/sqlx"

	"postern/internal/db"
	"postern/internal/reader"
	"postern/moderation/detect"
)

// Summary is a submission without its reader text.
type Summary struct {
	ID      ID
	Site    string
	State   State
	Lane    Lane
	Version int64
	SHA256  string
	Signals detect.Signals
	Created time.Time
}

// Walk streams the submissions in a state and lane, as in Filter, oldest first and
// starting after an ID if one is given. Unlike List it does not wait for the indexer.
// It stops at the first error from each.
func (s *Store) Walk(ctx context.Context, sites Sites, state State, lane Lane, after ID, each func(Summary) error) error {
	p, err := s.plan(ctx, s.db, sites, Filter{State: state, Lane: lane})
	if err != nil || p.hopeless() {
		return err
	}
	shelved := where{}.and(`site = ANY(?) AND shelf = ANY(?)`, p.sites, p.shelves)
	last := s.names.seq(after)
	if state == "" {
		return s.summaries(ctx, shelved.and(`seq > ?`, last), each)
	}
	// The steps grow, since some callers want one page and others everything.
	for step := 128; ; step = min(2*step, 8192) {
		// The backlog is read first, so that a row indexed meanwhile is seen twice rather than never.
		var seqs []int64
		w := shelved.and(`NOT indexed AND seq > ?`, last)
		if err := s.db.Select(ctx, &seqs, `SELECT seq FROM `+s.using("unindexed")+w.ordered(`seq`, step), w.args...); err != nil {
			return err
		}
		indexed, err := p.next(ctx, position{Seq: last}, step)
		seqs = slices.Compact(slices.Sorted(slices.Values(append(seqs, seqsAt(indexed)...))))
		if err != nil || len(seqs) == 0 {
			return err
		}
		seqs = seqs[:min(len(seqs), step)]
		if err := s.summaries(ctx, where{}.and(`seq = ANY(?) AND shelf + 0 = ANY(?)`, seqs, p.shelves), each); err != nil {
			return err
		}
		last = seqs[len(seqs)-1]
	}
}

func (s *Store) summaries(ctx context.Context, w where, each func(Summary) error) error {
	return s.db.Each(ctx, func(rows *sqlx.Rows) error {
		var e entry
		var created db.Time
		if err := rows.Scan(&e.seq, &e.site, (*int64)(&e.shelf), &e.version, &e.sha256, &e.signals, (*int64)(&created)); err != nil {
			return err
		}
		return each(Summary{s.names.id(e.seq), e.site, e.shelf.state(), e.shelf.lane(), e.version, e.hash(), e.signals, created.Time()})
	}, `SELECT seq, site, shelf, version, sha256, signals, created_at FROM submissions`+w.sql+` ORDER BY seq`, w.args...)
}

// WithHash returns the submissions whose cleaned text has that hex SHA-256. It reads
// the whole table, since an index of hashes would slow every post.
func (s *Store) WithHash(ctx context.Context, sites Sites, sha256 string) ([]Summary, error) {
	sum, err := hex.DecodeString(sha256)
	if err != nil {
		return nil, ErrNotFound
	}
	var found []Summary
	err = s.summaries(ctx, where{}.and(`sha256 = ?`, sum).onSites(sites), func(one Summary) error {
		found = append(found, one)
		return nil
	})
	return found, err
}

// Texts is all the reader text of one submission. An original is empty where it
// equals the cleaned value or has expired.
type Texts struct {
	ID      ID
	Site    string
	State   State
	Origin  Origin
	Created time.Time
	Arrived time.Time // here, which for an import is later

	Page, Name, Text                     reader.Text
	OriginalPage, OriginalName, Original reader.Text
}

// EachText streams every submission's reader text, oldest first, and stops at the first error from each.
func (s *Store) EachText(ctx context.Context, sites Sites, each func(*Texts) error) error {
	w := where{}.onSites(sites)
	var (
		t                 Texts
		seq               int64
		sh                shelf
		created, imported db.Time
		destinations      = []any{
			&seq, &t.Site, (*int64)(&sh), (*string)(&t.Origin), (*int64)(&created), (*int64)(&imported),
			&t.Page, &t.Name, &t.Text, &t.OriginalPage, &t.OriginalName, &t.Original,
		}
	)
	return s.db.Each(ctx, func(rows *sqlx.Rows) error {
		if err := rows.Scan(destinations...); err != nil {
			return err
		}
		t.ID, t.State, t.Created, t.Arrived = s.names.id(seq), sh.state(), created.Time(), cmp.Or(imported, created).Time()
		one := t
		return each(&one)
	}, `SELECT seq, site, shelf, origin, created_at, imported_at, page, name, text, original_page, original_name, original
		FROM submissions`+w.sql+` ORDER BY seq`, w.args...)
}
