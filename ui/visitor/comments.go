package visitor

import (
	"time"

	"postern/internal/reader"
	"postern/moderation"
)

// comment fills the template "comment".
type comment struct {
	view view

	ID           moderation.ID
	Gone, Staff  bool
	Created      time.Time
	Author, Text reader.Text
	Addressee    *comment   // the reply that this one answers, if it is still published
	ReplyLink    string     // empty if it cannot be answered here
	Replies      []*comment // of every depth; only a top-level comment has them
}

func newComment(v view, c moderation.Comment) *comment {
	if c.Name.Empty() {
		c.Name = reader.New(v.say("anonymous"))
	}
	return &comment{
		view: v, ID: c.ID, Gone: c.Gone, Created: c.Created.UTC(), Author: c.Name, Text: c.Text,
		Staff: c.Origin == moderation.FromStaff || c.Origin == moderation.FromAssistant,
	}
}

func (c *comment) Say(key string) string { return c.view.say(key) }

// nest puts all replies one level below their top-level comment, in the order
// given. Each comment gets a reply link if there is a thread link to base it on.
func nest(v view, items []moderation.Comment, threadLink string) (top []*comment) {
	replies := map[moderation.ID]*comment{}
	for _, item := range items {
		c := newComment(v, item)
		if threadLink != "" {
			c.ReplyLink = threadLink + "&reply=" + string(c.ID)
		}
		if item.Depth == 0 {
			top = append(top, c)
			continue
		}
		last := top[len(top)-1]
		last.Replies = append(last.Replies, c)
		c.Addressee = replies[item.Parent]
		if !c.Gone {
			replies[c.ID] = c
		}
	}
	return top
}
