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

// Refusals of a reply's approval. After each of them nothing has been published.
var (
	ErrUnanswerable = web.Refuse(http.StatusConflict, "unanswerable", "Nothing was published: the post has been rejected, flagged, withdrawn or erased.")
	ErrNotAsShown   = web.Refuse(http.StatusConflict, "not_as_shown",
		"Nothing was published: the post, or what the assistant has read, has changed since the page was shown. Look at it again.")
)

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

// Draft returns the text of a reply; nothing once erased.
func (p Proposal) Draft() reader.Text {
	var stored storedReply
	if !p.IsReply() || decode([]byte(p.Stored.Reveal()), &stored) != nil {
		return reader.Text{}
	}
	return reader.New(stored.Text)
}

// answerable reports whether a reply can be published below a post, which is nil if it is gone.
func answerable(post *moderation.Submission) bool {
	return post != nil && !post.Withdrawn && (post.State == moderation.Pending || post.State == moderation.Approved)
}

// addPosts gives replies their posts, and voids those that wait below one that cannot be answered.
// That is not stored, so undoing a rejection also brings back the drafts that it voided.
func (b *Broker) addPosts(ctx context.Context, proposals []Proposal) error {
	var ids []moderation.ID
	for _, p := range proposals {
		if p.IsReply() {
			ids = append(ids, moderation.ID(p.Target), moderation.ID(p.Reply))
		}
	}
	posts, err := b.store.GetAll(ctx, nil, ids)
	if err != nil {
		return err
	}
	for i := range proposals {
		p := &proposals[i]
		p.Post, p.Published = posts[moderation.ID(p.Target)], posts[moderation.ID(p.Reply)]
		if p.IsReply() && p.Waiting() && !answerable(p.Post) {
			p.State, p.postClosed = Void, true
		}
	}
	return nil
}

// approveReply publishes the reply and closes its proposal in one transaction.
func (b *Broker) approveReply(ctx context.Context, actor string, shown Proposal, approval string) error {
	err := b.db.Write(ctx, func(tx *db.Tx) error {
		if err := moderation.LockQueue(ctx, tx); err != nil {
			return err
		}
		if err := lock(ctx, tx); err != nil {
			return err
		}
		p, err := b.approvable(ctx, tx, shown.ID, shown.Digest)
		if err != nil {
			return err
		}
		post, err := b.store.GetTx(ctx, tx, nil, moderation.ID(p.Target))
		if err != nil {
			return err
		}
		if p.Post = &post; p.Approval() != approval {
			return ErrNotAsShown
		}
		reply, err := b.store.ReplyTx(ctx, tx, moderation.Actor{Name: actor, Sites: moderation.Sites{p.Site}}, post.ID, reader.New(replyName), p.Draft())
		if err != nil {
			return err
		}
		if _, err := tx.Exec(ctx, `UPDATE proposals SET reply = $2 WHERE id = $1`, p.ID, reply); err != nil {
			return err
		}
		return b.decide(ctx, tx, actor, p, Done)
	})
	if errors.Is(err, moderation.ErrNotFound) || errors.Is(err, moderation.ErrVerdict) {
		return ErrUnanswerable
	}
	return err
}
