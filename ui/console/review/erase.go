package review

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/gofiber/fiber/v2"

	"postern/internal/web"
	"postern/moderation"
	"postern/moderation/broker"
	"postern/moderation/erasure"
	"postern/ui/console"
)

// ErasedAtOnce is the Limit for the console's eraser. A form with that many posts, and
// half as many replies, fits into web.MaxBody.
const ErasedAtOnce = 1000

// erasing serves the preview of an erasure, and carries it out.
type erasing struct {
	*Review
	eraser    *erasure.Eraser
	passwords console.Passwords
}

// MountErasure adds the admins' way to erase and to purge.
func (r *Review) MountErasure(eraser *erasure.Eraser, passwords console.Passwords) {
	e := erasing{r, eraser, passwords}
	r.con.Add(console.Section{Routes: []console.Route{
		{Method: fiber.MethodGet, Path: "/erase", Access: console.Admin, Handle: explained(e.previewNamed)},
		{Method: fiber.MethodPost, Path: "/erase", Access: console.Admin, Handle: explained(e.previewSelection)},
		{Method: fiber.MethodPost, Path: "/erase/confirm", Access: console.Admin, Handle: explained(e.confirm)},
	}})
}

// eraseRequest is what an admin asked to erase. A link's query holds it, and then the preview's form.
type eraseRequest struct {
	Posts         []moderation.ID
	Sender, After moderation.ID // any post of the sender's, and where this part of their list starts
	Purge         string
	Back          string
}

func readEraseRequest(args arguments) eraseRequest {
	one := func(name string) string { return string(args.Peek(name)) }
	return eraseRequest{
		Posts: valuesOf[moderation.ID](args, "post"), Sender: moderation.ID(one("sender")), After: moderation.ID(one("after")),
		Purge: one("purge"), Back: console.ReturnPath(one("back")),
	}
}

// arguments are a request's query, or its form.
type arguments interface {
	Peek(name string) []byte
	PeekMulti(name string) [][]byte
}

func valuesOf[T ~string](args arguments, name string) (values []T) {
	for _, value := range args.PeekMulti(name) {
		values = append(values, T(value))
	}
	return values
}

func (e erasing) preview(ctx context.Context, asked eraseRequest) (*erasure.Preview, error) {
	switch {
	case asked.Purge != "":
		return e.eraser.Purge(ctx, asked.Purge)
	case asked.Sender != "":
		named, err := e.store.Get(ctx, nil, asked.Sender)
		if err != nil {
			return nil, err
		}
		preview, err := e.eraser.Senders(ctx, []moderation.Submission{named}, asked.After)
		if err != nil {
			return nil, err
		}
		preview.KeepBlocksOfSeveralNames()
		return preview, nil
	}
	moment, err := e.eraser.Moment(ctx)
	if err != nil {
		return nil, err
	}
	return e.eraser.Posts(ctx, moment, asked.Posts)
}

func (e erasing) previewNamed(c *fiber.Ctx) error {
	asked := readEraseRequest(c.Request().URI().QueryArgs())
	preview, err := e.preview(c.UserContext(), asked)
	if _, ambiguous := errors.AsType[*broker.AmbiguousError](err); ambiguous {
		return e.con.Redirect(c, "/assistant/trace?hash="+url.QueryEscape(asked.Purge))
	}
	if errors.Is(err, moderation.ErrNotFound) || errors.Is(err, broker.ErrUntraced) {
		return e.showGone(c, asked)
	}
	if err != nil {
		return err
	}
	if len(preview.Posts) == 0 && !preview.Purge() {
		return e.showGone(c, asked)
	}
	return e.showPreview(c, asked, preview)
}

// showGone answers for a preview whose posts are gone, as they are when Back is pressed after erasing.
func (e erasing) showGone(c *fiber.Ctx, asked eraseRequest) error {
	c.Status(http.StatusNotFound)
	return e.pages.Render(c, "erase-gone", "Those posts are gone", asked)
}

func (e erasing) previewSelection(c *fiber.Ctx) error {
	moment, err := e.eraser.Moment(c.UserContext())
	if err != nil {
		return err
	}
	chosen, left, err := e.selected(c, ErasedAtOnce+1)
	if err != nil {
		return err
	}
	var notices []console.Notice
	if n := len(left.Stale); n > 0 {
		notices = append(notices, console.Warning("Left out "+console.Plural(n, "selected post")+": "+e.tooLate(c, left.Stale)))
	}
	if left.Skipped > 0 {
		notices = append(notices, console.Warning("Left out "+console.Plural(left.Skipped, "selected post")+" that went after the list was shown."))
	}
	if len(chosen) == 0 {
		return e.back(c, append(notices, console.Warning("Nothing is selected, so nothing was erased."))...)
	}
	asked := eraseRequest{Back: console.ReturnPath(field(c, "back"))}
	for _, sub := range chosen {
		asked.Posts = append(asked.Posts, sub.ID)
	}
	preview, err := e.eraser.Posts(c.UserContext(), moment, asked.Posts)
	if err != nil {
		return err
	}
	return e.showPreview(c, asked, preview, notices...)
}

func readOrder(form arguments, asked eraseRequest) (erasure.Order, error) {
	order := erasure.Order{Posts: asked.Posts, Purge: asked.Purge, KeptGrants: valuesOf[string](form, "keep")}
	if order.Moment.UnmarshalText(form.Peek("moment")) != nil {
		return order, web.ErrMalformed
	}
	for _, block := range valuesOf[string](form, "block") {
		key, site, _ := strings.Cut(block, ".")
		sender, err := parseSender(key)
		if err != nil {
			return order, web.ErrMalformed
		}
		order.Blocks = append(order.Blocks, moderation.Block{Site: site, Fingerprint: sender})
	}
	return order, nil
}

func (e erasing) confirm(c *fiber.Ctx) error {
	asked := readEraseRequest(c.Request().PostArgs())
	order, err := readOrder(c.Request().PostArgs(), asked)
	if err != nil {
		return err
	}
	if order.Purge != "" { // an agent that drives the browser does not have the password
		err := e.passwords.Confirm(c.UserContext(), console.UserOf(c), field(c, "password"))
		if problem, refused := errors.AsType[*web.Problem](err); refused {
			problem.Head(c)
			return e.previewAgain(c, asked, order, console.Failed(problem.Detail))
		}
		if err != nil {
			return err
		}
	}
	result, err := e.eraser.Erase(c.UserContext(), actorOf(c), order)
	notices := []console.Notice{erasedNotice(result)}
	switch {
	case errors.Is(err, erasure.ErrReachesMore):
		c.Status(http.StatusConflict)
		return e.previewAgain(c, asked, order, console.Warning(capital(err.Error())+". Look at the list again."))
	case errors.Is(err, moderation.ErrTraces):
		e.con.Log.Error("an erasure is unfinished", "error", err)
		notices = append(notices, console.Warning(capital(moderation.ErrTraces.Error())+"."))
	case err != nil && len(result.IDs) == 0:
		return err
	case err != nil:
		e.con.Log.Error("an erasure stopped midway", "error", err)
		return e.con.RedirectRefused(c, asked.Back, console.Failed("The store failed after "+console.Plural(len(result.IDs), "post")+" had been erased. The rest is still there; try again."))
	}
	if n := len(result.Changed); n > 0 {
		notices = append(notices, console.Warning("Did not erase "+console.Plural(n, "post")+" that changed after the preview: "+e.tooLate(c, result.Changed)))
	}
	return e.con.Redirect(c, e.after(c, asked), notices...)
}

// previewAgain shows the list as it is now, with the admin's ticks on what is still as they saw it.
func (e erasing) previewAgain(c *fiber.Ctx, asked eraseRequest, order erasure.Order, why console.Notice) error {
	preview, err := e.preview(c.UserContext(), asked)
	if err != nil {
		return err
	}
	preview.Tick(order)
	notices := []console.Notice{why}
	if changed := preview.UntickChanged(order.Moment); len(changed) > 0 {
		notices = append(notices, console.Warning("Unticked "+console.Plural(len(changed), "post")+" that changed after the preview: "+e.tooLate(c, changed)))
	}
	if preview.HasNewGrants(order.Moment) {
		notices = append(notices, console.Warning("The list of grants has grown since the preview."))
	}
	return e.showPreview(c, asked, preview, notices...)
}

// after returns where a confirmed erasure leads: to the next part of a sender's list, or back.
func (e erasing) after(c *fiber.Ctx, asked eraseRequest) string {
	if last := field(c, "last"); last != "" {
		return "/erase?" + url.Values{"sender": {string(asked.Sender)}, "after": {last}, "back": {asked.Back}}.Encode()
	}
	return asked.Back
}

func erasedNotice(result erasure.Result) console.Notice {
	if len(result.IDs)+result.Lifted+result.Revoked == 0 {
		return console.Warning("Nothing was erased.")
	}
	text := "Erased " + console.Plural(len(result.IDs), "post") + "."
	for _, part := range []struct {
		verb string
		n    int
		noun string
	}{{"Lifted", result.Lifted, "block"}, {"Revoked", result.Revoked, "grant"}, {"Voided", result.Voided, "waiting proposal"}} {
		if part.n > 0 {
			text += " " + part.verb + " " + console.Plural(part.n, part.noun) + "."
		}
	}
	return console.Done(text)
}
