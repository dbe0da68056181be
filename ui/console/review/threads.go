package review

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/gofiber/fiber/v2"

	"postern/intake/page"
	"postern/internal/reader"
	"postern/internal/web"
	"postern/moderation"
	"postern/ui/console"
)

// threadList is the data of templates/threads.html.
type threadList struct {
	Threads []moderation.ThreadInfo
	Next    moderation.ThreadKey
	Sites   []string

	Search, ReadAs string
	Page, Site     string // as typed into the form that locks a page
}

func (r *Review) threads(c *fiber.Ctx) error { return r.showThreads(c) }

func (r *Review) showThreads(c *fiber.Ctx, notices ...console.Notice) error {
	after, err := parseThread(c.Query("after", "0"))
	if err != nil {
		return web.ErrMalformed
	}
	list := threadList{Search: strings.TrimSpace(c.Query("q")), Sites: r.siteChoices(c), Page: field(c, "page"), Site: field(c, "site")}
	search, exact, err := r.readSearch(c, list.Search)
	if err != nil {
		return err
	}
	if list.Threads, err = r.store.Threads(c.UserContext(), actorOf(c).Sites, search, after, tableRows+1); err != nil {
		return err
	}
	if len(list.Threads) > tableRows {
		list.Threads, list.Next = list.Threads[:tableRows], list.Threads[tableRows-1].Key
	}
	list.Threads = slices.DeleteFunc(list.Threads, func(t moderation.ThreadInfo) bool {
		return slices.ContainsFunc(exact, func(e moderation.ThreadInfo) bool { return e.Key == t.Key })
	})
	if after == 0 {
		list.Threads = append(exact, list.Threads...)
	}
	if strings.ContainsAny(list.Search, "/.?") {
		list.ReadAs = address(search)
	}
	return r.pages.Render(c, "threads", "Threads", list, notices...)
}

// readSearch takes a search for an address if it can be one, and also returns the threads
// that this address leads to, which may have no published comment yet.
func (r *Review) readSearch(c *fiber.Ctx, typed string) (search reader.Text, exact []moderation.ThreadInfo, err error) {
	search = reader.New(typed)
	for _, site := range r.con.SitesOf(c) {
		canonical, err := page.Typed(typed, site, r.con.Sites)
		if err != nil {
			continue
		}
		search = canonical
		thread, err := r.store.FindThread(c.UserContext(), actorOf(c).Sites, r.store.KeyOf(site.Name, canonical))
		if err == nil {
			exact = append(exact, thread)
		} else if !errors.Is(err, moderation.ErrNotFound) {
			return search, nil, err
		}
	}
	return search, exact, nil
}

// threadPage is the data of templates/thread.html.
type threadPage struct {
	moderation.ThreadInfo
	moveList
	To    string                 // the address typed into the form
	Merge *moderation.ThreadInfo // the thread at that address, awaiting confirmation
}

func parseThread(key string) (moderation.ThreadKey, error) {
	n, err := strconv.ParseInt(key, 10, 64)
	return moderation.ThreadKey(n), err
}

func threadPath(key moderation.ThreadKey) string { return "/threads/" + key.String() }

// onThread runs a handler for the thread in the path. If that address has come to lead to
// another page's thread, it changes nothing and shows that one.
func (r *Review) onThread(handle func(*fiber.Ctx, threadPage) error) fiber.Handler {
	return func(c *fiber.Ctx) error {
		key, err := parseThread(c.Params("key"))
		if err != nil {
			return web.ErrNotFound
		}
		var thread threadPage
		if thread.ThreadInfo, err = r.store.FindThread(c.UserContext(), actorOf(c).Sites, key); err != nil {
			return err
		}
		if thread.Key != key && c.Method() == fiber.MethodPost {
			return r.con.Redirect(c, threadPath(thread.Key), console.Warning("Nothing was changed: the thread has been moved here meanwhile."))
		}
		if thread.moveList, err = r.movesTo(c, thread.Key); err != nil {
			return err
		}
		return handle(c, thread)
	}
}

func (r *Review) thread(c *fiber.Ctx, thread threadPage) error {
	return r.pages.Render(c, "thread", "Thread", thread)
}

func (r *Review) lock(c *fiber.Ctx, thread threadPage) error {
	locked := field(c, "locked") == "true"
	if err := r.store.SetLocked(c.UserContext(), actorOf(c), thread.Site, thread.Page, locked); err != nil {
		return err
	}
	if locked {
		return r.back(c, console.Done("Locked the thread. It still shows its comments, and takes no new ones."))
	}
	return r.back(c, console.Done("Unlocked the thread."))
}

// lockPage locks a page by its address, so it needs no comment yet.
func (r *Review) lockPage(c *fiber.Ctx) error {
	site, ok := r.con.SitesOf(c).Lookup(field(c, "site"))
	if !ok {
		return web.ErrNotFound
	}
	canonical, err := page.Typed(field(c, "page"), site, r.con.Sites)
	if err != nil {
		c.Status(fiber.StatusUnprocessableEntity)
		return r.showThreads(c, console.Failed("Nothing was locked: "+err.Error()+"."))
	}
	if err := r.store.SetLocked(c.UserContext(), actorOf(c), site.Name, canonical, true); err != nil {
		return err
	}
	return r.con.Redirect(c, threadPath(r.store.KeyOf(site.Name, canonical)), doneTo("Locked the thread of"))
}

// doneTo is a notice that the thread's page completes with its address, which is reader text.
func doneTo(text string) console.Notice {
	notice := console.Done(text)
	notice.NamesPage = true
	return notice
}
