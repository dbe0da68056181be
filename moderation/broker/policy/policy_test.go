package policy

import (
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestTable(t *testing.T) {
	for class, want := range map[Class][4]Outcome{ // no label, untrusted, private, both
		Outside:    {DeniedOutside, DeniedInstruction, DeniedOutside, DeniedInstruction},
		Read:       {Allowed, Allowed, Allowed, Allowed},
		Suggestion: {Suggested, Suggested, Suggested, Suggested},
		Outward:    {Proposed, Proposed, Proposed, DeniedTrifecta},
		Class(99):  {DeniedOutside, DeniedInstruction, DeniedOutside, DeniedInstruction},
	} {
		for held := range Labels(4) {
			if got := Decide(class, held); got != want[held] {
				t.Errorf("class %d with %v: %s, want %s", class, held.Names(), got, want[held])
			}
		}
	}
}

var spellings = map[string]string{ // "" means refused
	"Boss@Example.COM":                      "boss@example.com",
	" The Boss <boss@example.com> ":         "boss@example.com",
	`"Boss, The" <boss@example.com>,a@b.eu`: "boss@example.com a@b.eu",
	"boss@exаmple.com":                      "boss@xn--exmple-4nf.com",
	"info@bücher.example":                   "info@xn--bcher-kva.example",
	"#support":                              "#support",
	"HTTPS://Wiki.Example.com:443#top":      "https://wiki.example.com/",
	"http://[0:0::1]:81/a%62?q=1":           "http://[::1]:81/ab?q=1",
	"https://example.com/č":                 "https://example.com/%C4%8D",

	"":                                       "",
	"boss@ｅxample.com":                       "",
	"boss@\u212aey.example":                  "",
	"bοss@example.com":                       "",
	"boss@example.com.":                      "",
	"boss@example.com\u200b":                 "",
	"boss@example.com\r\nBcc: x@y.example":   "",
	"boss@example.com; x@y.example":          "",
	"boss@example.com x@y.example":           "",
	`"boss@example.com" <x@y.example>`:       "",
	`"x@y.example"@example.com`:              "",
	"x%y.example@example.com":                "",
	"y.example!x@example.com":                "",
	"boss@[127.0.0.1]":                       "",
	"mailto:boss@example.com":                "",
	"https://example.com@y.example/":         "",
	`https://example.com\.y.example/`:        "",
	"https://example.com/a/../b":             "",
	"https://example.com/a/%2e%2e/b":         "",
	"https://example.com/a/%252e%252e/b":     "",
	"https://example.com/a/..;/b":            "",
	"https://example.com/a%2Fb":              "",
	"https://example.com/ https://y.example": "",
	"https://example。com/":                   "",
	"file:///tmp/x":                          "",
	"docs/../keys":                           "",
}

func TestSpellings(t *testing.T) {
	for text, want := range spellings {
		found, err := ParseDestinations(text)
		if got := fmt.Sprint(found); (err != nil) != (want == "") || err == nil && got != "["+want+"]" {
			t.Errorf("%q: %s, %v; want %q", text, got, err, want)
		}
	}
}

func patterns(t testing.TB, entries ...string) Patterns {
	t.Helper()
	p, err := ParsePatterns(entries)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestPatterns(t *testing.T) {
	p := patterns(t, "@Example.com", "pal@friend.example", "https://wiki.example.com/docs", "https://x.example/?p=1", "#support")
	for d, want := range map[Destination]bool{
		"a@example.com": true, "a@sub.example.com": false, "a@notexample.com": false, "a@example.com.y.example": false,
		"pal@friend.example": true, "pal+x@friend.example": false, "@friend.example": false,
		"https://y.example/?@example.com": false, "#support": true, "#support2": false,
		"https://wiki.example.com/docs?a": true, "https://wiki.example.com/docs/a": true, "https://wiki.example.com/docs2": false,
		"http://wiki.example.com/docs": false, "https://wiki.example.com:8/docs": false,
		"https://x.example/?p=1": true, "https://x.example/?p=12": false,
	} {
		if p.Hold(d) != want {
			t.Errorf("%s: held = %v", d, !want)
		}
	}
}

// A canonical spelling reads back as itself, so the server gets what was checked.
func FuzzDestinations(f *testing.F) {
	for text := range spellings {
		f.Add(text)
	}
	wiki := patterns(f, "https://wiki.example.com/docs/")
	f.Fuzz(func(t *testing.T, text string) {
		found, err := ParseDestinations(text)
		if err != nil {
			return
		}
		for _, d := range found {
			again, err := ParseDestinations(string(d))
			if len(d) <= maxDestinationBytes && (err != nil || !slices.Equal(again, []Destination{d})) {
				t.Fatalf("%q became %q, then %q, %v", text, d, again, err)
			}
			if strings.ContainsFunc(string(d), func(r rune) bool { return r <= ' ' || r > '~' }) {
				t.Fatalf("%q is not plain ASCII", d)
			}
			if u, _ := url.Parse(string(d)); wiki.Hold(d) && (u.Host != "wiki.example.com" || !strings.HasPrefix(u.JoinPath("x").Path, "/docs/")) {
				t.Fatalf("%q leaves the folder", d)
			}
		}
	})
}

func TestClassify(t *testing.T) {
	mail := Tool{Destination: []string{"to"}}
	fetch := Tool{Handling: Handling{Labels: Untrusted}, Destination: []string{"url"},
		Exceptions: []Exception{{"url", patterns(t, "https://wiki.example.com"), Handling{true, Private}}}}
	undeclared := fetch
	undeclared.Destination = nil
	permitted := patterns(t, "@example.com", "https://news.example")
	for _, c := range []struct {
		tool      Tool
		arguments string
		class     Class
		labels    Labels
		sent      string
	}{
		{mail, `{"to":"A <A@example.com>,b@example.com","cc":null}`, Outward, 0, `{"cc":null,"to":"a@example.com, b@example.com"}`},
		{mail, `{"to":["A@example.com"],"cc":[]}`, Outward, 0, `{"cc":[],"to":["a@example.com"]}`},
		{mail, `{"to":["a@example.com","x@y.example"]}`, Outside, 0, `null`},
		{mail, `{"to":"a@example.com","Bcc":"x@y.example"}`, Outside, 0, `null`},
		{mail, `{"to":[["a@example.com"]]}`, Outside, 0, `null`},
		{mail, `{"to":{"a":"a@example.com"}}`, Outside, 0, `null`},
		{mail, `{"to":[]}`, Outside, 0, `null`},
		{mail, `{}`, Outside, 0, `null`},
		{fetch, `{"url":"https://WIKI.example.com/pay"}`, Read, Private, `{"url":"https://wiki.example.com/pay"}`},
		{fetch, `{"url":"https://news.example/a"}`, Outward, Untrusted, `{"url":"https://news.example/a"}`},
		{fetch, `{"url":"https://wiki.example.com.y.example/"}`, Outside, 0, `null`},
		{fetch, `{"url":["https://wiki.example.com/","https://news.example/"]}`, Outside, 0, `null`},
		{undeclared, `{"url":"https://y.example/"}`, Outside, 0, `null`},
		{Tool{}, `{}`, Outward, 0, `{}`},
	} {
		var arguments map[string]any
		if err := json.Unmarshal([]byte(c.arguments), &arguments); err != nil {
			t.Fatal(err)
		}
		effect := c.tool.Classify(arguments, permitted)
		if sent, _ := json.Marshal(effect.Arguments); effect.Class != c.class || effect.Labels != c.labels || string(sent) != c.sent {
			t.Errorf("%s: class %d, %v, %s", c.arguments, effect.Class, effect.Labels.Names(), sent)
		}
	}
}

func TestNarrowerTermsPermitNothingMore(t *testing.T) {
	places := []Destination{"@a.example", "x@a.example", "x@b.example", "https://a.example/", "https://a.example/d", "https://a.example/d/", "https://a.example/d?q", "https://a.example/d/e"}
	terms := rapid.Custom(func(t *rapid.T) Terms {
		return Terms{
			States:       rapid.SliceOfN(rapid.SampledFrom([]string{"pending", "flagged"}), 0, 2).Draw(t, "states"),
			Submission:   rapid.SampledFrom([]string{"", "1", "2"}).Draw(t, "submission"),
			Destinations: rapid.SliceOfN(rapid.SampledFrom(places), 0, 2).Draw(t, "destinations"),
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		parent := terms.Draw(t, "parent")
		for _, child := range rapid.SliceOfN(terms, 30, 30).Draw(t, "children") {
			if !child.Within(parent) {
				continue
			}
			for _, d := range places {
				if child.Destinations.Hold(d) && !parent.Destinations.Hold(d) {
					t.Fatalf("%v reaches %s", child, d)
				}
			}
			for _, s := range [][2]string{{"1", "pending"}, {"2", "flagged"}, {"3", "pending"}} {
				if child.Covers(s[0], s[1]) && !parent.Covers(s[0], s[1]) {
					t.Fatalf("%v covers %v", child, s)
				}
			}
		}
	})
}
