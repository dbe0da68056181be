// Package overlap finds the passages that a text shares with stored reader text,
// whatever their case, spacing, punctuation or escaping. It answers with ids and
// positions, never with text. The owner's texts are an argument: it must not
// import export.
package overlap

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"time"
	"unicode/utf8"

	"postern/internal/db"
	"postern/moderation"
)

// A passage is passageWords words in a row, as either text spaces them, or
// longPassage letters. A whole comment counts from a little less.
const (
	passageWords = 8
	longPassage  = 52

	wholeWords   = 6
	wholeLetters = 26
	longWhole    = 40
)

// MaxBytes is the most text that one search takes.
const MaxBytes = 1 << 30

// ErrTooLarge is the error for more than MaxBytes.
var ErrTooLarge = fmt.Errorf("more than %d MiB to search; scan the files in several runs", MaxBytes>>20)

// Owner streams the owner's texts, each with the time since when it was the owner's.
type Owner func(ctx context.Context, each func(text string, since time.Time) error) error

// Span is a range of bytes.
type Span struct{ Start, End int }

// Finding is one place where a document repeats one reader text.
type Finding struct {
	Source
	Document int // its place among the documents
	Span
	// Key names the passage, wherever it stands and whoever sent it.
	Key string
}

// Checker searches the reader text of every site.
type Checker struct {
	readers  func(ctx context.Context, each func(record) error) error
	attempts func(ctx context.Context, each func(record) error) error // those of suspected attempts and of flagged posts
	count    func(ctx context.Context) (int64, error)
}

// New returns a Checker of all that moderation and the broker have stored.
func New(d *db.DB, store *moderation.Store) *Checker {
	s := stored{d, store}
	return &Checker{s.each, s.eachAttempt, s.count}
}

// Passages returns the parts of text that repeat a reader and not the owner, in
// order and merged. Unlike Scan, which a deploy waits for, it also finds short
// attempts, and their instructions. It reads every stored text, so call it
// outside a transaction.
func (c *Checker) Passages(ctx context.Context, text string, owner Owner) ([]Span, error) {
	findings, err := c.Scan(ctx, []string{text}, func(ctx context.Context, each func(string, time.Time) error) error {
		return owner(ctx, func(text string, _ time.Time) error { return each(text, time.Time{}) })
	}, nil)
	if err != nil {
		return nil, err
	}
	short, err := c.instructions(ctx, text, owner)
	if err != nil {
		return nil, err
	}
	whole, err := c.wholeAttempts(ctx, text, owner)
	findings = slices.Concat(findings, short, whole)
	slices.SortFunc(findings, func(a, b Finding) int { return a.Start - b.Start })
	var spans []Span
	for _, f := range findings {
		for f.Start > 0 && !utf8.RuneStart(text[f.Start]) {
			f.Start--
		}
		for f.End < len(text) && !utf8.RuneStart(text[f.End]) {
			f.End++
		}
		if last := len(spans) - 1; last >= 0 && f.Start <= spans[last].End {
			spans[last].End = max(spans[last].End, f.End)
		} else {
			spans = append(spans, f.Span)
		}
	}
	return spans, err
}

// Scan returns, by position, what the documents repeat of any reader text, except
// what the owner had before that text arrived. Of a passage that stands in many
// places, it may give only the first eight. It unescapes the documents in their
// slice, and shows its progress on status unless that is nil.
func (c *Checker) Scan(ctx context.Context, documents []string, owner Owner, status io.Writer) ([]Finding, error) {
	x, err := indexDocuments(documents, status)
	if err != nil {
		return nil, err
	}
	hits, err := c.search(ctx, x, status)
	if err != nil {
		return nil, err
	}
	x.tags, x.places = nil, nil
	if hits, err = x.dropOwned(ctx, hits, owner); err != nil {
		return nil, err
	}
	findings := joinRepeats(locate(documents, x.letters, hits))
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Or(a.Document-b.Document, a.Start-b.Start, a.Arrived.Compare(b.Arrived))
	})
	return findings, nil
}

// isPassage reports whether a run that the index shares with l is long enough to count.
func (x *index) isPassage(r run, l letters, field Field) bool {
	words := max(l.wordsIn(r.start, r.start+r.length), x.letters.wordsIn(r.place, r.place+r.length))
	if r.length == len(l) && field != Name && field != Page {
		return r.length >= longWhole || words >= passageWords || words >= wholeWords && r.length >= wholeLetters
	}
	return r.length >= longPassage || words >= passageWords
}
