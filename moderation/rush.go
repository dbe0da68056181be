package moderation

import (
	"cmp"
	"slices"
	"time"

	"postern/internal/db"
)

// A rush is a run of posts that came faster than people write to one site. What is unsure
// stays out of it, since a moderator rejects a rush without reading all of it.
const (
	rushPace = 10 * time.Second // at most, on average, from post to post

	// A run ends at a pause that is far longer than its short ones, within these limits.
	leastPause, mostPause = 500 * time.Millisecond, time.Minute

	// MaxSpans is how many rushes one filter can name.
	MaxSpans = 24
)

// Span is the keys from First to Last.
type Span struct{ First, Last Key }

// arrival is when a post came.
type arrival struct {
	Seq Key
	At  db.Time
}

func (a arrival) since(earlier arrival) time.Duration { return a.At.Time().Sub(earlier.At.Time()) }

// rushesOf returns, in order, the rushes among posts that are in order. Each has at least
// that many posts, and a tenth of the longest one's.
func rushesOf(posts []arrival, least int) (rushes [][]arrival) {
	for _, loose := range cutAt(posts, mostPause) {
		for _, run := range cutAt(loose, unusualPause(loose)) {
			if run = withoutSlowEnds(run); len(run) >= least && !slow(run) {
				rushes = append(rushes, run)
			}
		}
	}
	slices.SortStableFunc(rushes, func(a, b []arrival) int { return cmp.Compare(len(b), len(a)) })
	kept := min(len(rushes), MaxSpans)
	for kept > 0 && 10*len(rushes[kept-1]) < len(rushes[0]) {
		kept--
	}
	slices.SortFunc(rushes[:kept], func(a, b []arrival) int { return cmp.Compare(a[0].Seq, b[0].Seq) })
	return rushes[:kept]
}

func slow(run []arrival) bool {
	return run[len(run)-1].since(run[0]) > time.Duration(len(run)-1)*rushPace
}

// withoutSlowEnds drops the first post while it, or the first ten, came too slowly for a rush. And so for the last.
func withoutSlowEnds(run []arrival) []arrival {
	for len(run) > 1 && (slow(run[:2]) || slow(run[:min(10, len(run))])) {
		run = run[1:]
	}
	for len(run) > 1 && (slow(run[len(run)-2:]) || slow(run[max(0, len(run)-10):])) {
		run = run[:len(run)-1]
	}
	return run
}

// unusualPause returns one that posts at a steady pace would hardly ever leave. It goes by the
// median pause, or by the shortest tenth where most of the posts are slower than the rush.
func unusualPause(posts []arrival) time.Duration {
	if len(posts) < 2 {
		return leastPause
	}
	pauses := make([]time.Duration, len(posts)-1)
	for i := range pauses {
		pauses[i] = posts[i+1].since(posts[i])
	}
	slices.Sort(pauses)
	pause := 20 * pauses[len(pauses)/2]
	if len(pauses) >= 100 { // so that a tenth is more than a few
		pause = min(pause, 100*pauses[len(pauses)/10])
	}
	return max(leastPause, pause)
}

// cutAt splits the posts at each pause that is longer than that.
func cutAt(posts []arrival, pause time.Duration) (runs [][]arrival) {
	start := 0
	for end := 1; end <= len(posts); end++ {
		if end == len(posts) || posts[end].since(posts[end-1]) > pause {
			runs, start = append(runs, posts[start:end]), end
		}
	}
	return runs
}
