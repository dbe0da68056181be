package overlap

import (
	"context"
	"strings"
	"time"

	"postern/internal/db"
	"postern/internal/reader"
	"postern/moderation"
	"postern/moderation/broker"
	"postern/moderation/detect"
)

// Field says which of a source's texts a passage is from.
type Field string

// The fields. Each covers the cleaned value and the bytes as sent. Any other field
// of a submission goes by its own name.
const (
	Comment   Field = "comment"
	Name      Field = "name"
	Page      Field = "page"
	Hidden    Field = "hidden"    // decoded from invisible characters
	Assistant Field = "assistant" // written or fetched under a grant
)

// Source is one stored reader text.
type Source struct {
	ID      string // of the submission, or for Assistant of the grant
	Field   Field
	Arrived time.Time
}

// record is a source with its text, which is as sent if original is set.
type record struct {
	Source
	text     reader.Text
	original bool
	// confirmed names the one of its texts that a moderator's flag stands for, if any.
	confirmed Field
}

// eachText yields all the ways in which the record may have been copied.
func (r record) eachText(yield func(Field, string)) {
	text := r.text.Reveal()
	if r.original {
		for _, hidden := range detect.Decode(text) {
			yield(Hidden, hidden.Decoded)
		}
	}
	if _, address, absolute := strings.Cut(text, "://"); absolute && r.Field == Page {
		// The owner's host and the owner's path must not add up to a passage.
		host, path, _ := strings.Cut(address, "/")
		yield(Page, host)
		text = path
	}
	yield(r.Field, text)
}

type stored struct {
	db    *db.DB
	store *moderation.Store
}

func (s stored) eachSubmission(ctx context.Context, filter moderation.Filter, each func(record) error) error {
	return s.store.Walk(ctx, nil, filter, 0, func(subs []moderation.Submission) error {
		for i := range subs {
			for _, r := range recordsOf(&subs[i]) {
				if err := each(r); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

func (s stored) eachAttempt(ctx context.Context, each func(record) error) error {
	if err := s.eachSubmission(ctx, moderation.Filter{Signal: detect.Instruction | detect.HiddenText}, each); err != nil {
		return err
	}
	return s.eachSubmission(ctx, moderation.Filter{State: moderation.Flagged}, each)
}

func (s stored) each(ctx context.Context, each func(record) error) error {
	if err := s.eachSubmission(ctx, moderation.Filter{}, each); err != nil {
		return err
	}
	return broker.EachText(ctx, s.db, func(grant, _ string, at time.Time, texts ...reader.Text) error {
		for _, text := range texts {
			if err := each(record{Source{grant, Assistant, at}, text, true, ""}); err != nil {
				return err
			}
		}
		return nil
	})
}

// recordsOf returns every field as it is shown, and as it was sent where that differs.
func recordsOf(s *moderation.Submission) (records []record) {
	from := func(f moderation.Field) Source {
		if f.Name == moderation.FieldText {
			return Source{string(s.ID), Comment, s.Arrived}
		}
		return Source{string(s.ID), Field(f.Name), s.Arrived}
	}
	confirmed := confirmedIn(s)
	for _, f := range s.Fields {
		records = append(records, record{from(f), f.Value, f.Name == moderation.FieldPage, confirmed}) // an address is not cleaned
	}
	for _, f := range s.Original {
		if f.Value.Reveal() != s.Fields.Get(f.Name).Reveal() {
			records = append(records, record{from(f), f.Value, true, confirmed})
		}
	}
	return records
}

// confirmedIn returns what a moderator's flag stands for. Where a detector found an attempt,
// that is not the comment as a whole: its visible words may be an innocent cover.
func confirmedIn(s *moderation.Submission) Field {
	switch {
	case s.State != moderation.Flagged:
		return ""
	case s.Signals.Attempt():
		return Hidden
	}
	return Comment
}

// count returns about how many records each yields.
func (s stored) count(ctx context.Context) (n int64, err error) {
	err = s.db.Get(ctx, &n, `SELECT count(*) FROM submissions`)
	return 4 * n, err
}
