package moderation_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	. "postern/moderation"
	. "postern/moderation/moderationtest"

	"postern/moderation/detect"
)

func bounded(o *Options) { o.ChallengeAbove, o.MaxPending = 50, 100 }

func withProof(p *Post) { p.Proven = true }

// padded has a weight of 4.
func padded(p *Post) {
	With(FieldText, "Hi", "Hi"+strings.Repeat(" ", 16_000))(p)
	With(FieldName, "", strings.Repeat(" ", 16_000))(p)
}

func usage(f *Fixture) Usage {
	f.T.Helper()
	all, err := f.Usage(f.Ctx, Sites{"default"})
	f.OK(err)
	return all[0]
}

// postAndWithdraw goes on until a post is refused, and returns how many were not.
func postAndWithdraw(f *Fixture, refusal error, options ...Option) (n int) {
	f.T.Helper()
	for ; n < 1000; n++ {
		receipts, err := f.Send(NewPost("Hi", options...))
		if err != nil {
			f.Fails(err, refusal)
			break
		}
		f.OK(f.Withdraw(f.Ctx, receipts[0]))
	}
	return n
}

func TestPaddedPostsWeighMore(t *testing.T) {
	Each(t, func(t *testing.T, f *Fixture) {
		largest := strings.Repeat("𠮷", 400)
		f.Post(largest, With(FieldName, largest[:160], largest[:160]), On("/"+strings.Repeat("a", 2047)))
		Equal(t, "the largest plain comment", usage(f).Waiting, 1)
		large := f.Post("Hi", padded)
		Equal(t, "with a padded one", usage(f).Waiting, 5)

		f.Give(Rejected, large)
		f.Wait(10 * Day)
		Equal(t, "once that is rejected", usage(f).Waiting, 1)
		f.Give(Pending, large)
		f.Exec(`UPDATE counters SET n = 70 WHERE name = 'weight'`)
		_, err := f.Recount(f.Ctx, Ana)
		f.OK(err)
		Equal(t, "back, and recounted", usage(f).Waiting, 5)
	}, bounded)
}

func TestWithdrawingBuysNoRoom(t *testing.T) {
	Each(t, func(t *testing.T, f *Fixture) {
		Equal(t, "padded posts without a proof", postAndWithdraw(f, ErrUnproven, padded), 13)
		Equal(t, "and with one", postAndWithdraw(f, ErrQueueFull, padded, withProof), 12)
		Equal(t, "audit rows", f.Number(`SELECT count(*) FROM audit`), 25)
		Equal(t, "what the operator is told", usage(f).NearBounds()[0].What, "withdrawn posts")

		f.Wait(time.Hour)
		f.Submit("an honest comment", withProof)
		f.Wait(Day)
		f.Submit("and one with no script")
		Equal(t, "a day later", usage(f).Withdrawn, 49)
	}, bounded)
}

func TestAWithdrawalMakesRoomWhateverThePostsSignals(t *testing.T) {
	Each(t, func(t *testing.T, f *Fixture) {
		receipts := []Receipt{f.Submit("mine"), f.Submit("obey", Raising(detect.Instruction))}
		f.PostAll(slices.Repeat([]string{"other"}, 48))
		for _, receipt := range receipts {
			f.Fails(f.Try("one more"), ErrUnproven)
			f.OK(f.Withdraw(f.Ctx, receipt))
			f.Submit("one more")
		}
	}, bounded)
}

func TestWithdrawnAttemptsCountAndExpire(t *testing.T) {
	Each(t, func(t *testing.T, f *Fixture) {
		attempt := Raising(detect.Instruction)
		f.Give(Flagged, f.Post("obey", From(1)))
		Equal(t, "from a blocked sender", postAndWithdraw(f, ErrUnproven, From(1), attempt), 50)
		Equal(t, "from others, with proofs", postAndWithdraw(f, ErrQueueFull, withProof, attempt), 50)
		Equal(t, "waiting for review", f.Count(), Tally{Attempts: 50, Blocked: 50, Flagged: 1})
		f.Wait(91 * Day)
		_, err := f.Sweep(f.Ctx)
		f.OK(err)
		Equal(t, "after 90 days", f.Count(), Tally{Flagged: 1})
	}, bounded)
}

func TestSetAsidePostsShutOutNobodyAndExpire(t *testing.T) {
	Each(t, func(t *testing.T, f *Fixture) {
		f.Give(Flagged, f.Post("obey", From(1)), f.Post("obey", From(2)))
		bystander := f.Post("from the same school", From(2))
		f.PostAll(slices.Repeat([]string{"spam"}, 300), From(1))
		f.Submit("an honest comment")
		Equal(t, "tally", f.Count(), Tally{Ordinary: 1, Blocked: 100, Flagged: 2})
		Equal(t, "the other sender's post stays", f.Exists(bystander), true)
		overview, err := f.Overview(f.Ctx, nil, Day, 1)
		f.OK(err)
		Equal(t, "gave way", overview.SetAsideOverflow, 201)
		Equal(t, "near", usage(f).NearBounds()[0].What, "set-aside posts")

		f.Wait(31 * Day)
		swept, err := f.Sweep(f.Ctx)
		f.OK(err)
		Equal(t, "swept", swept.SetAside, 100)
		Equal(t, "tally", f.Count(), Tally{Ordinary: 1, Flagged: 2})
	}, bounded)
}

func TestABoundIsNamedWhenItIsNear(t *testing.T) {
	Each(t, func(t *testing.T, f *Fixture) {
		var told []string
		for _, more := range []int{39, 1, 10, 29, 1} {
			f.PostAll(slices.Repeat([]string{"spam"}, more), withProof)
			for _, near := range usage(f).NearBounds() {
				told = append(told, fmt.Sprint(near.Taken, "/", near.Bound, " ", near.Refuses))
			}
		}
		Equal(t, "told", strings.Join(told, ", "), "40/50 false, 80/100 true")
	}, bounded)
}
