package review

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/gofiber/fiber/v2"

	"postern/intake/page"
	"postern/internal/db"
	"postern/internal/web"
	"postern/moderation"
	"postern/ui/console"
)

// moveList is the data of the template "moves".
type moveList struct {
	Moves        []moderation.Move
	Next         moderation.ThreadKey
	SeveralSites bool
	Tab          string
}

// movesTo lists the addresses that lead to a thread, or to any if it is 0.
func (r *Review) movesTo(c *fiber.Ctx, to moderation.ThreadKey) (list moveList, err error) {
	after, err := parseThread(c.Query("after", "0"))
	if err != nil {
		return list, web.ErrMalformed
	}
	list = moveList{SeveralSites: r.siteChoices(c) != nil, Tab: "moves"}
	if list.Moves, err = r.store.Moves(c.UserContext(), actorOf(c).Sites, to, after, tableRows+1); len(list.Moves) > tableRows {
		list.Moves, list.Next = list.Moves[:tableRows], list.Moves[tableRows-1].From.Key
	}
	return list, err
}

func (r *Review) moves(c *fiber.Ctx) error {
	list, err := r.movesTo(c, 0)
	if err != nil {
		return err
	}
	return r.pages.Render(c, "moves", "Thread moves", list)
}

// move asks first if it would merge two threads.
func (r *Review) move(c *fiber.Ctx, thread threadPage) error {
	site, ok := r.con.Sites.Lookup(thread.Site)
	if !ok {
		return web.ErrNotFound
	}
	thread.To = field(c, "to")
	refuse := func(reason string) error {
		c.Status(fiber.StatusUnprocessableEntity)
		return r.pages.Render(c, "thread", "Thread", thread, console.Failed("Nothing was moved: "+reason+"."))
	}
	to, err := page.Typed(thread.To, site, r.con.Sites)
	if err != nil {
		return refuse(err.Error())
	}
	if to.Reveal() == thread.Page.Reveal() {
		return refuse("that address names this same page")
	}
	agreed, _ := parseThread(field(c, "merge")) // none at first
	key, err := r.store.Move(c.UserContext(), actorOf(c), site.Name, thread.Page, to, agreed)
	if merge, asks := errors.AsType[*moderation.MergeError](err); asks {
		thread.Merge = &merge.Into
		return r.pages.Render(c, "thread", "Thread", thread)
	}
	if err != nil {
		return err
	}
	done := "Moved the thread to"
	if key == agreed {
		done = "Merged the thread with that of"
	}
	return r.con.Redirect(c, threadPath(key), doneTo(done))
}

// nameOfMove is a form's name for a move as it was shown.
func nameOfMove(m moderation.Move) string { return fmt.Sprintf("%d.%d", m.From.Key, m.At) }

func (r *Review) moveBack(c *fiber.Ctx, move string) error {
	key, stamp, _ := strings.Cut(move, ".")
	from, keyErr := parseThread(key)
	at, atErr := strconv.ParseInt(stamp, 10, 64)
	if keyErr != nil || atErr != nil {
		return web.ErrMalformed
	}
	returned, err := r.store.MoveBack(c.UserContext(), actorOf(c), from, db.Time(at))
	if errors.Is(err, moderation.ErrMoved) {
		return r.back(c, console.Warning("Nothing was changed: "+err.Error()+"."))
	}
	if err != nil {
		return err
	}
	done := console.Done("Took the move back, and " + console.Plural(returned, "post") + " returned to the old page.")
	if strings.HasPrefix(field(c, "back"), "/threads/") { // the thread that was shown may be gone
		return r.con.Redirect(c, threadPath(from), done)
	}
	return r.back(c, done)
}
