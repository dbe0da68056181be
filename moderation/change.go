package moderation

import (
	"context"
	"fmt"
	"strings"
	"time"

	"postern/internal/audit"
	"postern/internal/db"
	"postern/internal/notify"
)

// topicQueue has the queue's revision. Bumping it is also the lock of a change.
const topicQueue = "queue"

// change is a transaction that alters stored submissions. Only one runs at a time,
// across all replicas, so what it reads stays true; doors go on appending meanwhile.
//
// Code that moves a row calls count for it before and after, and finish then
// brings the counters, groups and threads up to date.
type change struct {
	*db.Tx
	store    *Store
	actor    Actor
	now      time.Time
	revision int64
	batch    Batch // the decision that this change is a part of

	counts  counts
	groups  map[groupShelf]int
	threads map[ThreadKey]*threadChange
	undo    []undoStep
	events  []notify.Event
	audit   []audit.Entry
}

// change runs fn as a transaction of its own.
func (s *Store) change(ctx context.Context, actor Actor, fn func(*change) error) error {
	return s.db.Write(ctx, func(tx *db.Tx) error { return s.changeIn(ctx, tx, actor, fn) })
}

func (s *Store) changeIn(ctx context.Context, tx *db.Tx, actor Actor, fn func(*change) error) error {
	if err := tx.Lock(ctx, db.LockKey(topicQueue)); err != nil { // unlike a row's lock, a lost replica gives this one up
		return err
	}
	revision, err := tx.Bump(ctx, topicQueue)
	if err != nil {
		return err
	}
	c := &change{
		Tx: tx, store: s, actor: actor, now: s.options.Now(), revision: revision, batch: Batch(revision),
		counts: counts{}, groups: map[groupShelf]int{}, threads: map[ThreadKey]*threadChange{},
	}
	if err := fn(c); err != nil {
		return err
	}
	return c.finish(ctx)
}

// count notes that a row is leaving (-1) or entering (+1) the place that e describes.
func (c *change) count(e *entry, n int) {
	c.counts[shelfTotal(e.site, e.shelf, e.indexed)] += n
	if e.group != 0 && e.shelf.pending() {
		c.groups[groupShelf{e.group, e.site, e.shelf}] += n
	}
	if e.shelf == shelfApproved {
		c.touch(e.thread, e.site, e.page).comments += n
	}
}

// record adds an audit row about a submission.
func (c *change) record(action string, e *entry, detail string) {
	c.audit = append(c.audit, audit.Entry{
		At: c.now, Site: e.site, Actor: c.actor.Name, Action: action, Subject: string(c.store.names.id(e.seq)), Hash: e.hash(), Detail: detail,
	})
}

// note adds an audit row about anything else.
func (c *change) note(action, site, subject, detail string) {
	c.audit = append(c.audit, audit.Entry{At: c.now, Site: site, Actor: c.actor.Name, Action: action, Subject: subject, Detail: detail})
}

// exec is Exec for a statement whose count of rows does not matter.
func (c *change) exec(ctx context.Context, query string, args ...any) error {
	_, err := c.Exec(ctx, query, args...)
	return err
}

func (c *change) finish(ctx context.Context) error {
	for _, save := range []func(context.Context) error{c.saveGroups, c.saveThreads, c.saveUndo} {
		if err := save(ctx); err != nil {
			return err
		}
	}
	if err := c.counts.save(ctx, c.Tx, 0); err != nil {
		return err
	}
	if err := notify.Enqueue(ctx, c.Tx, c.events...); err != nil {
		return err
	}
	return audit.Append(ctx, c.Tx, c.audit...)
}

// A row that joins a group follows it, until saveGroups finds the group without a lead.
const shelveRows = `
	UPDATE submissions SET shelf = $1, follows = ($2 AND copy_group <> 0), version = version + 1, revision = $3, decided_at = $4, decided_by = $5
	WHERE seq = ANY($6)`

// shelve moves each row to the shelf that to gives it, and updates the entries.
func (c *change) shelve(ctx context.Context, rows []entry, to func(*entry) shelf) error {
	var (
		bound     [shelfCount][]int64
		published []*entry
	)
	for i := range rows {
		if to(&rows[i]) == shelfApproved {
			published = append(published, &rows[i])
		}
	}
	if err := c.followMoves(ctx, published); err != nil {
		return err
	}
	for i := range rows {
		e := &rows[i]
		c.count(e, -1)
		e.shelf = to(e)
		e.version++
		c.count(e, +1)
		c.counts[total(e.site, totalLessons)]++
		bound[e.shelf] = append(bound[e.shelf], e.seq)
	}
	for sh, seqs := range bound {
		if len(seqs) == 0 {
			continue
		}
		if err := c.exec(ctx, shelveRows, sh, shelf(sh).pending(), c.revision, db.At(c.now), c.actor.Name, seqs); err != nil {
			return err
		}
	}
	return nil
}

// update gives each of many rows its own values. A row is its seq, then the
// integers and booleans that the assignments call $2, $3 and so on.
func (c *change) update(ctx context.Context, assignments string, rows [][]any) error {
	if len(rows) == 0 {
		return nil
	}
	statement := `UPDATE submissions SET ` + assignments
	if !c.store.db.Postgres() {
		statement += ` WHERE seq = $1`
		for _, row := range rows {
			if err := c.exec(ctx, statement, row...); err != nil {
				return err
			}
		}
		return nil
	}
	statement += ` FROM (VALUES ...) AS v WHERE seq = $1`
	for i, value := range rows[0] {
		kind := "BIGINT"
		if _, ok := value.(bool); ok {
			kind = "BOOLEAN"
		}
		statement = strings.ReplaceAll(statement, fmt.Sprint("$", i+1), fmt.Sprintf("CAST(v.column%d AS %s)", i+1, kind))
	}
	_, err := c.Insert(ctx, statement, rows)
	return err
}
