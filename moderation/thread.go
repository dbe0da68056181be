package moderation

import (
	"context"
	"errors"
	"time"

	"github.com/jmoiron/sqlx"

	"postern/internal/db"
	"postern/internal/reader"
)

// A page of a thread ends at the first top-level comment after leastComments. Only a
// family, which is such a comment and all its replies, of more than mostComments is split.
// Either also happens after pageBytes, so a page holds at most twice that and one comment.
const (
	leastComments = 50
	mostComments  = 500
	pageBytes     = 512 << 10
)

// Comment is a published submission, as visitors see it.
type Comment struct {
	ID, Parent ID
	Depth      int // 0 at the top level
	Created    time.Time
	Name, Text reader.Text
	Origin     Origin // FromStaff and FromAssistant are the site's own
	Gone       bool   // no longer published; it holds the place above its replies, and has only ID and Depth
}

// Thread is one page of a thread's published comments.
type Thread struct {
	ThreadInfo
	Items    []Comment // oldest first, each followed by its replies
	Bytes    int       // that the items take in the store
	Next     ID        // where the next page starts, if there is one
	Previous ID        // and the page before
}

// published is a comment's row.
type published struct {
	seq, parent, root int64
	bytes             int
	Comment
}

// Thread returns the first page of the thread at a canonical page, or the page that
// holds the comment from. An unknown from gives the first page.
func (s *Store) Thread(ctx context.Context, site string, page reader.Text, from ID) (Thread, error) {
	// The reads need no snapshot: a change between them is reported to the watchers.
	info, err := s.threadAt(ctx, s.db, site, page)
	t := Thread{ThreadInfo: info}
	if err != nil {
		return t, err
	}
	if t.Comments == 0 {
		return t, nil
	}
	start, err := s.pageStart(ctx, t.Key, s.KeyOfID(from))
	if err != nil {
		return t, err
	}
	rows, next, err := s.readPage(ctx, t.Key, start)
	t.Items, t.Next = s.arrange(rows, start), s.names.id(next)
	if err != nil {
		return t, err
	}
	for _, row := range rows {
		t.Bytes += row.bytes
	}
	if start == (position{}) {
		return t, nil
	}
	previous, err := s.pageBefore(ctx, t.Key, start)
	t.Previous = s.names.id(previous)
	return t, err
}

// extent is how much some comments hold.
type extent struct{ Comments, Bytes int }

func (e extent) with(bytes int) extent { return extent{e.Comments + 1, e.Bytes + bytes} }

// reaches reports whether there are that many comments, or a page's bytes.
func (e extent) reaches(comments int) bool { return e.Comments >= comments || e.Bytes >= pageBytes }

// pageBefore returns the seq that begins the page before start, or 0.
func (s *Store) pageBefore(ctx context.Context, key ThreadKey, start position) (seq int64, err error) {
	var earlier []struct {
		Seq   int64
		Bytes int
	}
	w := db.Where(`state = 'approved' AND thread = ? AND (root, seq) < (?, ?)`, key, start.Root, start.Seq)
	err = s.db.Select(ctx, &earlier, `SELECT seq, octet_length(fields) AS bytes FROM `+s.using("published")+w.Ordered(`root DESC, seq DESC`, leastComments), w.Args...)
	bytes := 0
	for _, row := range earlier {
		if bytes += row.Bytes; seq != 0 && bytes >= pageBytes { // a page from here could end before start
			break
		}
		seq = row.Seq
	}
	return seq, err
}

// position is a point in a thread: a top-level comment and a row of its family, 0 for the first.
type position struct{ Root, Seq int64 }

func (s *Store) pageStart(ctx context.Context, key ThreadKey, seq int64) (position, error) {
	if seq == 0 {
		return position{}, nil
	}
	// A comment that is not published gives no position: that would tell of its state.
	var found []position
	err := s.db.Select(ctx, &found, `SELECT root, seq FROM `+s.using("")+` WHERE seq = $1 AND thread = $2 AND state = 'approved'`, seq, key)
	if err != nil {
		return position{}, err
	}
	if len(found) == 0 {
		return position{}, nil
	}
	var before extent
	w := db.Where(`state = 'approved' AND thread = ? AND root = ? AND seq < ?`, key, found[0].Root, seq)
	err = s.db.Get(ctx, &before, `SELECT count(*) AS comments, coalesce(sum(bytes), 0) AS bytes FROM (SELECT octet_length(fields) AS bytes FROM `+
		s.using("published")+w.Ordered(`seq`, mostComments)+`) AS earlier`, w.Args...)
	if !before.reaches(mostComments) {
		return position{Root: found[0].Root}, err
	}
	return found[0], err
}

// readPage returns the rows of the page at start, and the seq that begins the next one.
func (s *Store) readPage(ctx context.Context, key ThreadKey, start position) (page []published, next int64, err error) {
	var whole, family extent
	w := db.Where(`state = 'approved' AND thread = ? AND (root, seq) >= (?, ?)`, key, start.Root, start.Seq)
	err = s.db.Each(ctx, func(rows *sqlx.Rows) error {
		var p published
		var created db.Time
		var stored reader.Text
		if err := rows.Scan(&p.seq, &p.parent, &p.root, (*int64)(&created), (*string)(&p.Origin), &stored); err != nil {
			return err
		}
		if len(page) > 0 && p.root != page[len(page)-1].root {
			family = extent{}
		}
		if family.reaches(mostComments) || family.Comments == 0 && whole.reaches(leastComments) {
			next = p.seq
			return errEnough
		}
		p.ID, p.Parent, p.Created = s.names.id(p.seq), s.names.id(p.parent), created.Time()
		fields := decodeFields(stored)
		p.Name, p.Text = fields.Get(FieldName), fields.Get(FieldText)
		p.bytes = len(stored.Reveal())
		page, whole, family = append(page, p), whole.with(p.bytes), family.with(p.bytes)
		return nil
	}, `SELECT seq, parent, root, created_at, origin, fields FROM `+s.using("published")+w.Ordered(`root, seq`, leastComments+mostComments), w.Args...)
	if errors.Is(err, errEnough) {
		err = nil
	}
	return page, next, err
}

// arrange puts each reply below its parent, or below a place-holder for a parent that is gone.
func (s *Store) arrange(rows []published, start position) []Comment {
	present := make(map[int64]bool, len(rows))
	for _, p := range rows {
		present[p.seq] = true
	}
	below := map[int64][]published{}
	var attach func(p published)
	attach = func(p published) {
		switch {
		case p.parent == 0 || present[p.parent]:
		case p.root == start.Root && start.Seq != 0: // the parent may be on an earlier page
			p.parent = 0
		default:
			present[p.parent] = true
			gone := published{seq: p.parent, root: p.root, Comment: Comment{ID: s.names.id(p.parent), Gone: true}}
			if gone.seq != gone.root {
				gone.parent, gone.Parent = gone.root, s.names.id(gone.root)
			}
			attach(gone)
		}
		below[p.parent] = append(below[p.parent], p)
	}
	for _, p := range rows {
		attach(p)
	}
	comments := make([]Comment, 0, len(rows))
	var walk func(parent int64, depth int)
	walk = func(parent int64, depth int) {
		for _, p := range below[parent] {
			p.Depth = depth
			comments = append(comments, p.Comment)
			walk(p.seq, depth+1)
		}
	}
	walk(0, 0)
	return comments
}

// Counts returns how many comments are published on each canonical page.
func (s *Store) Counts(ctx context.Context, site string, pages []reader.Text) ([]int, error) {
	keys := make([]int64, len(pages))
	for i, page := range pages {
		keys[i] = int64(s.KeyOf(site, page))
	}
	threads, err := resolveThreads(ctx, s.db, keys)
	counts := make([]int, len(pages))
	for i, key := range keys {
		counts[i] = threads[ThreadKey(key)].Comments
	}
	return counts, err
}
