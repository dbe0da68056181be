package sanitize_test

import (
	"errors"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v2/graphemes"
	"golang.org/x/text/unicode/norm"
	"pgregory.net/rapid"

	"postern/sanitize"
)

type reporter interface {
	Helper()
	Fatalf(string, ...any)
}

// checkPromises holds Clean to what it promises of any input.
func checkPromises(t reporter, text string) {
	t.Helper()
	got, err := sanitize.Clean(text, sanitize.Limits{})
	fail := func(what string) {
		t.Helper()
		t.Fatalf("%s: %+q became %+q, removed %v", what, text, got.Text, got.Removed)
	}
	if errors.Is(err, sanitize.InvalidEncoding) == utf8.ValidString(text) {
		fail("wrong verdict on the encoding")
	}
	if !utf8.ValidString(got.Text) || nfc(got.Text) != got.Text || strings.TrimSpace(got.Text) != got.Text {
		fail("not trimmed NFC")
	}
	if again, _ := sanitize.Clean(got.Text, sanitize.Limits{}); again.Text != got.Text || again.Removed != nil {
		fail("not idempotent")
	}
	if clusters(got.Text) != got.Chars {
		fail("miscounted")
	}

	marks := 0
	for _, r := range got.Text {
		switch {
		case unicode.In(r, unicode.Mn, unicode.Me):
			marks++
		case !unicode.In(r, unicode.Mc, unicode.Cf):
			marks = 0
		}
		if marks > 8 || unicode.IsControl(r) && r != '\n' || unicode.Is(unicode.Bidi_Control, r) {
			fail("breaks a rule")
		}
	}

	// The original less its removals is the cleaned text less its placeholders.
	var kept strings.Builder
	done, linked := 0, false
	for _, r := range got.Removed {
		if r.Start < done || r.End <= r.Start || r.End > len(text) {
			fail("removals out of order")
		}
		kept.WriteString(string([]rune(text[done:r.Start])))
		done, linked = r.End, linked || r.Kind == sanitize.KindLink
	}
	kept.WriteString(string([]rune(text[done:])))
	if linked != (got.Links > 0) {
		fail("links miscounted")
	}
	if letters(kept.String()) != letters(got.Text) {
		fail("removals do not explain the result")
	}
}

func clusters(s string) (n int) {
	for g := graphemes.FromString(s); g.Next(); {
		n++
	}
	return n
}

// nfc is NFC without the U+034F that norm adds to long rows.
func nfc(s string) string { return strings.ReplaceAll(norm.NFC.String(s), "\u034f", "") }

// letters returns the letters of s, whatever their normal form.
func letters(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) {
			return r
		}
		return -1
	}, norm.NFD.String(s))
}

// pieces are parts of links, spellings and disguises, which join into hard cases.
var pieces = strings.Split("a|e|It|x-y|1|0|.|.|.|:|/|//|?|#|@|-|_|(|)|[|]|<|=| |\n|\r|\t|[…]|www|http|mailto|data|com|net|co.uk|py|de|рф|"+
	"ｗｗｗ|．|：|／|。|ｃｏｍ|中|です|한|ㅠ|\u1100|\u1161|\u11a8|ก|\u0e33|\u0e48|\u0301|\u0323|\u0338|\u0344|\u0301\u0316\u0301\u0316|\u034f|\u0f73|\u212a|"+
	"\u200b|\u200c|\u200d|\ufe0f|\ufe0e|\u202e|\ufeff|\x00|\xff|\xe2\x80|ب|ا|\u064e|\u0654|\u0600|क|\u094d|\u093c|\u0958|\u09c7|\u09be|"+
	"\u1820|\u180b|\u180e|👩|🏽|💻|❤|🔥|🇸|\u20e3|🏴|\U000e0067|\U000e007f|\U0001d15e|\U0001d165", "|")

func TestPromisesHoldForHardCases(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for range 50 {
			checkPromises(t, strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 4, 24).Draw(t, "pieces"), ""))
		}
	})
}

func TestPromisesHoldForAnyString(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { checkPromises(t, rapid.String().Draw(t, "text")) })
}

func TestDisguisedLinksGo(t *testing.T) {
	links := []string{"https://spam1.example/a?b=c", "www.spam1.example", "ftp://spam1", "mailto:me@spam1", "WWW.SPAM1.EXAMPLE/x"}
	gaps := []string{"", "", "\u200b", "\u200d", "\u200c", "\u00ad", "\ufe0f", "\u2060\ufeff", "\U000e0041", "\u3164", "\x00"}
	rapid.Check(t, func(t *rapid.T) {
		text := "see "
		for _, r := range rapid.SampledFrom(links).Draw(t, "link") {
			if rapid.Bool().Draw(t, "wide") {
				r += 'ａ' - 'a'
			}
			text += string(r) + rapid.SampledFrom(gaps).Draw(t, "gap")
		}
		if got, _ := sanitize.Clean(text+" now", sanitize.Limits{}); got.Text != "see […] now" || got.Links != 1 {
			t.Fatalf("%+q became %+q", text, got.Text)
		}
	})
}

func FuzzClean(f *testing.F) {
	f.Add(strings.Join(pieces, ""))
	for _, c := range rewritten {
		f.Add(c.text)
	}
	f.Fuzz(func(t *testing.T, text string) { checkPromises(t, text) })
}

// TestEveryCodePoint checks the tables against the standard library's, and
// tries each code point as a hiding place and as the carrier of one.
func TestEveryCodePoint(t *testing.T) {
	const payload = "\u200d\u200c\u200d\ufe0f\ufe01\ufe0e\U000e0100\U000e0067\U000e007f\u180b\u180e\u202e\u3164"
	for r := range rune(unicode.MaxRune + 1) {
		if !utf8.ValidRune(r) {
			continue
		}
		// Default_Ignorable as UAX #44 derives it, with the controls and U+FFF9-FFFB.
		hidden := unicode.In(r, unicode.Cc, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) &&
			!unicode.In(r, unicode.White_Space, unicode.Prepended_Concatenation_Mark) && (r < 0x13430 || r > 0x1343F)
		if sanitize.Invisible(r) != hidden {
			t.Fatalf("Invisible(%U) is %v", r, !hidden)
		}
		c := string(r)
		got, _ := sanitize.Clean("a"+c+"b "+c+payload+c, sanitize.Limits{})
		if hidden && got.Text != "ab" {
			t.Fatalf("%U survives in %+q", r, got.Text)
		}
		left := strings.Map(func(r rune) rune {
			if sanitize.Invisible(r) {
				return r
			}
			return -1
		}, got.Text)
		if utf8.RuneCountInString(left) > 1 || strings.Trim(left, "\u200c\u200d\u180e") != "" {
			t.Fatalf("%U carries %+q", r, left)
		}
		if got, _ := sanitize.Clean("a"+c+"a", sanitize.Limits{}); got.Chars != clusters(got.Text) {
			t.Fatalf("the tables and the segmenter disagree on %U", r)
		}
		if !unicode.In(r, unicode.Co, unicode.Cn, unicode.Han) || r%64 == 0 {
			checkPromises(t, c+c+"\u0323a"+c+"\u0301")
		}
	}
}
