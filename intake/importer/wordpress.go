package importer

import (
	"bytes"
	"cmp"
	"strconv"
	"time"

	"postern/moderation"
)

// readWordPress reads a WXR file, in which each post holds its comments. It reports
// false for an ordinary RSS feed.
func (a *archive) readWordPress(x *xmlReader) bool {
	declared, before := bytes.Contains(x.raw, []byte("wordpress.org/export/")), len(a.entries)
	for name := range x.children {
		if name != "channel" {
			continue
		}
		for name := range x.children {
			if name == "item" {
				a.readWordPressItem(x)
			}
		}
	}
	if !declared && len(a.entries) == before {
		return false
	}
	a.systems = append(a.systems, wordpress)
	return true
}

func (a *archive) readWordPressItem(x *xmlReader) {
	item := wordpress.key("item", strconv.Itoa(len(a.threads)))
	var link, id, status, password, owner string
	for name := range x.children {
		switch name {
		case "link":
			link = cmp.Or(link, x.text())
		case "post_id":
			id = x.text()
		case "status":
			status = x.word()
		case "post_password":
			password = x.text()
		case "post_parent":
			owner = x.text()
		case "comment":
			c := readWordPressComment(x, cmp.Or(id, link))
			c.thread = item
			a.add(wordpress, c)
		}
	}
	t := thread{link: a.put(link)}
	switch {
	case password != "", status != "" && status != "publish" && status != "inherit":
		t.skip = NotPublic
	case status == "inherit" && owner != "0": // an attachment is as public as its post
		t.follows = wordpress.key("post", owner)
	}
	a.threads[item] = t
	if id != "" {
		a.threads[wordpress.key("post", id)] = t
	}
}

// readWordPressComment keys a comment by its post too, since ids repeat in merged files.
func readWordPressComment(x *xmlReader, post string) comment {
	var c comment
	var local time.Time
	var approved, kind string
	for name := range x.children {
		switch name {
		case "comment_id":
			c.id = wordpress.key("comment", post, x.text())
		case "comment_parent":
			if parent := x.text(); parent != "0" {
				c.parent = wordpress.key("comment", post, parent)
			}
		case "comment_author":
			c.name = x.text()
		case "comment_content":
			c.text = x.text()
		case "comment_date_gmt":
			c.at = parseDate(x.text())
		case "comment_date":
			local = parseDate(x.text())
		case "comment_approved":
			approved = x.word()
		case "comment_type":
			kind = x.word()
		}
	}
	if c.at.IsZero() {
		c.at = local
	}
	switch approved {
	case "1":
		c.state = moderation.Approved
	case "spam":
		c.state = moderation.Rejected
	case "trash", "post-trashed":
		c.skip = Deleted
	default:
		c.state = moderation.Pending
	}
	switch kind {
	case "", "comment":
	case "pingback", "trackback":
		c.skip = Pingback
	default:
		c.skip = NotAComment
	}
	return c
}
