package broker

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"postern/internal/reader"
)

// maxWritten is how much of a denied call's arguments, or of a reason, is kept.
const maxWritten = 8 << 10

// Argument is one argument of a call, as a person is shown it.
type Argument struct{ Name, Value reader.Text }

// decode reads a call's arguments, which may be absent. Numbers keep their digits.
func decode(arguments json.RawMessage, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(arguments))
	decoder.UseNumber()
	if len(arguments) > 0 && decoder.Decode(into) != nil {
		return badArguments("They must be an object that fits the tool's input schema.")
	}
	return nil
}

// encode spells decoded JSON again, with sorted keys and no key twice.
func encode(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // strings, numbers, lists and objects always encode
	return strings.TrimSuffix(text.String(), "\n")
}

// argumentsIn lists the members of a JSON object by name, with strings unquoted.
func argumentsIn(object []byte) []Argument {
	var members map[string]any
	if decode(object, &members) != nil {
		return []Argument{{Value: reader.New(string(object))}}
	}
	var arguments []Argument
	for _, name := range slices.Sorted(maps.Keys(members)) {
		value, ok := members[name].(string)
		if !ok {
			value = encode(members[name])
		}
		arguments = append(arguments, Argument{reader.New(name), reader.New(value)})
	}
	return arguments
}

// transcribe writes a call out as plain lines, for people and for text searches.
// It names the tool only if there is no such tool, whose name is then reader text.
func (b *Broker) transcribe(tool string, arguments []byte) reader.Text {
	var lines []string
	if !b.exists(tool) {
		lines = append(lines, tool)
	}
	for _, a := range argumentsIn(arguments) {
		lines = append(lines, a.Name.Reveal()+": "+a.Value.Reveal())
	}
	return clip(strings.Join(lines, "\n"))
}

func clip(text string) reader.Text {
	if len(text) > maxWritten {
		text = strings.ToValidUTF8(text[:maxWritten], "") + "…"
	}
	return reader.New(text)
}
