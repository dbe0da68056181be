package safetoml

import (
	"fmt"
	"strings"
	"testing"
)

// numbered repeats a format maxKeys times, with a different number each time.
func numbered(format string) string {
	var text strings.Builder
	for i := range maxKeys {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

func TestTooManyKeysOrLevelsAreRefusedWithTheirLine(t *testing.T) {
	const keys, levels = "more than 10,000 keys", "10000 levels"
	for name, c := range map[string]struct {
		text, want string
		line       int
	}{
		"keys":          {numbered("k%d = 1\n"), keys, maxKeys + 1},
		"tables":        {numbered("[k%d]\n"), keys, maxKeys + 1},
		"inline keys":   {"x = [{" + numbered("k%d = 1,") + "z = 1}]", keys, 2},
		"dotted key":    {strings.Repeat("b.", maxKeys) + "b = 1", keys, 2},
		"header":        {"[[" + strings.Repeat("b.", maxKeys) + "b]]", keys, 2},
		"arrays":        {"x = " + strings.Repeat("[", 1<<20), levels, 2},
		"inline tables": {"x = " + strings.Repeat("{b=", 1<<18), levels, 2},
	} {
		if _, fault := Decode("a = 1\n" + c.text); fault == nil || fault.Line != c.line || !strings.Contains(fault.Problem, c.want) {
			t.Errorf("%s: got %v, want line %d: %s", name, fault, c.line, c.want)
		}
	}
}

func TestDocumentsWithinTheLimitsPass(t *testing.T) {
	for text, keys := range map[string]int{
		"":                       0,
		"\ufeffa = 1\r\n":        1,
		"a = {\n  b = 07:32,\n}": 1, // TOML 1.1
		numbered("k%d = 1\n"):    maxKeys,
		"a = '" + strings.Repeat("[{a.", 2*maxKeys) + "'": 1,
	} {
		if top, fault := Decode(text); fault != nil || len(top) != keys {
			t.Errorf("%.20q: %d keys, %v", text, len(top), fault)
		}
	}
}

func TestErrorsHaveTheirLineAndQuoteNoValue(t *testing.T) {
	for line, want := range map[string]string{
		`b = secret`:               "unexpected character at start of value",
		`b = "a" secret`:           "expected newline",
		`b = "\secret"`:            "invalid escape character",
		`b = 1e999`:                "unable to parse float",
		`b = 99999999999999999999`: "decimal number is too large to fit in a 64-bit signed integer",
		`b = 2024-02-30`:           "impossible date",
		`b = """\\""""""#\`:        "too many quotes at the end of a multiline basic string",
		`a = "secret"`:             "key a is already defined",
		`[a]`:                      "key a should be a table, not a value",
	} {
		if _, fault := Decode("a = 1\n" + line + "\nc = 1"); fault == nil || *fault != (Error{2, want}) {
			t.Errorf("%s: got %v, want line 2: %s", line, fault, want)
		}
	}
}

func FuzzDecodeNamesALineOfTheDocument(f *testing.F) {
	f.Add("a.b = [1.5, {c = 'x'}]\n[[d]]\ne = \"\"\"\\\n\"\"\" # note\nf = 2024-01-02T03:04:05Z")
	f.Add("a = 1\n[a")
	f.Fuzz(func(t *testing.T, text string) {
		if _, fault := Decode(text); fault != nil && (fault.Line < 1 || fault.Line > 1+strings.Count(text, "\n")) {
			t.Errorf("got %v", fault)
		}
	})
}
