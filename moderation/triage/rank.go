package triage

import (
	"context"
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	"postern/internal/db"
	"postern/moderation"
	"postern/moderation/detect"
)

const (
	lessonsPerState = 2000 // decided posts that a model learns from
	lessonsPerGroup = 10   // so that one wave does not drown out the rest

	// In a longer queue, a score that drifts by no more than tolerance is not worth a write.
	exactQueue = 10_000
	tolerance  = 3

	rescoreRest = 20 * time.Millisecond // in a server, after each thousand posts
)

// lessons lists the states that the rank learns from.
func lessons() []moderation.State {
	return []moderation.State{moderation.Approved, moderation.Rejected, moderation.Flagged}
}

// models holds each site's trained, by its name. A model is trained afresh from the stored
// decisions, so an undo or an erasure leaves no trace in it.
type models struct{ sync.Map }

type trained struct {
	model  *detect.Model // nil before the first decision
	taught int64         // as in triage_sites
}

func (m *models) of(site string) (trained, bool) {
	found, _ := m.Load(site)
	t, ok := found.(trained)
	return t, ok
}

func scoreOf(model *detect.Model, s *moderation.Submission, p post) int64 {
	if s.State != moderation.Pending {
		return 0
	}
	return int64(math.Round(100 * model.Score(comparedText(s), p.allSignals())))
}

// score works out the scores of some rows anew.
func (u *update) score(ctx context.Context, posts map[moderation.Key]*post) error {
	for keys := range slices.Chunk(slices.Collect(maps.Keys(posts)), loadRows) {
		subs, err := u.index.store.Load(ctx, nil, keys)
		if err != nil {
			return err
		}
		for i := range subs {
			model, err := u.index.modelOf(ctx, u, subs[i].Site)
			if err != nil {
				return err
			}
			if p := posts[subs[i].Key]; !p.failed {
				p.score = scoreOf(model, &subs[i], *p)
			}
		}
	}
	return nil
}

func (u *update) saveTaught(ctx context.Context) error {
	var rows [][]any
	for site := range u.taught {
		rows = append(rows, []any{site, u.Step, int64(0)})
	}
	_, err := u.Insert(ctx, `INSERT INTO triage_sites (site, taught, ranked) VALUES ... ON CONFLICT (site) DO UPDATE SET taught = excluded.taught`, rows)
	return err
}

// eachAnalysed visits those of the keys' submissions whose text could be analysed, with their rows.
func (x *Index) eachAnalysed(ctx context.Context, q db.Querier, keys []moderation.Key, visit func(*moderation.Submission, post)) error {
	for part := range slices.Chunk(keys, loadRows) {
		subs, err := x.store.Load(ctx, nil, part)
		if err != nil {
			return err
		}
		posts, err := postsOf(ctx, q, subs)
		if err != nil {
			return err
		}
		for i := range subs {
			if p, known := posts[subs[i].Key]; known && !p.failed {
				visit(&subs[i], p)
			}
		}
	}
	return nil
}

// modelOf returns the model that this process has, however old, or trains the first.
func (x *Index) modelOf(ctx context.Context, q db.Querier, site string) (*detect.Model, error) {
	if t, ok := x.models.of(site); ok {
		return t.model, nil
	}
	var taught int64
	if err := q.Get(ctx, &taught, `SELECT coalesce(max(taught), 0) FROM triage_sites WHERE site = $1`, site); err != nil {
		return nil, err
	}
	return x.train(ctx, q, site, taught)
}

func (x *Index) train(ctx context.Context, q db.Querier, site string, taught int64) (*detect.Model, error) {
	var examples []detect.Example
	for _, state := range lessons() {
		keys, err := x.store.Keys(ctx, nil, moderation.Filter{Site: site, State: state}, moderation.Range{Reverse: true, Limit: lessonsPerState})
		if err != nil {
			return nil, err
		}
		taken := map[moderation.Key]int{}
		err = x.eachAnalysed(ctx, q, keys, func(s *moderation.Submission, p post) {
			if s.Withdrawn || s.Origin != moderation.FromForm && s.Origin != moderation.FromImport {
				return
			}
			if taken[p.group]++; p.group == 0 || taken[p.group] <= lessonsPerGroup {
				examples = append(examples, detect.Example{Text: comparedText(s), Signals: p.allSignals(), Spam: state != moderation.Approved})
			}
		})
		if err != nil {
			return nil, err
		}
	}
	var model *detect.Model
	if len(examples) > 0 {
		model = detect.Train(examples)
	}
	x.models.Store(site, trained{model, taught})
	return model, nil
}

// rerankAndRest rests ten times as long as it worked, up to a minute: while a moderator
// works there is always something new to learn.
func (x *Index) rerankAndRest(ctx context.Context) error {
	start := time.Now()
	err := x.rerank(ctx)
	if x.tables.Broken(err) {
		x.broken.Store(true)
	}
	select {
	case <-ctx.Done():
	case <-time.After(min(10*time.Since(start), time.Minute)):
	}
	return err
}

// rerank retrains the model of each site that has new decisions, and scores its pending posts again.
func (x *Index) rerank(ctx context.Context) error {
	if s, _ := x.readState(ctx, x.tables); !s.usable() { // a step makes the tables, or says why it cannot
		return nil
	}
	var sites []struct {
		Site           string
		Taught, Ranked int64
	}
	if err := x.tables.Select(ctx, &sites, `SELECT site, taught, ranked FROM triage_sites`); err != nil {
		return err
	}
	for _, s := range sites {
		t, loaded := x.models.of(s.Site)
		if t.taught != s.Taught && (loaded || s.Ranked != s.Taught) {
			var err error
			if t.model, err = x.train(ctx, x.tables, s.Site, s.Taught); err != nil {
				return err
			}
		}
		if s.Ranked == s.Taught {
			continue
		}
		if err := x.rescore(ctx, s.Site, t.model); err != nil {
			return err
		}
		if err := x.writeScores(ctx, `UPDATE triage_sites SET ranked = $1 WHERE site = $2`, []any{s.Taught, s.Site}); err != nil {
			return err
		}
	}
	return nil
}

func (x *Index) rescore(ctx context.Context, site string, model *detect.Model) error {
	tally, err := x.store.Tally(ctx, moderation.Sites{site})
	if err != nil {
		return err
	}
	var slack int64
	if tally.Pending()+tally.Blocked > exactQueue {
		slack = tolerance
	}
	x.mu.Lock() // it takes turns with the steps, so that triage leaves a core to the posts
	defer x.mu.Unlock()
	rescore := func(subs []moderation.Submission) error {
		x.mu.Unlock()
		if x.following.Load() {
			time.Sleep(rescoreRest)
		}
		x.mu.Lock()
		posts, err := postsOf(ctx, x.tables, subs)
		if err != nil {
			return err
		}
		byScore := map[int64][]moderation.Key{}
		for i := range subs {
			if p, known := posts[subs[i].Key]; known && !p.failed {
				if score := scoreOf(model, &subs[i], p); max(score-p.score, p.score-score) > slack {
					byScore[score] = append(byScore[score], p.key)
				}
			}
		}
		var updates [][]any
		for score, keys := range byScore {
			updates = append(updates, []any{score, keys})
		}
		return x.writeScores(ctx, `UPDATE triage_posts SET score = $1 WHERE seq = ANY($2)`, updates...)
	}
	for _, lane := range []moderation.Lane{"", moderation.Blocked} {
		if err := x.store.Walk(ctx, nil, moderation.Filter{Site: site, State: moderation.Pending, Lane: lane}, 0, rescore); err != nil {
			return err
		}
	}
	return nil
}

// writeScores runs a statement once for each list of arguments, in one transaction.
func (x *Index) writeScores(ctx context.Context, statement string, arguments ...[]any) error {
	if len(arguments) == 0 {
		return nil
	}
	return x.patiently(func() error {
		return x.tables.Write(ctx, func(tx *db.Tx) error {
			for _, args := range arguments {
				if _, err := tx.Exec(ctx, statement, args...); err != nil {
					return err
				}
			}
			return nil
		})
	})
}
