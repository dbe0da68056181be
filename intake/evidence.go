package intake

import (
	"context"
	"time"

	"golang.org/x/time/rate"

	"postern/internal/panics"
	"postern/internal/web"
	"postern/moderation"
)

const (
	// refusalTime is the least that it takes to refuse an inspected post, so that the
	// time to store evidence does not show.
	refusalTime = 20 * time.Millisecond

	// Evidence is stored at a bounded rate, counted in the places that a post of its size
	// would take in the queue. One network cannot use that up.
	evidencePerSecond  = 64
	evidenceBurst      = 3000
	evidencePerNetwork = 300 // attempts a minute

	// evidenceStep is how many places one transaction stores, for which a post may have to wait.
	evidenceStep = 32
)

// evidence is the way of refused attempts into the store, apart from the posts'.
type evidence struct {
	waiting  chan *post
	networks *web.Limiter
	pace     *rate.Limiter
}

func newEvidence() *evidence {
	return &evidence{make(chan *post, maxWaiting), web.NewLimiter(evidencePerNetwork, time.Minute), rate.NewLimiter(evidencePerSecond, evidenceBurst)}
}

// refuse turns an inspected post away, and keeps it if it is a suspected attempt.
func (g *Gate) refuse(p *post, from sender, refusal *web.Problem) outcome {
	pace := time.After(refusalTime)
	switch e := g.evidence; {
	case !p.arrival.Signals.Attempt():
	case from.trial || e.networks.Allow(from.WideNetwork().String()) == nil && e.pace.AllowN(time.Now(), p.arrival.Places()):
		p.broken = refusal
		commit(e.waiting, p)
	default:
		g.Store.CountUnkept(p.arrival.Site)
	}
	<-pace
	return outcome{refusal: refusal}
}

// writeEvidence stores refused attempts until ctx ends. It rests after each transaction
// for as long as that took, which leaves the store to the posts.
func (g *Gate) writeEvidence(ctx context.Context) {
	for failing := false; ; {
		var batch []*post
		select {
		case <-ctx.Done():
			return
		case p := <-g.evidence.waiting:
			batch = append(batch, p)
		}
		for places := batch[0].arrival.Places(); places < evidenceStep && len(g.evidence.waiting) > 0; {
			p := <-g.evidence.waiting
			batch, places = append(batch, p), places+p.arrival.Places()
		}
		start := time.Now()
		err := panics.Catch(func() error { return g.storeEvidence(context.WithoutCancel(ctx), batch) })
		if err != nil && !failing {
			g.Log.Error("cannot store refused attempts", "error", err)
		}
		failing = err != nil
		for _, p := range batch {
			p.done <- outcome{}
		}
		time.Sleep(min(time.Since(start), refusalTime))
	}
}

func (g *Gate) storeEvidence(ctx context.Context, batch []*post) error {
	return g.Store.Receive(ctx, arrivalsOf(batch), func(in *moderation.Admission) error {
		for _, p := range batch {
			in.Keep(&p.arrival, p.broken.Code)
		}
		return nil
	})
}
