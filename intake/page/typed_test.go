package page

import (
	"errors"
	"testing"

	"postern/internal/site"
)

var (
	blog  = &site.Site{URL: "https://blog.example", Origins: []string{"http://intranet:8000", "https://xn--bcher-kva.example"}, PageKeys: keys}
	sites = site.Set{blog, {Origins: []string{"https://www.shop.example"}}}
)

func TestATypedAddressNamesThePageThatTheEmbedWould(t *testing.T) {
	for want, spellings := range map[string][]string{
		"/posts/a": {
			"/posts/a/", "posts/a", "example.com/posts/a/", "WWW.Blog.Example/posts/a", "//example.com/posts/a", "HTTP://x.test/posts/a#comments",
			"localhost:1313/posts/a/", "127.0.0.1/posts/a", "[::1]:80/posts/a", "intranet:8000/posts/a", "dev.test:3000/posts/a", "bücher.example/posts/a",
			"me.github.io/posts/a?utm_source=x", "\u200e /posts/a\r\n", "blog.example/#/posts/a", "https://blog.example/posts/?p=1#!/a", "#/posts/a",
			`"/posts/a"`, "<https://example.com/posts/a>", `\posts\a`, "https//example.com/posts/a",
		},
		"/":             {"/", "#/", "blog.example", "https://elsewhere.org", "blog.example#top", "index.html"},
		"/?p=42":        {"/?p=42", "?p=42", "blog.example?p=42", "example.com/index.php?p=42&replytocom=7"},
		"/about.html":   {"about.html", "example.com/about.html"},
		"/readme.md":    {"/readme.md"},
		"/vue.js/intro": {"/vue.js/intro", "./vue.js/intro"},
		"/%C4%8Du":      {"ču", "c\u030cu/"},
	} {
		for _, spelling := range spellings {
			if got, err := Typed(spelling, blog, sites); err != nil || got.Reveal() != want {
				t.Errorf("%q: got %q, %v; want %q", spelling, got.Reveal(), err, want)
			}
		}
	}
	for spelling, want := range map[string]error{
		"readme.md": ErrAmbiguous, "vue.js/intro": ErrAmbiguous, "shop.example/a": ErrOtherSite, "https://www.shop.example": ErrOtherSite,
		" ": ErrInvalid, `""`: ErrInvalid, "#comments": ErrInvalid, "?utm_source=x": ErrInvalid, "mailto:a@example.com": ErrInvalid, "ftp://example.com/a": ErrInvalid, "https://": ErrInvalid,
	} {
		if got, err := Typed(spelling, blog, sites); !errors.Is(err, want) {
			t.Errorf("%q: got %q, %v; want %v", spelling, got.Reveal(), err, want)
		}
	}
}

// The page that an answer names can be typed in again.
func FuzzTyped(f *testing.F) {
	f.Add("example.com/a/?p=1#/b")
	f.Add("//[::1]:80/%2F/x")
	f.Fuzz(func(t *testing.T, address string) {
		first, err := Typed(address, blog, sites)
		if err != nil {
			return
		}
		if again, err := Typed(first.Reveal(), blog, sites); err != nil || again.Reveal() != first.Reveal() {
			t.Errorf("%q is %q, and that is %q (%v)", address, first.Reveal(), again.Reveal(), err)
		}
	})
}
