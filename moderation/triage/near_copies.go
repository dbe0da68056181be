package triage

import (
	"context"
	"slices"
	"time"

	"postern/internal/db"
	"postern/internal/words"
	"postern/moderation"
	"postern/moderation/detect"
)

const (
	// mostCandidates bounds the posts that NearCopies reads, for a text of common words.
	mostCandidates = 20_000
	// catchUpTime is how long it works on a backlog that nothing else is known to be at.
	catchUpTime = 3 * time.Second
)

// NearCopies returns, oldest first, the other members of a submission's group, and the posts on any
// site that have all its words and little else. A short text must have them in the same order and nothing
// else but punctuation. Whole is false if there may be more: the index is behind, or too many hold those words.
func (x *Index) NearCopies(ctx context.Context, of moderation.Submission) (keys []moderation.Key, whole bool, err error) {
	if !x.following.Load() { // as in a command, which cannot know whether a server is at work
		briefly, cancel := context.WithTimeout(ctx, catchUpTime)
		_ = x.CatchUp(briefly) // await says how far it got
		cancel()
	}
	s, behind, err := x.await(ctx)
	if err != nil || s.Newest == 0 {
		return nil, false, err
	}
	err = x.tables.Select(ctx, &keys, `SELECT seq FROM `+x.posts("by_group")+`
		WHERE copy_group <> 0 AND copy_group = (SELECT copy_group FROM triage_posts WHERE seq = $1)`, of.Key)
	if err != nil {
		return nil, false, err
	}
	candidates, err := x.withWords(ctx, of.Text(), db.Conditions{}, moderation.Range{Reverse: true, Limit: mostCandidates})
	if err != nil {
		return nil, false, err
	}
	wording, sketch := words.Terms(of.Text().Reveal()), detect.Sketch(comparedText(&of))
	for part := range slices.Chunk(candidates, stepRows) {
		posts, err := x.store.Load(ctx, nil, part)
		if err != nil {
			return nil, false, err
		}
		for _, post := range posts {
			if slices.Equal(words.Terms(post.Text().Reveal()), wording) || detect.Similar(sketch, detect.Sketch(comparedText(&post))) {
				keys = append(keys, post.Key)
			}
		}
	}
	keys = slices.DeleteFunc(keys, func(key moderation.Key) bool { return key == of.Key })
	return slices.Compact(slices.Sorted(slices.Values(keys))), !behind && len(candidates) < mostCandidates, nil
}
