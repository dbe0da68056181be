package intake

import (
	"errors"

	"github.com/gofiber/fiber/v2"

	"postern/internal/db"
	"postern/internal/site"
	"postern/internal/web"
	"postern/moderation"
)

// requestLimit is how many requests a minute one fingerprint may make beyond its
// quota, counting those that are refused.
const requestLimit = 300

// sender is who a request came from.
type sender struct {
	web.Client
	fingerprint moderation.Fingerprint
	trial       bool
}

func (g *Gate) senderOf(c *fiber.Ctx) sender {
	client := g.Proxies.Client(c)
	if pass := g.trials.check(c.Get(TrialHeader)); pass != "" {
		return sender{web.Client{Shared: true}, moderation.Fingerprint(g.prints.hash(0, pass)), true}
	}
	if client.Unlisted || client.Unnamed && !g.Base.Local() {
		g.noteProxy(c.UserContext())
	}
	return sender{Client: client, fingerprint: g.prints.ofNetwork(client.Network())}
}

// bucketsOf returns the allowances that a post to the site would draw on.
func (g *Gate) bucketsOf(from sender, s *site.Site) []bucket {
	buckets := []bucket{{g.prints.hash(int64(from.fingerprint), s.Name), s.Limits.PostsPerHour, false}}
	if from.Address.Is6() {
		wide := g.prints.ofNetwork(from.WideNetwork())
		buckets = append(buckets, bucket{g.prints.hash(int64(wide), s.Name), web.WideFactor * s.Limits.PostsPerHour, true})
	}
	return buckets
}

// guard counts a request, and refuses it if the sender is flooding. The wait is
// the guard's own, or that of the sender's spent quota if that is longer.
func (g *Gate) guard(from sender) *web.Problem {
	if from.trial {
		return nil
	}
	refusal, flooding := errors.AsType[*web.Problem](g.requests.Allow(from.Client))
	if !flooding {
		return nil
	}
	now, wait := db.At(g.Now()), refusal.RetryAfter
	for _, s := range g.Sites {
		for _, b := range g.bucketsOf(from, s) {
			wait = max(wait, g.knownSlots(b.key).wait(b.limit, now))
		}
	}
	return refusal.After(wait)
}
