package web

import (
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// Base is the public URL. Every link comes from it, and none from a request.
type Base struct {
	url     *url.URL
	origins []string
}

// NewBase takes a URL in the form of site.ParseURL.
func NewBase(public *url.URL) Base {
	origins := []string{public.Scheme + "://" + public.Host}
	if Loopback(public.Hostname()) {
		for _, alias := range []string{"localhost", "127.0.0.1", "::1"} {
			origin := public.Scheme + "://" + strings.TrimSuffix(net.JoinHostPort(alias, public.Port()), ":")
			if origin != origins[0] {
				origins = append(origins, origin)
			}
		}
	}
	return Base{url: public, origins: origins}
}

// Path returns the link to a route such as "/thread", for use in pages and redirects.
func (b Base) Path(route string) string { return b.url.EscapedPath() + route }

// URL returns the absolute link to a route.
func (b Base) URL(route string) string { return b.Origin() + b.Path(route) }

// Origin returns the scheme, host and port.
func (b Base) Origin() string { return b.origins[0] }

// Owns reports whether an Origin header names Postern itself. The names of the
// loopback interface count as one.
func (b Base) Owns(origin string) bool { return slices.Contains(b.origins, origin) }

// Secure reports whether visitors arrive over HTTPS.
func (b Base) Secure() bool { return b.url.Scheme == "https" }

// Local reports whether only this machine can follow the links.
func (b Base) Local() bool { return Loopback(b.url.Hostname()) }

// Loopback reports whether a host name or address means this machine only.
func Loopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || strings.HasSuffix(host, ".localhost") || err == nil && address.IsLoopback()
}
