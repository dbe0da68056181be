package review

import (
	"slices"

	"github.com/gofiber/fiber/v2"

	"postern/moderation"
)

// warnings is what the queue and the overview both say about the installation.
type warnings struct {
	Paused []moderation.Pause
	// Open is whether any of the sites takes posts.
	Open       bool
	Site       string // that the page is narrowed to
	ProxyFault string

	Floods []floodNotice
	Near   []moderation.NearBound
}

// floodNotice is a flood, and the console paths of its two lists.
type floodNotice struct {
	moderation.Flood
	ProvenList, UnprovenList string
}

// warnings leaves out the bounds on places other than these, which stay reached for months.
func (r *Review) warnings(c *fiber.Ctx, sites moderation.Sites, shown []moderation.Place) (w warnings, err error) {
	ctx := c.UserContext()
	if w.Paused, err = r.store.Paused(ctx, sites); err != nil {
		return w, err
	}
	w.Site = c.Query("site")
	w.Open = len(w.Paused) == 0 || w.Site == "" && len(w.Paused) < len(r.con.SitesOf(c))
	usages, err := r.store.Usage(ctx, sites)
	if err != nil {
		return w, err
	}
	for _, usage := range usages {
		for _, near := range usage.NearBounds() {
			if near.Place == (moderation.Place{}) || slices.Contains(shown, near.Place) {
				w.Near = append(w.Near, near)
			}
		}
		flood, found, err := r.store.Flood(ctx, usage)
		if err != nil {
			return w, err
		}
		if found {
			w.Floods = append(w.Floods, r.floodNotice(flood))
		}
	}
	if r.ProxyFault != nil {
		w.ProxyFault, err = r.ProxyFault(ctx)
	}
	return w, err
}

func (r *Review) floodNotice(f moderation.Flood) floodNotice {
	var queue query
	return floodNotice{
		Flood:        f,
		ProvenList:   queue.With("site", f.Site, "standing", string(moderation.Proven)),
		UnprovenList: queue.With("site", f.Site, "standing", string(moderation.Unproven), "came", r.formatSpans(f.Rushes)),
	}
}
