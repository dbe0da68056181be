package review

import (
	"errors"
	"strconv"
	"strings"

	"github.com/gofiber/fiber/v2"

	"postern/intake/page"
	"postern/internal/reader"
	"postern/internal/web"
	"postern/moderation"
	"postern/ui/console"
)

func (r *Review) threads(c *fiber.Ctx) error {
	after, err := strconv.ParseInt(c.Query("after", "0"), 10, 64)
	if err != nil {
		return web.ErrMalformed
	}
	list := struct {
		Threads []moderation.ThreadInfo
		Next    moderation.ThreadKey
		Search  string
		Sites   []string
	}{Search: strings.TrimSpace(c.Query("q")), Sites: r.siteChoices(c)}
	list.Threads, err = r.store.Threads(c.UserContext(), actorOf(c).Sites, reader.New(list.Search), moderation.ThreadKey(after), tableRows+1)
	if err != nil {
		return err
	}
	if len(list.Threads) > tableRows {
		list.Threads, list.Next = list.Threads[:tableRows], list.Threads[tableRows-1].Key
	}
	return r.pages.Render(c, "threads", "Threads", list)
}

// threadPage is the data of templates/thread.html.
type threadPage struct {
	moderation.ThreadInfo
	SeveralSites bool
	To           string                 // the address typed into the form
	Merge        *moderation.ThreadInfo // the thread at that address, awaiting confirmation
}

func (r *Review) threadOf(c *fiber.Ctx) (threadPage, error) {
	key, err := strconv.ParseInt(c.Params("key"), 10, 64)
	if err != nil {
		return threadPage{}, web.ErrNotFound
	}
	thread, err := r.store.FindThread(c.UserContext(), actorOf(c).Sites, moderation.ThreadKey(key))
	return threadPage{ThreadInfo: thread, SeveralSites: r.siteChoices(c) != nil}, err
}

func threadPath(key moderation.ThreadKey) string { return "/threads/" + key.String() }

func (r *Review) thread(c *fiber.Ctx) error {
	thread, err := r.threadOf(c)
	if err != nil {
		return err
	}
	return r.pages.Render(c, "thread", "Thread", thread)
}

func (r *Review) lock(c *fiber.Ctx) error {
	thread, err := r.threadOf(c)
	if err != nil {
		return err
	}
	return r.setLocked(c, thread.Site, thread.Page, field(c, "locked") == "true")
}

// lockPage locks a page by its address, so it needs no comment yet.
func (r *Review) lockPage(c *fiber.Ctx) error {
	site, ok := r.con.SitesOf(c).Lookup(field(c, "site"))
	if !ok {
		return web.ErrNotFound
	}
	canonical, err := page.Parse(field(c, "page"), site.PageKeys)
	if err != nil {
		return r.back(c, console.Failed("Nothing was locked: "+err.Error()+"."))
	}
	return r.setLocked(c, site.Name, canonical, true)
}

func (r *Review) setLocked(c *fiber.Ctx, site string, canonical reader.Text, locked bool) error {
	if err := r.store.SetLocked(c.UserContext(), actorOf(c), site, canonical, locked); err != nil {
		return err
	}
	if locked {
		return r.back(c, console.Done("Locked the thread. It still shows its comments, and takes no new ones."))
	}
	return r.back(c, console.Done("Unlocked the thread."))
}

// move asks first if it would merge two threads, since that cannot be taken back.
func (r *Review) move(c *fiber.Ctx) error {
	thread, err := r.threadOf(c)
	if err != nil {
		return err
	}
	site, ok := r.con.Sites.Lookup(thread.Site)
	if !ok {
		return web.ErrNotFound
	}
	thread.To = field(c, "to")
	refuse := func(reason string) error {
		c.Status(fiber.StatusUnprocessableEntity)
		return r.pages.Render(c, "thread", "Thread", thread, console.Failed("Nothing was moved: "+reason+"."))
	}
	to, err := page.Parse(thread.To, site.PageKeys)
	if err != nil {
		return refuse(err.Error())
	}
	if to.Reveal() == thread.Page.Reveal() {
		return refuse("that address names this same page")
	}
	agreed, _ := strconv.ParseInt(field(c, "merge"), 10, 64) // none at first
	key, err := r.store.Move(c.UserContext(), actorOf(c), site.Name, thread.Page, to, moderation.ThreadKey(agreed))
	if merge, asks := errors.AsType[*moderation.MergeError](err); asks {
		thread.Merge = &merge.Into
		return r.pages.Render(c, "thread", "Thread", thread)
	}
	if err != nil {
		return err
	}
	done := "Moved the thread."
	if key == moderation.ThreadKey(agreed) {
		done = "Merged the threads."
	}
	return r.con.Redirect(c, threadPath(key), console.Done(done+" The old address leads here from now on."))
}
