package review

import (
	"cmp"
	"errors"
	"net/url"

	"github.com/gofiber/fiber/v2"

	"postern/moderation"
	"postern/moderation/detect"
	"postern/moderation/triage"
	"postern/ui/console"
)

// evidencePage is the data of templates/evidence.html.
type evidencePage struct {
	*triage.Item
	Card      card
	Compared  []comparison
	Hidden    []hiddenText
	Invisible []unseen
	Sentences []string
	SenderKey string
	From      string // the list that led here
	Self      string // this page, remembering that list
}

// comparison sets one field as it was sent beside its cleaned form.
type comparison struct {
	Label    string
	Original []piece
	Bytes    int
	Cleaned  string
	Same     bool
}

type hiddenText struct {
	Field, Carrier string
	Decoded        []piece
}

func (r *Review) evidence(c *fiber.Ctx) error {
	return r.showEvidence(c, moderation.ID(c.Params("id")), "")
}

// showEvidence also gives a moderator back a reply that could not be published.
func (r *Review) showEvidence(c *fiber.Ctx, id moderation.ID, draft string, notices ...console.Notice) error {
	item, err := r.index.Item(c.UserContext(), actorOf(c).Sites, id)
	if err != nil {
		return err
	}
	list := r.listBehind(c)
	back := console.ReturnPath(cmp.Or(field(c, "back"), list, "/submissions/"+string(item.ID)))
	cards, err := r.cards(c, query{}, triage.Listing{Items: []triage.Item{item}}, back)
	if err != nil {
		return err
	}
	page := evidencePage{Item: &item, Card: cards[0], SenderKey: senderKey(item.Fingerprint)}
	page.Card.Draft, page.From = draft, cmp.Or(list, "/")
	page.Self = "/submissions/" + string(item.ID) + "?list=" + url.QueryEscape(page.From)
	page.inspect()
	return r.pages.Render(c, "evidence", "Evidence", page, notices...)
}

// listBehind returns the console path of the list that linked here, or "".
func (r *Review) listBehind(c *fiber.Ctx) string {
	if list := c.Query("list"); list != "" {
		return console.ReturnPath(list)
	}
	from, err := url.Parse(c.Get(fiber.HeaderReferer))
	if err != nil || from.EscapedPath() != r.con.Path("/") {
		return ""
	}
	q, err := r.parseQuery(from.RawQuery)
	if err != nil {
		return ""
	}
	return q.With("after", q.Get("after"))
}

func (p *evidencePage) inspect() {
	var sent revealer
	for _, f := range p.Sent() {
		label, original, cleaned := fieldLabel(f.Name), f.Value.Reveal(), p.Fields.Get(f.Name).Reveal()
		if original == "" && cleaned == "" {
			continue
		}
		p.Compared = append(p.Compared, comparison{label, sent.pieces(original), len(original), cleaned, original == cleaned})
		p.decode(label, original)
		if f.Name == moderation.FieldPage && len(detect.Decode(original)) == 0 {
			unescaped, _ := url.PathUnescape(original) // empty if it is not validly escaped
			p.decode(label, unescaped)
		}
	}
	p.Invisible = sent.found()
	for _, d := range detect.List() {
		if p.Signals.Has(d.Signal) {
			p.Sentences = append(p.Sentences, d.Sentence)
		}
	}
}

func fieldLabel(name string) string {
	if name == moderation.FieldText {
		return "Comment"
	}
	return capital(name)
}

func (p *evidencePage) decode(label, original string) {
	for _, hidden := range detect.Decode(original) {
		p.Hidden = append(p.Hidden, hiddenText{label, hidden.Carrier, new(revealer).pieces(hidden.Decoded)})
	}
}

func (r *Review) block(c *fiber.Ctx) error {
	err := r.store.Block(c.UserContext(), actorOf(c), moderation.ID(c.Params("id")))
	if errors.Is(err, moderation.ErrUnblockable) {
		return r.back(c, console.Warning("Nobody was blocked: "+err.Error()+"."))
	}
	if err != nil {
		return err
	}
	return r.back(c, console.Done("Blocked the sender. Their new posts are set aside."))
}
