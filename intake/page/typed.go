package page

import (
	"errors"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/net/publicsuffix"

	"postern/internal/reader"
	"postern/internal/site"
)

// Why a typed address names no page of a site.
var (
	ErrAmbiguous = errors.New("its first part could be a host or a path, so start it with https:// or with /")
	ErrOtherSite = errors.New("its host belongs to another site")
)

var (
	scheme = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)^(https?:?)?//`) })
	quoted = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^["'<“„«‘` + "`" + `](.*)["'>”“»’` + "`" + `]$`)
	})
)

// Typed reads an address that a person typed or pasted as Parse reads the one that the embed
// sends from that page. It takes a host without a scheme, as browsers show it, and a route
// after "#/". A host of one of the other sites is refused.
func Typed(address string, on *site.Site, others site.Set) (reader.Text, error) {
	address = strings.TrimFunc(address, func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) })
	address = strings.ReplaceAll(quoted().ReplaceAllString(address, "$1"), `\`, "/") // a browser reads both slashes alike
	bare := strings.IndexAny(address, "#?") == 0 && !strings.Contains(address, "/")
	if address == "" {
		return reader.Text{}, ErrInvalid
	}
	rest := scheme().ReplaceAllString(address, "")
	first := rest[:strings.IndexAny(rest+"/", "/?#")]
	host, err := hostIn(first, rest != address, strings.HasPrefix(rest, first+"/"), append(site.Set{on}, others...))
	if err != nil {
		return reader.Text{}, err
	}
	if host != "" {
		address = "/" + rest[len(first):]
	}
	if has := hasHost(host); !has(on) && slices.ContainsFunc(others, has) {
		return reader.Text{}, ErrOtherSite
	}
	if before, fragment, _ := strings.Cut(address, "#"); strings.HasPrefix(strings.TrimPrefix(fragment, "!"), "/") {
		before, _, _ = strings.Cut(before, "?")
		address = "/" + before + strings.TrimPrefix(fragment, "!")
	}
	canonical, err := Parse(address, on.PageKeys)
	if bare && canonical.Reveal() == "/" { // "#comments" is a part of some page, and not the home page
		return reader.Text{}, ErrInvalid
	}
	return canonical, err
}

// hostIn returns the host that an address's first part names, or "" if that starts its path.
func hostIn(first string, afterScheme, beforeSlash bool, sites site.Set) (string, error) {
	u, err := site.ParseURL("http://" + first)
	if err != nil {
		return "", nil //nolint:nilerr // what cannot be a host is left to Parse
	}
	name := u.Hostname()
	_, public := publicsuffix.PublicSuffix("example" + name[max(0, strings.LastIndex(name, ".")):])
	switch {
	case afterScheme, name == "localhost", net.ParseIP(name) != nil, slices.ContainsFunc(sites, hasHost(u.Host)):
		return u.Host, nil
	case !strings.Contains(strings.Trim(name, "."), "."):
		return "", nil
	case public && beforeSlash, u.Port() != "": // example.org/a
		return u.Host, nil
	case !public && !beforeSlash: // about.html
		return "", nil
	}
	return "", ErrAmbiguous // readme.md, vue.js/intro
}

func hasHost(host string) func(*site.Site) bool {
	return func(s *site.Site) bool {
		return host != "" && slices.ContainsFunc(append([]string{s.URL}, s.Origins...), func(own string) bool {
			u, err := url.Parse(own)
			return err == nil && strings.TrimPrefix(u.Host, "www.") == strings.TrimPrefix(host, "www.")
		})
	}
}
