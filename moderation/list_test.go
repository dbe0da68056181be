package moderation_test

import (
	"fmt"
	"testing"

	. "postern/moderation"
	"postern/moderation/detect"
	. "postern/moderation/moderationtest"
)

func TestWalkGoesByAge(t *testing.T) {
	Each(t, func(t *testing.T, f *Fixture) {
		walk := func(state State, after ID) (ids []ID) {
			f.OK(f.Walk(f.Ctx, nil, Filter{State: state}, f.KeyOfID(after), func(subs []Submission) error {
				for _, s := range subs {
					ids = append(ids, s.ID)
				}
				return nil
			}))
			return ids
		}
		Equal(t, "empty store", len(walk(Pending, "")), 0)
		a, b, c := f.Post("a"), f.Publish("b"), f.Post("c", Raising(detect.Instruction), At("shop"))
		rest := f.PostAll(Prose(Seeded(), 400))
		Equal(t, "pending", fmt.Sprint(walk(Pending, "")), fmt.Sprint(append([]ID{a, c}, rest...)))
		Equal(t, "all after the first", fmt.Sprint(walk("", a)), fmt.Sprint(append([]ID{b, c}, rest...)))
	})
}

func TestASiteThatLeftTheSettingsIsStillListed(t *testing.T) {
	Each(t, func(t *testing.T, f *Fixture) {
		f.Post("hello", At("shop"))
		later := New(t, f.DB, func(o *Options) { o.Sites = []string{"default"} })
		Equal(t, "listed", len(later.Listed(Filter{State: Pending})), 1)
		for _, site := range []string{"nowhere", "\x00", "\xff"} {
			Equal(t, "listed for an unknown site", len(later.Listed(Filter{Site: site, Sender: 1})), 0)
		}
	})
}

func TestAnItemHasItsSendersRecord(t *testing.T) {
	Each(t, func(t *testing.T, f *Fixture) {
		f.Publish("good", From(1))
		f.Give(Rejected, f.Post("bad", From(1)))
		f.Post("new", From(1))
		f.Post("elsewhere", From(1), At("shop"))
		f.Post("crowd", From(2), Shared)
		want := []Tally{{Ordinary: 1, Approved: 1, Rejected: 1}, {Ordinary: 1}, {}}
		for i, item := range f.Listed(Filter{State: Pending}) {
			Equal(t, "record", item.Sender.Tally, want[i])
		}
	})
}
