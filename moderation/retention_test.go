package moderation_test

import (
	"testing"
	"time"

	. "postern/moderation"
	"postern/moderation/detect"
	. "postern/moderation/moderationtest"
)

func TestRetention(t *testing.T) {
	Each(t, func(t *testing.T, f *Fixture) {
		sweep := func(after time.Duration, want Swept) {
			t.Helper()
			f.Wait(after)
			swept, err := f.Sweep(f.Ctx)
			f.OK(err)
			Equal(t, "swept", swept, want)
		}
		original, attempt := SentAs("as sent"), Raising(detect.HiddenText)
		pending, approved, rejected := f.Post("a", original), f.Post("b", original), f.Post("c", original)
		approvedAttempt, rejectedAttempt, flagged := f.Post("d", original, attempt), f.Post("e", original, attempt), f.Post("f", original)
		f.OK(f.Try("g", RefusedAttempt))
		old := comment("1", "", 0)
		old.Content = NewPost("1", original).Content
		importAll(f, old)
		imported := f.ThreadAt("/p", "").Items[0].ID

		f.Wait(10 * Day)
		f.Give(Approved, approved, approvedAttempt)
		f.Give(Rejected, rejected, rejectedAttempt)
		f.Give(Flagged, flagged)
		sweep(19*Day, Swept{})
		sweep(2*Day, Swept{Fingerprints: 6})
		Equal(t, "a blocked sender's fingerprint stays", f.Read(flagged).Fingerprint != 0, true)
		sweep(10*Day, Swept{Fingerprints: 1, Rejected: 1, Originals: 1})
		Equal(t, "blocks", f.Number(`SELECT count(*) FROM blocks`), 0)
		sweep(50*Day, Swept{Refused: 1})
		sweep(10*Day, Swept{Rejected: 1, Originals: 1})
		sweep(1000*Day, Swept{})

		Equal(t, "a rejected post exists", f.Exists(rejected) || f.Exists(rejectedAttempt), false)
		Equal(t, "expired originals", f.Read(approved).Original == nil && f.Read(approvedAttempt).Original == nil, true)
		for _, id := range []ID{pending, flagged, imported} {
			Equal(t, "kept original", f.Read(id).Sent().Get(FieldText).Reveal(), "as sent")
		}
	})
}
