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

// The fields. Each covers the cleaned value and the bytes as sent.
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

func (s stored) each(ctx context.Context, each func(record) error) error {
	err := s.store.EachText(ctx, nil, func(t *moderation.Texts) error {
		from := func(field Field) Source { return Source{string(t.ID), field, t.Arrived} }
		for _, r := range [...]record{
			{from(Comment), t.Text, false}, {from(Comment), t.Original, true},
			{from(Name), t.Name, false}, {from(Name), t.OriginalName, true},
			{from(Page), t.Page, true}, {from(Page), t.OriginalPage, true},
		} {
			if err := each(r); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return broker.EachText(ctx, s.db, func(grant, _ string, at time.Time, texts ...reader.Text) error {
		for _, text := range texts {
			if err := each(record{Source{grant, Assistant, at}, text, true}); err != nil {
				return err
			}
		}
		return nil
	})
}

// count returns about how many records each yields.
func (s stored) count(ctx context.Context) (n int64, err error) {
	err = s.db.Get(ctx, &n, `SELECT count(*) FROM submissions`)
	return 6 * n, err
}
