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
	"postern/internal/reader"
	"postern/moderation/detect"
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

	Page, Name, Text                     reader.Text // canonical and cleaned: valid UTF-8 without NUL
	OriginalPage, OriginalName, Original reader.Text

	Signals detect.Signals
	Links   int
}

func (s *Store) markOf(from Source, id string) int64 {
	if id == "" {
		return 0
	}
	return s.names.hash(from.Site, from.System, id)
}

// known is an imported comment as its replies need it. Once it is erased, only seq is left.
type known struct {
	seq int64
	parent
}

func readImported(ctx context.Context, q db.Querier, marks []int64) (map[int64]known, error) {
	found := map[int64]known{}
	err := q.Each(ctx, func(rows *sqlx.Rows) error {
		var mark int64
		var k known
		err := rows.Scan(&mark, &k.seq, (*int64)(&k.thread), &k.root)
		found[mark] = k
		return err
	}, `SELECT mark, imported.seq, coalesce(thread, 0), coalesce(root, 0)
		FROM imported LEFT JOIN submissions ON submissions.seq = imported.seq WHERE mark = ANY($1)`, marks)
	return found, err
}

// Present reports for each of the source's ids whether Import would pass over it.
func (s *Store) Present(ctx context.Context, from Source, sourceIDs []string) ([]bool, error) {
	marks := make([]int64, len(sourceIDs))
	for i, id := range sourceIDs {
		marks[i] = s.markOf(from, id)
	}
	found, err := readImported(ctx, s.db, marks)
	present := make([]bool, len(marks))
	for i, mark := range marks {
		_, present[i] = found[mark]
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

const insertImported = `
	INSERT INTO submissions (seq, site, shelf, thread, signals, parent, root, origin, detector, links, created_at, imported_at, decided_at,
		sha256, page, name, text, original_page, original_name, original)
	VALUES ...`

func (c *change) importBatch(ctx context.Context, from Source, batch []Imported) (int, error) {
	s := c.store
	var marks, keys []int64
	for i := range batch {
		marks = append(marks, s.markOf(from, batch[i].SourceID), s.markOf(from, batch[i].SourceParent))
		keys = append(keys, int64(s.KeyOf(from.Site, batch[i].Page)))
	}
	stored, err := readImported(ctx, c, marks)
	if err != nil {
		return 0, err
	}
	threads, err := resolveThreads(ctx, c, keys)
	if err != nil {
		return 0, err
	}
	totals, err := readTotals(ctx, c)
	if err != nil {
		return 0, err
	}

	var rows, ledger [][]any
	for i := range batch {
		in, mark, parentMark := &batch[i], marks[2*i], marks[2*i+1]
		if _, present := stored[mark]; present {
			continue
		}
		e := entry{
			seq:  importedSeq(in.At, c.now, totals[total("", totalImported)]+len(rows)),
			site: from.Site, shelf: in.shelf(), thread: ThreadKey(keys[i]), page: in.Page,
		}
		if t, known := threads[e.thread]; known {
			e.thread, e.page = t.Key, t.Page
		}
		var parentSeq int64
		root := e.seq
		if p := stored[parentMark]; p.thread == e.thread {
			parentSeq, root = p.seq, p.root
		}
		var decided db.Time
		if !e.shelf.pending() {
			decided = db.At(c.now)
			c.counts[total(e.site, totalLessons)]++
		}
		if e.shelf == shelfAttempts {
			c.events = append(c.events, notify.Event{At: c.now, Kind: notify.Attempt, Site: e.site, Signals: uint32(in.Signals)})
		}
		c.count(&e, +1)
		stored[mark] = known{e.seq, parent{e.thread, root}}
		ledger = append(ledger, []any{mark, e.seq})
		rows = append(rows, []any{
			e.seq, e.site, int64(e.shelf), int64(e.thread), int64(in.Signals), parentSeq, root, string(FromImport), int64(detect.Version), int64(in.Links),
			int64(cmp.Or(db.At(in.At), db.At(c.now))), int64(db.At(c.now)), int64(decided),
			digest(in.Text), e.page.Reveal(), in.Name.Reveal(), in.Text.Reveal(),
			storedOriginal(orCleaned(in.OriginalPage, in.Page), e.page), storedOriginal(in.OriginalName, in.Name), storedOriginal(in.Original, in.Text),
		})
	}
	if len(rows) == 0 {
		return 0, nil
	}
	c.counts[total("", totalImported)] += len(rows)
	c.note("import", from.Site, from.System, strconv.Itoa(len(rows)))
	if _, err := c.Insert(ctx, insertImported, rows); err != nil {
		return 0, err
	}
	_, err = c.Insert(ctx, `INSERT INTO imported (mark, seq) VALUES ...`, ledger)
	return len(rows), err
}

func (in *Imported) shelf() shelf {
	if in.State == Rejected || in.State == Approved && !in.Signals.Attempt() {
		return shelfFor(in.State, in.Signals)
	}
	return shelfFor(Pending, in.Signals)
}

// importedSeq orders a comment by its own date. Dates repeat, so the keys of one
// second, two thousand million of them, are dealt out by the count of all imports.
func importedSeq(at, now time.Time, ordinal int) int64 {
	if at.IsZero() || at.After(now) {
		at = now
	}
	return seqAt(time.Unix(max(at.Unix(), 1), 0)) + int64(ordinal)
}
