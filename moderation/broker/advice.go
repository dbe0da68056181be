package broker

import (
	"context"

	"postern/internal/reader"
	"postern/moderation"
	"postern/moderation/broker/policy"
)

// Suggestion is the verdict that an assistant last suggested for a submission.
type Suggestion struct {
	Submission moderation.ID
	Verdict    string
	Reason     reader.Text   // empty if it gave none, or that has been erased
	Held       policy.Labels // by its grant when it gave the reason
}

// Confidential reports whether its grant had read private data, which the reason may therefore quote.
func (s Suggestion) Confidential() bool { return s.Held.Has(policy.Private) }

// Advice is all that the assistant offers on one submission.
type Advice struct {
	Suggestion
	Drafts []Proposal // the replies that wait, newest first
}

const selectSuggestions = `
	SELECT s.submission, s.verdict, c.wrote AS reason, coalesce(c.held, 0) AS held
	FROM suggestions s LEFT JOIN grant_calls c ON c.family = s.family AND c.made = s.verdict AND c.seq = (
		SELECT max(seq) FROM grant_calls WHERE submission <> '' AND submission = s.submission AND family = s.family AND outcome = $2)
	WHERE s.submission = ANY($1)`

// stillOpen holds for every proposal that waits, and a few void ones. Its $1 is the time.
const stillOpen = `WHERE p.state = 'pending' AND p.expires > $1 `

// Advice returns that on those of the submissions that have any.
func (b *Broker) Advice(ctx context.Context, ids []moderation.ID) (map[moderation.ID]Advice, error) {
	var suggestions []Suggestion
	if err := b.db.Select(ctx, &suggestions, selectSuggestions, stringsOf(ids), policy.Suggested); err != nil {
		return nil, err
	}
	drafts, err := b.currentProposals(ctx, stillOpen+`AND p.target = ANY($2) ORDER BY p.created DESC, p.seq DESC`, b.stamp(), stringsOf(ids))
	if err != nil {
		return nil, err
	}
	advice := map[moderation.ID]Advice{}
	for _, s := range suggestions {
		advice[s.Submission] = Advice{Suggestion: s}
	}
	for _, draft := range waitingAmong(drafts) {
		on := advice[draft.Post.ID]
		on.Drafts = append(on.Drafts, draft)
		advice[draft.Post.ID] = on
	}
	return advice, nil
}

// CountWaiting counts the proposals of some sites that wait, or only the replies among them.
// It reads none of their texts, and costs one query while no reply waits.
func (b *Broker) CountWaiting(ctx context.Context, sites []string, onlyReplies bool) (int, error) {
	open, err := b.readProposals(ctx, b.db, `SELECT p.tool, p.target, p.expires, p.state, '[]' AS recipients, `+proposalsWithGrants+
		stillOpen+`AND p.site = ANY($2) AND (p.tool = $3 OR NOT $4)`, b.stamp(), sites, policy.ProposeReply, onlyReplies)
	if err != nil {
		return 0, err
	}
	err = b.addPosts(ctx, open)
	return len(waitingAmong(open)), err
}
