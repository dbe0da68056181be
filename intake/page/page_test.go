package page

import (
	"strings"
	"testing"
)

var keys = []string{"p", "page_id", "id"}

func TestOnePageHasOneSpelling(t *testing.T) {
	for want, spellings := range map[string][]string{
		"/":          {"/", "https://example.com", "https://example.com?utm=1", "/index.html", "//", "/a/..", "/?p="},
		"/p":         {"/p/?fbclid=x#c", "p", " /p\n", "HTTPS://WWW.Example.com:8443/p/", "/%70", "/p#?id=1"},
		"/a/b":       {"/a//b/", "/a/b", "/a/b/index.html", "/a/./b/Index.HTM", "/a/b/index.php"},
		"/A/b":       {"/A/b"},
		"/?p=4":      {"/?p=4", "/index.php?utm_source=x&p=4#comments", "?p=%34"},
		"/?p=6":      {"/?p=6"},
		"/?id=1&p=2": {"/?p=2&id=1", "/?id=1&p=2"},
		"/caf%C3%A9": {"/café", "/cafe\u0301/", "/caf%c3%a9"},
		"/caf%E9":    {"/caf%e9", "/caf\xe9"},
		"/100%25":    {"/100%", "/100%25"},
		"/a%20b:c":   {"/a b:c"},
	} {
		for _, spelling := range spellings {
			if got, err := Parse(spelling, keys); err != nil || got.Reveal() != want {
				t.Errorf("%q: got %q, %v; want %q", spelling, got.Reveal(), err, want)
			}
		}
	}
}

func TestWhatIsNoPageIsRefused(t *testing.T) {
	for _, address := range []string{"", " ", "javascript:alert(1)", "ftp://example.com/a", "https:///a", "/a\x00b", "/a%0Ab",
		"/" + strings.Repeat("a", MaxLength), "/" + strings.Repeat("é", MaxLength/4)} {
		if got, err := Parse(address, keys); err == nil {
			t.Errorf("%q became %q", address, got.Reveal())
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("https://example.com/a//b/index.html?p=%34&x#c")
	f.Add("/%2e%2e/caf%C3%A9%2F%3F")
	f.Fuzz(func(t *testing.T, address string) {
		first, err := Parse(address, keys)
		if err != nil {
			return
		}
		got := first.Reveal()
		if got[0] != '/' || strings.HasPrefix(got, "//") || strings.ContainsFunc(got, func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(`\"<>#`, r) }) {
			t.Errorf("%q is not a plain path", got)
		}
		if second, err := Parse(got, keys); err != nil || second.Reveal() != got {
			t.Errorf("%q became %q, %v", got, second.Reveal(), err)
		}
	})
}
