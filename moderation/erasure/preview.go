package erasure

import (
	"context"
	"slices"

	"postern/moderation"
	"postern/moderation/broker"
)

// Reason is why a preview lists a post.
type Reason string

// The reasons. The last four are only offered: they stay unless they are ticked.
const (
	Named        Reason = "named"
	SameSender   Reason = "same_sender"
	Copy         Reason = "copy"          // sent exactly as the purged post was
	Answer       Reason = "answer"        // the assistant's reply to the purged post or a copy
	NearCopy     Reason = "near_copy"     // of the purged post
	AfterReading Reason = "after_reading" // the assistant's reply, anywhere, written after it read a listed post
	Reply        Reason = "reply"         // anyone's published reply to a listed post
	SameWords    Reason = "same_words"    // shows the purged post's words, and is not known to share its payload
)

// Post is a submission in a preview.
type Post struct {
	moderation.Submission
	Reason Reason
	Ticked bool
}

// Block is a block in a preview. If it is ticked it is lifted.
type Block struct {
	moderation.Block
	Ticked bool
}

// Grant is a grant in a preview. It loses its texts if any of its Posts is erased.
type Grant struct {
	broker.Affected
	// Ticked has a purge revoke it, if it read the subject or a post that is erased.
	Ticked bool
}

// Preview is all that an erasure can reach, ticked as it would be done unless someone says otherwise.
type Preview struct {
	Moment  Moment
	Subject broker.Subject // of a purge
	Posts   []Post
	Blocks  []Block
	Grants  []Grant

	Unlisted int           // posts beyond Eraser.Limit, which no order from this preview reaches
	Last     moderation.ID // of a sender's posts, if another part follows
	Shared   bool          // a sender's address stands for many people
	// Unsearched says that a purge may have near-copies that could not be looked for.
	Unsearched bool

	limit   int
	counted []moderation.Key // listed or Unlisted, in order
}

func (e *Eraser) newPreview(moment Moment) *Preview {
	return &Preview{Moment: moment, limit: e.Limit}
}

// add lists the submissions that are not listed yet, as far as there is room, and counts the rest.
func (e *Eraser) add(ctx context.Context, p *Preview, reason Reason, ticked bool, keys []moderation.Key) error {
	keys = p.uncounted(keys)
	p.counted = append(p.counted, keys...)
	slices.Sort(p.counted)
	room := min(len(keys), p.room())
	p.Unlisted += len(keys) - room
	subs, err := e.Store.Load(ctx, nil, keys[:room])
	for _, sub := range subs {
		p.Posts = append(p.Posts, Post{sub, reason, ticked})
	}
	return err
}

// room returns how many more posts can be listed.
func (p *Preview) room() int { return p.limit - len(p.Posts) }

// uncounted returns, oldest first and once each, the keys that add has not been given yet.
func (p *Preview) uncounted(keys []moderation.Key) []moderation.Key {
	keys = slices.Clone(keys)
	slices.Sort(keys)
	return slices.DeleteFunc(slices.Compact(keys), func(key moderation.Key) bool {
		_, counted := slices.BinarySearch(p.counted, key)
		return counted
	})
}

func (e *Eraser) addConsequences(ctx context.Context, p *Preview) error {
	if err := e.addReplies(ctx, p); err != nil {
		return err
	}
	return e.addGrants(ctx, p)
}

// addReplies offers the replies to the listed posts, and those written after reading them.
func (e *Eraser) addReplies(ctx context.Context, p *Preview) error {
	direct, err := e.Store.PublishedReplies(ctx, e.keys(p.ids()))
	if err != nil {
		return err
	}
	readers, err := e.Broker.Affected(ctx, p.Subject, p.ids())
	if err != nil {
		return err
	}
	var written []moderation.ID
	for _, reader := range readers {
		written = append(written, reader.Replies...)
	}
	p.limit += e.Limit / 2 // so that a full list hides none of its consequences
	if err := e.add(ctx, p, AfterReading, false, e.keys(written)); err != nil {
		return err
	}
	return e.add(ctx, p, Reply, false, direct)
}

// addGrants lists the grants that erasing any listed post would reach.
func (e *Eraser) addGrants(ctx context.Context, p *Preview) error {
	affected, err := e.Broker.Affected(ctx, p.Subject, p.ids())
	for _, a := range affected {
		p.Grants = append(p.Grants, Grant{a, p.Purge()})
	}
	return err
}

// Purge reports whether the preview is of a purge.
func (p *Preview) Purge() bool { return p.Subject.ID != "" }

func (p *Preview) ids() []moderation.ID {
	ids := make([]moderation.ID, len(p.Posts))
	for i := range p.Posts {
		ids[i] = p.Posts[i].ID
	}
	return ids
}

func (e *Eraser) keys(ids []moderation.ID) []moderation.Key {
	keys := make([]moderation.Key, len(ids))
	for i, id := range ids {
		keys[i] = e.Store.KeyOfID(id)
	}
	return keys
}

// Posts previews erasing submissions that were chosen at that moment or later.
func (e *Eraser) Posts(ctx context.Context, moment Moment, ids []moderation.ID) (*Preview, error) {
	p := e.newPreview(moment)
	if err := e.add(ctx, p, Named, true, e.keys(ids)); err != nil {
		return nil, err
	}
	return p, e.addConsequences(ctx, p)
}
