package triage

import (
	"context"

	"github.com/jmoiron/sqlx"

	"postern/internal/db"
	"postern/moderation"
	"postern/moderation/detect"
)

// post is a row of triage_posts.
type post struct {
	key  moderation.Key
	site string
	moderation.Place
	thread  moderation.ThreadKey
	signals detect.Signals // the submission's own, without NearCopy
	score   int64
	membership
	failed bool
}

func postOf(s *moderation.Submission) post {
	return post{key: s.Key, site: s.Site, Place: s.Place, thread: s.Thread, signals: s.Signals}
}

// allSignals adds the one signal that depends on other posts.
func (p post) allSignals() detect.Signals {
	if p.group != 0 {
		return p.signals | detect.NearCopy
	}
	return p.signals
}

// mirrors reports whether the row agrees with its submission.
func (p post) mirrors(s *moderation.Submission) bool {
	return p.site == s.Site && p.Place == s.Place && p.thread == s.Thread && p.signals == s.Signals
}

// readPosts returns the rows that meet the conditions, by key.
func readPosts(ctx context.Context, q db.Querier, w db.Conditions) (map[moderation.Key]post, error) {
	posts := map[moderation.Key]post{}
	var p post
	err := q.Each(ctx, func(rows *sqlx.Rows) error {
		err := rows.Scan(&p.key, &p.site, (*string)(&p.State), (*string)(&p.Lane), (*int64)(&p.thread), &p.signals, &p.score, &p.group, &p.likeness, &p.model, &p.failed)
		p.signals &^= detect.NearCopy
		posts[p.key] = p
		return err
	}, `SELECT seq, site, state, lane, thread, signals, score, copy_group, likeness, model, failed FROM triage_posts`+w.SQL, w.Args...)
	return posts, err
}

// postsOf returns the rows of those submissions that have one.
func postsOf(ctx context.Context, q db.Querier, subs []moderation.Submission) (map[moderation.Key]post, error) {
	keys := make([]moderation.Key, len(subs))
	for i := range subs {
		keys[i] = subs[i].Key
	}
	return readPosts(ctx, q, db.Where(`seq = ANY(?)`, keys))
}

// A member of a group goes behind its card, until saveGroups finds the group without one.
const upsertPosts = `
	INSERT INTO triage_posts (seq, site, state, lane, thread, signals, score, copy_group, likeness, model, behind, added, grouped, failed) VALUES ...
	ON CONFLICT (seq) DO UPDATE SET state = excluded.state, lane = excluded.lane, thread = excluded.thread, signals = excluded.signals,
		score = excluded.score, copy_group = excluded.copy_group, likeness = excluded.likeness, model = excluded.model, behind = excluded.behind,
		grouped = CASE triage_posts.copy_group WHEN excluded.copy_group THEN triage_posts.grouped ELSE excluded.grouped END`

// savePosts adds or replaces rows.
func (u *update) savePosts(ctx context.Context, posts []post) error {
	rows := make([][]any, len(posts))
	for i, p := range posts {
		u.count(p, +1)
		rows[i] = []any{
			p.key, p.site, string(p.State), string(p.Lane), int64(p.thread), int64(p.allSignals()), p.score, p.group, p.likeness, p.model,
			p.group != 0 && p.Lane != "", u.Step, u.Step, p.failed,
		}
	}
	_, err := u.Insert(ctx, upsertPosts, rows)
	return err
}
