package moderation

import (
	"slices"
	"strconv"
	"strings"

	"postern/internal/reader"
)

// The names of a comment's fields.
const (
	FieldText = "text"
	FieldName = "name"
	FieldPage = "page"

	// fieldDamaged holds what is left of a stored list that cannot be read to its end.
	fieldDamaged = "damaged"
)

// Field is one value that a stranger supplied. Its name is Postern's or the owner's.
type Field struct {
	Name  string
	Value reader.Text
}

// Fields is all the reader text of a submission. Whatever stores, expires, erases,
// searches or shows that text takes the whole list, so a new field needs no code there.
type Fields []Field

// CommentFields returns the fields of a comment.
func CommentFields(text, name, page reader.Text) Fields {
	return Fields{{FieldText, text}, {FieldName, name}, {FieldPage, page}}
}

// Get returns the value of the named field, which is empty if there is none.
func (fields Fields) Get(name string) reader.Text {
	for _, f := range fields {
		if f.Name == name {
			return f.Value
		}
	}
	return reader.Text{}
}

// Size returns the bytes in the values.
func (fields Fields) Size() (n int) {
	for _, f := range fields {
		n += len(f.Value.Reveal())
	}
	return n
}

// Without returns a copy that lacks the named fields.
func (fields Fields) Without(names ...string) Fields {
	return slices.DeleteFunc(slices.Clone(fields), func(f Field) bool { return slices.Contains(names, f.Name) })
}

// Others returns the fields that a comment does not have.
func (fields Fields) Others() Fields { return fields.Without(FieldText, FieldName, FieldPage) }

// encode writes names and values in turn as netstrings, as in "4:text,5:Hello,".
// Unlike JSON, that holds any bytes unchanged.
func (fields Fields) encode() []byte {
	size := 0
	for _, f := range fields {
		size += len(f.Name) + len(f.Value.Reveal()) + len("4:,400:,")
	}
	encoded := make([]byte, 0, size)
	for _, f := range fields {
		for _, s := range [...]string{f.Name, f.Value.Reveal()} {
			encoded = append(strconv.AppendInt(encoded, int64(len(s)), 10), ':')
			encoded = append(append(encoded, s...), ',')
		}
	}
	return encoded
}

// decodeFields reverses encode. It cannot fail, so that one damaged row stops no
// list, and can still be looked at and erased.
func decodeFields(stored reader.Text) Fields {
	var fields Fields
	for rest := stored.Reveal(); rest != ""; {
		name, afterName, named := cutNetstring(rest)
		value, afterValue, whole := cutNetstring(afterName)
		if !named || !whole {
			return append(fields, Field{fieldDamaged, reader.New(strconv.QuoteToASCII(rest))})
		}
		fields, rest = append(fields, Field{name, reader.New(value)}), afterValue
	}
	return fields
}

func cutNetstring(s string) (value, rest string, ok bool) {
	digits, s, _ := strings.Cut(s, ":")
	length, err := strconv.Atoi(digits)
	if err != nil || length < 0 || length >= len(s) || s[length] != ',' {
		return "", "", false
	}
	return s[:length], s[length+1:], true
}
