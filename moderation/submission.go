package moderation

import (
	"context"
	"encoding/hex"
	"time"

	"github.com/jmoiron/sqlx"

	"postern/internal/db"
	"postern/internal/reader"
	"postern/moderation/detect"
)

// Submission is one stored post.
type Submission struct {
	ID      ID
	Site    string
	Thread  ThreadKey
	Parent  ID
	Origin  Origin
	Created time.Time

	State     State
	Lane      Lane // empty unless pending
	Version   int64
	DecidedBy string // who last changed its state
	DecidedAt time.Time
	Withdrawn bool   // by its author; it can no longer be published
	Refusal   string // the rule that turned it away

	Page, Name, Text reader.Text // canonical and cleaned
	SHA256           string      // of Text, in hex

	// The originals are the bytes as sent. Once Trimmed, they repeat the cleaned values.
	OriginalPage, OriginalName, Original reader.Text
	Trimmed                              bool

	Fingerprint Fingerprint
	Shared      bool // the address stands for many people, so it is never blocked
	Signals     detect.Signals
	Detector    int // the detect.Version behind Signals
	Links       int // removed from the text
	Rank        int // likeness to this site's spam, 0 to 100
	Group       ID  // names its group of near-copies, if it has any
}

// Seen is a submission as a moderator saw it.
type Seen struct {
	ID      ID
	Version int64
	SHA256  string
}

// Seen binds a decision to the submission as it is now.
func (s Submission) Seen() Seen { return Seen{s.ID, s.Version, s.SHA256} }

// entry is the part of a row that changes read.
type entry struct {
	seq, version, group int64
	site                string
	shelf               shelf
	thread              ThreadKey
	page                reader.Text
	fingerprint         Fingerprint
	signals             detect.Signals
	indexed             bool
	shared, withdrawn   bool
	refusal             string
	sha256              []byte
}

const entryColumns = `seq, version, copy_group, site, shelf, thread, page, fingerprint, signals, indexed, shared, withdrawn, refusal, sha256`

func (e *entry) columns() []any {
	return []any{
		&e.seq, &e.version, &e.group, &e.site, (*int64)(&e.shelf), (*int64)(&e.thread), &e.page, (*int64)(&e.fingerprint),
		&e.signals, &e.indexed, &e.shared, &e.withdrawn, &e.refusal, &e.sha256,
	}
}

func (e *entry) hash() string { return hex.EncodeToString(e.sha256) }

// entries reads the rows with those keys that lie on the sites, oldest first.
func entries(ctx context.Context, q db.Querier, sites Sites, seqs []int64) ([]entry, error) {
	found := make([]entry, 0, len(seqs))
	var e entry
	columns := e.columns()
	err := q.Each(ctx, func(rows *sqlx.Rows) error {
		err := rows.Scan(columns...)
		if err == nil && sites.has(e.site) {
			found = append(found, e)
		}
		return err
	}, `SELECT `+entryColumns+` FROM submissions WHERE seq = ANY($1) ORDER BY seq`, seqs)
	return found, err
}

// oneEntry is entries for a row that must exist.
func oneEntry(ctx context.Context, q db.Querier, sites Sites, seq int64) (entry, error) {
	found, err := entries(ctx, q, sites, []int64{seq})
	if err != nil {
		return entry{}, err
	}
	if len(found) == 0 {
		return entry{}, ErrNotFound
	}
	return found[0], nil
}

func seqsOf(rows []entry) []int64 {
	seqs := make([]int64, len(rows))
	for i := range rows {
		seqs[i] = rows[i].seq
	}
	return seqs
}

// storedOriginal returns what an original's column holds: nothing if cleaning changed nothing.
func storedOriginal(original, cleaned reader.Text) any {
	if original.Empty() || original.Reveal() == cleaned.Reveal() {
		return nil
	}
	return []byte(original.Reveal())
}

func orCleaned(original, cleaned reader.Text) reader.Text {
	if original.Empty() {
		return cleaned
	}
	return original
}

const selectSubmissions = `
	SELECT ` + entryColumns + `, parent, origin, created_at, decided_at, decided_by, trimmed, detector, links, score,
		name, text, original_page, original_name, original
	FROM submissions WHERE seq = ANY($1)`

// load reads whole submissions by key.
func (s *Store) load(ctx context.Context, q db.Querier, seqs []int64) (map[int64]*Submission, error) {
	found := make(map[int64]*Submission, len(seqs))
	if len(seqs) == 0 {
		return found, nil
	}
	err := q.Each(ctx, func(rows *sqlx.Rows) error {
		var (
			e                entry
			sub              Submission
			parent           int64
			created, decided db.Time
		)
		err := rows.Scan(append(e.columns(), &parent, &sub.Origin, &created, &decided, &sub.DecidedBy, &sub.Trimmed, &sub.Detector,
			&sub.Links, &sub.Rank, &sub.Name, &sub.Text, &sub.OriginalPage, &sub.OriginalName, &sub.Original)...)
		sub.ID, sub.Parent, sub.Group = s.names.id(e.seq), s.names.id(parent), s.names.id(e.group)
		sub.Site, sub.Thread, sub.Page, sub.SHA256 = e.site, e.thread, e.page, e.hash()
		sub.State, sub.Lane, sub.Version, sub.Withdrawn, sub.Refusal = e.shelf.state(), e.shelf.lane(), e.version, e.withdrawn, e.refusal
		sub.Fingerprint, sub.Shared, sub.Signals = e.fingerprint, e.shared, e.signals
		sub.Created, sub.DecidedAt = created.Time(), decided.Time()
		sub.OriginalPage = orCleaned(sub.OriginalPage, sub.Page)
		sub.OriginalName = orCleaned(sub.OriginalName, sub.Name)
		sub.Original = orCleaned(sub.Original, sub.Text)
		found[e.seq] = &sub
		return err
	}, selectSubmissions, seqs)
	return found, err
}

// Get returns one submission, or ErrNotFound.
func (s *Store) Get(ctx context.Context, sites Sites, id ID) (Submission, error) {
	return s.GetIn(ctx, s.db, sites, id)
}

// GetAll returns those of the submissions that exist, in one query.
func (s *Store) GetAll(ctx context.Context, sites Sites, ids []ID) (map[ID]*Submission, error) {
	found, err := s.load(ctx, s.db, s.names.seqs(ids))
	all := make(map[ID]*Submission, len(found))
	for _, sub := range found {
		if sites.has(sub.Site) {
			all[sub.ID] = sub
		}
	}
	return all, err
}

// GetIn is Get inside the caller's transaction.
func (s *Store) GetIn(ctx context.Context, q db.Querier, sites Sites, id ID) (Submission, error) {
	seq := s.names.seq(id)
	found, err := s.load(ctx, q, []int64{seq})
	if err != nil {
		return Submission{}, err
	}
	if sub := found[seq]; sub != nil && sites.has(sub.Site) {
		return *sub, nil
	}
	return Submission{}, ErrNotFound
}
