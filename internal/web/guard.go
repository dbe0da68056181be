package web

import (
	"net/netip"
	"time"
)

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
func (g *Guard) Allow(from Client) error { return g.Spend(from, 1) }

// Spend is Allow for a request that costs as much as that many.
func (g *Guard) Spend(from Client, requests int) error {
	network := keyOf(from.Network())
	if !from.Address.Is6() {
		return g.networks.Spend(network, requests)
	}
	// A /48 that is over its limit stores nothing, or its 65,536 /64s would push out other networks' counts.
	wide := keyOf(from.WideNetwork())
	if err := g.wide.check(wide); err != nil {
		return err
	}
	if err := g.networks.Spend(network, requests); err != nil {
		return err
	}
	return g.wide.Spend(wide, requests)
}

// Refund takes back one request that Allow let through, for limits on failures only.
func (g *Guard) Refund(from Client) {
	g.networks.Refund(keyOf(from.Network()))
	if from.Address.Is6() {
		g.wide.Refund(keyOf(from.WideNetwork()))
	}
}

// keyOf gives a network's bytes, which cost less than its notation.
func keyOf(network netip.Prefix) string {
	address := network.Addr().As16()
	return string(address[:])
}
