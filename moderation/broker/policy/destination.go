package policy

import (
	"errors"
	"net/mail"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/idna"
)

const (
	maxRecipients       = 50
	maxDestinationBytes = 4096

	alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	// Left out are %, ! and quotes, with which an address can route mail elsewhere.
	mailboxCharacters = alphanumeric + "._+-='"
	nameCharacters    = alphanumeric + "._+-#/"
)

var errDoubt = errors.New("must be an e-mail address, an @domain, an http(s) URL or a plain name such as #support")

// Destination is an e-mail address, a URL or a plain name such as a chat
// channel, in the one spelling that is compared, shown and sent. It is ASCII, so
// a look-alike host shows as xn--.
type Destination string

func (d Destination) isURL() bool { return strings.Contains(string(d), "://") }

// ParseDestinations reads one destination, or e-mail addresses separated by
// commas. It refuses whatever two programs might read differently.
func ParseDestinations(text string) ([]Destination, error) {
	text = strings.Trim(text, " ")
	hidden := func(r rune) bool { return !unicode.IsPrint(r) || r == '\\' || r == unicode.ReplacementChar }
	switch {
	case text == "" || len(text) > maxDestinationBytes || strings.ContainsFunc(text, hidden):
		return nil, errDoubt
	case strings.Contains(text, "://"):
		address, err := parseURL(text)
		return []Destination{address}, err
	case strings.Contains(text, "@"):
		return parseMailboxes(text)
	case !only(text, nameCharacters) || strings.Contains(text, ".."):
		return nil, errDoubt
	}
	return []Destination{Destination(text)}, nil
}

func only(text, characters string) bool { return text != "" && strings.Trim(text, characters) == "" }

// parseMailboxes drops display names, which exist to be mistaken for the address.
func parseMailboxes(text string) ([]Destination, error) {
	list, err := mail.ParseAddressList(text)
	if err != nil || len(list) > maxRecipients || len(list) != strings.Count(text, "@") {
		return nil, errDoubt
	}
	mailboxes := make([]Destination, len(list))
	for i, entry := range list {
		local, domain, _ := strings.Cut(entry.Address, "@")
		domain, err := parseDomain(domain)
		if err != nil || !only(local, mailboxCharacters) || slices.Contains(strings.Split(local, "."), "") {
			return nil, errDoubt
		}
		mailboxes[i] = Destination(strings.ToLower(local) + "@" + domain)
	}
	return mailboxes, nil
}

// parseDomain folds only ASCII case: a name that IDNA would map onto another,
// such as one in full-width letters, is refused.
func parseDomain(domain string) (string, error) {
	ascii, err := idna.Registration.ToASCII(strings.Map(func(r rune) rune {
		if r <= unicode.MaxASCII {
			return unicode.ToLower(r)
		}
		return r
	}, domain))
	if err != nil || ascii == "" || strings.HasSuffix(ascii, ".") {
		return "", errDoubt
	}
	return ascii, nil
}

func parseURL(text string) (Destination, error) {
	u, err := url.Parse(text)
	if err != nil || u.User != nil || (u.Scheme != "http" && u.Scheme != "https") || strings.Contains(text, " ") {
		return "", errDoubt
	}
	host, err := parseDomain(u.Hostname())
	if address, bad := netip.ParseAddr(u.Hostname()); bad == nil && address.Is6() && address.Zone() == "" {
		host, err = "["+address.String()+"]", nil
	}
	// Servers differ on whether these climb out of a folder.
	climbs := strings.ContainsAny(u.Path, `%\`) || strings.ContainsFunc(u.Path, unicode.IsControl) ||
		strings.Contains(u.Path, "/..") || strings.Contains(u.Path+"/", "/./") || strings.Contains(u.Path, "//") ||
		strings.Contains(strings.ToLower(u.EscapedPath()), "%2f")
	if err != nil || climbs || strings.ContainsFunc(u.RawQuery, func(r rune) bool { return r > unicode.MaxASCII }) {
		return "", errDoubt
	}
	if port := u.Port(); port != "" && u.Scheme+port != "http80" && u.Scheme+port != "https443" {
		host += ":" + port
	}
	canonical := url.URL{Scheme: u.Scheme, Host: host, Path: "/" + strings.TrimPrefix(u.Path, "/"), RawQuery: u.RawQuery}
	return Destination(canonical.String()), nil
}

// Patterns is a set of destinations. "@example.com" holds every address at
// exactly that domain, a URL without a query holds all that lies under it, and
// any other entry holds itself.
type Patterns []Destination

// ParsePatterns reads entries as a person writes them.
func ParsePatterns(entries []string) (Patterns, error) {
	var patterns Patterns
	for _, entry := range entries {
		parsed, err := ParseDestinations(entry)
		if domain, ok := strings.CutPrefix(strings.TrimSpace(entry), "@"); ok {
			domain, err = parseDomain(domain)
			parsed = []Destination{Destination("@" + domain)}
		}
		if err != nil {
			return nil, err
		}
		patterns = append(patterns, parsed...)
	}
	return patterns, nil
}

// Hold reports whether d is in the set. Given a pattern, it reports whether the
// set holds all that the pattern does.
func (p Patterns) Hold(d Destination) bool {
	return slices.ContainsFunc(p, func(pattern Destination) bool {
		switch {
		case pattern == d:
			return true
		case pattern[0] == '@':
			return !d.isURL() && strings.HasSuffix(string(d), string(pattern))
		case pattern.isURL() && !strings.Contains(string(pattern), "?"):
			path, _, _ := strings.Cut(string(d), "?")
			return path == string(pattern) || strings.HasPrefix(path, strings.TrimSuffix(string(pattern), "/")+"/")
		}
		return false
	})
}
