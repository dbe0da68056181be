// Package words cuts text into words that compare equal whatever their case,
// width, accents or Unicode form. Search and the overlap check share it. It
// imports nothing of ours.
package words

import (
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Each yields every folded word with its byte range in text, until yield returns
// false. A word is a run of letters, digits and marks; in a spaceless script it
// is one character with its marks. Invisible characters are skipped and split
// nothing. The word's bytes are reused once yield returns.
func Each(text string, yield func(word []byte, start, end int) bool) {
	var (
		word       = make([]byte, 0, 64)
		start, end int
		closed     bool // only marks may still join the word
		compose    bool
		table      *[tableSize]char
	)
	flush := func() bool {
		if compose && norm.NFC.QuickSpan(word) < len(word) {
			word = append(word[:0], norm.NFC.Bytes(word)...)
		}
		more := yield(word, start, end)
		word, closed, compose = word[:0], false, false
		return more
	}
	for i := 0; i < len(text); {
		if text[i] < utf8.RuneSelf {
			if (closed || len(word) > 0 && ascii[text[i]] == 0) && !flush() {
				return
			}
			if ascii[text[i]] == 0 {
				i++
				continue
			}
			if len(word) == 0 {
				start = i
			}
			for ; i < len(text) && ascii[text[i]] != 0; i++ {
				word = append(word, ascii[text[i]])
			}
			end = i
			continue
		}

		r, size := utf8.DecodeRuneInString(text[i:])
		if table == nil {
			table = chars()
		}
		c := lookup(table, r)
		splits := c.class == separator || c.class == spaceless || c.class == letter && closed
		if splits && len(word) > 0 && !flush() {
			return
		}
		if c.class == letter || c.class == spaceless || c.class == mark && len(word) > 0 {
			if len(word) == 0 {
				start = i
			}
			word, end = c.appendFolded(word, r), i+size
			closed, compose = closed || c.class == spaceless, compose || c.composes
		}
		i += size
	}
	if len(word) > 0 {
		flush()
	}
}

// Spaceless reports whether a word from Each is a character of a script that is
// written without spaces: Chinese, Japanese, Thai, Lao, Khmer or Burmese.
func Spaceless(word []byte) bool {
	r, _ := utf8.DecodeRune(word)
	return r >= firstSpaceless && lookup(chars(), r).class == spaceless
}

// Terms returns the search terms of text in order: its words, and each pair of
// adjacent characters in a spaceless script. A character that stands alone is a
// term by itself.
func Terms(text string) []string {
	var (
		terms   []string
		last    string // the spaceless character before this word
		lastEnd int
		alone   bool // last is also the last term
	)
	Each(text, func(word []byte, start, end int) bool {
		this := string(word)
		switch {
		case !Spaceless(word):
			terms, last = append(terms, this), ""
			return true
		case last == "" || start != lastEnd:
			terms, alone = append(terms, this), true
		case alone:
			terms[len(terms)-1], alone = last+this, false
		default:
			terms = append(terms, last+this)
		}
		last, lastEnd = this, end
		return true
	})
	return terms
}

// EachFindable yields all that Terms could return for any stretch of text's words: every
// word, and each pair of adjacent characters in a spaceless script. The bytes are reused.
func EachFindable(text string, yield func(term []byte)) {
	var last []byte // the spaceless character before this word
	lastEnd := -1
	Each(text, func(word []byte, start, end int) bool {
		if yield(word); !Spaceless(word) {
			return true
		}
		if start == lastEnd {
			last = append(last, word...)
			yield(last)
		}
		last, lastEnd = append(last[:0], word...), end
		return true
	})
}
