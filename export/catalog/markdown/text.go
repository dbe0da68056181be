package markdown

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Lines gives text Unix line ends.
func Lines(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}

// Line puts text on one line, with single spaces and no control characters.
func Line(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
}

// Shorten cuts a line to at most that many characters, at a space if one is near.
func Shorten(line string, characters int) string {
	if utf8.RuneCountInString(line) <= characters {
		return line
	}
	cut := string([]rune(line)[:characters-1])
	if space := strings.LastIndexByte(cut, ' '); space > len(cut)*3/4 {
		cut = cut[:space]
	}
	return strings.TrimRight(cut, " ,;:") + "…"
}

// Escape returns text as one line of Markdown that shows it literally, as a
// heading, a link's text or part of a paragraph. Brackets become entities, because
// simple readers of llms.txt end a link's text at the first one, escaped or not.
func Escape(text string) string {
	text = Line(text)
	var out strings.Builder
	for i := range len(text) {
		c := text[i]
		switch {
		case c == '[':
			out.WriteString("&#91;")
			continue
		case c == ']':
			out.WriteString("&#93;")
			continue
		case c == '\\' || c == '`' || c == '*' || c == '<' || c == '~',
			c == '_' && (!alphanumeric(text, i-1) || !alphanumeric(text, i+1)),
			c == '&' && entity(text[i+1:]),
			c == '#' && (i == 0 || text[i-1] == ' ') && !alphanumeric(text, i+1),
			i == 0 && (c == '>' || c == '-' || c == '+'):
			out.WriteByte('\\')
		}
		out.WriteByte(c)
	}
	return out.String()
}

func alphanumeric(text string, i int) bool {
	return i >= 0 && i < len(text) && text[i] < utf8.RuneSelf && (unicode.IsLetter(rune(text[i])) || unicode.IsDigit(rune(text[i])))
}

// entity reports whether an ampersand before rest could start an entity.
func entity(rest string) bool {
	name, _, ended := strings.Cut(rest[:min(len(rest), 34)], ";")
	return ended && !strings.Contains(name, " ")
}
