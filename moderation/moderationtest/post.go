package moderationtest

import (
	"context"
	"math/rand/v2"
	"slices"

	"postern/internal/reader"
	"postern/moderation"
	"postern/moderation/detect"
)

// Post is an arrival, and the rule that refused it if one did.
type Post struct {
	moderation.Arrival
	Refusal string
}

// Option changes a Post.
type Option func(*Post)

// From sets the sender, who is otherwise a new one each time.
func From(sender moderation.Fingerprint) Option { return func(p *Post) { p.Fingerprint = sender } }

// At sets the site.
func At(site string) Option { return func(p *Post) { p.Site = site } }

// On sets the page, which is otherwise /p.
func On(page string) Option { return With(moderation.FieldPage, page, page) }

// Below makes it a reply.
func Below(parent moderation.ID) Option { return func(p *Post) { p.Parent = parent } }

// SentAs sets the original of the text.
func SentAs(original string) Option {
	return func(p *Post) { With(moderation.FieldText, p.Text().Reveal(), original)(p) }
}

// With sets or adds a field.
func With(name, shown, sent string) Option {
	return func(p *Post) {
		p.Fields = append(p.Fields.Without(name), moderation.Field{Name: name, Value: reader.New(shown)})
		p.Original = append(p.Original.Without(name), moderation.Field{Name: name, Value: reader.New(sent)})
	}
}

// Raising adds signals.
func Raising(s detect.Signals) Option { return func(p *Post) { p.Signals |= s } }

// Shared sends it from an address that many people have.
func Shared(p *Post) { p.Shared = true }

// RefusedAttempt makes it evidence.
func RefusedAttempt(p *Post) { p.Refusal, p.Signals = "too_long", detect.Instruction }

// NewPost returns a comment that cleaning did not change.
func NewPost(text string, options ...Option) *Post {
	p := &Post{Arrival: moderation.Arrival{Site: "default", Fingerprint: moderation.Fingerprint(rand.Int64() | 1)}}
	p.Fields = moderation.CommentFields(reader.New(text), reader.Text{}, reader.New("/p"))
	p.Original = slices.Clone(p.Fields)
	for _, set := range options {
		set(p)
	}
	return p
}

// Send stores one batch as intake would, trims as a server would, and returns the store's last refusal.
func Send(t Failer, store *moderation.Store, posts ...*Post) (receipts []moderation.Receipt, refusal error) {
	t.Helper()
	arrivals := make([]*moderation.Arrival, len(posts))
	for i, p := range posts {
		arrivals[i] = &p.Arrival
	}
	err := store.Receive(context.Background(), arrivals, func(in *moderation.Admission) error {
		for _, p := range posts {
			if p.Refusal != "" {
				in.Keep(&p.Arrival, p.Refusal)
			} else if receipt, err := in.Admit(&p.Arrival); err != nil {
				refusal = err
			} else {
				receipts = append(receipts, receipt)
			}
		}
		return nil
	})
	if err == nil {
		err = store.TrimIfDue(context.Background())
	}
	if err != nil {
		t.Fatalf("%v", err)
	}
	return receipts, refusal
}

// Send is the function of that name, for this store.
func (f *Fixture) Send(posts ...*Post) ([]moderation.Receipt, error) {
	f.T.Helper()
	return Send(f.T, f.Store, posts...)
}

// Try sends one post, and returns its refusal.
func (f *Fixture) Try(text string, options ...Option) error {
	f.T.Helper()
	_, err := f.Send(NewPost(text, options...))
	return err
}

// Submit sends a post that must be admitted.
func (f *Fixture) Submit(text string, options ...Option) moderation.Receipt {
	f.T.Helper()
	receipts, err := f.Send(NewPost(text, options...))
	f.OK(err)
	return receipts[0]
}

// Post is Submit for a test that wants the id.
func (f *Fixture) Post(text string, options ...Option) moderation.ID {
	f.T.Helper()
	return f.IDOf(f.Submit(text, options...))
}

// PostAll sends the texts as one batch.
func (f *Fixture) PostAll(texts []string, options ...Option) []moderation.ID {
	f.T.Helper()
	posts := make([]*Post, len(texts))
	for i, text := range texts {
		posts[i] = NewPost(text, options...)
	}
	receipts, err := f.Send(posts...)
	f.OK(err)
	ids := make([]moderation.ID, len(receipts))
	for i, receipt := range receipts {
		ids[i] = f.IDOf(receipt)
	}
	return ids
}

// Publish posts and approves.
func (f *Fixture) Publish(text string, options ...Option) moderation.ID {
	f.T.Helper()
	id := f.Post(text, options...)
	f.Give(moderation.Approved, id)
	return id
}
