package moderation_test

import (
	"slices"
	"testing"

	. "postern/moderation"
	. "postern/moderation/moderationtest"
)

func smallEvidence(o *Options) { o.MaxEvidence = 20 }

func near(neighbourhood int64) Option { return func(p *Post) { p.Neighbourhood = neighbourhood } }

// attempts sends refused attempts, each from a sender of its own.
func attempts(f *Fixture, n int, text string, options ...Option) {
	f.PostAll(slices.Repeat([]string{text}, n), append(options, RefusedAttempt)...)
}

func kept(f *Fixture, text string) (n int) {
	for _, item := range f.Listed(Filter{State: Refused}) {
		if item.Text().Reveal() == text {
			n++
		}
	}
	return n
}

func TestOneNeighbourhoodCannotPushOutAnothersEvidence(t *testing.T) {
	Each(t, func(t *testing.T, f *Fixture) {
		attempts(f, 6, "earlier", near(1))
		for range 5 {
			f.Wait(Day)
			attempts(f, 40, "flood", near(2))
		}
		attempts(f, 3, "later", near(3))
		Equal(t, "earlier, flood and later", [3]int{kept(f, "earlier"), kept(f, "flood"), kept(f, "later")}, [3]int{6, 11, 3})
	}, smallEvidence)
}

func TestManyNeighbourhoodsCannotPushOutOtherDaysEvidence(t *testing.T) {
	Each(t, func(t *testing.T, f *Fixture) {
		attempts(f, 6, "earlier")
		f.Wait(40 * Day)
		_, err := f.Sweep(f.Ctx) // which erases their fingerprints
		f.OK(err)
		attempts(f, 200, "flood")
		Equal(t, "earlier and flood", [2]int{kept(f, "earlier"), kept(f, "flood")}, [2]int{6, 14})
	}, smallEvidence)
}

func TestOnlyWhatIsTrimmedKeepsItsNeighbourhood(t *testing.T) {
	Each(t, func(t *testing.T, f *Fixture) {
		withOne := func() int { return f.Number(`SELECT count(*) FROM submissions WHERE neighbourhood <> 0`) }
		f.Post("honest", near(1))
		attempts(f, 1, "obey", near(1))
		Equal(t, "stored", withOne(), 1)
		f.Wait(31 * Day)
		_, err := f.Sweep(f.Ctx)
		f.OK(err)
		Equal(t, "once fingerprints expire", withOne(), 0)
	})
}

func TestASweepTrimsNothing(t *testing.T) {
	Each(t, func(t *testing.T, f *Fixture) {
		attempts(f, 30, "kept under the server's bound")
		_, err := New(t, f.DB, smallEvidence).Sweep(f.Ctx)
		f.OK(err)
		Equal(t, "after a command with a lower one", f.Count().Refused, 30)
	})
}
