package moderation

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/jmoiron/sqlx"

	"postern/internal/db"
	"postern/internal/notify"
)

// Source is one system's comments for one site.
type Source struct {
	Site   string
	System string // such as "disqus"
}

// Imported is a comment from another system, cleaned and inspected.
type Imported struct {
	SourceID, SourceParent string // as the source spells them; only their hashes are stored
	At                     time.Time
	State                  State // Approved, Pending or Rejected
	Content
}

// hashOf stands for a source's id in the table imported, whose column mark holds it.
func (s *Store) hashOf(from Source, id string) int64 {
	if id == "" {
		return 0
	}
	return s.names.hash(from.Site, from.System, id)
}

// known is an imported comment as its replies need it. Once it is erased, only its key is left.
type known struct {
	key, root    Key
	thread, home ThreadKey
}

func readImported(ctx context.Context, q db.Querier, hashes []int64) (map[int64]known, error) {
	found := map[int64]known{}
	err := q.Each(ctx, func(rows *sqlx.Rows) error {
		var hash int64
		var k known
		err := rows.Scan(&hash, &k.key, (*int64)(&k.thread), (*int64)(&k.home), &k.root)
		found[hash] = k
		return err
	}, `SELECT mark, imported.seq, coalesce(thread, 0), coalesce(home, 0), coalesce(root, 0)
		FROM imported LEFT JOIN submissions ON submissions.seq = imported.seq WHERE mark = ANY($1)`, hashes)
	return found, err
}

// Present reports for each of the source's ids whether Import would pass over it.
func (s *Store) Present(ctx context.Context, from Source, sourceIDs []string) ([]bool, error) {
	hashes := make([]int64, len(sourceIDs))
	for i, id := range sourceIDs {
		hashes[i] = s.hashOf(from, id)
	}
	found, err := readImported(ctx, s.db, hashes)
	present := make([]bool, len(hashes))
	for i, hash := range hashes {
		_, present[i] = found[hash]
	}
	return present, err
}

// Import stores a batch, best of about a thousand, in one transaction, and returns
// how many comments were new. It passes over each SourceID that it has had before,
// even if that comment was erased since. An approved comment that raises instruction
// or hidden_text waits for review. A reply must come after its parent, in this batch
// or a later one, or it stays at the top level.
func (s *Store) Import(ctx context.Context, actor Actor, from Source, batch []Imported) (added int, err error) {
	if !actor.Sites.has(from.Site) {
		return 0, ErrNotFound
	}
	if slices.ContainsFunc(batch, func(in Imported) bool { return in.SourceID == "" }) {
		return 0, errors.New("an imported comment has no source id")
	}
	err = s.change(ctx, actor, func(c *change) (err error) {
		added, err = c.importBatch(ctx, from, batch)
		return err
	})
	if err != nil {
		return 0, err
	}
	return added, nil
}

func (c *change) importBatch(ctx context.Context, from Source, batch []Imported) (int, error) {
	var hashes []int64
	pages := make([]ThreadInfo, len(batch))
	for i := range batch {
		hashes = append(hashes, c.store.hashOf(from, batch[i].SourceID), c.store.hashOf(from, batch[i].SourceParent))
		pages[i] = ThreadInfo{Site: from.Site, Page: batch[i].Page()}
	}
	stored, err := readImported(ctx, c, hashes)
	if err != nil {
		return 0, err
	}
	threads, err := c.store.threadsAt(ctx, c, pages...)
	if err != nil {
		return 0, err
	}
	var ledger [][]any
	for i := range batch {
		hash, parentHash := hashes[2*i], hashes[2*i+1]
		if _, present := stored[hash]; present {
			continue
		}
		s := c.addImported(&batch[i], threads[i], stored[parentHash])
		stored[hash] = known{s.Key, cmp.Or(s.root, s.Key), s.Thread, s.home}
		ledger = append(ledger, []any{hash, s.Key})
	}
	if len(ledger) == 0 {
		return 0, nil
	}
	c.note("import", from.Site, from.System, strconv.Itoa(len(ledger)))
	_, err = c.Insert(ctx, `INSERT INTO imported (mark, seq) VALUES ...`, ledger)
	return len(ledger), err
}

func (c *change) addImported(in *Imported, thread ThreadInfo, parent known) *Submission {
	s := &Submission{Site: thread.Site, Origin: FromImport, Created: cmp.Or(in.At, c.now), Content: in.Content, Place: placeFor(Pending, in.Signals)}
	c.fileUnder(s, thread)
	if in.State == Rejected || in.State == Approved && !in.Signals.Attempt() {
		s.Place, s.DecidedAt = Place{State: in.State}, c.now
	}
	if parent.thread == s.Thread {
		s.parent, s.root, s.home = parent.key, parent.root, parent.home
	}
	// A comment is ordered by its own date. Dates repeat, so the keys of one second, two
	// thousand million of them, are dealt out by the count of all imports.
	imported := total("", totalImported)
	if second := max(s.Created.Unix(), 1); second < c.now.Unix() {
		s.Key = keyAt(time.Unix(second, 0)) + Key(c.totals.counts[imported]+c.counts[imported])
	}
	c.counts[imported]++
	c.add(s)
	c.altered = append(c.altered, s.Key)
	if s.Lane == Attempts {
		c.alert(notify.Attempt, s)
	}
	return s
}
