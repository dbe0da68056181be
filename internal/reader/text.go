// Package reader holds the type of everything that a stranger can influence.
// Nothing under export/ may import it.
package reader

import (
	"fmt"
	"io"
)

// Placeholder is what a Text prints, logs and marshals as.
const Placeholder = "[reader text]"

// Text is something a stranger wrote. Only Reveal opens it, so a search for
// that name lists every exit. The zero value is the empty text.
//
// The string sits behind a pointer because fmt prints unexported fields by
// reflection, without calling their methods.
type Text struct {
	_ [0]func() // == would compare the pointers
	s *string
}

// New wraps s, which may hold any bytes.
func New(s string) Text {
	if s == "" {
		return Text{}
	}
	return Text{s: &s}
}

// Reveal returns the stranger's bytes.
func (t Text) Reveal() string {
	if t.s == nil {
		return ""
	}
	return *t.s
}

// Empty reports whether the text has no bytes.
func (t Text) Empty() bool { return t.s == nil }

// Format prints the placeholder for every verb.
func (Text) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, Placeholder) }

// MarshalText gives the placeholder to encoding/json, log/slog and the like.
func (Text) MarshalText() ([]byte, error) { return []byte(Placeholder), nil }

// Scan reads a text or bytes column. There is no matching Value method: a
// query that stores reader text calls Reveal.
func (t *Text) Scan(column any) error {
	switch v := column.(type) {
	case nil:
		*t = Text{}
	case string:
		*t = New(v)
	case []byte:
		*t = New(string(v))
	default:
		return fmt.Errorf("reader text cannot come from a %T column", column)
	}
	return nil
}
