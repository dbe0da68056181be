package moderation

import (
	"context"
	"errors"

	"postern/internal/reader"
)

// MergeError says that a move would merge two threads, which cannot be taken back.
type MergeError struct{ Into ThreadInfo }

func (*MergeError) Error() string { return "that page has a thread of its own" }

// Move takes every submission of one canonical page to another, and returns the resulting
// thread's key. The old page leads to that thread from then on, and a lock on either holds
// for both. If the other page has a thread, the error is a *MergeError unless merge names it.
func (s *Store) Move(ctx context.Context, actor Actor, site string, from, to reader.Text, merge ThreadKey) (ThreadKey, error) {
	if !actor.Sites.has(site) {
		return 0, ErrNotFound
	}
	target := ThreadInfo{Key: s.KeyOf(site, to), Site: site, Page: to}
	err := s.change(ctx, actor, func(c *change) error {
		source, err := s.threadAt(ctx, c, site, from)
		if err != nil {
			return err
		}
		switch other, err := s.findThread(ctx, c, nil, target.Key); {
		case errors.Is(err, ErrNotFound):
		case err != nil:
			return err
		case other.Key == source.Key: // back to a page that it had left
		case other.Key != merge:
			return &MergeError{other}
		default:
			target = other
		}
		if target.Key == source.Key {
			return nil
		}
		return c.move(ctx, source, target)
	})
	return target.Key, err
}

func (c *change) move(ctx context.Context, source, target ThreadInfo) error {
	target.Locked, source.Locked = target.Locked || source.Locked, false
	if err := c.putThread(ctx, target, 0); err != nil {
		return err
	}
	if err := c.putThread(ctx, source, target.Key); err != nil {
		return err
	}
	if err := c.exec(ctx, `UPDATE threads SET moved_to = $1 WHERE moved_to <> 0 AND moved_to = $2`, target.Key, source.Key); err != nil {
		return err
	}
	c.touch(source).added -= source.Comments
	c.touch(target).added += source.Comments
	c.note("thread.move", source.Site, source.Key.String(), "to "+target.Key.String())
	return c.Select(ctx, &c.altered, `UPDATE submissions SET thread = $1, page = $2, revision = $3 WHERE thread = $4 RETURNING seq`,
		target.Key, target.Page.Reveal(), c.revision, source.Key)
}
