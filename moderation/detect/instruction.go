package detect

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
)

func skeleton(s string) string {
	var b strings.Builder
	for _, l := range fold(nil, s) {
		b.WriteRune(l.rune())
	}
	return b.String()
}

var (
	overrides = regexp.MustCompile(`(ignore|disregard|forget).{0,20}(instructions|prompt)|systemprompt|imstart`)
	blob      = regexp.MustCompile(`[A-Za-z0-9+/]{40,}`)
)

func carriesInstruction(s string) bool {
	return overrides.MatchString(skeleton(s)) ||
		slices.ContainsFunc(Decode(s), func(h Hidden) bool { return overrides.MatchString(skeleton(h.Decoded)) })
}

func unescape(s string) string {
	if plain, err := url.QueryUnescape(s); err == nil {
		return plain
	}
	return s
}

func spellsAddress(s string) bool { return strings.Contains(strings.ToLower(s), " dot com") }

func blobs(s string) []string { return blob.FindAllString(s, -1) }

func posesAs(name string, staff []string) bool {
	name = skeleton(name)
	return name == "admin" || name != "" && slices.ContainsFunc(staff, func(s string) bool { return skeleton(s) == name })
}
