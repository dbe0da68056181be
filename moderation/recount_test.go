package moderation_test

import (
	"fmt"
	"testing"

	. "postern/moderation"
	. "postern/moderation/moderationtest"
)

func TestRecountMendsEveryCount(t *testing.T) {
	Each(t, func(t *testing.T, f *Fixture) {
		f.Publish("a", On("/a"))
		f.Publish("b", On("/b"))
		newest := f.Read(f.Post("c", At("shop")))
		for _, damage := range []string{
			`UPDATE counters SET n = n + 5 WHERE name = 'approved'`,
			`DELETE FROM counters`,
			`INSERT INTO counters VALUES (0, 'gone', 'flagged', 3)`,
			`UPDATE threads SET comments = 9`,
			`DELETE FROM threads WHERE page = '/a'`,
			`INSERT INTO threads (thread, site, page, comments) VALUES (5, 'default', '/ghost', 2)`,
		} {
			f.Exec(damage)
			found, err := f.Miscounted(f.Ctx)
			f.OK(err)
			mended, err := f.Recount(f.Ctx, Ana)
			f.OK(err)
			if found == 0 || mended != found {
				t.Fatalf("%s: found %d and mended %d", damage, found, mended)
			}
			Equal(t, "tally", f.Count(), Tally{Ordinary: 1, Approved: 2})
			Equal(t, "threads", fmt.Sprint(f.ThreadAt("/a", "").Comments, f.Number(`SELECT sum(comments) FROM threads`), f.Number(`SELECT count(*) FROM threads`)), "1 2 2")
		}
		Equal(t, "keys go on rising", f.Read(f.Post("d")).Key > newest.Key, true)
	})
}
