package web

import (
	"bytes"
	"net/netip"
	"testing"
)

var testProxies = Proxies{netip.MustParsePrefix("127.0.0.1/32"), netip.MustParsePrefix("192.0.2.0/24")}

func TestClientIsNearestUntrustedHop(t *testing.T) {
	for _, c := range []struct {
		peer, forwarded, want string
		shared, unlisted      bool
	}{
		{peer: "203.0.113.9", want: "203.0.113.9"},
		{peer: "203.0.113.9", forwarded: "198.51.100.1", want: "203.0.113.9"},
		{peer: "10.0.0.2", forwarded: "198.51.100.1", want: "10.0.0.2", shared: true, unlisted: true},
		{peer: "127.0.0.1", want: "127.0.0.1", shared: true},
		{peer: "127.0.0.1", forwarded: "198.51.100.1, 203.0.113.9", want: "203.0.113.9"},
		{peer: "127.0.0.1", forwarded: "198.51.100.1\n203.0.113.9,, 192.0.2.7", want: "203.0.113.9"},
		{peer: "127.0.0.1", forwarded: "203.0.113.9\n192.0.2.7", want: "203.0.113.9"},
		{peer: "127.0.0.1", forwarded: "192.0.2.7", want: "192.0.2.7", shared: true},
		{peer: "127.0.0.1", forwarded: "198.51.100.1, unknown", want: "127.0.0.1", shared: true},
		{peer: "127.0.0.1", forwarded: "203.0.113.9:4711", want: "203.0.113.9"},
		{peer: "127.0.0.1", forwarded: "::ffff:203.0.113.9", want: "203.0.113.9"},
		{peer: "127.0.0.1", forwarded: "[2001:DB8::1]", want: "2001:db8::1"},
		{peer: "127.0.0.1", forwarded: "[2001:db8::1%eth0]:80", want: "2001:db8::1"},
		{peer: "127.0.0.1", forwarded: "192.168.1.5", want: "192.168.1.5", shared: true},
	} {
		var lines [][]byte
		if c.forwarded != "" {
			lines = bytes.Split([]byte(c.forwarded), []byte("\n"))
		}
		want := Client{netip.MustParseAddr(c.want), c.shared, c.unlisted, c.peer == "127.0.0.1" && c.forwarded == ""}
		if got := testProxies.resolve(netip.MustParseAddr(c.peer), lines); got != want {
			t.Errorf("%s forwarding %q: got %+v, want %+v", c.peer, c.forwarded, got, want)
		}
	}
}

// Whatever a client puts in the header, the address that the proxy appends decides.
func FuzzForwardedHeader(f *testing.F) {
	f.Add([]byte("198.51.100.1"), []byte("127.0.0.1, [::1]:80,"))
	f.Fuzz(func(t *testing.T, first, second []byte) {
		peer := netip.MustParseAddr("127.0.0.1")
		if got := testProxies.resolve(peer, [][]byte{first, second}); !got.Network().IsValid() {
			t.Errorf("no network for %+v", got)
		}
		got := testProxies.resolve(peer, [][]byte{first, append(second, ", 203.0.113.9"...)})
		if got.Address.String() != "203.0.113.9" {
			t.Errorf("the client chose its address: %v", got.Address)
		}
	})
}
