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
		subs, err := s.unchanged(ctx, c, actor.Sites, []Seen{seen}, &d.outcome)
		if err != nil {
			return err
		}
		if len(subs) == 0 {
			return d.outcome.failure(ErrNotFound)
		}
		return d.reply(ctx, c, subs[0], FromStaff, reader.New(actor.DisplayName), reader.New(cleaned.Text))
	})
	if err != nil {
		return Outcome{Stale: d.outcome.Stale}, err
	}
	return d.outcome, nil
}

// ReplyTx publishes the assistant's cleaned reply, which the actor approved, inside
// the caller's transaction. A pending parent is approved with it. Any other parent
// that is not published gives ErrVerdict, and an erased one ErrNotFound.
func (s *Store) ReplyTx(ctx context.Context, tx *db.Tx, actor Actor, parent ID, name, text reader.Text) (ID, error) {
	d := &decision{store: s, actor: actor, verdict: Approved}
	err := s.changeIn(ctx, tx, actor, func(c *change) error {
		sub, err := s.get(ctx, c, actor.Sites, parent)
		if err != nil {
			return err
		}
		if sub.State != Pending && sub.State != Approved {
			return ErrVerdict
		}
		return d.reply(ctx, c, sub, FromAssistant, name, text)
	})
	return d.outcome.Reply, err
}

func (d *decision) reply(ctx context.Context, c *change, parent Submission, origin Origin, name, text reader.Text) error {
	if !parent.Takes(Approved) {
		return ErrVerdict
	}
	if err := d.apply(ctx, c, []Submission{parent}); err != nil {
		return err
	}
	reply := Submission{
		Site: parent.Site, Thread: parent.Thread, parent: parent.Key, root: parent.root, home: parent.home, Origin: origin, Created: c.now,
		Content: Content{Fields: CommentFields(text, name, parent.Page())},
		Place:   Place{State: Approved}, DecidedBy: c.actor.Name, DecidedAt: c.now,
	}
	c.add(&reply)
	c.record("reply", &reply, string(origin))
	d.outcome.Reply = d.store.names.id(reply.Key)
	return d.remember(ctx, c, "reply", Submission{Key: reply.Key, Site: reply.Site, Place: Place{State: Rejected}}) // where an undo puts it
}
