package broker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"postern/internal/db"
	"postern/internal/reader"
	"postern/internal/web"
	"postern/moderation"
	"postern/moderation/broker/policy"
	"postern/sanitize"
)

// replyName signs an assistant's replies, so that readers know what wrote them.
const replyName = "Assistant"

// ErrUnanswerable refuses a reply to what cannot be published.
var ErrUnanswerable = web.Refuse(http.StatusConflict, "unanswerable", "The submission has been rejected, flagged, withdrawn or erased, so it cannot be answered.")

type storedReply struct {
	Text string `json:"text"`
}

func (b *Broker) planReply(ctx context.Context, grant Grant, arguments json.RawMessage) *plan {
	return b.planOnSubmission(ctx, grant, arguments, policy.Outward, func(p *plan, s moderation.Submission, asked subject) {
		limits := sanitize.DefaultLimits()
		if home, ok := b.sites.Lookup(s.Site); ok {
			limits.MaxChars, limits.MaxRun = home.Limits.MaxChars, home.Limits.MaxUnbroken
		}
		cleaned, err := sanitize.Clean(asked.Text, limits)
		if refusal, ok := errors.AsType[sanitize.Refusal](err); ok {
			err = badArguments(fmt.Sprintf("The text is refused as %s. It needs 1 to %d characters, and no unbroken string over %d.",
				string(refusal), limits.MaxChars, limits.MaxRun))
		}
		p.fault = err
		p.effect = b.propose(Proposal{Tool: policy.ProposeReply, Target: string(s.ID), Stored: reader.New(encode(storedReply{cleaned.Text}))})
	})
}

// approveReply publishes the reply and closes its proposal in one transaction.
func (b *Broker) approveReply(ctx context.Context, actor, id, digest string) error {
	return b.db.Write(ctx, func(tx *db.Tx) error {
		if err := moderation.LockQueue(ctx, tx); err != nil {
			return err
		}
		if err := lock(ctx, tx); err != nil {
			return err
		}
		p, err := b.approvable(ctx, tx, id, digest)
		if err != nil {
			return err
		}
		var stored storedReply
		if decode([]byte(p.Stored.Reveal()), &stored) != nil {
			return ErrChanged
		}
		reply, err := b.store.ReplyTx(ctx, tx, moderation.Actor{Name: actor, Sites: moderation.Sites{p.Site}},
			moderation.ID(p.Target), reader.New(replyName), reader.New(stored.Text))
		if errors.Is(err, moderation.ErrNotFound) || errors.Is(err, moderation.ErrVerdict) {
			return ErrUnanswerable
		}
		if err != nil {
			return err
		}
		if _, err := tx.Exec(ctx, `UPDATE proposals SET reply = $2 WHERE id = $1`, id, reply); err != nil {
			return err
		}
		return b.decide(ctx, tx, actor, p, Done)
	})
}
