package main

import (
	"math/rand/v2"
	"net/netip"
	"sync/atomic"
)

// visitorAddresses is how many numbers belong to honest visitors. Those above are for abuse.
const visitorAddresses = 1 << 27

// addressOf returns an address for X-Forwarded-For, a different one for each number of 28 bits.
// They come from reserved ranges, and one in four is IPv6 with a /48 of its own.
func addressOf(n uint32) string {
	if n%4 == 0 {
		return netip.AddrFrom16([16]byte{0x3f, 0xff, byte(n >> 24), byte(n >> 16), byte(n >> 8), byte(n), 15: 1}).String()
	}
	return netip.AddrFrom4([4]byte{240 | byte(n>>24), byte(n >> 16), byte(n >> 8), byte(n)}).String()
}

// visitors hands out addresses, each one once.
type visitors struct{ next atomic.Uint32 }

func (v *visitors) address() string {
	return addressOf(v.next.Add(1) * 2654435761 % visitorAddresses) // odd, so the low bits do not repeat
}

// abuser returns the nth address that no honest visitor gets.
func abuser(n int) string { return addressOf(visitorAddresses + uint32(n)) }

func oneAddress() string { return abuser(1) }

func millionAddresses() string { return abuser(rand.IntN(1_000_000)) }

// oneHome draws from 100 /64s of one /56, which is what a home connection gets.
func oneHome() string {
	return netip.AddrFrom16([16]byte{0x20, 0x01, 0x0d, 0xb8, 7: byte(rand.IntN(100)), 15: 1}).String()
}
