package triage

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"postern/internal/db"
	"postern/moderation"
	"postern/moderation/detect"
)

// layout rises when the tables, the terms or the grouping change.
const layout = 6

// version names all that the tables' content depends on. Tables of another version are built anew.
// The hash of a fixed word tells one store's key from another's.
func version(terms termsFunc) string {
	return fmt.Sprintf("layout %d, detectors %d, Unicode %s and %s, key %s", layout, detect.Version, unicode.Version, norm.Version, terms("version", false))
}

// create starts a CREATE TABLE. PostgreSQL keeps no log of an unlogged table, so the posts' commits
// sync none of it. After a crash it empties them all, triage_state too, and they are built anew.
func (x *Index) create(table string) string {
	if x.db.Postgres() {
		return `CREATE UNLOGGED TABLE IF NOT EXISTS ` + table
	}
	return `CREATE TABLE IF NOT EXISTS ` + table
}

func (x *Index) createState() string {
	return x.create(`triage_state (version TEXT NOT NULL, step BIGINT NOT NULL, newest BIGINT NOT NULL, applied BIGINT NOT NULL,
		built BIGINT NOT NULL, erased BIGINT NOT NULL, regrouped BIGINT NOT NULL, last_group BIGINT NOT NULL, compaction TEXT NOT NULL)`)
}

// state is the one row of triage_state.
type state struct {
	Version    string
	Step       int64           // rises with each write, also across a reset
	Newest     moderation.Key  // every submission up to this key has a row
	Applied    moderation.Mark // and every change up to this one has reached it
	Built      int64           // the step that made the tables
	Erased     int64           // the last step that erased something
	Regrouped  int64           // and the last that grouped posts
	LastGroup  moderation.Key  `db:"last_group"` // the highest number that a group has had
	Compaction compaction
}

// usable reports whether the tables exist and are of this version.
func (s state) usable() bool { return s.Version != "" }

// readState returns the zero state if there is no row of this version.
func (x *Index) readState(ctx context.Context, q db.Querier) (state, error) {
	var s state
	err := q.Get(ctx, &s, `SELECT version, step, newest, applied, built, erased, regrouped, last_group, compaction FROM triage_state WHERE version = $1`, x.version)
	if errors.Is(err, sql.ErrNoRows) {
		return state{}, nil
	}
	return s, err
}

func (s state) save(ctx context.Context, tx *db.Tx) error {
	_, err := tx.Exec(ctx, `UPDATE triage_state SET step = $1, newest = $2, applied = $3, erased = $4, regrouped = $5, last_group = $6, compaction = $7`,
		s.Step, s.Newest, s.Applied, s.Erased, s.Regrouped, s.LastGroup, s.Compaction)
	return err
}

func (s state) nextStep() int64 { return max(s.Step+1, time.Now().UnixMicro()) }

func (x *Index) schema() []string {
	key, inIndex, search := "INTEGER PRIMARY KEY", "seq", sqliteSearch
	if x.db.Postgres() {
		key, inIndex, search = "BIGINT PRIMARY KEY", "seq NULLS FIRST", postgresSearch // see moderation.Range.InIndex
	}
	return append([]string{
		`DROP TABLE IF EXISTS triage_state`, `DROP TABLE IF EXISTS triage_search`, `DROP TABLE IF EXISTS triage_posts`,
		`DROP TABLE IF EXISTS triage_groups`, `DROP TABLE IF EXISTS triage_sites`,
		x.createState(),

		// One row for each submission. The columns up to signals repeat the store's.
		x.create(`triage_posts (
			seq ` + key + `, site TEXT NOT NULL, state TEXT NOT NULL, lane TEXT NOT NULL, thread BIGINT NOT NULL, signals BIGINT NOT NULL,
			score      BIGINT  NOT NULL, -- the spam rank
			copy_group BIGINT  NOT NULL, -- its group's number, or 0
			likeness   BIGINT  NOT NULL, -- to the rest of its group
			model      BIGINT  NOT NULL, -- the key of a typical member with the same wording
			behind     BOOLEAN NOT NULL, -- it is pending, and another post's card stands for it
			added      BIGINT  NOT NULL, -- the step that made the row
			grouped    BIGINT  NOT NULL, -- and the one that put it into its group
			failed     BOOLEAN NOT NULL  -- its text could not be analysed
		)`),
		`CREATE INDEX triage_posts_cards ON triage_posts (site, lane, behind, ` + inIndex + `) WHERE lane <> '' AND NOT behind`,
		`CREATE INDEX triage_posts_by_rank ON triage_posts (site, lane, behind, score, seq, thread, signals) WHERE lane <> ''`,
		`CREATE INDEX triage_posts_by_group ON triage_posts (copy_group, ` + inIndex + `) WHERE copy_group <> 0`,
		`CREATE INDEX triage_posts_waiting_copies ON triage_posts (copy_group, lane, behind, seq) WHERE copy_group <> 0 AND lane <> ''`,
		// Only members have a likeness and a model. Each index says so in its own way, or PostgreSQL,
		// before it has statistics, takes one for another and sorts a whole group.
		`CREATE INDEX triage_posts_by_likeness ON triage_posts (copy_group, lane, likeness, seq) WHERE likeness > 0 AND lane <> ''`,
		`CREATE INDEX triage_posts_copies_by_rank ON triage_posts (copy_group, lane, score, likeness, seq) WHERE model <> 0 AND lane <> ''`,

		// How many near-copies of one text wait in one lane.
		x.create(`triage_groups (copy_group BIGINT NOT NULL, lane TEXT NOT NULL, size BIGINT NOT NULL, PRIMARY KEY (copy_group, lane))`),

		// The last step that brought a site a decision to learn from, and the one that its scores reflect.
		x.create(`triage_sites (site TEXT PRIMARY KEY, taught BIGINT NOT NULL, ranked BIGINT NOT NULL)`),
	}, search...)
}

// reset makes the tables anew, to follow the store's changes from the latest one, and returns their state.
func (x *Index) reset(ctx context.Context, tx *db.Tx, step int64, latest moderation.Mark) (state, error) {
	for _, statement := range x.schema() {
		if _, err := tx.Exec(ctx, statement); err != nil {
			return state{}, err
		}
	}
	s := state{Version: x.version, Step: step, Applied: latest, Built: step, Erased: step, LastGroup: step, Compaction: compacted}
	_, err := tx.Exec(ctx, `INSERT INTO triage_state VALUES ($1, $2, 0, $3, $2, $2, 0, $2, $4)`, s.Version, s.Step, s.Applied, s.Compaction)
	return s, err
}

// posts names triage_posts and the index to read it through, as db.Using does.
func (x *Index) posts(index string) string { return x.db.Using("triage_posts", index) }
