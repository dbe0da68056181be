package importer

import (
	"slices"
	"testing"

	"postern/internal/reader"
)

func TestPaths(t *testing.T) {
	paths := NewPaths([]string{"p"})
	for _, rule := range []string{
		"/blog=/posts", "/blog/old/=/archive/", "https://old.example/site=/", "/?p=4=/about", "/?p=5\thttps://new.example/five/",
		"/:year/:month/:slug.html=/posts/:slug", "/café, /cafe", "/unused /x", "/blog=/posts/",
	} {
		must(t, paths.Add(rule))
	}
	for old, want := range map[string]string{
		"/blog": "/posts", "/blog/a/b": "/posts/a/b", "/blog?p=1": "/posts?p=1", "/blogs": "/blogs", "/blog/old/a": "/archive/a",
		"/site": "/", "/site/a": "/a", "/?p=4": "/about", "/?p=44": "/?p=44", "/?p=5": "/five",
		"/2019/05/a.b.html": "/posts/a.b", "/2019/05/a": "/2019/05/a", "/caf%C3%A9": "/cafe",
	} {
		if got, err := paths.apply(reader.New(old)); err != nil || got.Reveal() != want {
			t.Errorf("%s went to %s (%v), want %s", old, got.Reveal(), err, want)
		}
	}
	if unused := paths.Unused(); !slices.Equal(unused, []string{"/unused /x"}) {
		t.Errorf("unused: %q", unused)
	}

	must(t, paths.Add("/=/new"))
	if got, _ := paths.apply(reader.New("/other")); got.Reveal() != "/new/other" {
		t.Errorf("under the root: %s", got.Reveal())
	}
	for _, rule := range []string{"", "/a", "/a=b", "/blog=/elsewhere", "/:a=/:b", "/?post=1=/a", "ftp://x/a=/b"} {
		if paths.Add(rule) == nil {
			t.Errorf("%q was accepted", rule)
		}
	}
}
