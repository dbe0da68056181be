package main

import (
	"net/netip"
	"testing"
)

func TestVisitorsAndAbusersShareNoNetwork(t *testing.T) {
	var honest visitors
	seen := map[netip.Prefix]bool{}
	for n := range 100_000 {
		for _, text := range []string{honest.address(), abuser(n)} {
			address := netip.MustParseAddr(text)
			network := netip.PrefixFrom(address, min(address.BitLen(), 48)).Masked()
			if seen[network] {
				t.Fatalf("%s is handed out twice", network)
			}
			seen[network] = true
		}
	}
}
