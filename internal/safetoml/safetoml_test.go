package safetoml

import (
	"errors"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"
)

// prefaces would each mislead a reader that mistook where a string or a comment ends.
var prefaces = []string{
	`a = 1.5`, `a = "\\"`, `a = "\"#"`, `a = '\'`, `a = """""x"""""`, `a = """\""""`, `a = ''''x''''`, `# '''`, `a = [[], {}, "]"]`, `[[t]]`, `"" = ""`,
}

func TestDeepAndLongPathsAreRefusedWithTheirLine(t *testing.T) {
	for name, text := range map[string]string{
		"inline tables": "x = " + strings.Repeat("{b=", 40) + "1" + strings.Repeat("}", 40),
		"later keys":    "x = " + strings.Repeat("{a=[1],b=", 40) + "1" + strings.Repeat("}", 40),
		"arrays":        "x = " + strings.Repeat("[", 40) + strings.Repeat("]", 40),
		"dotted key":    strings.Repeat(`"b" . `, 40) + "b = 1",
		"header":        "[[" + strings.Repeat("b.", 40) + "b]]",
		"mixed":         "x = " + strings.Repeat("[{b.b.b=", 10) + "1" + strings.Repeat("}]", 10),
		"long header":   "[" + strings.Repeat("b", 2000) + "]",
	} {
		for _, preface := range prefaces {
			_, err := Decode(preface + "\n" + text)
			if cause, _ := errors.AsType[toml.ParseError](err); cause.Position.Line != 2 || !strings.Contains(cause.Message, "32 deep") {
				t.Errorf("%s after %s: %v", name, preface, err)
			}
		}
	}
}

func TestWideDocumentsAndBracketsInTextPass(t *testing.T) {
	noise := strings.Repeat("[{a.", 500)
	for _, text := range []string{
		`x = "` + noise + `"`, "x = '''\n" + noise + "\n'''", "x = \"\"\"\n" + noise + "\n\"\"\"", "x = 1 # " + noise,
		"x = [\n" + strings.Repeat("{a.b = [1.5, 2.5], c = {d = 1}}, # note\n", 500) + "]",
		strings.Repeat("[[x.y]]\nlong.key = 1.5\n", 500),
	} {
		for _, preface := range prefaces {
			if _, err := Decode(preface + "\n" + text); err != nil {
				t.Errorf("%.20q after %s: %v", text, preface, err)
			}
		}
	}
}
