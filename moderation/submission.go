package moderation

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"time"

	"github.com/jmoiron/sqlx"

	"postern/internal/db"
	"postern/internal/reader"
	"postern/moderation/detect"
)

// Content is what a submission holds, and what the text rules and the detectors made of it.
type Content struct {
	Fields   Fields // as shown: cleaned, valid UTF-8 without NUL, and with the page canonical
	Original Fields // as sent: any bytes. It never changes, and is nil once it has expired
	Signals  detect.Signals
	Links    int // removed from the text
}

// Text returns the comment as shown.
func (c Content) Text() reader.Text { return c.Fields.Get(FieldText) }

// Name returns what the author calls themselves.
func (c Content) Name() reader.Text { return c.Fields.Get(FieldName) }

// Page returns the canonical address of the thread.
func (c Content) Page() reader.Text { return c.Fields.Get(FieldPage) }

// Sent returns the original or, once that has expired, the fields as shown.
func (c Content) Sent() Fields {
	if c.Original == nil {
		return c.Fields
	}
	return c.Original
}

// Submission is one stored post.
type Submission struct {
	Key     Key
	ID      ID
	Site    string
	Thread  ThreadKey
	Parent  ID
	Origin  Origin
	Created time.Time
	Arrived time.Time // here, which for an import is later

	Content
	SHA256   string // of Text, in hex
	Detector int    // the detect.Version behind Signals

	Place
	Version   int64
	DecidedBy string // who last changed its state
	DecidedAt time.Time
	Withdrawn bool   // by its author; it can no longer be published
	Refusal   string // the rule that turned it away

	Fingerprint Fingerprint
	Shared      bool // the address stands for many people, so it is never blocked
	Standing    Standing

	neighbourhood int64     // see Arrival; written, and read only for trimming
	padding       int       // its weight in the queue, beyond 1
	parent, root  Key       // root is its first ancestor, or itself
	home          ThreadKey // that its family was written on, while a move keeps it on another
	revision      Mark
}

// Seen is a submission as a moderator saw it.
type Seen struct {
	ID      ID
	Version int64
	SHA256  string
}

// Seen binds a decision to the submission as it is now.
func (s Submission) Seen() Seen { return Seen{s.ID, s.Version, s.SHA256} }

// fileUnder puts the submission on a thread. Its original keeps the page that it was sent to.
func (c *change) fileUnder(s *Submission, t ThreadInfo) {
	if s.Page().Reveal() != t.Page.Reveal() {
		s.home = c.store.KeyOf(s.Site, s.Page())
	}
	s.Thread, s.Fields = t.Key, append(s.Fields.Without(FieldPage), Field{FieldPage, t.Page})
}

const submissionColumns = `seq, site, state, lane, thread, fingerprint, signals, parent, root, version, revision, origin, shared, withdrawn,
	refusal, detector, links, created_at, arrived_at, decided_at, decided_by, sha256, page, fields, original, home, standing, padding`

// add stores a new submission when the change ends. Its key is the next one, unless it has one.
func (c *change) add(s *Submission) {
	if s.Key == 0 {
		s.Key = c.nextKey()
	}
	sum := sha256.Sum256([]byte(s.Text().Reveal()))
	s.Version, s.SHA256 = 1, hex.EncodeToString(sum[:])
	c.count(s, +1)
	c.added = append(c.added, []any{
		s.Key, s.Site, string(s.State), string(s.Lane), int64(s.Thread), int64(s.Fingerprint), int64(s.Signals), s.parent, cmp.Or(s.root, s.Key),
		s.Version, int64(c.revision), string(s.Origin), s.Shared, s.Withdrawn, s.Refusal, int64(detect.Version), int64(s.Links),
		int64(db.At(s.Created)), int64(db.At(c.now)), int64(db.At(s.DecidedAt)), s.DecidedBy,
		sum[:], s.Page().Reveal(), s.Fields.Without(FieldPage).encode(), s.Sent().encode(), int64(s.home), string(s.Standing), int64(s.padding), s.neighbourhood,
	})
}

func (c *change) saveAdded(ctx context.Context) error {
	_, err := c.Insert(ctx, `INSERT INTO submissions (`+submissionColumns+`, neighbourhood) VALUES ...`, c.added)
	c.added = nil
	return err
}

// load reads those of the keys' submissions that exist and lie on the sites, oldest first.
func (s *Store) load(ctx context.Context, q db.Querier, sites Sites, keys []Key) ([]Submission, error) {
	if len(keys) == 0 {
		return nil, nil
	}
	var (
		found                     = make([]Submission, 0, len(keys))
		sub                       Submission
		created, arrived, decided int64
		sum                       []byte
		page, fields, original    reader.Text
	)
	columns := []any{
		&sub.Key, &sub.Site, (*string)(&sub.State), (*string)(&sub.Lane), (*int64)(&sub.Thread), (*int64)(&sub.Fingerprint), &sub.Signals,
		&sub.parent, &sub.root, &sub.Version, (*int64)(&sub.revision), (*string)(&sub.Origin), &sub.Shared, &sub.Withdrawn,
		&sub.Refusal, &sub.Detector, &sub.Links, &created, &arrived, &decided, &sub.DecidedBy, &sum, &page, &fields, &original, (*int64)(&sub.home),
		(*string)(&sub.Standing), &sub.padding,
	}
	err := q.Each(ctx, func(rows *sqlx.Rows) error {
		if err := rows.Scan(columns...); err != nil {
			return err
		}
		sub.ID, sub.Parent, sub.SHA256 = s.names.id(sub.Key), s.names.id(sub.parent), hex.EncodeToString(sum)
		sub.Created, sub.Arrived, sub.DecidedAt = db.Time(created).Time(), db.Time(arrived).Time(), db.Time(decided).Time()
		sub.Fields, sub.Original = append(decodeFields(fields), Field{FieldPage, page}), decodeFields(original)
		if sites.has(sub.Site) {
			found = append(found, sub)
		}
		return nil
	}, `SELECT `+submissionColumns+` FROM submissions WHERE seq = ANY($1) ORDER BY seq`, keys)
	return found, err
}

func keysOf(subs []Submission) []Key {
	keys := make([]Key, len(subs))
	for i := range subs {
		keys[i] = subs[i].Key
	}
	return keys
}

// Load returns those of the keys' submissions that exist, oldest first.
func (s *Store) Load(ctx context.Context, sites Sites, keys []Key) ([]Submission, error) {
	return s.load(ctx, s.db, sites, keys)
}

// Get returns one submission, or ErrNotFound.
func (s *Store) Get(ctx context.Context, sites Sites, id ID) (Submission, error) {
	return s.get(ctx, s.db, sites, id)
}

// GetTx is Get inside the caller's transaction. After LockQueue, what it returns stays true until that ends.
func (s *Store) GetTx(ctx context.Context, tx *db.Tx, sites Sites, id ID) (Submission, error) {
	return s.get(ctx, tx, sites, id)
}

func (s *Store) get(ctx context.Context, q db.Querier, sites Sites, id ID) (Submission, error) {
	key := s.KeyOfID(id)
	if key == 0 { // a made-up name costs no query
		return Submission{}, ErrNotFound
	}
	found, err := s.load(ctx, q, sites, []Key{key})
	if err != nil {
		return Submission{}, err
	}
	if len(found) == 0 {
		return Submission{}, ErrNotFound
	}
	return found[0], nil
}

// GetAll returns those of the submissions that exist, in one query.
func (s *Store) GetAll(ctx context.Context, sites Sites, ids []ID) (map[ID]*Submission, error) {
	found, err := s.load(ctx, s.db, sites, s.names.keys(ids))
	all := make(map[ID]*Submission, len(found))
	for i := range found {
		all[found[i].ID] = &found[i]
	}
	return all, err
}
