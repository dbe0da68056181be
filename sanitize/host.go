package sanitize

import (
	"net/netip"
	"strings"
	"unicode"
	"unicode/utf8"
)

// hostLink examines the dotted word whose first dot is s[dot]. It returns the
// bounds of the link that the word is part of, if any, and the end of the word.
func hostLink(s string, dot int) (start, end, wordEnd int) {
	for wordEnd = dot; strings.HasPrefix(s[wordEnd:], "."); {
		n := labelLength(s[wordEnd+1:])
		if n == 0 {
			break
		}
		wordEnd += 1 + n
	}
	if wordEnd == dot {
		return 0, 0, dot
	}
	start = labelStart(s[:dot])
	if start == dot {
		if p, size := last(s[:dot]); p.has(pictographic) && hasPath(s[wordEnd:]) {
			start -= size // an emoji domain
		} else {
			return 0, 0, dot
		}
	}

	mailbox := mailboxStart(s[:start])
	from, to := wwwHost(s[start:], wordEnd-start)
	if from == to {
		from, to = findHost(s[start:wordEnd], around{s[:start], s[wordEnd:], mailbox < start})
	}
	if from == to {
		return 0, 0, wordEnd
	}
	start, end = start+from, start+to
	switch {
	case from > 0:
	case mailbox < start:
		start = mailbox
	case strings.HasSuffix(s[:start], "//"):
		start -= 2
	}
	if strings.HasPrefix(s[end:], "./") {
		end++
	}
	return start, end + tailLength(s[end:]), wordEnd
}

// around is the text on both sides of a dotted word.
type around struct {
	before, after string
	addressed     bool // a mailbox precedes or a path follows
}

// findHost returns the part of a dotted word that is a host.
func findHost(word string, text around) (from, to int) {
	inEmail, path := text.addressed, hasPath(text.after)
	text.addressed = inEmail || path
	if path && isIPv4(word, text.after) {
		return 0, len(word)
	}
	from = sentenceBefore(word)
	host := word[from:]
	if isHost(host, text) {
		return from, len(word)
	}
	// The next sentence may follow without a space.
	if rest, label := cutLastLabel(host); startsSentence(label) && isHost(rest, around{before: text.before, addressed: inEmail}) {
		return from, from + len(rest)
	}
	for rest := host; rest != ""; {
		var label string
		rest, label = cutLastLabel(rest)
		if rest != "" && len(label) >= 3 && strings.EqualFold(label[:3], "com") && (len(label) == 3 || label[3] == '-' || label[3] == '_') {
			return from, from + len(rest) + len(".com")
		}
	}
	return 0, 0
}

// wwwHost returns the bounds of a host that "www." or "www2." starts in the dotted
// word s[:wordEnd]. It passes over "awww.so cute" and the Japanese laugh "www" before a full stop.
func wwwHost(s string, wordEnd int) (from, to int) {
	for i := 0; i+4 < wordEnd; i++ {
		if s[i]|('a'-'A') != 'w' || !strings.EqualFold(s[i:i+3], "www") {
			continue
		}
		name := i + 4
		numbered := startsWithAny(s[i+3:], "0123456789")
		if numbered {
			name++
		}
		if s[name-1] != '.' {
			continue
		}
		top := name + lastLabel(s[name:])
		drawl := i > 0 && startsWithAny(s[i-1:], "aeowAEOW")
		if p, _ := first(s[name:]); top > name || !drawl && !numbered && !unspaced(p) {
			return i, top + labelLength(s[top:])
		}
	}
	return 0, 0
}

// lastLabel returns where the last label starts in the host that s starts with.
// A scheme or "www." has declared it a host, so the labels before may mix scripts.
func lastLabel(s string) (start int) {
	for {
		rest := s[start:]
		n := labelLength(rest)
		if p, _ := first(rest[n:]); p.has(letter|digit) && (start == 0 || !delegated(rest[:n])) {
			mixed := rest[:min(len(rest), maxUnspacedLabel*utf8.UTFMax)]
			n = len(mixed) - len(strings.TrimLeftFunc(mixed, func(r rune) bool {
				return r == '-' || properties(r).has(letter|digit|mark)
			}))
		}
		if n == 0 || !strings.HasPrefix(rest[n:], ".") || labelLength(rest[n+1:]) == 0 {
			return start
		}
		start += n + 1
	}
}

// isIPv4 reports whether word is an address, and not a network such as 10.0.0.0/8.
func isIPv4(word, after string) bool {
	if strings.Count(word, ".") != 3 {
		return false
	}
	_, err := netip.ParseAddr(word)
	network := strings.HasSuffix(word, ".0") && len(after) > 1 && after[0] == '/' && unicode.IsDigit(rune(after[1]))
	return err == nil && !network
}

// sentenceBefore returns the length of the unspaced text and full stop before a
// host of other letters, as in "很好.example.com".
func sentenceBefore(word string) int {
	name, _ := cutLastLabel(word)
	rest := strings.TrimRightFunc(name, func(r rune) bool { return !unspaced(properties(r)) })
	if rest != "" && strings.HasPrefix(name[len(rest):], ".") {
		return len(rest) + 1
	}
	return 0
}

func startsSentence(label string) bool {
	p, _ := first(label)
	return unspaced(p) || titleCase(label)
}

func cutLastLabel(host string) (rest, label string) {
	dot := strings.LastIndexByte(host, '.')
	return host[:max(dot, 0)], host[dot+1:]
}

// labelReader accepts the characters of one label, read in either direction.
// The label ends where an unspaced script meets another.
type labelReader struct {
	started, unspaced bool
	size              int
}

// maxUnspacedLabel keeps a host from taking a whole sentence with it. A label
// in the DNS has 63 bytes, and so no more characters.
const maxUnspacedLabel = 63

func (l *labelReader) accepts(r rune) bool {
	p := properties(r)
	if !p.has(letter | digit) {
		return p.has(mark) || r == '-' || r == '_' || r == '་' && l.unspaced
	}
	if !l.started {
		l.started, l.unspaced = true, unspaced(p)
	}
	l.size++
	return l.unspaced == unspaced(p) && (!l.unspaced || l.size <= maxUnspacedLabel)
}

// labelLength returns the length of the label that starts s.
func labelLength(s string) int {
	var label labelReader
	n := len(s) - len(strings.TrimLeftFunc(s, label.accepts))
	if !label.started {
		return 0
	}
	if strings.HasPrefix(s[n:], ".") {
		return len(strings.TrimRight(s[:n], "_"))
	}
	return len(strings.TrimRight(s[:n], "-_"))
}

// labelStart returns the start of the label that ends s, or len(s).
func labelStart(s string) int {
	var label labelReader
	return firstLetter(s, len(strings.TrimRightFunc(s, label.accepts)))
}

// mailboxStart returns the start of the "name@" that ends s, or len(s).
func mailboxStart(s string) int {
	if !strings.HasSuffix(s, "@") {
		return len(s)
	}
	var label labelReader
	before := strings.TrimRightFunc(s[:len(s)-1], func(r rune) bool {
		return strings.ContainsRune(`.+%'"`, r) || label.accepts(r)
	})
	return firstLetter(s, len(before))
}

// firstLetter returns the offset of the first letter or digit of s from i on, or len(s).
func firstLetter(s string, i int) int {
	for i < len(s) {
		r, size := utf8.DecodeRuneInString(s[i:])
		if properties(r).has(letter | digit) {
			break
		}
		i += size
	}
	return i
}
