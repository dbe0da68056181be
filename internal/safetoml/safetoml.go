// Package safetoml reads TOML in memory that is in proportion to its size. The library
// keeps the whole path of every key, so a few kilobytes of nesting would take gigabytes.
package safetoml

import (
	"regexp"
	"strings"
	"sync"

	"github.com/BurntSushi/toml"
)

const (
	maxDepth     = 32
	maxPathBytes = 1024
)

// Decode returns a document's top table. An error is a toml.ParseError.
func Decode(text string) (map[string]any, error) {
	if err := checkPaths(text); err != nil {
		return nil, err
	}
	var top map[string]any
	_, err := toml.Decode(text, &top)
	return top, err
}

// tokens matches a string of any of the four kinds, a comment, a bare word or one character.
var tokens = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)^(?:"""(?:\\.|[^\\])*?(?:"{3,5}|\\?$)|'''.*?(?:'{3,5}|$)|"(?:\\.|[^"\\\n])*"?|'[^'\n]*'?|#[^\n]*|[\w-]+|.)`)
})

// path measures the way from the top of a document to a key or a value.
type path struct {
	depth, bytes int
	inKey        bool
}

// checkPaths refuses a path that is too deep or too long. It leaves the syntax to the library.
func checkPaths(text string) error {
	table := path{inKey: true} // of the last [header]
	at := table
	var open []path // where each open array or inline table begins its items
	for rest := text; rest != ""; {
		token := tokens().FindString(rest)
		switch c := token[0]; {
		case c == '\n' && len(open) == 0:
			at = table
		case c == '[' && len(open) == 0 && at.inKey:
			at = path{inKey: true}
		case c == ']' && len(open) == 0 && at.inKey:
			table = at
		case c == '[' || c == '{':
			at.depth, at.inKey = at.depth+1, c == '{'
			open = append(open, at)
		case (c == ']' || c == '}') && len(open) > 0:
			at.inKey, open = false, open[:len(open)-1]
		case c == ',' && len(open) > 0:
			at = open[len(open)-1]
		case c == '=':
			at.inKey = false
		case c == '.' && at.inKey:
			at.depth++
		case at.inKey && !strings.ContainsRune("# \t\r\n", rune(c)):
			at.bytes += len(token)
		}
		if at.depth > maxDepth || at.bytes > maxPathBytes {
			return toml.ParseError{
				Message:  "a value is nested more than 32 deep, or its keys are longer than 1,024 bytes together",
				Position: toml.Position{Line: 1 + strings.Count(text[:len(text)-len(rest)], "\n")},
			}
		}
		rest = rest[len(token):]
	}
	return nil
}
