package triage

import (
	"slices"
	"strings"
	"testing"

	"postern/moderation"
	mt "postern/moderation/moderationtest"
)

func TestALargeGroupShowsAndListsItsOddestMemberFirst(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		odd := func(word string) *mt.Post {
			return mt.Written(strings.Replace(mt.Spam[0], "trading", word+" trading", 1), "")
		}
		// It is neither among the first nor still in memory when the last arrives.
		posts := slices.Insert(written(countLimit+recentCopies, mt.Spam[0]+" {now|today}"), 300, odd("bogus"))
		items := f.arrive(posts, 150)
		oddest, shown := items[posts[300]], f.list(cards)
		mt.Equal(t, "cards and copies", [2]int{len(shown.Items), shown.Items[0].Copies}, [2]int{1, len(posts)})

		group := Query{Filter: pending, Group: oddest.Group, Order: LeastSpam}
		least, _ := f.pages(nil, group, 900)
		group.Order = MostSpam
		most, _ := f.pages(nil, group, 900)
		slices.Reverse(most)
		mt.Equal(t, "least like spam", least[0], oddest.ID)
		mt.Equal(t, "members, in one order", len(least) == len(posts) && slices.Equal(least, most), true)

		first := func(sites moderation.Sites, mark Mark) moderation.ID {
			outliers, err := f.index.Outliers(f.Ctx, sites, []*Item{&shown.Items[0]}, mark, 2)
			f.OK(err)
			return append(outliers[0], Outlier{Submission: new(moderation.Submission)})[0].ID
		}
		later := odd("fraudulent")
		odder := f.arrive([]*mt.Post{later}, 1)[later]
		mt.Equal(t, "at the mark", first(nil, shown.Mark), oddest.ID)
		mt.Equal(t, "at a later mark", first(nil, f.list(cards).Mark), odder.ID)
		mt.Equal(t, "for another site's moderator", first(moderation.Sites{"shop"}, shown.Mark), "")
		f.Give(moderation.Approved, oddest.ID)
		mt.Equal(t, "shown though decided", first(nil, shown.Mark) == oddest.ID, false)
	})
}

func TestAGroupOutlivesARestartAndTheWaveThatFollows(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		spam, honest := written(60, pills), written(3, compliment)
		before := f.arrive(slices.Concat(spam, honest), 150)
		restarted, more := newFixture(t, f.where), written(1, pills)
		mt.Equal(t, "group after a restart", restarted.arrive(more, 1)[more[0]].Group, before[spam[0]].Group)

		f.arrive(written(recentCopies+50, mt.Spam[1]), 150)
		mt.Equal(t, "copies", f.item(before[spam[0]].ID).Copies, 61)
		mt.Equal(t, "an honest comment's group", f.item(before[honest[0]].ID).Group, "")
	})
}
