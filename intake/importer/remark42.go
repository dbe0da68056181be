package importer

import "postern/moderation"

type remark42Comment struct {
	ID, PID    string
	Text, Orig string // HTML, and the Markdown that it came from
	User       struct{ Name string }
	Locator    struct{ URL string }
	Time       string
	Delete     bool
}

// readRemark42 reads the lines after the header. Remark42 publishes every comment at once.
func (a *archive) readRemark42(j jsonReader) error {
	for j.More() {
		var r remark42Comment
		if err := j.Decode(&r); err != nil {
			return err
		}
		c := comment{
			id: remark42.key(r.ID), parent: remark42.key(r.PID), thread: a.threadAt(remark42, r.Locator.URL),
			name: r.User.Name, text: r.Text, typed: r.Orig, at: parseDate(r.Time), state: moderation.Approved,
		}
		if c.text == "" {
			c.text = r.Orig
		}
		if r.Delete {
			c.skip = Deleted
		}
		a.add(remark42, c)
	}
	return j.end()
}
