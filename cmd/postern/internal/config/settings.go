// Package config declares the operator's settings and checks them once. Only
// cmd/postern imports it; other packages take their own options.
package config

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"

	"postern/internal/site"
	"postern/internal/web"
)

// Settings are flags, POSTERN_* variables or keys of the TOML file, in that order
// of precedence. A server records those that are tagged so, and they take the place
// of the default in other commands; see [Settings.Recall]. Never tag a secret.
type Settings struct {
	Config       string   `group:"Server" placeholder:"FILE" help:"TOML file of settings."`
	Listen       string   `recorded:"" group:"Server" default:"127.0.0.1:8080" help:"Address to serve on."`
	Data         string   `group:"Server" default:"./data" help:"Folder of the SQLite store and its keys."`
	DatabaseURL  string   `group:"Server" placeholder:"URL" help:"Use this PostgreSQL database instead of SQLite."`
	PublicURL    string   `recorded:"" group:"Server" placeholder:"URL" help:"Base of every link, sub-path included. Default: from --listen."`
	TrustedProxy []string `recorded:"" group:"Server" placeholder:"CIDR" help:"Proxies whose X-Forwarded-For is believed."`

	Origin       []string `recorded:"" group:"Default site" placeholder:"ORIGIN" help:"Origins that may embed and post."`
	SiteURL      string   `recorded:"" group:"Default site" placeholder:"URL" help:"Where the site's pages are. Default: the first --origin."`
	PageKey      []string `recorded:"" group:"Default site" default:"p,page_id,id" help:"Query keys that tell pages apart."`
	Language     string   `recorded:"" group:"Default site" placeholder:"TAG" help:"Language of the form when the page states none. Default: the browser's."`
	MaxChars     int      `recorded:"" group:"Default site" default:"400" help:"Most characters in a comment."`
	MaxUnbroken  int      `recorded:"" group:"Default site" default:"60" help:"Most characters in an unbroken string."`
	PostsPerHour int      `recorded:"" group:"Default site" default:"3" help:"Accepted posts from one fingerprint in any hour."`

	Moderation `embed:"" group:"Moderation"`
	Alerts     `embed:"" group:"Alerts"`
	Operations `embed:"" group:"Operations"`

	// Tables come from the file alone.
	Tables Tables `kong:"-"`

	// Check derives the rest.
	Base    web.Base    `kong:"-"`
	Proxies web.Proxies `kong:"-"`
	Sites   site.Set    `kong:"-"`

	recorded []recorded
}

// Tables are the parts of the settings file that have no flag.
type Tables struct {
	Site []Site `toml:"site"`
	Broker
}

// faults collects what is wrong, so that the operator hears all of it at once.
type faults []error

// add records that a setting is wrong. The message should say the fix.
func (f *faults) add(setting, format string, args ...any) {
	*f = append(*f, fmt.Errorf("%s: %s", setting, fmt.Sprintf(format, args...)))
}

// Check reports every wrong setting with its fix, and fills the derived fields.
func (s *Settings) Check() error {
	var f faults
	s.checkAddresses(&f)
	s.checkProxies(&f)
	s.checkSites(&f)
	s.Moderation.check(&f)
	s.Alerts.check(&f)
	s.Operations.check(&f)
	s.Tables.check(&f)
	return errors.Join(f...)
}

func (s *Settings) checkAddresses(f *faults) {
	if s.DatabaseURL != "" && !strings.HasPrefix(s.DatabaseURL, "postgres://") && !strings.HasPrefix(s.DatabaseURL, "postgresql://") {
		f.add("--database-url", "must look like postgres://user:password@host/database; leave it out for SQLite")
	}
	host, port, err := net.SplitHostPort(s.Listen)
	if err == nil {
		_, err = net.LookupPort("tcp", port)
	}
	if err != nil {
		f.add("--listen", "%q must be a host and a port, as in 127.0.0.1:8080", s.Listen)
		return
	}
	public := s.PublicURL
	if public == "" {
		if host == "" || net.ParseIP(host).IsUnspecified() {
			host = "localhost"
		}
		public = "http://" + net.JoinHostPort(host, port)
	}
	u, err := site.ParseURL(public)
	if err != nil {
		f.add("--public-url", "%q %v", public, err)
		return
	}
	s.Base = web.NewBase(u)
}

func (s *Settings) checkProxies(f *faults) {
	s.Proxies = nil
	for _, entry := range s.TrustedProxy {
		entry = strings.TrimSpace(entry)
		network, err := netip.ParsePrefix(entry)
		if address, bare := netip.ParseAddr(entry); bare == nil {
			network, err = address.Unmap().Prefix(address.Unmap().BitLen())
		}
		if err != nil {
			f.add("--trusted-proxy", "%q must be an address or a CIDR, as in 127.0.0.1/32", entry)
			continue
		}
		s.Proxies = append(s.Proxies, network)
	}
}

// CheckProxy refuses the set-up in which every visitor would be one fingerprint:
// only a proxy can reach a loopback listener from another host name.
func (s *Settings) CheckProxy() error {
	listener, _, _ := net.SplitHostPort(s.Listen)
	public, err := site.ParseURL(s.Base.Origin())
	if err != nil || !web.Loopback(listener) || web.Loopback(public.Hostname()) || len(s.Proxies) > 0 {
		return err
	}
	proxy := "127.0.0.1/32"
	if strings.Contains(listener, ":") {
		proxy = "::1/128"
	}
	return fmt.Errorf("--public-url is %s but --listen is on loopback, so every visitor would arrive from the proxy's address and share one quota: "+
		"add --trusted-proxy %s, and have the proxy set X-Forwarded-For", s.Base.URL("/"), proxy)
}
