// Package site describes the sites that one installation serves. It holds only
// what the operator configured.
package site

import (
	"errors"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/idna"
)

// DefaultName names the site that a request means when it names none.
const DefaultName = "default"

// Limits are the rules of one site's form.
type Limits struct {
	MaxChars     int // characters in a comment
	MaxUnbroken  int // characters in an unbroken string
	PostsPerHour int // accepted posts for each fingerprint
}

// Site is one web site, with its own threads, quota and catalog.
type Site struct {
	Name     string
	URL      string   // where its pages are, without a final slash; may be empty
	Origins  []string // may embed and post; in the form of ParseOrigin
	PageKeys []string // query keys that tell pages apart
	Language string   // of the form when the page states none; may be empty
	Limits   Limits
}

// Allows reports whether the value of an Origin header is one of the site's.
func (s *Site) Allows(origin string) bool { return slices.Contains(s.Origins, origin) }

// Set is every site of an installation, the default one first.
type Set []*Site

// Default returns the default site.
func (set Set) Default() *Site { return set[0] }

// Lookup finds a site by name. The empty name means the default site.
func (set Set) Lookup(name string) (*Site, bool) {
	for _, s := range set {
		if name == "" || strings.EqualFold(s.Name, name) {
			return s, true
		}
	}
	return nil, false
}

// Names lists the sites' names.
func (set Set) Names() []string {
	names := make([]string, len(set))
	for i, s := range set {
		names[i] = s.Name
	}
	return names
}

// ParseURL reads an http or https address and spells its scheme, host and port
// as browsers do. The path loses its final slash.
func ParseURL(address string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil || u.Hostname() == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return nil, errors.New("must start with http:// or https:// and a host, as in https://example.com")
	}
	if u.User != nil || u.RawQuery != "" || u.Fragment != "" || strings.ContainsAny(u.Host, "*;,'\"") {
		return nil, errors.New("must have no login, query, fragment or wildcard")
	}
	host := strings.ToLower(u.Hostname())
	if strings.Contains(host, ":") {
		host = "[" + host + "]"
	} else if host, err = idna.Punycode.ToASCII(host); err != nil {
		return nil, errors.New("has a malformed host name")
	}
	if port := u.Port(); port != "" && u.Scheme+port != "http80" && u.Scheme+port != "https443" {
		host += ":" + port
	}
	return &url.URL{Scheme: u.Scheme, Host: host, Path: strings.TrimRight(u.Path, "/")}, nil
}

// ParseOrigin returns an origin as browsers send it.
func ParseOrigin(origin string) (string, error) {
	u, err := ParseURL(origin)
	if err != nil {
		return "", err
	}
	if u.Path != "" {
		return "", errors.New("must have no path, as in https://example.com")
	}
	return u.String(), nil
}
