package review

import (
	"github.com/gofiber/fiber/v2"

	"postern/moderation"
	"postern/moderation/triage"
)

// mostArrivals is where the count of new posts stops.
const mostArrivals = 100

// arrivals tells an open list the ids of the posts that it would hold, and that came after it was shown.
func (r *Review) arrivals(c *fiber.Ctx) error {
	q, sites, err := r.listOf(c)
	if err != nil {
		return err
	}
	since, err := triage.ParseMark(c.Query("since"))
	if err != nil {
		return err
	}
	q.filter.Lane, q.filter.Grouped, q.filter.Order = q.lane, false, triage.Newest
	listing, err := r.index.List(c.UserContext(), sites, q.filter, "", mostArrivals)
	if err != nil {
		return err
	}
	ids := []moderation.ID{}
	for _, item := range listing.Items {
		if item.Key > moderation.Key(since.InStore()) && item.Origin == moderation.FromForm {
			ids = append(ids, item.ID)
		}
	}
	return c.JSON(fiber.Map{"ids": ids, "more": len(ids) == mostArrivals && listing.Next != ""})
}
