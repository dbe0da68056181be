package erasure

import (
	"context"
	"slices"

	"postern/moderation"
	"postern/moderation/detect"
)

// Purge previews removing what broker.Find finds: its copies and the assistant's answers to them
// are erased, and the grants that read it are revoked. Its near-copies are offered, and last
// the posts that only show the same words.
//
// The named post comes after its copies, so that it is left to purge by if there are too many.
func (e *Eraser) Purge(ctx context.Context, name string) (*Preview, error) {
	moment, err := e.Moment(ctx)
	if err != nil {
		return nil, err
	}
	p := e.newPreview(moment)
	if p.Subject, err = e.Broker.Find(ctx, name); err != nil {
		return nil, err
	}
	named := e.Store.KeyOfID(moderation.ID(p.Subject.ID))
	copies := slices.DeleteFunc(slices.Clone(p.Subject.Copies), func(key moderation.Key) bool { return key == named })
	if err := e.add(ctx, p, Copy, true, copies); err != nil {
		return nil, err
	}
	if p.Subject.HasCopy(named) {
		if err := e.add(ctx, p, Named, true, []moderation.Key{named}); err != nil {
			return nil, err
		}
	}
	answers, err := e.Broker.Answers(ctx, p.Subject)
	if err != nil {
		return nil, err
	}
	if err := e.add(ctx, p, Answer, true, e.keys(answers)); err != nil {
		return nil, err
	}
	near, sameWords, err := e.postsLike(ctx, p)
	if err != nil {
		return nil, err
	}
	if err := e.add(ctx, p, NearCopy, false, near); err != nil {
		return nil, err
	}
	if err := e.addReplies(ctx, p); err != nil {
		return nil, err
	}
	// These come after the replies, since a reply to an honest post has nothing to do with the subject.
	if err := e.add(ctx, p, SameWords, false, sameWords); err != nil {
		return nil, err
	}
	return p, e.addGrants(ctx, p)
}

// postsLike returns the subject's near-copies, and the posts that may share only the words that
// it shows. An attempt can borrow those from anyone, so its near-copies go by its payload.
func (e *Eraser) postsLike(ctx context.Context, p *Preview) (near, sameWords []moderation.Key, err error) {
	post := p.Subject.Post
	switch {
	case p.Subject.Tool != "": // its text is all of it
		return p.Subject.SameText, nil, nil
	case post == nil: // nothing says what else it was sent with
		return nil, p.Subject.SameText, nil
	}
	alike, whole, err := e.Index.NearCopies(ctx, *post)
	p.Unsearched = err != nil || !whole // a purge does not wait for a broken index
	alike = p.uncounted(append(alike, p.Subject.SameText...))
	switch {
	case post.Text().Empty():
		near, err = e.sentAlike(ctx, p, alike)
	case !post.Signals.Attempt():
		return alike, nil, nil
	case detect.Sketch(post.Text().Reveal()) == detect.Print{}: // words that anyone might write
		sameWords, err = e.attemptsAmong(ctx, alike)
	default:
		sameWords, err = alike, nil
	}
	if err != nil {
		return nil, nil, err
	}
	samePayload, whole, err := e.withSamePayload(ctx, *post)
	p.Unsearched = p.Unsearched || !whole
	return append(near, samePayload...), sameWords, err
}

const (
	keysPerQuery = 1000
	// readPerListed bounds the posts that sentAlike reads, as a multiple of Eraser.Limit.
	readPerListed = 10
)

// sentAlike is for a subject of which cleaning left no text, like many that have nothing to do
// with it. It returns the posts that were sent with the same text, until the list is full.
func (e *Eraser) sentAlike(ctx context.Context, p *Preview, keys []moderation.Key) (alike []moderation.Key, err error) {
	text, read := p.Subject.Post.Sent().Get(moderation.FieldText).Reveal(), 0
	for part := range slices.Chunk(keys, keysPerQuery) {
		if len(alike) > p.room() || read >= readPerListed*e.Limit {
			p.Unsearched = true
			break
		}
		subs, err := e.Store.Load(ctx, nil, part)
		if err != nil {
			return nil, err
		}
		for _, sub := range subs {
			if sub.Sent().Get(moderation.FieldText).Reveal() == text {
				alike = append(alike, sub.Key)
			}
		}
		read += len(part)
	}
	return alike, nil
}

func (e *Eraser) attemptsAmong(ctx context.Context, keys []moderation.Key) (attempts []moderation.Key, err error) {
	for part := range slices.Chunk(keys, keysPerQuery) {
		some, err := e.Store.Keys(ctx, nil, suspectedAttempts(), moderation.Range{Among: part})
		if err != nil {
			return nil, err
		}
		attempts = append(attempts, some...)
	}
	return attempts, nil
}
