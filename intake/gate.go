// Package intake is the public write path. It reads a post, applies the form's
// rules and the quota, and hands what passes to moderation in durable batches.
// It publishes nothing, stores no address, and never imports export.
package intake

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"postern/intake/page"
	"postern/internal/db"
	"postern/internal/site"
	"postern/internal/web"
	"postern/moderation"
	"postern/moderation/detect"
)

const (
	// MaxName is the most characters in a name.
	MaxName = 40

	// smallPost is the most bytes that are inspected without waiting for a turn.
	smallPost = 2 << 10

	// knownBuckets is how many senders' slots a process remembers.
	knownBuckets = 20_000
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
	Challenging  *web.Turns // for making challenges
	Inspecting   *web.Turns // for cleaning and inspecting large posts
	Detect       detect.Func
	Staff        func() []string // names that a visitor might imitate
	Now          func() time.Time
	Log          *slog.Logger
}

// Gate takes visitors' posts. Its Run method must be running.
type Gate struct {
	Options
	prints     *Fingerprints
	trials     *Trials
	challenges *challenges
	requests   *web.Guard
	known      *lru.Cache[int64, slots]
	waiting    chan *post
	evidence   *evidence

	pruned     atomic.Uint32
	proxyNoted atomic.Int64
}

// New makes a Gate.
func New(ctx context.Context, options Options) (*Gate, error) {
	trials, err := NewTrials(ctx, options.DB, options.Now)
	if err != nil {
		return nil, err
	}
	challenges, err := newChallenges(ctx, options.DB)
	if err != nil {
		return nil, err
	}
	known, err := lru.New[int64, slots](knownBuckets)
	if err != nil {
		return nil, err
	}
	quota := 0
	for _, s := range options.Sites {
		quota += s.Limits.PostsPerHour
	}
	g := &Gate{
		Options: options, prints: options.Fingerprints, trials: trials, challenges: challenges, known: known,
		requests: web.NewGuard(requestLimit+quota, time.Minute),
		waiting:  make(chan *post, maxWaiting),
		evidence: newEvidence(),
	}
	return g, g.forgetProxy(ctx)
}

// Run stores posts and evidence until ctx ends, which must be after the last request.
func (g *Gate) Run(ctx context.Context) {
	var writers sync.WaitGroup
	writers.Go(func() { g.writeEvidence(ctx) })
	g.writePosts(ctx)
	writers.Wait()
}

// accept takes one post. What would repeat a withdrawn post is a new one. The store is asked
// about that only for a repeat, so no other post pays for it, and no cache has to know.
func (g *Gate) accept(ctx context.Context, s *site.Site, from sender, draft Draft) outcome {
	for withdrawn := []moderation.Receipt(nil); ; {
		p := g.identify(s, from, draft)
		p.withdrawn = withdrawn
		result := g.offer(ctx, p, s, from, draft)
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

// offer puts a post to the quota, the proof of work, the rules and the store. One whose quota is
// known to be spent, or that is known to lack a proof, reaches neither the detectors nor the database.
func (g *Gate) offer(ctx context.Context, p *post, s *site.Site, from sender, draft Draft) outcome {
	if result, answered := answerFromQuota(p, db.At(g.Now()), g.knownSlots); answered {
		return result
	}
	forecast, owner := g.Store.Forecast(ctx, s.Name), challenged{s.Name, from.fingerprint}
	work, weight := workFor(forecast.Usage), p.weightUncleaned()
	if proof := g.challenges.check(owner, draft.proof); proof.covers(work, weight) {
		p.arrival.Proven, p.proof = true, g.prints.hash(0, "proof", proof.nonce)
	}
	result := outcome{refusal: errUnproven}
	if p.arrival.Proven || from.trial || !forecast.NeedsProofFrom(from.fingerprint) {
		result = g.inspectAndStore(ctx, p, s, from, draft)
	}
	if result.refusal == errUnproven {
		result.refusal = web.ErrBusy
		_ = g.Challenging.Run(ctx, from.Client, func() error { // which fails only without calling this
			result.refusal = g.challenges.ask(owner, work*weight, draft.proof != "")
			return nil
		})
	}
	return result
}

func (g *Gate) inspectAndStore(ctx context.Context, p *post, s *site.Site, from sender, draft Draft) outcome {
	if p.arrival.Original.Size() <= smallPost {
		g.inspect(p, s, draft)
	} else if g.Inspecting.Run(ctx, from.Client, func() error { g.inspect(p, s, draft); return nil }) != nil {
		return outcome{refusal: web.ErrBusy}
	}
	p.arrival.Neighbourhood = g.prints.ofNeighbourhood(from.Client)
	if p.broken != nil {
		return g.refuse(p, p.broken)
	}
	result := commit(g.waiting, p)
	if result.notAdmitted && result.refusal != errUnproven {
		return g.refuse(p, result.refusal)
	}
	return result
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

// knownSlots returns a bucket's slots as this process last saw them. It may have more by now.
func (g *Gate) knownSlots(key int64) slots {
	taken, _ := g.known.Get(key)
	return taken
}
