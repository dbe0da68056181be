package moderation

import (
	"context"
	"time"

	"postern/internal/audit"
	"postern/internal/db"
	"postern/internal/notify"
)

// Mark is a moment in the queue's history. Each change and each new key takes a higher
// one than all before it, whatever the clocks of the processes say.
type Mark int64

// change is a transaction that adds or alters submissions. Only one runs at a time,
// across all replicas, so what it reads stays true.
//
// Its methods collect what follows from the rows that they touch, and finish stores that.
type change struct {
	*db.Tx
	store    *Store
	actor    Actor
	now      time.Time
	totals   Totals // as they were before it
	revision Mark

	added   [][]any
	altered []Key // also deleted and imported; see Change
	erasure bool
	counts  counts
	threads map[ThreadKey]*threadChange
	events  []notify.Event
	audit   []audit.Entry
}

// system makes the changes that nobody asked for.
func system() Actor { return Actor{Name: audit.System} }

// LockQueue takes the lock of every change, until tx ends. Options.Forget runs under
// it, so a caller of ReplyTx takes it before any lock that its Forget takes.
func LockQueue(ctx context.Context, tx *db.Tx) error { return tx.LockBriefly(ctx, db.LockKey("queue")) }

// change runs fn as a transaction of its own.
func (s *Store) change(ctx context.Context, actor Actor, fn func(*change) error) error {
	if actor.Name != audit.System {
		defer s.decisionsMade.Add(1)
	}
	return s.db.Write(ctx, func(tx *db.Tx) error { return s.changeIn(ctx, tx, actor, fn) })
}

// changeAndRest is change for one step of a long job.
func (s *Store) changeAndRest(ctx context.Context, actor Actor, fn func(*change) error) error {
	return s.db.WriteAndRest(ctx, func(tx *db.Tx) error { return s.changeIn(ctx, tx, actor, fn) })
}

func (s *Store) changeIn(ctx context.Context, tx *db.Tx, actor Actor, fn func(*change) error) error {
	if err := LockQueue(ctx, tx); err != nil {
		return err
	}
	totals, err := s.readTotals(ctx, tx)
	if err != nil {
		return err
	}
	c := &change{Tx: tx, store: s, actor: actor, now: s.options.Now(), totals: totals, counts: counts{}, threads: map[ThreadKey]*threadChange{}}
	c.revision = max(totals.Mark()+1, Mark(keyAt(c.now)))
	if err := fn(c); err != nil {
		return err
	}
	return c.finish(ctx)
}

func (c *change) finish(ctx context.Context) error {
	c.noteFloods()
	if c.erasure {
		c.counts[total("", totalErasures)]++
	}
	if len(c.added) > 0 || len(c.altered) > 0 || len(c.counts) > 0 { // a batch of refusals writes nothing
		c.setTotal(total("", totalRevision), int(c.revision))
	}
	for _, save := range []func(context.Context) error{c.saveAdded, c.saveThreads, c.saveChange} {
		if err := save(ctx); err != nil {
			return err
		}
	}
	if err := c.counts.save(ctx, c.Tx); err != nil {
		return err
	}
	if err := notify.Enqueue(ctx, c.Tx, c.events...); err != nil {
		return err
	}
	return audit.Append(ctx, c.Tx, c.audit...)
}

func (c *change) nextKey() Key {
	c.revision++
	return Key(c.revision)
}

// count notes that a submission is leaving (-1) or entering (+1) the place where it is.
func (c *change) count(s *Submission, n int) {
	c.counts[total(s.Site, s.counterName())] += n
	if s.inMainQueue() && !s.Withdrawn {
		c.counts[total(s.Site, totalWeight)] += n * (1 + s.padding)
	}
	if s.inMainQueue() && s.Standing != "" {
		c.counts[total(s.Site, totalProven)] += n
	}
	if s.State == Approved {
		c.touch(ThreadInfo{Key: s.Thread, Site: s.Site, Page: s.Page()}).added += n
	}
}

// total returns a running total as the change has left it so far.
func (c *change) total(key counter) int { return c.totals.of(key) + c.counts[key] }

func (c *change) setTotal(key counter, n int) { c.counts[key] = n - c.totals.of(key) }

// record adds an audit row about a submission.
func (c *change) record(action string, s *Submission, detail string) {
	c.audit = append(c.audit, audit.Entry{
		At: c.now, Site: s.Site, Actor: c.actor.Name, Action: action, Subject: string(c.store.names.id(s.Key)), Hash: s.SHA256, Detail: detail,
	})
}

// note adds an audit row about anything else.
func (c *change) note(action, site, subject, detail string) {
	c.audit = append(c.audit, audit.Entry{At: c.now, Site: site, Actor: c.actor.Name, Action: action, Subject: subject, Detail: detail})
}

// alert tells the operator of a submission, by its site and signals alone.
func (c *change) alert(kind notify.Kind, s *Submission) {
	c.events = append(c.events, notify.Event{At: c.now, Kind: kind, Site: s.Site, Signals: uint32(s.Signals)})
}

// exec is Exec for a statement whose count of rows does not matter.
func (c *change) exec(ctx context.Context, query string, args ...any) error {
	_, err := c.Exec(ctx, query, args...)
	return err
}

// load reads those of the keys' submissions that the actor may change.
func (c *change) load(ctx context.Context, keys []Key) ([]Submission, error) {
	return c.store.load(ctx, c, c.actor.Sites, keys)
}

// loadWhere is load for the rows that meet the conditions, which the index serves.
func (c *change) loadWhere(ctx context.Context, index string, w db.Conditions) ([]Submission, error) {
	var keys []Key
	if err := c.Select(ctx, &keys, `SELECT seq FROM `+c.store.using(index)+w.SQL, w.Args...); err != nil {
		return nil, err
	}
	return c.load(ctx, keys)
}

const updatePlace = `
	UPDATE submissions SET state = $1, lane = $2, version = version + 1, revision = $3, decided_at = $4, decided_by = $5
	WHERE seq = ANY($6)`

// put moves each submission to the place that to gives it.
func (c *change) put(ctx context.Context, subs []Submission, to func(*Submission) Place) error {
	bound := map[Place][]Key{}
	for i := range subs {
		s := &subs[i]
		c.count(s, -1)
		s.Place, s.Version = to(s), s.Version+1
		c.count(s, +1)
		bound[s.Place] = append(bound[s.Place], s.Key)
	}
	for place, keys := range bound {
		if err := c.exec(ctx, updatePlace, place.State, place.Lane, c.revision, db.At(c.now), c.actor.Name, keys); err != nil {
			return err
		}
	}
	c.altered = append(c.altered, keysOf(subs)...)
	return nil
}

// remove deletes submissions, with all that other packages have stored about them.
func (c *change) remove(ctx context.Context, subs []Submission) error {
	if len(subs) == 0 {
		return nil
	}
	ids := make([]ID, len(subs))
	for i := range subs {
		c.count(&subs[i], -1)
		ids[i] = subs[i].ID
	}
	c.altered = append(c.altered, keysOf(subs)...)
	if err := c.exec(ctx, `DELETE FROM submissions WHERE seq = ANY($1)`, keysOf(subs)); err != nil {
		return err
	}
	if c.store.options.Forget == nil {
		return nil
	}
	return c.store.options.Forget(ctx, c.Tx, ids)
}
