package moderation

import (
	"fmt"
	"testing"
	"time"

	"postern/internal/reader"
	"postern/moderation/detect"
)

var oldBlog = Source{"default", "wordpress"}

func comment(id, parent string, minute int) Imported {
	return Imported{
		SourceID: id, SourceParent: parent, At: time.Date(2012, 5, 6, 7, minute, 0, 0, time.UTC),
		State: Approved, Page: reader.New("/p"), Text: reader.New(id),
	}
}

func (f *fixture) importAll(batch ...Imported) int {
	f.t.Helper()
	added, err := f.Import(f.ctx, ana, oldBlog, batch)
	f.ok(err)
	return added
}

func TestImportKeepsDatesAndStatesAndAddsNothingTwice(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		f.publish("today")
		attempt, junk, ancient, future := comment("attempt", "", 0), comment("junk", "", 0), comment("ancient", "", 0), comment("future", "", 0)
		attempt.Signals, junk.State = detect.Instruction, Rejected
		ancient.At, future.At = time.Date(1900, 1, 1, 0, 0, 0, 0, time.UTC), time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)
		batch := []Imported{comment("c", "", 2), comment("a", "", 1), comment("b", "", 1), comment("a", "", 1), attempt, junk, ancient}
		equal(t, "added", f.importAll(batch...), 6)
		f.wait(time.Minute)
		f.importAll(future)
		equal(t, "thread", f.outline("/p"), "ancient a b c today future")
		equal(t, "tally", f.tally(), Tally{Attempts: 1, Approved: 6, Rejected: 1})
		a := f.get(f.thread("/p", "").Items[1].ID)
		equal(t, "date", a.Created, batch[1].At)

		_, err := f.Erase(f.ctx, ana, a.ID)
		f.ok(err)
		equal(t, "added again", f.importAll(batch...), 0)
		present, err := f.Present(f.ctx, oldBlog, []string{"a", "new"})
		f.ok(err)
		equal(t, "present", fmt.Sprint(present), "[true false]")
		added, err := f.Import(f.ctx, ana, Source{"shop", "wordpress"}, batch[:1])
		f.ok(err)
		equal(t, "added to another site", added, 1)
	})
}

func TestImportKeepsReplies(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		stray, junk := comment("stray", "a", 9), comment("junk", "", 6)
		stray.Page, junk.State = reader.New("/other"), Rejected
		f.importAll(comment("a", "", 2), comment("a1", "a", 1), junk, stray)
		f.importAll(comment("a11", "a1", 3), comment("orphan", "missing", 5), comment("answer", "junk", 7), comment("self", "self", 8))
		equal(t, "thread", f.outline("/p"), "a >a1 >>a11 orphan ? >answer self")
		equal(t, "other thread", f.outline("/other"), "stray")
		f.ok(f.EachText(f.ctx, nil, func(texts *Texts) error {
			equal(t, "years", [2]int{texts.Created.Year(), texts.Arrived.Year()}, [2]int{2012, 2030})
			return nil
		}))
	})
}

func TestNewPostsAreIndexedDuringAnImport(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		var batch []Imported
		for i := range 3 * burstRows {
			batch = append(batch, comment(fmt.Sprint(i), "", 0))
		}
		f.importAll(batch...)
		f.post("today")
		f.ok(f.KeepUp(f.ctx))
		equal(t, "indexed", f.number(`SELECT count(*) FROM submissions WHERE indexed`), burstRows)
		equal(t, "new posts indexed", f.number(`SELECT count(*) FROM submissions WHERE indexed AND origin = 'form'`), 1)
	})
}
