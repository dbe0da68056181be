package moderation

import (
	"math/rand/v2"
	"testing"
	"time"

	"pgregory.net/rapid"

	"postern/internal/db"
)

func TestRushesHoldTheFloodAndNoPostFromBetweenThem(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		pace := time.Duration(rapid.IntRange(100, 3_000_000).Draw(t, "µs between the flood's posts")) * time.Microsecond
		size := rapid.IntRange(100, 600).Draw(t, "posts in each wave")
		var posts []arrival
		var at time.Duration
		spam := map[Key]bool{}
		add := func(n int, pause time.Duration, isSpam bool) {
			at += 2 * time.Minute
			for range n {
				at += time.Duration(random.ExpFloat64() * float64(pause))
				posts = append(posts, arrival{Key(len(posts)), db.Time(at.Microseconds())})
				if isSpam {
					spam[Key(len(posts)-1)] = true
				}
			}
		}
		for range rapid.IntRange(0, 3).Draw(t, "waves") {
			add(rapid.IntRange(0, 1970).Draw(t, "honest posts"), 5*time.Minute, false)
			add(size, pace, true)
		}
		add(rapid.IntRange(0, 2000).Draw(t, "honest posts at the end"), 5*time.Minute, false)
		found := 0
		for _, rush := range rushesOf(posts, 10) {
			for _, post := range rush {
				if found++; !spam[post.Seq] {
					t.Fatalf("honest post %d is in a rush of %d", post.Seq, len(rush))
				}
			}
		}
		if 2*found < len(spam) {
			t.Fatalf("%d of %d are in a rush", found, len(spam))
		}
	})
}
