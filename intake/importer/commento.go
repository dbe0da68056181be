package importer

import (
	"cmp"
	"strings"

	"postern/moderation"
)

// commentoComment has the fields of both versions, since a file may state its
// version after its comments.
type commentoComment struct {
	Markdown string

	// Version 1, of Commento and of Comentario 2.
	CommentHex, ParentHex, CommenterHex string
	URL, Path                           string
	State, CreationDate                 string
	Deleted                             bool

	// Version 3.
	ID, ParentID, PageID             string
	UserCreated, AuthorName          string
	CreatedTime                      string
	IsApproved, IsPending, IsDeleted bool
}

func (a *archive) addCommentoComment(r *commentoComment) {
	if r.CommentHex == "" {
		a.add(comentario, r.version3())
		return
	}
	c := r.version1()
	c.thread = a.threadAt(commento, cmp.Or(r.Path, r.URL, "/")) // the front page's path may be left out
	a.add(commento, c)
}

// version1 needs no case for the parent "root" or the commenter "anonymous": neither is listed.
func (r *commentoComment) version1() comment {
	c := comment{
		id: commento.key(r.CommentHex), parent: commento.key(r.ParentHex), author: commento.key(r.CommenterHex),
		text: r.Markdown, at: parseDate(r.CreationDate), state: moderation.Pending,
	}
	switch strings.ToLower(r.State) {
	case "approved":
		c.state = moderation.Approved
	case "flagged", "rejected": // flagged is the spam filter's verdict
		c.state = moderation.Rejected
	}
	if r.Deleted || r.Markdown == "" || r.Markdown == "[deleted]" {
		c.skip = Deleted
	}
	return c
}

func (r *commentoComment) version3() comment {
	c := comment{
		id: comentario.key(r.ID), parent: comentario.key(r.ParentID), thread: comentario.key("page", r.PageID),
		name: r.AuthorName, text: r.Markdown, at: parseDate(r.CreatedTime), state: moderation.Rejected,
	}
	if r.UserCreated != "00000000-0000-0000-0000-000000000000" { // the anonymous user
		c.author = comentario.key(r.UserCreated)
	}
	switch {
	case r.IsDeleted || r.Markdown == "[deleted]":
		c.skip = Deleted
	case r.IsPending:
		c.state = moderation.Pending
	case r.IsApproved:
		c.state = moderation.Approved
	}
	return c
}

// addCommentoCommenter keeps a name once, though Commento lists it for each comment.
func (a *archive) addCommentoCommenter(r *struct{ CommenterHex, ID, Name string }) {
	id := cmp.Or(commento.key(r.CommenterHex), comentario.key(r.ID))
	if _, known := a.authors[id]; !known && id != 0 {
		a.authors[id] = a.put(r.Name)
	}
}

func (a *archive) addComentarioPage(r *struct{ ID, Path string }) {
	if r.ID != "" {
		a.threads[comentario.key("page", r.ID)] = thread{link: a.put(r.Path)}
	}
}
