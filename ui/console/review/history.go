package review

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/gofiber/fiber/v2"

	"postern/internal/web"
	"postern/moderation"
	"postern/ui/console"
)

// previewPosts is how many of its posts a decision shows in the list of all.
const previewPosts = 3

// entry is a decision as the history shows it.
type entry struct {
	moderation.Decision
	Who, Deed, Undoer string
	CanUndo           bool
	Posts             []decidedPost
	Next              moderation.ID // where its further posts start, if it has any
}

// decidedPost is one post of a decision, as it is now.
type decidedPost struct {
	ID               moderation.ID
	Name, Text, Page string
	State            badge
}

// deed words what a decision did, to follow its actor's name.
func deed(d moderation.Decision) string {
	switch posts := console.Plural(d.Size, "post"); {
	case d.Action == "reply" && d.Size > 1:
		return "approved a post and replied"
	case d.Action == "reply":
		return "published a reply"
	case d.Action == "":
		return "decided on " + posts
	default:
		return strings.ToLower(strings.TrimSuffix(fmt.Sprintf(verdicts[d.Action].done, posts), "."))
	}
}

func (r *Review) entryOf(c *fiber.Ctx, d moderation.Decision, after moderation.ID, posts int) (entry, error) {
	actor := actorOf(c)
	e := entry{Decision: d, Who: whoFor(actor.Name, d.By), Deed: deed(d), Undoer: whoFor(actor.Name, d.UndoneBy), CanUndo: r.store.MayUndo(actor, d)}
	if e.Who != d.By { // a name keeps its case
		e.Who = capital(e.Who)
	}
	subs, err := r.store.Decided(c.UserContext(), actor.Sites, d.Batch, after, posts+1)
	if len(subs) > posts {
		subs, e.Next = subs[:posts], subs[posts-1].ID
	}
	e.CanUndo = e.CanUndo && (len(subs) > 0 || after != "")
	for _, s := range subs {
		e.Posts = append(e.Posts, decidedPost{s.ID, shorten(s.Name().Reveal()), shorten(s.Text().Reveal()), address(s.Page()), nowBadge(s)})
	}
	return e, err
}

func nowBadge(s moderation.Submission) badge {
	if s.Withdrawn {
		return badge{Label: "Withdrawn by its author"}
	}
	return badge{Label: "Now " + string(s.State), Tone: map[moderation.State]string{moderation.Approved: "good", moderation.Flagged: "bad"}[s.State]}
}

func parseBatch(text string) (moderation.Batch, error) {
	batch, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return 0, web.ErrMalformed
	}
	return moderation.Batch(batch), nil
}

func (r *Review) history(c *fiber.Ctx) error {
	before, err := parseBatch(c.Query("before", "0"))
	if err != nil {
		return err
	}
	page := struct {
		Entries []entry
		Tab     string
		Older   moderation.Batch
	}{Tab: "all"}
	by := ""
	if c.Query("by") == "me" {
		page.Tab, by = "me", actorOf(c).Name
	}
	decisions, err := r.store.History(c.UserContext(), actorOf(c).Sites, by, before, pageSize+1)
	if err != nil {
		return err
	}
	if len(decisions) > pageSize {
		decisions, page.Older = decisions[:pageSize], decisions[pageSize-1].Batch
	}
	for _, d := range decisions {
		e, err := r.entryOf(c, d, "", previewPosts)
		if err != nil {
			return err
		}
		page.Entries = append(page.Entries, e)
	}
	return r.pages.Render(c, "history", "History", page)
}

func (r *Review) decision(c *fiber.Ctx) error {
	batch, err := parseBatch(c.Params("batch"))
	if err != nil {
		return web.ErrNotFound
	}
	d, err := r.store.Decision(c.UserContext(), actorOf(c).Sites, batch)
	if err != nil {
		return err
	}
	e, err := r.entryOf(c, d, moderation.ID(c.Query("after")), tableRows)
	if err != nil {
		return err
	}
	return r.pages.Render(c, "decision", "Decision", e)
}

// lastDecision is what the Undo of every page would take back: a decision, or a move that came after it.
func (r *Review) lastDecision(c *fiber.Ctx) (*console.Undoable, error) {
	d, err := r.store.LastDecision(c.UserContext(), actorOf(c))
	if err != nil && !errors.Is(err, moderation.ErrNoUndo) {
		return nil, err
	}
	switch m, err := r.store.LastMove(c.UserContext(), actorOf(c)); {
	case err != nil && !errors.Is(err, moderation.ErrNoUndo):
		return nil, err
	case m.At > d.At:
		return &console.Undoable{Name: "move", Value: nameOfMove(m), Deed: "moved a thread", Path: threadPath(m.To.Key), At: m.At.Time()}, nil
	case d.Batch == 0:
		return nil, nil
	}
	batch := strconv.FormatInt(int64(d.Batch), 10)
	return &console.Undoable{Name: "batch", Value: batch, Deed: deed(d), Path: "/history/" + batch, At: d.At.Time()}, nil
}

func (r *Review) undo(c *fiber.Ctx) error {
	if move := field(c, "move"); move != "" {
		return r.moveBack(c, move)
	}
	batch, err := parseBatch(field(c, "batch"))
	if err != nil {
		return err
	}
	ctx, actor := c.UserContext(), actorOf(c)
	outcome, err := r.store.Undo(ctx, actor, batch)
	done := "Undone for " + console.Plural(outcome.Done, "post") + "."
	if outcome.Blocked > 0 {
		done += " Lifted " + console.Plural(outcome.Blocked, "block") + "."
	}
	notice, err := r.report(c, done, outcome, err)
	if err != nil {
		return err
	}
	if first, err := r.index.Item(ctx, actor.Sites, outcome.First); err == nil {
		notice.Post, notice.Group = string(first.ID), string(first.Group)
	}
	return r.back(c, notice)
}
