package intake

import (
	"errors"
	"strings"

	"postern/internal/reader"
	"postern/internal/site"
	"postern/moderation"
	"postern/moderation/detect"
	"postern/sanitize"
)

// TextLimits returns the sanitizer's limits for a site's comments.
func TextLimits(s *site.Site) sanitize.Limits {
	limits := sanitize.DefaultLimits()
	limits.MaxChars, limits.MaxRun = s.Limits.MaxChars, s.Limits.MaxUnbroken
	return limits
}

// inspect cleans the post and runs the detectors, also when a rule refuses it.
func (g *Gate) inspect(p *post, s *site.Site, draft Draft) {
	textLimits := TextLimits(s)
	nameLimits := textLimits
	nameLimits.MaxChars = MaxName

	var shownName string
	name, err := sanitize.Clean(draft.Name.Reveal(), nameLimits)
	if err == nil {
		shownName = strings.ReplaceAll(name.Text, "\n", " ")
	} else if !errors.Is(err, sanitize.Empty) {
		p.broken = brokenRule(moderation.FieldName, err, nameLimits)
	}
	text, err := sanitize.Clean(draft.Text.Reveal(), textLimits)
	if err != nil {
		p.broken = brokenRule(moderation.FieldText, err, textLimits)
	}
	p.arrival.Fields, p.arrival.Links = moderation.CommentFields(reader.New(text.Text), reader.New(shownName), p.page), text.Links
	inspected := detect.Post{
		Text:     detect.Field{Original: draft.Text.Reveal(), Cleaned: text},
		Name:     detect.Field{Original: draft.Name.Reveal(), Cleaned: name},
		Page:     draft.Page.Reveal(),
		Honeypot: draft.honeypot,
		Staff:    g.Staff(),
	}
	p.arrival.Signals = g.Detect(inspected)
	if p.arrival.Signals.Attempt() {
		inspected.Page = strings.Replace(inspected.Page, p.page.Reveal(), "/", 1)
		p.arrival.FromPage = p.arrival.Signals &^ g.Detect(inspected)
	}
}
