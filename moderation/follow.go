package moderation

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/jmoiron/sqlx"

	"postern/internal/db"
)

// What is derived from the submissions follows them by two lists. New posts have ever
// higher keys, so Keys finds them. Everything else is in the table changes.

// keptChanges is how far a follower may fall behind before it has to start afresh. It is a
// number and not a time, since strangers make changes too: evidence displaces evidence.
const keptChanges = 50_000

// Change names the submissions that one transaction altered, imported or deleted.
type Change struct {
	Mark    Mark
	Keys    []Key
	Erasure bool // they were erased on request or by retention, so no trace may stay
}

func (c *change) saveChange(ctx context.Context) error {
	if len(c.altered) == 0 {
		return nil
	}
	keys, err := json.Marshal(c.altered)
	if err != nil {
		return err
	}
	if c.counts[total("", totalChanges)]++; c.totals.counts[total("", totalChanges)] >= keptChanges {
		if err := c.exec(ctx, `DELETE FROM changes WHERE revision = (SELECT min(revision) FROM changes)`); err != nil {
			return err
		}
	}
	return c.exec(ctx, `INSERT INTO changes (revision, erasure, size, seqs) VALUES ($1, $2, $3, $4)`, c.revision, c.erasure, len(c.altered), string(keys))
}

// Backlog is what came after a mark.
type Backlog struct {
	Latest Mark // of the last change
	Size   int  // how many keys the changes since the mark name
	Lost   bool // the follower has to start afresh: its changes are no longer kept, or the store was put back to an earlier time
}

const selectBacklog = `
	SELECT (SELECT max(revision) FROM changes) AS latest,
		(SELECT coalesce(sum(size), 0) FROM changes WHERE revision > $1) AS size,
		NOT EXISTS (SELECT 1 FROM changes WHERE revision = $1)
			OR $2 > (SELECT coalesce(max(n), 0) FROM counters WHERE hour = 0 AND site = '' AND name = '` + totalRevision + `') AS lost`

// Backlog says what a follower that has had the change at a mark, and the posts up to a key, still lacks of the changes.
func (s *Store) Backlog(ctx context.Context, after Mark, newest Key) (Backlog, error) {
	var b Backlog
	err := s.db.Get(ctx, &b, selectBacklog, after, newest)
	return b, err
}

// Changes returns the changes after a mark, oldest first, until they name at least size keys.
func (s *Store) Changes(ctx context.Context, after Mark, size int) ([]Change, error) {
	var changes []Change
	w, lacking := db.Where(`revision > ?`, after), size
	err := s.db.Each(ctx, func(rows *sqlx.Rows) error {
		var c Change
		var keys []byte
		if err := rows.Scan(&c.Mark, &c.Erasure, &keys); err != nil {
			return err
		}
		if err := json.Unmarshal(keys, &c.Keys); err != nil {
			return err
		}
		changes = append(changes, c)
		if lacking -= len(c.Keys); lacking <= 0 {
			return errEnough
		}
		return nil
	}, `SELECT revision, erasure, seqs FROM changes`+w.Ordered(`revision`, size), w.Args...)
	if err != nil && !errors.Is(err, errEnough) {
		return nil, err
	}
	return changes, nil
}

// errEnough ends the reading of rows early.
var errEnough = errors.New("no more rows are needed")

// AfterErasure sets what an erasure and a sweep call with the keys of the rows that they
// have deleted, before they return. Call it before the store is used.
func (s *Store) AfterErasure(forget func(context.Context, []Key) error) { s.afterErasure = forget }
