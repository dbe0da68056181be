package moderation

import (
	"context"
	"math"
	"sync"
	"time"

	"postern/internal/audit"
	"postern/moderation/detect"
)

const (
	lessonsPerShelf = 2000 // decided posts that a model learns from
	lessonsPerGroup = 10   // so that one wave does not drown out the rest

	// In a longer queue, a score that drifts by no more than tolerance is not worth a write.
	exactQueue = 10_000
	tolerance  = 3
)

// ranks holds each site's model. It is trained afresh from the stored decisions,
// so an undo or an erasure leaves no trace in it.
type ranks struct {
	mu     sync.Mutex
	bySite map[string]rank

	rested time.Time // for RerankIfDue alone
}

type rank struct {
	model   *detect.Model
	lessons int // the site's count of decisions when it was trained
}

func (r *ranks) get(site string) (rank, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	trained, ok := r.bySite[site]
	return trained, ok
}

func (r *ranks) set(site string, trained rank) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.bySite == nil {
		r.bySite = map[string]rank{}
	}
	r.bySite[site] = trained
}

func scoreOf(model *detect.Model, p *post) int64 {
	return int64(math.Round(100 * model.Score(p.text.Reveal(), p.signals)))
}

func (s *Store) modelOf(ctx context.Context, site string) (*detect.Model, error) {
	if trained, ok := s.ranks.get(site); ok {
		return trained.model, nil
	}
	return s.train(ctx, site)
}

func (s *Store) train(ctx context.Context, site string) (*detect.Model, error) {
	totals, err := readTotals(ctx, s.db)
	if err != nil {
		return nil, err
	}
	var examples []detect.Example
	for _, sh := range []shelf{shelfApproved, shelfRejected, shelfFlagged} {
		w := where{}.and(`indexed AND site = ? AND shelf = ? AND follows = ? AND NOT withdrawn`, site, sh, false)
		posts, _, err := s.posts(ctx, s.using("by_age")+w.ordered(`seq DESC`, lessonsPerShelf), w.args...)
		if err != nil {
			return nil, err
		}
		taken := map[int64]int{}
		for _, p := range posts {
			taken[p.group]++
			if (p.origin == FromForm || p.origin == FromImport) && (p.group == 0 || taken[p.group] <= lessonsPerGroup) {
				examples = append(examples, detect.Example{Text: p.text.Reveal(), Signals: p.signals, Spam: sh != shelfApproved})
			}
		}
	}
	var model *detect.Model
	if len(examples) > 0 {
		model = detect.Train(examples)
	}
	s.ranks.set(site, rank{model, totals[total(site, totalLessons)]})
	return model, nil
}

// RerankIfDue calls Rerank, but after each call rests ten times as long, up to a
// minute: while a moderator works there is always something new to learn. Only one
// goroutine may call it.
func (s *Store) RerankIfDue(ctx context.Context) error {
	start := time.Now()
	if start.Before(s.ranks.rested) {
		return nil
	}
	err := s.Rerank(ctx)
	s.ranks.rested = time.Now().Add(min(10*time.Since(start), time.Minute))
	return err
}

// Rerank retrains the model of each site that has new decisions, and scores its
// pending posts again. It rests between steps, so a long queue takes a while.
func (s *Store) Rerank(ctx context.Context) error {
	totals, err := readTotals(ctx, s.db)
	if err != nil {
		return err
	}
	for _, site := range totals.sites(nil) {
		lessons := totals[total(site, totalLessons)]
		trained, loaded := s.ranks.get(site)
		outdated := totals[total(site, totalRanked)] != lessons
		if loaded && trained.lessons != lessons || !loaded && outdated {
			if trained.model, err = s.train(ctx, site); err != nil {
				return err
			}
		}
		if outdated {
			if err := s.rescore(ctx, site, trained.model, lessons); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Store) rescore(ctx context.Context, site string, model *detect.Model, lessons int) error {
	waiting, err := s.plan(ctx, s.db, Sites{site}, Filter{})
	if err != nil {
		return err
	}
	waiting.shelves = []int64{int64(shelfOrdinary), int64(shelfAttempts), int64(shelfBlocked)}
	var slack int64
	if waiting.totals.pending(site) > exactQueue {
		slack = tolerance
	}
	for after := (position{}); ; {
		start := time.Now()
		found, err := waiting.next(ctx, after, indexRows)
		if err == nil && len(found) > 0 {
			after.Seq, err = s.rescoreSome(ctx, model, seqsAt(found), slack)
		}
		if err != nil {
			return err
		}
		if len(found) == 0 || len(found) < indexRows && after == found[len(found)-1] {
			break
		}
		if err := s.giveWay(ctx, time.Since(start)); err != nil {
			return err
		}
	}
	return s.change(ctx, Actor{Name: audit.System}, func(c *change) error {
		totals, err := readTotals(ctx, c)
		c.counts[total(site, totalRanked)] = lessons - totals[total(site, totalRanked)]
		return err
	})
}

// rescoreSome scores the first of the rows, or all, and returns the last seq that it reached.
func (s *Store) rescoreSome(ctx context.Context, model *detect.Model, seqs []int64, slack int64) (int64, error) {
	posts, full, err := s.posts(ctx, `submissions WHERE seq = ANY($1) ORDER BY seq`, seqs)
	reached := seqs[len(seqs)-1]
	if full {
		reached = posts[len(posts)-1].seq
	}
	var updates [][]any
	for _, p := range posts {
		if score := scoreOf(model, &p); max(score-p.score, p.score-score) > slack {
			updates = append(updates, []any{p.seq, score})
		}
	}
	if err != nil || len(updates) == 0 {
		return reached, err
	}
	return reached, s.change(ctx, Actor{Name: audit.System}, func(c *change) error { return c.update(ctx, `score = $2`, updates) })
}
