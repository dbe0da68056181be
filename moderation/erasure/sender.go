package erasure

import (
	"context"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"postern/moderation"
)

// Senders previews erasing submissions, all others with their fingerprints, and the blocks on
// those. Posts whose fingerprint has expired cannot be told apart. Behind a shared address, only
// those under a named post's name are ticked.
//
// A long list comes in parts, each starting after the Last post of the one before. The named
// posts and the blocks are in the last part, so an erasure that stops midway can be asked for again.
func (e *Eraser) Senders(ctx context.Context, named []moderation.Submission, after moderation.ID) (*Preview, error) {
	moment, err := e.Moment(ctx)
	if err != nil {
		return nil, err
	}
	p := e.newPreview(moment)
	var own, others []moderation.Key
	var senders []moderation.Fingerprint
	for _, sub := range named {
		if own = append(own, sub.Key); sub.Fingerprint != 0 && !slices.Contains(senders, sub.Fingerprint) {
			senders, p.Shared = append(senders, sub.Fingerprint), p.Shared || sub.Shared
		}
	}
	for _, sender := range senders {
		keys, err := e.Store.Keys(ctx, nil, moderation.Filter{Sender: sender}, moderation.Range{Above: e.Store.KeyOfID(after)})
		if err != nil {
			return nil, err
		}
		others = append(others, slices.DeleteFunc(keys, func(key moderation.Key) bool { return slices.Contains(own, key) })...)
	}
	slices.Sort(others)
	if err := e.add(ctx, p, SameSender, true, others); err != nil {
		return nil, err
	}
	for i := range p.Posts {
		post := &p.Posts[i]
		post.Ticked = !post.Shared || SameName(post.Submission, named)
	}
	if err := e.add(ctx, p, Named, true, own); err != nil {
		return nil, err
	}
	if p.Unlisted > 0 && len(p.Posts) > 0 {
		p.Last = p.Posts[len(p.Posts)-1].ID
		return p, e.addConsequences(ctx, p)
	}
	for _, sender := range senders {
		blocks, err := e.Store.BlocksOf(ctx, sender)
		if err != nil {
			return nil, err
		}
		for _, block := range blocks {
			p.Blocks = append(p.Blocks, Block{block, true})
		}
	}
	return p, e.addConsequences(ctx, p)
}

// SameName reports whether a post is signed as one of the others is. Posts without a name are not.
func SameName(post moderation.Submission, others []moderation.Submission) bool {
	return !post.Name().Empty() && slices.ContainsFunc(others, func(other moderation.Submission) bool {
		return NameKey(other) == NameKey(post)
	})
}

// NameKey is the same for posts whose names differ only in letter case, width or spacing. It is reader text.
func NameKey(post moderation.Submission) string {
	name := strings.Join(strings.Fields(norm.NFKC.String(post.Name().Reveal())), " ")
	return strings.ToLower(strings.ToUpper(name))
}

// KeepBlocksOfPostsThatStay unticks the block on an address if one of its posts is unticked.
// That post may be someone else's, and the block may be meant for them.
func (p *Preview) KeepBlocksOfPostsThatStay() {
	for i := range p.Blocks {
		block := &p.Blocks[i]
		if slices.ContainsFunc(p.Posts, func(post Post) bool { return !post.Ticked && post.Fingerprint == block.Fingerprint }) {
			block.Ticked = false
		}
	}
}

// KeepBlocksOfSeveralNames unticks the block on an address that has posts under more than one
// name. It is for a list in which the posts that stay are yet to be chosen.
func (p *Preview) KeepBlocksOfSeveralNames() {
	for i := range p.Blocks {
		names := map[string]bool{}
		for _, post := range p.Posts {
			if post.Fingerprint == p.Blocks[i].Fingerprint {
				names[NameKey(post.Submission)] = true
			}
		}
		if len(names) > 1 {
			p.Blocks[i].Ticked = false
		}
	}
}
