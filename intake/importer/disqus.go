package importer

import (
	"cmp"

	"postern/moderation"
)

// readDisqus reads flat lists of threads and posts, which may come in any order.
func (a *archive) readDisqus(x *xmlReader) {
	a.systems = append(a.systems, disqus)
	for name := range x.children {
		switch name {
		case "thread":
			a.readDisqusThread(x)
		case "post":
			a.add(disqus, readDisqusPost(x))
		}
	}
}

func (a *archive) readDisqusThread(x *xmlReader) {
	id := disqus.key("thread", x.id())
	var t thread
	var link string
	for name := range x.children {
		switch name {
		case "link":
			link = x.text()
		case "isdeleted":
			if isTrue(x.word()) {
				t.skip = Deleted
			}
		}
	}
	if id != 0 && link != "" {
		t.link = a.put(link)
		a.threads[id] = t
	}
}

func readDisqusPost(x *xmlReader) comment {
	c := comment{id: disqus.key(x.id()), state: moderation.Approved}
	spam := false
	for name := range x.children {
		switch name {
		case "message":
			c.text = x.text()
		case "createdat":
			c.at = parseDate(x.text())
		case "author":
			c.name = readDisqusAuthor(x)
		case "thread":
			c.thread = disqus.key("thread", x.id())
		case "parent":
			c.parent = disqus.key(x.id())
		case "isspam":
			spam = isTrue(x.word())
		case "isapproved":
			if !isTrue(cmp.Or(x.word(), "true")) {
				c.state = moderation.Pending
			}
		case "isdeleted":
			if isTrue(x.word()) {
				c.skip = Deleted
			}
		}
	}
	if spam {
		c.state = moderation.Rejected
	}
	return c
}

func readDisqusAuthor(x *xmlReader) string {
	var full, login string
	for name := range x.children {
		switch name {
		case "name":
			full = x.text()
		case "username":
			login = x.text()
		}
	}
	return cmp.Or(full, login)
}

// isTrue reads an XML Schema boolean.
func isTrue(word string) bool { return word == "true" || word == "1" }
