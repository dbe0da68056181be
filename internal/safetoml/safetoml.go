// Package safetoml reads TOML at a bounded cost, with errors that quote no value.
package safetoml

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// maxKeys bounds the library's search for duplicates, which compares each key with all
// before it. The library itself bounds the nesting of arrays and inline tables.
const maxKeys = 10_000

// Error says where a document is wrong. It may name a key, but quotes no value, which may be a secret.
type Error struct {
	Line    int
	Problem string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Problem) }

// quotations matches the parts of the library's messages that repeat a character or a number.
var quotations = regexp.MustCompile(`( but got|:)? U\+[0-9A-F]+( '.')?|: strconv\..*`)

// Decode returns a document's top table, or else what is wrong with it.
func Decode(text string) (map[string]any, *Error) {
	document := []byte(strings.TrimPrefix(text, "\ufeff"))
	if fault := checkKeys(document); fault != nil {
		return nil, fault
	}
	var top map[string]any
	if err := toml.Unmarshal(document, &top); err != nil {
		fault := &Error{Line: 1, Problem: quotations.ReplaceAllString(strings.TrimPrefix(err.Error(), "toml: "), "")}
		if cause, ok := errors.AsType[*toml.DecodeError](err); ok {
			fault.Line, _ = cause.Position()
		}
		return nil, fault
	}
	return top, nil
}

// checkKeys refuses more than maxKeys. It stops at an error of syntax, as Unmarshal then does.
func checkKeys(document []byte) *Error {
	var parser unstable.Parser
	parser.Reset(document)
	for keys := 0; parser.NextExpression(); {
		expression := parser.Expression()
		if keys += countKeys(expression); keys > maxKeys {
			key := expression.Key()
			key.Next()
			return &Error{Line: parser.Shape(key.Node().Raw).Start.Line, Problem: "there are more than 10,000 keys"}
		}
	}
	return nil
}

// countKeys counts each part of a dotted key or a header as one.
func countKeys(node *unstable.Node) (keys int) {
	if node.Kind == unstable.Key {
		return 1
	}
	for children := node.Children(); children.Next(); {
		keys += countKeys(children.Node())
	}
	return keys
}
