package intake

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"hash"
	"net/netip"
	"sync"

	"github.com/gofiber/fiber/v2"

	"postern/internal/db"
	"postern/internal/web"
	"postern/moderation"
)

// Fingerprints tells senders apart without keeping their addresses.
type Fingerprints struct {
	proxies web.Proxies
	macs    sync.Pool
}

// NewFingerprints uses the installation's key, so every replica agrees.
func NewFingerprints(ctx context.Context, d *db.DB, proxies web.Proxies) (*Fingerprints, error) {
	key, err := d.Secret(ctx, "fingerprint")
	if err != nil {
		return nil, err
	}
	return &Fingerprints{proxies: proxies, macs: sync.Pool{New: func() any {
		return &mac{Hash: hmac.New(sha256.New, key)}
	}}}, nil
}

// Of returns the keyed hash of the client's IPv4 address or IPv6 /64. Nothing
// else of the request enters it.
func (f *Fingerprints) Of(c *fiber.Ctx) moderation.Fingerprint {
	return f.ofNetwork(f.proxies.Client(c).Network())
}

func (f *Fingerprints) ofNetwork(network netip.Prefix) moderation.Fingerprint {
	address := network.Addr().As16()
	return moderation.Fingerprint(f.hash(int64(network.Bits()), string(address[:])))
}

// ofNeighbourhood stands for the IPv4 /24 or the IPv6 /48 of an address.
func (f *Fingerprints) ofNeighbourhood(client web.Client) int64 {
	network := client.WideNetwork()
	if client.Address.Is4() {
		network, _ = client.Address.Prefix(24) // it has that many bits
	}
	return int64(f.ofNetwork(network))
}

type mac struct {
	hash.Hash
	input []byte
}

// hash is a keyed 64-bit hash in which the parts cannot run together.
func (f *Fingerprints) hash(number int64, parts ...string) int64 {
	m := f.macs.Get().(*mac)
	defer f.macs.Put(m)
	m.input = binary.BigEndian.AppendUint64(m.input[:0], uint64(number))
	for _, part := range parts {
		m.input = append(binary.BigEndian.AppendUint32(m.input, uint32(len(part))), part...)
	}
	m.Reset()
	m.Write(m.input)
	return int64(binary.BigEndian.Uint64(m.Sum(m.input[:0])))
}
