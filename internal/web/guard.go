package web

import "time"

// WideFactor is how many networks' allowances one IPv6 /48 gets in all.
const WideFactor = 10

// Guard limits the requests of each network, and of each IPv6 /48, in this process only.
type Guard struct{ networks, wide *Limiter }

// NewGuard allows each IPv4 address or IPv6 /64 that many requests in each period.
func NewGuard(requests int, period time.Duration) *Guard {
	return &Guard{NewLimiter(requests, period), NewLimiter(WideFactor*requests, period)}
}

// Allow counts a request, as Limiter.Allow does. What a /64 sends beyond its own
// limit does not count against its neighbours in the /48.
func (g *Guard) Allow(from Client) error {
	if err := g.networks.Allow(from.Network().String()); err != nil || !from.Address.Is6() {
		return err
	}
	return g.wide.Allow(from.WideNetwork().String())
}
