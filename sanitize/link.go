package sanitize

import (
	"net/netip"
	"strings"
	"unicode"
	"unicode/utf8"
)

// findLinks returns the edits that replace the links in s, whose survey is present.
func findLinks(s string, present property) []edit {
	ideographicStop := present.has(separator) && (strings.Contains(s, "。") || strings.Contains(s, "｡"))
	if !present.has(invisible|asciiVariant) && !ideographicStop {
		return scanLinks(s)
	}
	folded := draft{text: s}
	if !hasInnerSeparator(s) || !folded.apply(disguises(s)) {
		return scanLinks(s)
	}
	links := scanLinks(folded.text)
	for i := range links {
		links[i].start, links[i].end = folded.origin[links[i].start], folded.origin[links[i].end]
	}
	return links
}

func alphanumeric(r rune) bool { return r < utf8.RuneSelf && properties(r).has(letter|digit) }

func startsWithAny(s, ascii string) bool { return s != "" && strings.IndexByte(ascii, s[0]) >= 0 }

// scanLinks looks for a link around each colon and dot. It reads each byte a
// bounded number of times, because no search goes left of floor or repeats a host.
func scanLinks(s string) (links []edit) {
	floor := 0
	for i := 0; i < len(s); i++ {
		var start, end int
		switch s[i] {
		case ':':
			start, end = schemeLink(s[floor:], i-floor)
		case ']':
			start, end = ipv6Link(s[floor:], i-floor)
		case '.':
			var hostEnd int
			start, end, hostEnd = hostLink(s[floor:], i-floor)
			i = max(i, floor+hostEnd-1)
		}
		if start < end {
			links = append(links, edit{floor + start, floor + end, Placeholder, causeLink})
			floor += end
			i = floor - 1
		}
	}
	return links
}

// schemeLink returns the bounds of the link whose scheme ends at s[colon], if there is one.
func schemeLink(s string, colon int) (start, end int) {
	start = len(strings.TrimRightFunc(s[:colon], alphanumeric))
	scheme, rest := s[start:colon], s[colon+1:]
	for _, known := range [...]string{"http", "https", "mailto", "javascript"} {
		if at := len(scheme) - len(known); at > 0 && strings.EqualFold(scheme[at:], known) {
			start, scheme = start+at, known // a word is stuck to it
		}
	}
	if scheme == "" || rest == "" || rest[0] >= utf8.RuneSelf && !strings.EqualFold(scheme, "mailto") {
		return 0, 0
	}
	body := colon + 1
	switch {
	case strings.HasPrefix(rest, "//"):
		body += 2
	case oneOf(scheme, webSchemes):
		// A browser also opens http:\\host.example and http:host.example.
		body = len(s) - len(strings.TrimLeft(rest, `/\`))
		if lastLabel(s[body:]) == 0 {
			return 0, 0
		}
	case strings.EqualFold(scheme, "data"):
		if kind := strings.TrimLeftFunc(rest, alphanumeric); !oneOf(rest[:len(rest)-len(kind)], mediaTypes) ||
			!startsWithAny(kind, "/,;") {
			return 0, 0
		}
	case !oneOf(scheme, slashlessSchemes):
		return 0, 0
	}
	host := strings.TrimLeft(s[body:], "/")
	if top := lastLabel(host); top > 0 {
		body = len(s) - len(host) + top
	}
	if n := pathLength(s[body:]); n > 0 {
		return start, body + n
	}
	return 0, 0
}

var (
	webSchemes       = []string{"http", "https"}
	slashlessSchemes = []string{"mailto", "javascript", "vbscript", "magnet", "xmpp"}
	mediaTypes       = []string{"", "text", "image", "application", "audio", "video", "font", "model", "multipart", "message"}
)

func oneOf(word string, list []string) bool {
	for _, entry := range list {
		if len(word) == len(entry) && strings.EqualFold(word, entry) {
			return true
		}
	}
	return false
}

// ipv6Link returns the bounds of a link such as [2001:db8::1]/path, given its closing bracket.
func ipv6Link(s string, bracket int) (start, end int) {
	start = len(strings.TrimRight(s[:bracket], "0123456789abcdefABCDEF:."))
	if !strings.HasSuffix(s[:start], "[") || !hasPath(s[bracket+1:]) {
		return 0, 0
	}
	if address, err := netip.ParseAddr(s[start:bracket]); err != nil || !address.Is6() {
		return 0, 0
	}
	return start - 1, bracket + 1 + tailLength(s[bracket+1:])
}

// portLength returns the length of the colon and digits that start s, or 0.
func portLength(s string) int {
	if digits, ok := strings.CutPrefix(s, ":"); ok {
		if rest := strings.TrimLeft(digits, "0123456789"); len(rest) < len(digits) {
			return len(s) - len(rest)
		}
	}
	return 0
}

// hasPath reports whether s, which follows a host, starts with a path or a query.
func hasPath(s string) bool {
	s = s[portLength(s):]
	return strings.HasPrefix(s, "/") || len(s) > 1 && s[0] == '?' && alphanumeric(rune(s[1]))
}

// tailLength returns the length of the port, path, query and fragment that start s.
func tailLength(s string) int {
	n := portLength(s)
	if hasPath(s) || len(s) > n+1 && startsWithAny(s[n:], `#\@?`) && !Spaceless(fold(s[n+1:])) {
		n += pathLength(s[n:])
	}
	return n
}

// pathLength returns how much of s continues a link. The link leaves to the
// sentence its final punctuation, a bracket opened earlier and, in scripts that
// put no space after a link, the words that follow.
func pathLength(s string) (length int) {
	depth := 0
	var previous rune
	for i, r := range s {
		p := properties(r)
		switch {
		case r == '<' || r == '>' || r == '`' || r == '｜' || p.has(endsRun) && !p.has(spaceless) && r != '・':
			return length
		case unspaced(p) && !p.has(mark) && alphanumeric(previous) && !pathResumes(s[i:]):
			return length
		case r == '(' || r == '[' || r == '{':
			depth++
		case r == ')' || r == ']' || r == '}':
			if depth--; depth < 0 {
				return length
			}
			length = i + 1
		case !strings.ContainsRune(`.,:;!?'"*|…«»‘’“”،؛؟।`, r):
			length = i + utf8.RuneLen(r)
		}
		previous = r
	}
	return length
}

// pathResumes reports whether the unspaced word that starts s is followed by more of an address.
func pathResumes(s string) bool {
	s = strings.TrimLeftFunc(s, func(r rune) bool { return unspaced(properties(r)) })
	return len(s) > 1 && (startsWithAny(s, "/_-=&#%") || s[0] == '.' && alphanumeric(rune(s[1])))
}

// unspaced reports whether a word with such a character may touch a link.
// Korean has spaces, but its particles follow a word directly.
func unspaced(p property) bool { return p.has(spaceless | hangul) }

// wholeWords widens links to the white space around them.
func wholeWords(s string, links []edit) (words []edit) {
	done := 0
	inWord := func(r rune) bool { return !unicode.IsSpace(r) }
	for _, link := range links {
		if link.start >= done {
			link.start = len(strings.TrimRightFunc(s[:link.start], inWord))
			link.end = len(s) - len(strings.TrimLeftFunc(s[link.end:], inWord))
			words, done = append(words, link), link.end
		}
	}
	return words
}
