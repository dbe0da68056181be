package moderation_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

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

// trickle sends honest posts, an hour from each other and from whatever comes before and after.
func trickle(f *Fixture, n int) (ids []ID) {
	for f.Wait(time.Hour); len(ids) < n; f.Wait(time.Hour) {
		ids = append(ids, f.Post("honest"))
	}
	return ids
}

func ownPosts(flood Flood) Filter {
	return Filter{State: Pending, Standing: Unproven, Spans: flood.Rushes}
}

// rushed returns the distinct texts of a flood's own posts, and how many those are.
func rushed(f *Fixture, flood Flood) string {
	var texts []string
	for _, item := range f.Listed(ownPosts(flood)) {
		texts = append(texts, item.Text().Reveal())
	}
	Equal(f.T, "its size", flood.Size, len(texts))
	return fmt.Sprint(strings.Join(slices.Compact(texts), " "), " ", flood.Size)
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
		earlier := trickle(f, 10)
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
		Equal(t, "its own", rushed(f, on), "spam 39")
		Equal(t, "flooded, proven, others", fmt.Sprint(on.Flooded(), on.ProvenOrRegular, on.Others), "true 2 10")
		Equal(t, "proven", len(f.Listed(Filter{State: Pending, Standing: Proven})), 2)

		f.Give(Approved, earlier...)
		over, found := flood(f)
		Equal(t, "below the threshold, its posts are still found", fmt.Sprint(over.Flooded(), found, slices.Equal(over.Rushes, on.Rushes)), "false true true")

		outcome, err := f.DecideAll(f.Ctx, Ana, Rejected, Selection{Lists: []Matching{{Filter: ownPosts(on), Mark: 1 << 62}}})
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
		f.Wait(6 * time.Second)
		Equal(t, "soon after it stops", usage(f).PerSecond, 0)
	})
}

func TestABacklogIsNotTakenForTheRestOfAFlood(t *testing.T) {
	Each(t, func(t *testing.T, f *Fixture) {
		trickle(f, 40)
		spam := fill(f)
		on, _ := flood(f)
		Equal(t, "the flood's own", on.Size, 10)
		f.Give(Rejected, spam...)
		_, found := flood(f)
		Equal(t, "a flood after it", found, false)
	}, bounded)
}

func TestHonestPostsBetweenTwoRushesAreInNeither(t *testing.T) {
	Each(t, func(t *testing.T, f *Fixture) {
		f.PostAll(slices.Repeat([]string{"spam"}, 15))
		trickle(f, 10)
		fill(f)
		on, _ := flood(f)
		Equal(t, "in the rushes", rushed(f, on), "spam 40")
	}, bounded)
}

func TestABusyHourBeforeASlowFloodIsNotInIt(t *testing.T) {
	Each(t, func(t *testing.T, f *Fixture) {
		for range 20 {
			f.Post("honest")
			f.Wait(40 * time.Second)
		}
		for range 30 {
			f.Post("spam")
			f.Wait(3 * time.Second)
		}
		on, _ := flood(f)
		Equal(t, "in the rush", rushed(f, on), "spam 30")
	}, bounded)
}

func TestAFloodOfWithdrawalsOffersNoHonestPost(t *testing.T) {
	Each(t, func(t *testing.T, f *Fixture) {
		trickle(f, 18)
		for range 12 {
			f.Post("a crowd")
			f.Wait(8 * time.Second)
		}
		f.Wait(time.Hour)
		postAndWithdraw(f, ErrUnproven, padded)
		on, found := flood(f)
		Equal(t, "found, its own, others", fmt.Sprint(found, on.Size, on.Others), "true 0 30")
	}, bounded)
}

func TestAClockThatWasAheadShutsNobodyOutAndMakesNoRush(t *testing.T) {
	Each(t, func(t *testing.T, f *Fixture) {
		f.Wait(30 * Day)
		f.OK(f.Withdraw(f.Ctx, f.Submit("mine", withProof)))
		f.Wait(-30 * Day)
		Equal(t, "withdrawn and proofs", fmt.Sprint(usage(f).Withdrawn, usage(f).Proofs), "1 1")
		trickle(f, 50)
		on, _ := flood(f)
		Equal(t, "flooded, its own, withdrawn", fmt.Sprint(on.Flooded(), on.Size, on.Withdrawn), "true 0 0")
	}, bounded)
}

func TestAForecastIsReadOnceForManyCallers(t *testing.T) {
	Each(t, func(t *testing.T, f *Fixture) {
		fill(f)
		read, start := map[*Forecast]bool{}, time.Now()
		for range 2000 {
			read[f.Forecast(f.Ctx, "default")] = true
		}
		if most := 1 + int(time.Since(start)/(20*time.Millisecond)); len(read) > most {
			t.Errorf("it was read %d times, want at most %d", len(read), most)
		}
	}, bounded)
}
