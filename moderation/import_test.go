package moderation_test

import (
	"fmt"
	"testing"
	"time"

	. "postern/moderation"
	. "postern/moderation/moderationtest"

	"postern/moderation/detect"
)

var oldBlog = Source{Site: "default", System: "wordpress"}

func comment(id, parent string, minute int) Imported {
	return Imported{
		SourceID: id, SourceParent: parent, At: time.Date(2012, 5, 6, 7, minute, 0, 0, time.UTC),
		State: Approved, Content: NewPost(id).Content,
	}
}

func importAll(f *Fixture, batch ...Imported) int {
	f.T.Helper()
	added, err := f.Import(f.Ctx, Ana, oldBlog, batch)
	f.OK(err)
	return added
}

func TestImportKeepsDatesAndStatesAndAddsNothingTwice(t *testing.T) {
	Each(t, func(t *testing.T, f *Fixture) {
		f.Publish("today")
		attempt, junk, ancient, future := comment("attempt", "", 0), comment("junk", "", 0), comment("ancient", "", 0), comment("future", "", 0)
		attempt.Signals, junk.State = detect.Instruction, Rejected
		ancient.At, future.At = time.Date(1900, 1, 1, 0, 0, 0, 0, time.UTC), time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)
		batch := []Imported{comment("c", "", 2), comment("a", "", 1), comment("b", "", 1), comment("a", "", 1), attempt, junk, ancient}
		Equal(t, "added", importAll(f, batch...), 6)
		f.Wait(time.Minute)
		importAll(f, future)
		Equal(t, "thread", f.Outline("/p"), "ancient a b c today future")
		Equal(t, "tally", f.Count(), Tally{Attempts: 1, Approved: 6, Rejected: 1})
		a := f.Read(f.ThreadAt("/p", "").Items[1].ID)
		Equal(t, "date", a.Created, batch[1].At)

		_, err := f.Erase(f.Ctx, Ana, a.ID)
		f.OK(err)
		Equal(t, "added again", importAll(f, batch...), 0)
		present, err := f.Present(f.Ctx, oldBlog, []string{"a", "new"})
		f.OK(err)
		Equal(t, "present", fmt.Sprint(present), "[true false]")
		added, err := f.Import(f.Ctx, Ana, Source{Site: "shop", System: "wordpress"}, batch[:1])
		f.OK(err)
		Equal(t, "added to another site", added, 1)
	})
}

func TestImportKeepsReplies(t *testing.T) {
	Each(t, func(t *testing.T, f *Fixture) {
		stray, junk := comment("stray", "a", 9), comment("junk", "", 6)
		stray.Content, junk.State = NewPost("stray", On("/other")).Content, Rejected
		importAll(f, comment("a", "", 2), comment("a1", "a", 1), junk, stray)
		importAll(f, comment("a11", "a1", 3), comment("orphan", "missing", 5), comment("answer", "junk", 7), comment("self", "self", 8))
		Equal(t, "thread", f.Outline("/p"), "a >a1 >>a11 orphan ? >answer self")
		Equal(t, "other thread", f.Outline("/other"), "stray")
		for _, item := range f.Listed(Filter{}) {
			Equal(t, "years", [2]int{item.Created.Year(), item.Arrived.Year()}, [2]int{2012, 2030})
		}
	})
}
