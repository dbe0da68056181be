// Package intake is the public write path. It reads a post, applies the form's
// rules and the quota, and hands what passes to moderation in durable batches.
// It publishes nothing, stores no address, and never imports export.
package intake

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"postern/intake/page"
	"postern/internal/db"
	"postern/internal/reader"
	"postern/internal/site"
	"postern/internal/web"
	"postern/moderation"
	"postern/moderation/detect"
	"postern/sanitize"
)

const (
	// MaxName is the most characters in a name.
	MaxName = 40

	// fullBuckets is how many spent quotas a process remembers.
	fullBuckets = 20_000

	// refusalTime is the least that a refusal under the text rules takes, so that
	// the time to store evidence does not show.
	refusalTime = 20 * time.Millisecond
)

// Options are what a Gate works with.
type Options struct {
	DB           *db.DB
	Store        *moderation.Store
	Sites        site.Set
	Base         web.Base
	Proxies      web.Proxies
	Fingerprints *Fingerprints
	Pages        Pages
	Detect       detect.Func
	Staff        func() []string // names that a visitor might imitate
	Now          func() time.Time
	Log          *slog.Logger
}

// Gate takes visitors' posts. Its Run method must be running.
type Gate struct {
	Options
	prints  *Fingerprints
	trials  *Trials
	flood   *web.Limiter
	full    *lru.Cache[int64, slots]
	waiting chan *post

	pruned     atomic.Uint32
	proxyNoted atomic.Int64
}

// New makes a Gate.
func New(ctx context.Context, options Options) (*Gate, error) {
	trials, err := NewTrials(ctx, options.DB, options.Now)
	if err != nil {
		return nil, err
	}
	full, err := lru.New[int64, slots](fullBuckets)
	if err != nil {
		return nil, err
	}
	quota := 0
	for _, s := range options.Sites {
		quota += s.Limits.PostsPerHour
	}
	g := &Gate{
		Options: options, prints: options.Fingerprints, trials: trials, full: full,
		flood:   web.NewLimiter(floodLimit+quota, time.Minute),
		waiting: make(chan *post, maxWaiting),
	}
	return g, g.forgetProxy(ctx)
}

// accept takes one post. What would repeat a withdrawn post is a new one. The store is asked
// about that only for a repeat, so no other post pays for it, and no cache has to know.
func (g *Gate) accept(ctx context.Context, s *site.Site, from sender, draft Draft) outcome {
	for withdrawn := []moderation.Receipt(nil); ; {
		p := g.identify(s, from, draft)
		p.withdrawn = withdrawn
		result := g.offer(p, s, draft)
		if !result.repeat {
			return result
		}
		gone, err := g.isWithdrawn(ctx, result.receipt)
		if err != nil {
			return outcome{refusal: web.ErrUnavailable}
		}
		if !gone {
			return result
		}
		withdrawn = append(withdrawn, result.receipt)
	}
}

// isWithdrawn is false for a post that staff erased, of which its sender learns nothing here.
func (g *Gate) isWithdrawn(ctx context.Context, receipt moderation.Receipt) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, commitWait)
	defer cancel()
	stub, err := g.Store.Receipt(ctx, receipt, 0)
	if errors.Is(err, moderation.ErrNotFound) {
		return false, nil
	}
	return stub.Status == moderation.Withdrawn, err
}

// offer puts a post to the quota, the rules and the store. A sender whose quota is
// known to be spent reaches neither the detectors nor the database.
func (g *Gate) offer(p *post, s *site.Site, draft Draft) outcome {
	if result, answered := answerFromQuota(p, db.At(g.Now()), g.knownFull); answered {
		return result
	}
	g.inspect(p, s, draft)
	if p.broken == nil {
		return g.commit(p)
	}
	pace := time.After(refusalTime)
	if p.arrival.Signals.Attempt() {
		g.commit(p)
	}
	<-pace
	return outcome{refusal: p.broken}
}

// identify works out the post's quota buckets, its page, and the digest that marks a repeat.
func (g *Gate) identify(s *site.Site, from sender, draft Draft) *post {
	p := &post{
		arrival: moderation.Arrival{
			Site: s.Name, Parent: moderation.ID(draft.Parent), Fingerprint: from.fingerprint, Shared: from.Shared, Trial: from.trial,
			Content: moderation.Content{Original: draft.fields()},
		},
		buckets: g.bucketsOf(from, s),
	}
	var err error
	if p.page, err = page.Parse(draft.Page.Reveal(), s.PageKeys); err != nil {
		p.broken = errPage
	}
	sent := []string{s.Name, p.page.Reveal(), draft.Parent}
	for _, f := range slices.Backward(p.arrival.Original) {
		if f.Name != moderation.FieldPage { // which a repeat may spell another way
			sent = append(sent, f.Value.Reveal())
		}
	}
	p.digest = g.prints.hash(int64(from.fingerprint), sent...)
	return p
}

// knownFull returns a bucket's slots if this process has seen it full.
func (g *Gate) knownFull(key int64) slots {
	taken, _ := g.full.Get(key)
	return taken
}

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
