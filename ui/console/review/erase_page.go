package review

import (
	"cmp"
	"slices"

	"github.com/gofiber/fiber/v2"

	"postern/moderation"
	"postern/moderation/erasure"
	"postern/ui/console"
)

const (
	// glimpseLength bounds, in code points, a post's text and name in a preview.
	glimpseLength = 160
	// grantsShown bounds a preview's table of grants. The rest are counted.
	grantsShown = 200
)

// erasePage is the data of templates/erase.html.
type erasePage struct {
	*erasure.Preview
	Asked      eraseRequest
	Title      string
	Limit      int
	Sections   []eraseSection
	Lifts      []eraseBlock
	Shown      []erasure.Grant
	MoreGrants int
}

// eraseSection is the posts that are listed for one reason, or under one name of a sender.
type eraseSection struct {
	Heading, Note string
	Name          string // reader text, after the heading
	Rows          []eraseRow
	OneByOne      bool // it has no box that ticks them all
}

type eraseRow struct {
	erasure.Post
	Glimpse, Signed string
	Grants          int // that lose their texts with it
}

type eraseBlock struct {
	erasure.Block
	Value, Who string
}

// reasonWords head a preview's sections, in their order.
var reasonWords = []struct {
	reason        erasure.Reason
	heading, note string
}{
	{erasure.Named, "Chosen", ""},
	{erasure.Copy, "Copies", "Sent exactly as the chosen post was."},
	{erasure.Answer, "The assistant’s answers to it", ""},
	{erasure.NearCopy, "Near-copies", "Like it, but not the same. Those of a suspected attempt carry its hidden text or instruction, whatever they show. They stay unless you tick them."},
	{erasure.AfterReading, "Replies that the assistant wrote after reading it", "They may repeat what it read. They stay unless you tick them."},
	{erasure.Reply, "Published replies", "They stay, below a note that their parent is gone, unless you tick them."},
	{erasure.SameWords, "Only the same visible words", "An attempt can borrow an honest comment’s words, and nothing else is known to link these to it. They stay unless you tick them, one by one."},
}

func (e erasing) showPreview(c *fiber.Ctx, asked eraseRequest, preview *erasure.Preview, notices ...console.Notice) error {
	page := erasePage{Preview: preview, Asked: asked, Title: "Erase for good", Limit: ErasedAtOnce, Sections: sectionsOf(preview, asked.Sender != "")}
	switch {
	case preview.Purge():
		page.Title = "Purge"
	case asked.Sender != "":
		page.Title = "Erase a sender’s posts"
	}
	for _, block := range preview.Blocks {
		page.Lifts = append(page.Lifts, eraseBlock{block, senderKey(block.Fingerprint) + "." + block.Site, who(block.By)})
	}
	page.Shown = preview.Grants[:min(len(preview.Grants), grantsShown)]
	page.MoreGrants = len(preview.Grants) - len(page.Shown)
	return e.pages.Render(c, "erase", page.Title, page, notices...)
}

func sectionsOf(preview *erasure.Preview, ofSender bool) []eraseSection {
	grants := map[moderation.ID]int{}
	for _, grant := range preview.Grants {
		for _, id := range grant.Posts {
			grants[id]++
		}
	}
	var own []eraseRow
	byReason := map[erasure.Reason][]eraseRow{}
	for _, post := range preview.Posts {
		row := eraseRow{post, console.Shorten(post.Text().Reveal(), glimpseLength), console.Shorten(post.Name().Reveal(), glimpseLength), grants[post.ID]}
		if ofSender && (post.Reason == erasure.Named || post.Reason == erasure.SameSender) {
			own = append(own, row)
		} else {
			byReason[post.Reason] = append(byReason[post.Reason], row)
		}
	}
	sections := sectionsByName(own)
	for _, rows := range byReason {
		slices.SortStableFunc(rows, func(a, b eraseRow) int { return cmp.Compare(published(b), published(a)) })
	}
	for _, words := range reasonWords {
		if rows := byReason[words.reason]; len(rows) > 0 {
			sections = append(sections, eraseSection{Heading: words.heading, Note: words.note, Rows: rows, OneByOne: words.reason == erasure.SameWords})
		}
	}
	return sections
}

// published is 1 if any of the rows is. Those come first, since a person once chose to keep them.
func published(rows ...eraseRow) int {
	if slices.ContainsFunc(rows, func(row eraseRow) bool { return row.State == moderation.Approved }) {
		return 1
	}
	return 0
}

// sectionsByName sets apart the people behind one address. Names with a published post come
// first, and then the rarest, since a bystander's single post is the one that gets overlooked.
func sectionsByName(rows []eraseRow) (sections []eraseSection) {
	places := map[string]int{}
	for _, row := range rows {
		name := erasure.NameKey(row.Submission)
		if _, known := places[name]; !known {
			section := eraseSection{Heading: "Signed", Name: row.Signed}
			if row.Signed == "" {
				section.Heading = "Without a name"
			}
			places[name], sections = len(sections), append(sections, section)
		}
		section := &sections[places[name]]
		section.Rows = append(section.Rows, row)
	}
	slices.SortStableFunc(sections, func(a, b eraseSection) int {
		return cmp.Or(cmp.Compare(published(b.Rows...), published(a.Rows...)), cmp.Compare(len(a.Rows), len(b.Rows)))
	})
	return sections
}
