package erasure

import (
	"context"
	"slices"

	"postern/moderation"
	"postern/moderation/detect"
)

// Purge previews removing what broker.Find finds: its copies and the assistant's answers to them
// are erased, and the grants that read it are revoked. Its near-copies are offered.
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
	if p.Subject.Post != nil {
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
	near, err := e.nearCopies(ctx, p)
	if err != nil {
		return nil, err
	}
	if err := e.add(ctx, p, NearCopy, false, near); err != nil {
		return nil, err
	}
	return p, e.addConsequences(ctx, p)
}

// nearCopies returns the subject's, oldest first. Once its text is gone, only its hash finds any.
func (e *Eraser) nearCopies(ctx context.Context, p *Preview) ([]moderation.Key, error) {
	post := p.Subject.Post
	if post == nil {
		return p.Subject.SameText, nil
	}
	keys, whole, err := e.Index.NearCopies(ctx, *post)
	p.Unsearched = err != nil || !whole // a purge does not wait for a broken index
	keys = slices.Compact(slices.Sorted(slices.Values(append(keys, p.Subject.SameText...))))
	var near []moderation.Key
	for part := range slices.Chunk(keys, 1000) {
		subs, err := e.Store.Load(ctx, nil, part)
		if err != nil {
			return nil, err
		}
		for _, sub := range subs {
			if !onlyLooksLike(*post, sub) {
				near = append(near, sub.Key)
			}
		}
	}
	return near, nil
}

// onlyLooksLike reports whether all that another post shares with a purged one is a visible
// text that says nothing: none at all, or one that anyone might write, behind which an attempt hid.
func onlyLooksLike(purged, other moderation.Submission) bool {
	if purged.Text().Empty() {
		return purged.Sent().Get(moderation.FieldText).Reveal() != other.Sent().Get(moderation.FieldText).Reveal()
	}
	return purged.Signals.Attempt() && !other.Signals.Attempt() && detect.Sketch(purged.Text().Reveal()) == detect.Print{}
}
