package review

import (
	"slices"
	"strings"

	"github.com/gofiber/fiber/v2"

	"postern/moderation"
	"postern/moderation/detect"
	"postern/moderation/triage"
	"postern/ui/console/diff"
)

const outliersShown = 3

// outliers are the members of a group that are least like the rest.
type outliers []outlier

type outlier struct {
	ID, Name, Evidence string
	Host               string // of its link, unless the card's post has the same
	OwnTrait           bool   // its name or host is unlike the others'
	Pieces             []diff.Piece
}

// addOutliers gives each group's card those of its least typical members that say something else than the card,
// or have a name or host of their own. One that differs only in its padding is as typical as can be.
func (r *Review) addOutliers(c *fiber.Ctx, cards []card, mark triage.Mark) error {
	var groups []*card
	var items []*triage.Item
	for i := range cards {
		if k := &cards[i]; k.Copies > 1 {
			groups, items = append(groups, k), append(items, k.Item)
		}
	}
	sites, err := scope(c, "")
	if err != nil {
		return err
	}
	found, err := r.index.Outliers(c.UserContext(), sites, items, mark, outliersShown)
	if err != nil {
		return err
	}
	for i, k := range groups {
		cardHost := triage.LinkHost(&k.Item.Submission).Reveal()
		for _, member := range found[i] {
			o := outlier{ID: string(member.ID), Name: member.Name().Reveal(), Evidence: r.con.Path("/submissions/" + string(member.ID))}
			if host := triage.LinkHost(member.Submission).Reveal(); host != cardHost {
				o.Host = shorten(host)
			}
			o.OwnTrait = member.Likeness <= detect.OwnTraitLikeness
			if o.OwnTrait || member.Likeness < detect.MaxLikeness && (o.Host != "" || member.SHA256 != k.Item.SHA256) {
				o.Pieces = difference(member, &k.Item.Submission)
				k.Outliers = append(k.Outliers, o)
			}
		}
	}
	return nil
}

// difference compares a member with the card's post or, if a group has several wordings and that
// marks far less, with a typical post of its own wording.
func difference(member triage.Outlier, onCard *moderation.Submission) []diff.Piece {
	from := func(other *moderation.Submission) []diff.Piece {
		return legible(diff.WordsInAnyCase(shorten(other.Text().Reveal()), shorten(member.Text().Reveal())))
	}
	pieces := from(onCard)
	if member.Model != nil && member.Model.SHA256 != member.SHA256 && 4*markedBytes(pieces) > len(member.Text().Reveal()) {
		if own := from(member.Model); 2*markedBytes(own) < markedBytes(pieces) {
			return own
		}
	}
	return pieces
}

func markedBytes(pieces []diff.Piece) (n int) {
	for _, p := range pieces {
		if p.Added || p.Removed {
			n += len(p.Text)
		}
	}
	return n
}

// legible keeps a text readable as its author wrote it. Changes that only a space parts become
// one, and words that it lacks are shown only where nothing stands in their place.
func legible(pieces []diff.Piece) (kept []diff.Piece) {
	var added, removed string
	flush := func() {
		if strings.TrimSpace(added) != "" {
			kept = append(kept, diff.Piece{Text: added, Added: true})
		} else {
			kept = append(kept, diff.Piece{Text: removed, Removed: true}, diff.Piece{Text: added})
		}
		added, removed = "", ""
	}
	for i, p := range pieces {
		switch {
		case p.Added:
			added += p.Text
		case p.Removed:
			removed += p.Text
		case p.Text == " " && i > 0 && i < len(pieces)-1:
			added, removed = added+" ", removed+" "
		default:
			flush()
			kept = append(kept, p)
		}
	}
	flush()
	return slices.DeleteFunc(kept, func(p diff.Piece) bool { return p.Text == "" || p.Removed && strings.TrimSpace(p.Text) == "" })
}
