package web

import (
	"bytes"
	"net/netip"
	"slices"

	"github.com/gofiber/fiber/v2"
)

// Proxies are the networks whose X-Forwarded-For is believed.
type Proxies []netip.Prefix

// Client is where a request came from.
type Client struct {
	Address netip.Addr
	// Shared marks a loopback, private or proxy address, which may stand for everyone.
	Shared bool
	// Unlisted marks a request forwarded by a local peer that is not a trusted proxy.
	Unlisted bool
	// Unnamed marks a request from a trusted proxy that sent no X-Forwarded-For.
	Unnamed bool
}

var carrierNAT = netip.MustParsePrefix("100.64.0.0/10")

// Client finds the nearest address that is not a trusted proxy.
func (p Proxies) Client(c *fiber.Ctx) Client {
	peer, _ := netip.AddrFromSlice(c.Context().RemoteIP())
	return p.resolve(peer.Unmap(), c.Request().Header.PeekAll(fiber.HeaderXForwardedFor))
}

func (p Proxies) resolve(peer netip.Addr, forwarded [][]byte) Client {
	if !p.trust(peer) {
		return Client{Address: peer, Shared: local(peer), Unlisted: len(forwarded) > 0 && local(peer)}
	}
	for _, line := range slices.Backward(forwarded) {
		for len(line) > 0 {
			comma := bytes.LastIndexByte(line, ',')
			entry := bytes.TrimSpace(line[comma+1:])
			line = line[:max(comma, 0)]
			if len(entry) == 0 {
				continue
			}
			hop, ok := parseHop(string(entry))
			if !ok { // whatever stands further left is the client's own invention
				return Client{Address: peer, Shared: true}
			}
			if !p.trust(hop) {
				return Client{Address: hop, Shared: local(hop)}
			}
			peer = hop
		}
	}
	return Client{Address: peer, Shared: true, Unnamed: len(forwarded) == 0}
}

func (p Proxies) trust(address netip.Addr) bool {
	return slices.ContainsFunc(p, func(network netip.Prefix) bool { return network.Contains(address) })
}

// parseHop reads an address, with the port or brackets that some proxies add.
func parseHop(entry string) (netip.Addr, bool) {
	address, err := netip.ParseAddr(entry)
	if err != nil {
		var withPort netip.AddrPort
		if withPort, err = netip.ParseAddrPort(entry); err != nil {
			withPort, err = netip.ParseAddrPort(entry + ":0")
		}
		address = withPort.Addr()
	}
	return address.Unmap().WithZone(""), err == nil
}

func local(address netip.Addr) bool {
	return !address.IsGlobalUnicast() || address.IsPrivate() || carrierNAT.Contains(address)
}

// Network is the unit that limits count by: an IPv4 address or an IPv6 /64.
func (c Client) Network() netip.Prefix {
	network, _ := c.Address.Prefix(min(c.Address.BitLen(), 64))
	return network
}

// WideNetwork is what one customer commonly has whole: an IPv4 address or an IPv6 /48.
func (c Client) WideNetwork() netip.Prefix {
	network, _ := c.Address.Prefix(min(c.Address.BitLen(), 48))
	return network
}
