// Package sanitize owns the text rules. It is pure and imports nothing else of Postern.
package sanitize

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v2/graphemes"
	"golang.org/x/text/unicode/norm"
)

var link = regexp.MustCompile(`(?i)(\b[a-z]+://|\bwww\.|\bmailto:)\S+|\S+\.com\b\S*`)

// Clean applies the rules. The result is filled even on refusal, except past MaxBytes.
func Clean(text string, limits Limits) (Result, error) {
	var res Result
	if limits.MaxBytes > 0 && len(text) > limits.MaxBytes {
		return res, TooLong
	}
	var b strings.Builder
	for i, r := range text {
		if !Invisible(r) {
			b.WriteRune(r)
		} else if n := len(res.Removed); n > 0 && res.Removed[n-1].End == i {
			res.Removed[n-1].End += utf8.RuneLen(r)
		} else {
			res.Removed = append(res.Removed, Removal{i, i + utf8.RuneLen(r), KindInvisible})
		}
	}
	s := strings.NewReplacer("\r\n", "\n", "\r", "\n", "\t", " ").Replace(b.String())
	res.Text = link.ReplaceAllStringFunc(norm.NFC.String(strings.TrimSpace(s)), func(string) string {
		res.Links++
		return Placeholder
	})
	run, longest := 0, 0
	for g := graphemes.FromString(res.Text); g.Next(); {
		res.Chars++
		run++
		if r, _ := utf8.DecodeRuneInString(g.Value()); unicode.IsSpace(r) || Spaceless(r) {
			run = 0
		}
		longest = max(longest, run)
	}
	switch {
	case !utf8.ValidString(text):
		return res, InvalidEncoding
	case strings.TrimSpace(strings.ReplaceAll(res.Text, Placeholder, "")) == "":
		return res, Empty
	case limits.MaxChars > 0 && res.Chars > limits.MaxChars:
		return res, TooLong
	case limits.MaxRun > 0 && longest > limits.MaxRun:
		return res, UnbrokenString
	}
	return res, nil
}

// Invisible reports whether r is removed unless spelling needs it.
func Invisible(r rune) bool {
	return !unicode.IsSpace(r) && unicode.In(r, unicode.Cc, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// Spaceless reports whether r belongs to a script written without spaces.
func Spaceless(r rune) bool {
	return unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.Tibetan)
}
