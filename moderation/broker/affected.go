package broker

import (
	"cmp"
	"context"
	"slices"

	"postern/internal/db"
	"postern/moderation"
)

// touch is what ties a family of grants to a submission or a tool's result: a call
// that named or returned it, or the proposal that it was published from.
type touch struct {
	Family     string
	Submission moderation.ID
	Seq        int     // of the first call that read it; 0 if none did
	At         db.Time // of the first call
}

const selectTouches = `
	SELECT family, submission, coalesce(min(seq) FILTER (WHERE hash <> ''), 0) AS seq, min(at) AS at FROM grant_calls
	WHERE submission <> '' AND submission = ANY($1) GROUP BY family, submission
	UNION ALL SELECT family, reply, 0, created FROM proposals WHERE reply <> '' AND reply = ANY($1)`

// earliest returns each family's first read, in the order in which they were made.
func earliest(touches []touch) []touch {
	reads := slices.SortedFunc(slices.Values(touches), func(a, b touch) int { return cmp.Or(cmp.Compare(a.At, b.At), cmp.Compare(a.Seq, b.Seq)) })
	seen := map[string]bool{}
	return slices.DeleteFunc(reads, func(t touch) bool {
		later := t.Seq == 0 || seen[t.Family]
		seen[t.Family] = seen[t.Family] || t.Seq != 0
		return later
	})
}

// Affected is an issued grant that loses its texts, with those derived from it, if
// one of some submissions is erased. See Forget.
type Affected struct {
	Grant       Grant
	Since       db.Time         // when it first had to do with any of them
	Posts       []moderation.ID // those that it read, named or wrote
	Read        []moderation.ID // and those that it read
	ReadSubject bool
	CanAct      bool            // revoking it would stop something
	Waiting     []Proposal      // which would become void
	Replies     []moderation.ID // that were published from what it wrote after reading
}

// Affected returns the grants that erasing the submissions would reach, and those that read the
// subject, which may be zero. Those that can still act come first, and then the newest.
func (b *Broker) Affected(ctx context.Context, subject Subject, ids []moderation.ID) ([]Affected, error) {
	var touches []touch
	if err := b.db.Select(ctx, &touches, selectTouches, stringsOf(ids)); err != nil {
		return nil, err
	}
	all := slices.Concat(touches, subject.reads)
	if len(all) == 0 {
		return nil, nil
	}
	var families []string
	for _, t := range all {
		families = append(families, t.Family)
	}
	families = slices.Compact(slices.Sorted(slices.Values(families)))
	grants, err := findGrants(ctx, b.db, `WHERE g.id = ANY($1) ORDER BY g.created DESC`, families)
	if err != nil {
		return nil, err
	}
	proposals, err := b.currentProposals(ctx, `WHERE p.family = ANY($1) AND (p.state = 'pending' AND p.expires > $2 OR p.reply <> '') ORDER BY p.seq`,
		families, b.stamp())
	if err != nil {
		return nil, err
	}

	touchesOf, readsOf := byFamily(touches), byFamily(subject.reads)
	var live, ended []Affected
	for _, grant := range grants {
		a := affect(grant, touchesOf[grant.ID], readsOf[grant.ID], proposals)
		if a.CanAct = grant.Active(b.now()) || len(a.Waiting) > 0; a.CanAct {
			live = append(live, a)
		} else {
			ended = append(ended, a)
		}
	}
	return append(live, ended...), nil
}

func byFamily(touches []touch) map[string][]touch {
	sorted := map[string][]touch{}
	for _, t := range touches {
		sorted[t.Family] = append(sorted[t.Family], t)
	}
	return sorted
}

func affect(grant Grant, ofPosts, ofSubject []touch, proposals []Proposal) Affected {
	all := slices.Concat(ofPosts, ofSubject)
	a := Affected{Grant: grant, ReadSubject: len(ofSubject) > 0, Since: slices.MinFunc(all, func(a, b touch) int { return cmp.Compare(a.At, b.At) }).At}
	for _, t := range ofPosts {
		if a.Posts = append(a.Posts, t.Submission); t.Seq != 0 {
			a.Read = append(a.Read, t.Submission)
		}
	}
	for _, p := range proposals {
		afterReading := func(t touch) bool { return t.Seq != 0 && t.Seq < p.Seq }
		switch {
		case p.Family != grant.ID:
		case p.Waiting():
			a.Waiting = append(a.Waiting, p)
		case p.Reply != "" && slices.ContainsFunc(all, afterReading):
			a.Replies = append(a.Replies, moderation.ID(p.Reply))
		}
	}
	return a
}

// Answers returns the assistant's published replies to a subject's copies, erased ones included.
func (b *Broker) Answers(ctx context.Context, subject Subject) (replies []moderation.ID, err error) {
	var published []struct{ Target, Reply moderation.ID } // few, since a person approved each
	if err := b.db.Select(ctx, &published, `SELECT target, reply FROM proposals WHERE reply <> ''`); err != nil {
		return nil, err
	}
	for _, p := range published {
		if subject.HasCopy(b.store.KeyOfID(p.Target)) || subject.ReadAs(p.Target) {
			replies = append(replies, p.Reply)
		}
	}
	return replies, nil
}
