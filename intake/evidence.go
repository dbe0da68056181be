package intake

import (
	"context"
	"strconv"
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

	// Evidence is stored at a bounded rate, by weight. One neighbourhood has a sixth of it.
	evidencePerSecond        = 64
	evidenceBurst            = 3000
	evidencePerNeighbourhood = 600 // a minute

	// evidenceStep is the weight that one transaction stores, for which a post may have to wait.
	evidenceStep = 32
)

// evidence is the way of refused attempts into the store, apart from the posts'.
type evidence struct {
	waiting        chan *post
	neighbourhoods *web.Limiter
	pace           *rate.Limiter
}

func newEvidence() *evidence {
	return &evidence{make(chan *post, evidenceBurst), web.NewLimiter(evidencePerNeighbourhood, time.Minute), rate.NewLimiter(evidencePerSecond, evidenceBurst)}
}

func (e *evidence) hasRoomFor(a *moderation.Arrival) bool {
	return e.neighbourhoods.Spend(strconv.FormatInt(a.Neighbourhood, 36), a.Weight()) == nil && e.pace.AllowN(time.Now(), a.Weight())
}

// refuse turns an inspected post away, and keeps it if it is a suspected attempt. The answer waits
// until that is stored, unless other evidence is ahead of it: that wait would tell the sender.
func (g *Gate) refuse(p *post, refusal *web.Problem) outcome {
	pace := time.After(refusalTime)
	p.broken = refusal
	switch e := g.evidence; {
	case !p.arrival.Signals.Attempt():
	case !p.arrival.Trial && !e.hasRoomFor(&p.arrival):
		g.Store.CountUnkept(p.arrival.Site)
	case p.arrival.Trial || len(e.waiting) == 0:
		commit(e.waiting, p)
	case !handOver(e.waiting, p):
		g.Store.CountUnkept(p.arrival.Site)
	}
	<-pace
	return outcome{refusal: refusal}
}

// writeEvidence stores refused attempts until ctx ends and none is left. It rests after each
// transaction for as long as that took, which leaves the store to the posts.
func (g *Gate) writeEvidence(ctx context.Context) {
	for failing := false; ; {
		var batch []*post
		weight := 0
		select {
		case p := <-g.evidence.waiting:
			batch, weight = append(batch, p), p.arrival.Weight()
		case <-ctx.Done():
			if failing || len(g.evidence.waiting) == 0 {
				return
			}
		}
		for weight < evidenceStep && len(g.evidence.waiting) > 0 {
			p := <-g.evidence.waiting
			batch, weight = append(batch, p), weight+p.arrival.Weight()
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
