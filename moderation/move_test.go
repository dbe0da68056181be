package moderation_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	. "postern/moderation"
	. "postern/moderation/moderationtest"

	"postern/internal/reader"
)

// moveOnto moves a thread, and agrees to any merge.
func moveOnto(f *Fixture, from, to string) {
	f.T.Helper()
	f.Wait(time.Second)
	_, err := f.Move(f.Ctx, Ana, "default", reader.New(from), reader.New(to), f.ThreadAt(to, "").Key)
	f.OK(err)
}

func moves(f *Fixture) []Move {
	f.T.Helper()
	all, err := f.Moves(f.Ctx, nil, 0, 0, 0)
	f.OK(err)
	return all
}

func moveBack(f *Fixture, m Move) int {
	f.T.Helper()
	returned, err := f.MoveBack(f.Ctx, Ana, m.From.Key, m.At)
	f.OK(err)
	return returned
}

func TestMovingAThreadBackFreesTheOtherPage(t *testing.T) {
	Each(t, func(t *testing.T, f *Fixture) {
		f.Publish("a", On("/first"))
		moveOnto(f, "/first", "/a")
		moveOnto(f, "/a", "/b")
		f.Publish("meanwhile", On("/b"))
		f.OK(f.SetLocked(f.Ctx, Ana, "default", reader.New("/b"), true))
		moveOnto(f, "/b", "/a")
		f.Publish("b", On("/b"))
		Equal(t, "threads", fmt.Sprintf("%s|%s|%s", f.Outline("/first"), f.Outline("/a"), f.Outline("/b")), "a meanwhile|a meanwhile|b")
		Equal(t, "the lock went along", f.ThreadAt("/a", "").Locked, true)
		Equal(t, "moves", len(moves(f)), 1)
		Equal(t, "returned", moveBack(f, moves(f)[0]), 1)
		Equal(t, "threads", f.Outline("/first")+"|"+f.Outline("/a"), "a|meanwhile")
	})
}

func TestAMergeIsTakenBackWithWhatCameSince(t *testing.T) {
	Each(t, func(t *testing.T, f *Fixture) {
		a, b := f.Publish("a", On("/a")), f.Publish("b", On("/b"))
		waiting := f.Post("waiting", On("/a"))
		moveOnto(f, "/a", "/b")
		f.Publish("a1", On("/b"), Below(a))
		f.Publish("b1", On("/a"), Below(b))
		f.Publish("c", On("/a"))
		f.Publish("d", On("/b"))
		_, err := f.Reply(f.Ctx, Ana, f.Read(waiting).Seen(), reader.New("staff"))
		f.OK(err)

		merge := moves(f)[0]
		Equal(t, "listed", fmt.Sprintln(merge.From.Page.Reveal(), merge.To.Page.Reveal(), merge.By, merge.Merged), "/a /b ana true\n")
		_, err = f.MoveBack(f.Ctx, Actor{Name: "sam", Sites: Sites{"shop"}}, merge.From.Key, merge.At)
		f.Fails(err, ErrMoved)
		Equal(t, "returned", moveBack(f, merge), 5)
		Equal(t, "threads", f.Outline("/a")+"|"+f.Outline("/b"), "a >a1 waiting >staff c|b >b1 d")

		moveOnto(f, "/a", "/b")
		_, err = f.MoveBack(f.Ctx, Ana, merge.From.Key, merge.At)
		f.Fails(err, ErrMoved)
	})
}

func TestALockGoesBackWithItsThread(t *testing.T) {
	Each(t, func(t *testing.T, f *Fixture) {
		f.Publish("b", On("/b"))
		f.OK(f.SetLocked(f.Ctx, Ana, "default", reader.New("/a"), true))
		moveOnto(f, "/a", "/b")
		f.Fails(f.Try("late", On("/b")), ErrThreadLocked)
		moveBack(f, moves(f)[0])
		f.Fails(f.Try("late", On("/a")), ErrThreadLocked)
		f.OK(f.Try("late", On("/b")))
	})
}

// Whatever is merged and parted, and in whichever order, each comment ends where it was written.
func TestTakingEveryMoveBackRestoresEveryThread(t *testing.T) {
	Each(t, func(t *testing.T, f *Fixture) {
		random, pages := rand.New(rand.NewPCG(5, 6)), []string{"/a", "/b", "/c", "/d", "/e"}
		written := map[string]int{}
		write := func(page string) { f.Publish(page, On(page)); written[page]++ }
		for _, page := range pages {
			write(page)
		}
		for step := 0; step < 80 || len(moves(f)) > 0; step++ {
			switch all, page := moves(f), pages[random.IntN(5)]; {
			case len(all) > 0 && (step >= 80 || random.IntN(4) == 0):
				moveBack(f, all[random.IntN(len(all))])
			case random.IntN(2) == 0:
				write(page)
			default:
				moveOnto(f, page, pages[random.IntN(5)])
			}
			for _, page := range pages {
				shown := slices.DeleteFunc(strings.Fields(f.Outline(page)), func(text string) bool { return text != page })
				Equal(t, "comments of "+page, len(shown), written[page])
			}
		}
		for _, page := range pages {
			Equal(t, page, f.ThreadAt(page, "").Comments, written[page])
		}
	})
}

func TestALockSetAfterAMoveGoesBackToo(t *testing.T) {
	Each(t, func(t *testing.T, f *Fixture) {
		f.Publish("a", On("/a"))
		moveOnto(f, "/a", "/typo")
		f.OK(f.SetLocked(f.Ctx, Ana, "default", reader.New("/typo"), true))
		moveBack(f, moves(f)[0])
		Equal(t, "locked", [2]bool{f.ThreadAt("/a", "").Locked, f.ThreadAt("/typo", "").Locked}, [2]bool{true, false})
	})
}

func TestTakingBackMovesNoLockThatIsNotItsOwn(t *testing.T) {
	Each(t, func(t *testing.T, f *Fixture) {
		lock := func(page string) { f.OK(f.SetLocked(f.Ctx, Ana, "default", reader.New(page), true)) }
		f.Publish("a", On("/a"))
		lock("/x")
		moveOnto(f, "/a", "/b")
		moveOnto(f, "/x", "/b")
		moveBack(f, moves(f)[1])
		moveBack(f, moves(f)[0])

		f.Publish("c", On("/c"))
		moveOnto(f, "/c", "/d")
		f.Post("waiting", On("/d"))
		lock("/d")
		moveBack(f, moves(f)[0])
		for page, want := range map[string]bool{"/a": false, "/b": false, "/x": true, "/c": true, "/d": true} {
			Equal(t, page+" is locked", f.ThreadAt(page, "").Locked, want)
		}
	})
}
