package moderation

import (
	"context"

	"postern/internal/db"
	"postern/internal/reader"
	"postern/sanitize"
)

// MaxReplyChars bounds a staff reply.
const MaxReplyChars = 4000

// Reply approves a submission unless it is published already, and publishes the
// actor's answer below it. One undo reverses both. The text is cleaned like any
// other; the error is then a sanitize.Refusal, and otherwise as for Decide.
func (s *Store) Reply(ctx context.Context, actor Actor, seen Seen, text reader.Text) (Outcome, error) {
	cleaned, err := sanitize.Clean(text.Reveal(), sanitize.Limits{MaxBytes: 64 << 10, MaxChars: MaxReplyChars})
	if err != nil {
		return Outcome{}, err
	}
	d := &decision{store: s, actor: actor, verdict: Approved}
	err = s.change(ctx, actor, func(c *change) error {
		rows, err := c.unchanged(ctx, []Seen{seen}, &d.outcome)
		if err != nil {
			return err
		}
		if len(rows) == 0 {
			return d.outcome.failure(ErrNotFound)
		}
		return d.reply(ctx, c, rows[0], FromStaff, reader.New(actor.Name), reader.New(cleaned.Text))
	})
	if err != nil {
		return Outcome{Stale: d.outcome.Stale}, err
	}
	return d.outcome, nil
}

// LockQueue takes the lock of every change, until tx ends. Options.Forget runs under
// it, so a caller of ReplyTx takes it before any lock that its Forget takes.
func LockQueue(ctx context.Context, tx *db.Tx) error { return tx.Lock(ctx, db.LockKey(topicQueue)) }

// ReplyTx publishes the assistant's cleaned reply, which the actor approved, inside
// the caller's transaction. A pending parent is approved with it. Any other parent
// that is not published gives ErrVerdict, and an erased one ErrNotFound.
func (s *Store) ReplyTx(ctx context.Context, tx *db.Tx, actor Actor, parent ID, name, text reader.Text) (ID, error) {
	d := &decision{store: s, actor: actor, verdict: Approved}
	err := s.changeIn(ctx, tx, actor, func(c *change) error {
		e, err := oneEntry(ctx, c, actor.Sites, s.names.seq(parent))
		if err != nil {
			return err
		}
		if e.shelf > shelfApproved {
			return ErrVerdict
		}
		return d.reply(ctx, c, e, FromAssistant, name, text)
	})
	return d.outcome.Reply, err
}

const insertReply = `
	INSERT INTO submissions (seq, site, shelf, thread, parent, root, origin, revision, created_at, decided_at, decided_by, sha256, page, name, text)
	SELECT $1, site, shelf, thread, seq, root, $2, $3, $4, $4, $5, $6, page, $7, $8 FROM submissions WHERE seq = $9`

func (d *decision) reply(ctx context.Context, c *change, parent entry, origin Origin, name, text reader.Text) error {
	if !parent.takes(Approved) {
		return ErrVerdict
	}
	if err := d.apply(ctx, c, []entry{parent}); err != nil {
		return err
	}
	seq := d.store.clock.next(c.now)
	err := c.exec(ctx, insertReply, seq, origin, c.revision, db.At(c.now), c.actor.Name, digest(text), name.Reveal(), text.Reveal(), parent.seq)
	if err != nil {
		return err
	}
	reply, err := oneEntry(ctx, c, nil, seq)
	if err != nil {
		return err
	}
	c.count(&reply, +1)
	c.record("reply", &reply, string(origin))
	c.undo = append(c.undo, undoStep{seq, reply.version, int64(shelfRejected)})
	d.outcome.Reply = d.store.names.id(seq)
	return nil
}
