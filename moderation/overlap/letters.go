package overlap

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"postern/internal/words"
)

// letters is a text without its case, accents, spacing and punctuation: one byte
// for each letter or digit, and several for a character that says more than a
// letter. The top bit marks the first letter of a word, and is not compared.
type letters []byte

const (
	wordStart  = 0x80
	letterBits = 0x7F

	// boundary stands between texts that share one stream. No letter has its value.
	boundary = 0
)

// add appends the letters of a text that is already unescaped.
func (l letters) add(text string) letters {
	words.Each(text, func(word []byte, _, _ int) bool {
		l = l.addWord(word)
		return true
	})
	return l
}

func (l letters) addWord(word []byte) letters {
	first := len(l)
	for i := 0; i < len(word); {
		if word[i] < utf8.RuneSelf {
			l = append(l, word[i])
			i++
			continue
		}
		r, size := utf8.DecodeRune(word[i:])
		i += size
		// Neighbours in an alphabet stay distinct. Other clashes cannot add up to a passage.
		for range width(r) {
			l = append(l, byte(1+r%letterBits))
			r += r / letterBits
		}
	}
	if len(l) > first && (word[0] < utf8.RuneSelf || !words.Spaceless(word)) {
		l[first] |= wordStart
	}
	return l
}

// width is how many letters a character counts as. It makes longPassage about
// eight words in the scripts that do not mark their words.
func width(r rune) int {
	switch {
	case r < 0x0E00:
		return 1
	case unicode.Is(unicode.Han, r):
		return 4
	case unicode.In(r, unicode.Hiragana, unicode.Katakana):
		return 3
	case unicode.In(r, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar):
		return 2
	}
	return 1
}

// bare returns the letters without the marks of where words start.
func (l letters) bare() []byte {
	bare := make([]byte, len(l))
	for i, b := range l {
		bare[i] = b & letterBits
	}
	return bare
}

// wordsIn counts the words that lie wholly in l[start:end].
func (l letters) wordsIn(start, end int) int {
	n := 0
	for _, b := range l[start:end] {
		n += int(b >> 7)
	}
	if n > 0 && end < len(l) && l[end] != boundary && l[end]&wordStart == 0 {
		n--
	}
	return n
}

// markupReach is how much text on each side of a piece of markup is read again without it.
const markupReach = 160

// eachView yields the ways to read a document, each with its offset: as it is,
// and again around its tags and link targets with those blanked. So a passage is
// found both inside markup and across it.
func eachView(document string, yield func(view string, offset int)) {
	yield(document, 0)
	var view []byte
	from, done := 0, 0 // view holds document[from:done]
	flush := func() {
		if len(view) > 0 {
			yield(string(append(view, document[done:min(done+markupReach, len(document))]...)), from)
		}
		view = view[:0]
	}
	for {
		start, end := nextMarkup(document, done)
		if start == end {
			flush()
			return
		}
		if len(view) == 0 || start-done > 2*markupReach {
			flush()
			from = max(done, start-markupReach)
			done = from
		}
		view = append(view, document[done:start]...)
		for done = start; done < end; done++ {
			view = append(view, ' ')
		}
	}
}

// nextMarkup finds the next HTML tag or Markdown link target, or an empty range.
func nextMarkup(document string, from int) (start, end int) {
	for {
		i := strings.IndexAny(document[from:], "<]")
		if i < 0 || from+i+2 > len(document) {
			return 0, 0
		}
		start, from = from+i, from+i+1
		var stops string
		switch next := document[from]; {
		case document[start] == ']' && next == '(':
			stops = ")]\n"
		case document[start] == ']' && next == '[':
			stops = "]\n"
		case document[start] == '<' && (next == '/' || next|0x20 >= 'a' && next|0x20 <= 'z'):
			stops = "><"
		default:
			continue
		}
		// The first stop closes it. The others end the search, which keeps it linear.
		if n := strings.IndexAny(document[from:], stops); n >= 0 && document[from+n] == stops[0] {
			return start, from + n + 1
		}
	}
}
