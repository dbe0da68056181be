package importer

import (
	"cmp"
	"html"
	"strings"
	"unicode/utf8"

	"postern/internal/reader"
	"postern/moderation"
	"postern/moderation/detect"
	"postern/sanitize"
)

// cleaned is a comment ready for the store, and what the report says of it.
type cleaned struct {
	moderation.Imported
	held, repaired, undated bool
}

// clean applies the form's rules, all but those of length, and runs the detectors.
func (j *job) clean(e *entry) (cleaned, error) {
	var name, text, typed string
	err := j.get(e.texts, &name, &text, &typed)
	if listed, found := j.authors[e.author]; err == nil && found && name == "" {
		err = j.get(listed, &name)
	}
	if err != nil {
		return cleaned{}, err
	}
	original := cmp.Or(typed, text)

	plain := fromHTML
	if e.system == isso || e.system == commento || e.system == comentario {
		plain = fromMarkdown
	}
	body := plain(text)
	post := detect.Post{Text: field(body.text), Name: field(name), Page: e.place.link}
	if e.system == wordpress || e.system == isso || e.system == remark42 {
		post.Name = field(html.UnescapeString(name))
	}
	post.Text.Cleaned.Links = max(post.Text.Cleaned.Links, body.links)
	signals := j.Detect(post)
	if body.lossy || typed != "" && typed != body.text {
		// The original is kept, so what only the markup holds can reach a reader too.
		signals |= j.Detect(detect.Post{Text: detect.Field{Original: original}}) & (detect.Instruction | detect.HiddenText)
	}

	shownText, shownName := cmp.Or(post.Text.Cleaned.Text, sanitize.Placeholder), strings.Join(strings.Fields(post.Name.Cleaned.Text), " ")
	c := cleaned{
		Imported: moderation.Imported{
			SourceID: e.sourceID(), At: e.at.Time(), State: e.state,
			Content: moderation.Content{
				Fields:   moderation.CommentFields(reader.New(shownText), reader.New(shownName), e.place.address),
				Original: moderation.CommentFields(reader.New(original), reader.New(name), reader.New(cmp.Or(e.place.link, e.place.address.Reveal()))),
				Signals:  signals, Links: post.Text.Cleaned.Links,
			},
		},
		held:     e.state == moderation.Approved && signals.Attempt(),
		repaired: broken(text) || broken(name),
		undated:  e.at == 0,
	}
	if e.parent != nil {
		c.SourceParent = e.parent.sourceID()
	}
	if c.held {
		c.State = moderation.Pending
	}
	if c.undated {
		c.At = j.started
	}
	return c, nil
}

func field(text string) detect.Field {
	result, _ := sanitize.Clean(text, sanitize.Limits{}) // a refused text is cleaned all the same
	return detect.Field{Original: text, Cleaned: result}
}

// broken reports whether s holds what XML forbids.
func broken(s string) bool {
	return !utf8.ValidString(s) || strings.ContainsFunc(s, func(r rune) bool { return r < ' ' && r != '\t' && r != '\n' && r != '\r' })
}
