package config

import (
	"fmt"
	"iter"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/alecthomas/kong"
)

// keys yields each key of a table with the name that it stands for: case does not
// count, and an underscore is a hyphen.
func (f *faults) keys(prefix string, table map[string]any) iter.Seq2[string, string] {
	return func(yield func(key, name string) bool) {
		seen := map[string]string{}
		for _, key := range slices.Sorted(maps.Keys(table)) {
			name := strings.ReplaceAll(strings.ToLower(key), "_", "-")
			if other, twice := seen[name]; twice {
				f.add(prefix+key, "is also set as %s; keep one of them", other)
			} else if seen[name] = key; !yield(key, name) {
				return
			}
		}
	}
}

// fieldsOf returns a struct's fields by their toml tags.
func fieldsOf(target reflect.Value) map[string]reflect.Value {
	fields := map[string]reflect.Value{}
	for _, field := range reflect.VisibleFields(target.Type()) {
		if name := field.Tag.Get("toml"); name != "" {
			fields[name] = target.FieldByIndex(field.Index)
		}
	}
	return fields
}

// decode puts a value of the file into target. Where is its dotted key.
func (f *faults) decode(where string, value any, target reflect.Value) {
	switch kind := target.Kind(); {
	case kind == reflect.Pointer:
		target.Set(reflect.New(target.Type().Elem()))
		f.decode(where, value, target.Elem())
	case kind == reflect.Slice && target.Type().Elem().Kind() == reflect.Struct:
		tables := reflect.ValueOf(value)
		if tables.Kind() != reflect.Slice { // [site] in place of [[site]]
			tables = reflect.ValueOf([]any{value})
		}
		target.Set(reflect.MakeSlice(target.Type(), tables.Len(), tables.Len()))
		for i := range tables.Len() {
			f.decode(where, tables.Index(i).Interface(), target.Index(i))
		}
	case kind == reflect.Struct || kind == reflect.Map:
		if table, ok := value.(map[string]any); !ok {
			f.add(where, "must be a table")
		} else if kind == reflect.Map {
			f.decodeMap(where, table, target)
		} else {
			f.decodeStruct(where, table, target)
		}
	default:
		f.decodeValue(where, value, target)
	}
}

func (f *faults) decodeStruct(where string, table map[string]any, target reflect.Value) {
	fields := fieldsOf(target)
	for key, name := range f.keys(where+".", table) {
		if field, ok := fields[name]; ok {
			f.decode(where+"."+key, table[key], field)
		} else {
			f.add(where+"."+key, "is not a key of that table; general settings go above the first table")
		}
	}
}

// decodeMap keeps the keys as they are spelled, since the operator chooses them.
func (f *faults) decodeMap(where string, table map[string]any, target reflect.Value) {
	target.Set(reflect.MakeMap(target.Type()))
	for key, value := range table {
		entry := reflect.New(target.Type().Elem()).Elem()
		f.decode(where+"."+key, value, entry)
		target.SetMapIndex(reflect.ValueOf(key), entry)
	}
}

// decodeValue reads a value as a flag of target's type would, so that every part of
// the file takes the same spellings. It returns the value as kong was given it. A
// fault does not quote the value, which may be a secret.
func (f *faults) decodeValue(where string, value any, target reflect.Value) any {
	value = asFlag(value, target.Kind())
	source := &kong.DecodeContext{
		Value: &kong.Value{Flag: &kong.Flag{}, Tag: &kong.Tag{}},
		Scan:  kong.Scan().PushTyped(value, kong.FlagValueToken),
	}
	if kong.NewRegistry().RegisterDefaults().ForValue(target).Decode(source, target) != nil {
		f.add(where, "must be %s", expected(target))
	}
	return value
}

// asFlag splits a list, and spells out a number. Given the number itself, kong
// would round 1.5 and take a duration of 5 as nanoseconds.
func asFlag(value any, kind reflect.Kind) any {
	if text, ok := value.(string); ok && kind == reflect.Slice {
		items := []any{}
		for _, item := range kong.SplitEscaped(text, ',') {
			if item = strings.TrimSpace(item); item != "" {
				items = append(items, item)
			}
		}
		return items
	}
	if kind == reflect.String || kind == reflect.Slice {
		return value
	}
	if number, ok := value.(float64); ok {
		return strconv.FormatFloat(number, 'f', -1, 64)
	}
	return strings.TrimSpace(fmt.Sprint(value))
}

func expected(target reflect.Value) string {
	switch target.Interface().(type) {
	case time.Duration:
		return `a duration with its unit, as in "90s" or "15m"`
	case int:
		return "a whole number"
	case bool:
		return "true or false"
	case []string:
		return `a list of texts in quotes, as in ["a", "b"]`
	default:
		return "a text in quotes"
	}
}
