package folder

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"

	"postern/internal/safetoml"
)

// table is front matter or a site's settings. Keys are in lower case, and values
// are strings, []any or tables. Scalars stay as they were written, so that a title
// such as 1.10 survives.
type table map[string]any

// text returns the first of the keys that has a scalar value.
func (t table) text(keys ...string) string {
	for _, key := range keys {
		if value, _ := t[key].(string); strings.TrimSpace(value) != "" {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

func (t table) table(key string) table {
	value, _ := t[key].(table)
	return value
}

func (t table) keys() []string { return slices.Sorted(maps.Keys(t)) }

// is reports whether the key has that truth value, in any of YAML's spellings.
func (t table) is(key string, want bool) bool {
	value, known := truth(t.text(key))
	return known && value == want
}

func truth(text string) (value, known bool) {
	switch strings.ToLower(text) {
	case "true", "yes", "y", "on", "1":
		return true, true
	case "false", "no", "n", "off", "0":
		return false, true
	}
	return false, false
}

// listOf returns the key's values of one type, whether it holds a list or just one.
func listOf[T any](t table, key string) []T {
	all, ok := t[key].([]any)
	if !ok {
		all = []any{t[key]}
	}
	var values []T
	for _, value := range all {
		if value, ok := value.(T); ok {
			values = append(values, value)
		}
	}
	return values
}

// inherit returns t with the defaults' values for the keys that it lacks.
func (t table) inherit(defaults table) table {
	merged := table{}
	merged.fill(t)
	merged.fill(defaults)
	return merged
}

// fill gives t the defaults' values for the keys that it lacks.
func (t table) fill(defaults table) {
	for key, value := range defaults {
		if _, has := t[key]; !has {
			t[key] = value
		}
	}
}

// decode reads a table in the format that a file extension names. A fault's line
// counts from the start of text.
func decode(extension, text string) (table, *Fault) {
	if len(text) > maxSettings {
		return nil, &Fault{Line: 1, Problem: "the settings are larger than 1 MiB"}
	}
	var (
		value any
		fault *Fault
	)
	switch extension {
	case ".toml":
		value, fault = decodeTOML(text)
	case ".json":
		value, _, fault = decodeJSON(text, maxSettings)
	default:
		value, fault = decodeYAML(text)
	}
	t, ok := value.(table)
	if !ok && value != nil && fault == nil {
		fault = &Fault{Line: 1, Problem: `expected lines such as "title: Hello"`}
	}
	return t, fault
}

func decodeTOML(text string) (any, *Fault) {
	values, fault := safetoml.Decode(text)
	if fault != nil {
		return nil, &Fault{Line: fault.Line, Problem: "invalid TOML: " + fault.Problem}
	}
	return fromGo(values), nil
}

// decodeJSON reads the value at the start of text, and returns where it ends.
// It reads no more than limit bytes.
func decodeJSON(text string, limit int) (value any, end int, fault *Fault) {
	decoder := json.NewDecoder(strings.NewReader(text[:min(len(text), limit)]))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		if errors.Is(err, io.ErrUnexpectedEOF) && len(text) > limit {
			return nil, 0, &Fault{Line: 1, Problem: fmt.Sprintf("the JSON is larger than %d KiB", limit>>10)}
		}
		if cause, ok := errors.AsType[*json.SyntaxError](err); ok {
			end = min(int(cause.Offset), len(text))
		}
		return nil, 0, &Fault{Line: lineAt(text, end), Problem: "invalid JSON: " + err.Error()}
	}
	return fromGo(value), int(decoder.InputOffset()), nil
}

func fromGo(value any) any {
	switch value := value.(type) {
	case nil:
		return nil
	case map[string]any:
		t := table{}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			t[strings.ToLower(key)] = fromGo(value[key])
		}
		return t
	case []any:
		list := make([]any, len(value))
		for i, item := range value {
			list[i] = fromGo(item)
		}
		return list
	case time.Time:
		return value.Format(time.RFC3339)
	case toml.LocalDateTime:
		return value.AsTime(time.UTC).Format(time.DateTime)
	case toml.LocalDate:
		return fromGo(toml.LocalDateTime{LocalDate: value})
	case toml.LocalTime:
		return fromGo(toml.LocalDateTime{LocalDate: toml.LocalDate{Month: 1, Day: 1}, LocalTime: value})
	}
	return fmt.Sprint(value)
}

func lineAt(text string, offset int) int { return strings.Count(text[:offset], "\n") + 1 }
