package importer

import (
	"crypto/sha256"
	"encoding/binary"
	"strconv"
	"strings"
	"time"

	"postern/internal/db"
	"postern/moderation"
)

// system is where an export came from.
type system uint8

const (
	disqus system = iota
	wordpress
	isso
	remark42
	commento
	comentario
)

// String names the system in the store too, so a change would import everything again.
func (s system) String() string {
	return [...]string{"disqus", "wordpress", "isso", "remark42", "commento", "comentario"}[s]
}

// key stands for an id of the source. Zero is none.
type key uint64

func (s system) key(parts ...string) key {
	if parts[len(parts)-1] == "" {
		return 0
	}
	sum := sha256.Sum256([]byte(s.String() + "\x00" + strings.Join(parts, "\x00")))
	return key(binary.BigEndian.Uint64(sum[:]))
}

// comment is what a reader makes of one record.
type comment struct {
	id, parent, thread key
	author             key // where names are listed apart from the comments
	name, text         string
	typed              string // what the author wrote, if text was rendered from it
	at                 time.Time
	state              moderation.State
	skip               Reason
}

// entry is all that stays in memory of a comment.
type entry struct {
	id, parentID, thread, author key
	at                           db.Time
	texts                        span
	state                        moderation.State
	system                       system
	skip                         Reason
	mark                         uint8  // for plan
	parent                       *entry // set by plan
	place                        *place // set by plan
}

// sourceID includes the date, because Isso reuses ids and two blogs share them.
func (e *entry) sourceID() string {
	return strconv.FormatUint(uint64(e.id), 16) + "@" + strconv.FormatInt(int64(e.at), 16)
}

// thread is a page of the source.
type thread struct {
	link    span
	skip    Reason // applies to all its comments
	follows key    // a thread that must be public for this one to be
}

// archive is an export after the first pass.
type archive struct {
	*spool
	systems []system // of each document read; the last is being read
	entries []*entry
	threads map[key]thread
	authors map[key]span

	maxItems int
}

func newArchive() (*archive, error) {
	s, err := newSpool()
	return &archive{spool: s, threads: map[key]thread{}, authors: map[key]span{}, maxItems: maxItems}, err
}

func (a *archive) overfull() bool { return len(a.entries)+len(a.threads)+len(a.authors) > a.maxItems }

func (a *archive) add(from system, c comment) {
	if c.skip == 0 && strings.TrimSpace(c.text) == "" {
		c.skip = Empty
	}
	if c.id == 0 {
		c.id = from.key(c.name, c.text)
	}
	e := &entry{id: c.id, parentID: c.parent, thread: c.thread, author: c.author, at: db.At(c.at), state: c.state, system: from, skip: c.skip}
	if c.skip == 0 {
		e.texts = a.put(c.name, c.text, c.typed)
	}
	a.entries = append(a.entries, e)
}

// threadAt is for the systems whose comments each carry their address.
func (a *archive) threadAt(from system, link string) key {
	k := from.key("link", link)
	if _, known := a.threads[k]; !known {
		a.threads[k] = thread{link: a.put(link)}
	}
	return k
}

// A fraction of a second may follow the seconds in each of these.
var dateLayouts = []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07", time.DateOnly}

// parseDate reads ISO 8601, as UTC if no zone is given. Anything else, and the zeros
// that exporters write for no date, give the zero time.
func parseDate(text string) time.Time {
	text = strings.Replace(strings.TrimSpace(text), " ", "T", 1)
	for _, layout := range dateLayouts {
		if t, err := time.Parse(layout, text); err == nil && t.Unix() > 0 {
			return t
		}
	}
	return time.Time{}
}
