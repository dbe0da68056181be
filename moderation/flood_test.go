package moderation_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	. "postern/moderation"
	. "postern/moderation/moderationtest"

	"postern/internal/notify"
)

// fill sends unproven posts until the site asks for a proof.
func fill(f *Fixture) []ID {
	return f.PostAll(slices.Repeat([]string{"spam"}, usage(f).ChallengeAbove-usage(f).Waiting))
}

func flood(f *Fixture) (Flood, bool) {
	f.T.Helper()
	flood, found, err := f.Flood(f.Ctx, usage(f))
	f.OK(err)
	return flood, found
}

func TestAFloodThatRefillsTheQueueIsOneAlert(t *testing.T) {
	Each(t, func(t *testing.T, f *Fixture) {
		for range 3 {
			spam := fill(f)
			f.Fails(f.Try("more"), ErrUnproven)
			f.Wait(5 * time.Hour)
			f.Give(Rejected, spam...)
			f.Wait(time.Minute)
		}
		Equal(t, "alerts", alerts(f, notify.Flood), 1)
		f.Wait(time.Hour)
		fill(f)
		Equal(t, "with the next flood", alerts(f, notify.Flood), 2)
	}, bounded)
}

func TestAFloodsListHoldsNoEarlierProvenOrRegularsPost(t *testing.T) {
	Each(t, func(t *testing.T, f *Fixture) {
		f.Publish("known", From(7))
		var earlier []ID
		for range 10 {
			earlier = append(earlier, f.Post("earlier"))
			f.Wait(time.Minute)
		}
		_, found := flood(f)
		Equal(t, "a flood before it", found, false)

		began := f.Now()
		f.PostAll(slices.Repeat([]string{"spam"}, 20))
		f.Post("a regular's, in the midst of it", From(7))
		f.Wait(3 * time.Second)
		fill(f)
		f.Wait(time.Hour)
		f.Post("proven", withProof)

		on, _ := flood(f)
		Equal(t, "since", on.Since.Truncate(time.Second), began)
		Equal(t, "flooded, proven, its own, apart", fmt.Sprint(on.Flooded(), on.Proven, on.Size, on.Apart), "true 2 39 10")
		Equal(t, "proven", len(f.Listed(Filter{State: Pending, Standing: Proven})), 2)

		f.Give(Approved, earlier...)
		over, found := flood(f)
		Equal(t, "below the threshold, its posts are still found", fmt.Sprint(over.Flooded(), found, over.Surge == on.Surge), "false true true")

		outcome, err := f.DecideAll(f.Ctx, Ana, Rejected, Selection{Lists: []Matching{{Filter: on.Surge, Mark: 1 << 62}}})
		f.OK(err)
		Equal(t, "rejected", outcome.Done, 39)
		_, found = flood(f)
		Equal(t, "a flood after it", found, false)
	}, bounded)
}

func TestAFloodsPaceIsKnownWhileItLasts(t *testing.T) {
	Each(t, func(t *testing.T, f *Fixture) {
		for range 30 {
			f.Wait(time.Second)
			for range 200 {
				f.CountRefusal("default", ProofRequired)
				f.CountRefusal("default", "too_long")
			}
			f.OK(f.FlushRefusals(f.Ctx))
		}
		if pace := usage(f).PerSecond; pace < 180 || pace > 220 {
			t.Errorf("%d a second", pace)
		}
		f.Wait(time.Minute)
		Equal(t, "a minute later", usage(f).PerSecond, 0)
	})
}

func TestABacklogIsNotTakenForTheRestOfAFlood(t *testing.T) {
	Each(t, func(t *testing.T, f *Fixture) {
		for range 40 {
			f.Post("earlier")
			f.Wait(time.Hour)
		}
		spam := fill(f)
		on, _ := flood(f)
		Equal(t, "the flood's own", on.Size, 10)
		f.Give(Rejected, spam...)
		_, found := flood(f)
		Equal(t, "a flood after it", found, false)
	}, bounded)
}

func TestASurgeIsFoundAtAnyPaceBehindAnyBacklog(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		backlog := rapid.IntRange(0, 1500).Draw(t, "backlog")
		pace := time.Duration(rapid.IntRange(100, 2_000_000).Draw(t, "µs between the flood's posts")) * time.Microsecond
		var keys []Key
		var at time.Duration
		for i := range 2000 {
			if at += time.Duration(random.ExpFloat64() * float64(pace)); i <= backlog {
				at += 10*time.Minute + time.Duration(random.ExpFloat64()*float64(time.Hour))
			}
			keys = append(keys, at.Microseconds()<<11)
		}
		if surge := SurgeOf(keys); surge[0] < keys[backlog] || 4*len(surge) < 3*(2000-backlog) {
			t.Fatalf("%d posts, from number %d", len(surge), slices.Index(keys, surge[0]))
		}
	})
}
