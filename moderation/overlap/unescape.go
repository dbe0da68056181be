package overlap

import (
	"html"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// maxNesting is how many layers of escapes come off, as for HTML in JSON in HTML.
const maxNesting = 6

// unescape decodes the escapes of JSON, JavaScript, HTML and URLs. The result has
// the same length and line breaks, because each decoded token is padded with
// spaces, so an offset into it is at worst early by a part of one token.
func unescape(text string) string {
	var out strings.Builder
	for from := 0; ; {
		i := strings.IndexAny(text[from:], `\&%`)
		if i < 0 {
			break
		}
		start, end := from+i, from+i
		for start > from && !endsToken(text[start-1]) {
			start--
		}
		for end < len(text) && !endsToken(text[end]) {
			end++
		}
		from = end
		if plain := unescapeToken(text[start:end]); len(plain) < end-start {
			out.Grow(len(text) - out.Len())
			out.WriteString(text[out.Len():start])
			out.WriteString(strings.ReplaceAll(plain, "\n", " "))
			for out.Len() < end {
				out.WriteByte(' ')
			}
		}
	}
	if out.Len() == 0 {
		return text
	}
	out.WriteString(text[out.Len():])
	return out.String()
}

// endsToken reports whether a byte is part of no word and of no escape that matters.
func endsToken(b byte) bool { return b <= ' ' || strings.IndexByte(`",.:<>/`, b) >= 0 }

func unescapeToken(token string) string {
	for range maxNesting {
		before := token
		if token = html.UnescapeString(unescapeCodes(token)); token == before {
			break
		}
	}
	return token
}

// unescapeCodes takes off one layer of backslash and percent escapes. Unlike the
// decoders of each format, it keeps what is not an escape instead of failing.
func unescapeCodes(s string) string {
	if !strings.ContainsAny(s, `\%`) {
		return s
	}
	out := make([]byte, 0, len(s))
	for s != "" {
		if b, ok := hexAfter(s, "%", 2); ok {
			out, s = append(out, byte(b)), s[3:]
		} else if r, size := backslash(s); size > 0 {
			out, s = utf8.AppendRune(out, r), s[size:]
		} else {
			out, s = append(out, s[0]), s[1:]
		}
	}
	return string(out)
}

// backslash returns the character that s begins by escaping, or a size of zero.
func backslash(s string) (r rune, size int) {
	if s[0] != '\\' {
		return 0, 0
	}
	if high, ok := hexAfter(s, `\u`, 4); ok {
		if low, ok := hexAfter(s[6:], `\u`, 4); ok && utf16.IsSurrogate(high) {
			return utf16.DecodeRune(high, low), 12
		}
		return high, 6
	}
	r, _, rest, err := strconv.UnquoteChar(s, 0)
	if err != nil {
		return 0, 0
	}
	return r, len(s) - len(rest)
}

func hexAfter(s, prefix string, digits int) (rune, bool) {
	if len(s) < len(prefix)+digits || !strings.HasPrefix(s, prefix) {
		return 0, false
	}
	n, err := strconv.ParseUint(s[len(prefix):][:digits], 16, 16)
	return rune(n), err == nil
}
