// Package sanitize cleans short texts written by strangers without harming
// ordinary writing in any language. It removes invisible characters and links,
// normalises to NFC, and refuses what is empty, too long or an unbroken string.
//
// Cleaning twice equals cleaning once, time is linear in the input, and all
// functions are safe for concurrent use. The result is plain text: escaping it
// for a page or a terminal remains the caller's job.
//
// The package is pure. It does no I/O and imports nothing else of Postern.
package sanitize

import (
	"strings"
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v2/graphemes"
)

// Clean applies the text rules. Its error is nil or a [Refusal]. The result is
// filled even then, so that a refused text can be inspected, unless the text is
// over MaxBytes. Bytes that are not UTF-8 become U+FFFD.
func Clean(text string, limits Limits) (Result, error) {
	if exceeds(len(text), limits.MaxBytes) {
		return Result{}, TooLong
	}
	d := draft{text: text}
	present, valid := survey(text)
	if !valid {
		d.apply(invalidBytes(text))
	}
	links := d.settle(present)

	result := Result{Text: strings.TrimSpace(d.text), Links: links, Removed: d.removals()}
	var longestRun int
	result.Chars, longestRun = measure(result.Text)
	switch {
	case !valid:
		return result, InvalidEncoding
	case onlyPlaceholders(result.Text):
		return result, Empty
	case exceeds(longestRun, limits.MaxRun):
		return result, UnbrokenString
	case exceeds(result.Chars, limits.MaxChars):
		return result, TooLong
	}
	return result, nil
}

func exceeds(n, limit int) bool { return limit > 0 && n > limit }

// settle repeats the steps until none has anything to do, so that no step can
// assemble what another removes, and returns the number of links. present
// is the survey of the text.
//
// The rounds are few whatever the length. Invisibles and NFC affect each other
// only within one base and its bounded marks. Removing a link can expose
// another in the same word, and from the third time on the whole word goes.
func (d *draft) settle(present property) (links int) {
	for linkRounds := 0; ; present, _ = survey(d.text) {
		if present.has(invisible|oddSpace|attached) && d.apply(invisibles(d.text)) {
			continue
		}
		if present.has(replaced|composesBack|reorders) && d.apply(denormalized(d.text)) {
			continue
		}
		found := findLinks(d.text, present)
		if linkRounds++; linkRounds > 2 {
			found = wholeWords(d.text, found)
		}
		if !d.apply(found) {
			return links
		}
		links += len(found)
	}
}

func invalidBytes(s string) (edits []edit) {
	const replacement = string(utf8.RuneError)
	for i, r := range s {
		if r == utf8.RuneError && !strings.HasPrefix(s[i:], replacement) {
			edits = append(edits, edit{start: i, end: i + 1, with: replacement})
		}
	}
	return edits
}

func onlyPlaceholders(s string) bool {
	for found := true; found; {
		s, found = strings.CutPrefix(strings.TrimSpace(s), Placeholder)
	}
	return s == ""
}

// maxClusterBytes is more than any syllable or emoji needs. Conjuncts and jamo
// can be chained into one cluster of any width, so a larger one counts towards
// an unbroken string by its code points.
const maxClusterBytes = 128

// measure counts the grapheme clusters in s and in its longest unbroken string.
func measure(s string) (chars, longestRun int) {
	run := 0
	segmenter := graphemes.FromString("")
	p, size := first(s)
	for s != "" {
		if len(s) > 1 && s[0]|s[1] < utf8.RuneSelf {
			for ; len(s) > 1 && s[0]|s[1] < utf8.RuneSelf; s = s[1:] {
				if run++; s[0] <= ' ' {
					run = 0
				}
				chars++
				longestRun = max(longestRun, run)
			}
			p, size = first(s)
		}
		next, nextSize := first(s[size:])
		if (p | next).has(clusters | invisible) {
			segmenter.SetText(s)
			segmenter.Next()
			size = segmenter.End()
			next, nextSize = first(s[size:])
		}
		switch {
		case size > maxClusterBytes:
			run += utf8.RuneCountInString(s[:size])
		case p.has(endsRun):
			run = 0
		default:
			run++
		}
		chars++
		longestRun = max(longestRun, run)
		s, p, size = s[size:], next, nextSize
	}
	return chars, longestRun
}
