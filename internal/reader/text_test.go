package reader

import (
	"encoding/json"
	"fmt"
	"html/template"
	"log/slog"
	"strings"
	"testing"
)

func TestOnlyRevealOpensText(t *testing.T) {
	text := New("secret")
	holder := struct {
		Public  Text
		private Text
	}{text, text}

	var out strings.Builder
	for _, verb := range []string{"%v", "%+v", "%#v", "%s", "%q", "%x", "%d"} {
		fmt.Fprintf(&out, verb, text)
		fmt.Fprintf(&out, verb, holder)
	}
	slog.New(slog.NewTextHandler(&out, nil)).Info("", "text", text, "holder", holder)
	slog.New(slog.NewJSONHandler(&out, nil)).Info("", "text", text, "holder", holder)
	if err := json.NewEncoder(&out).Encode(holder); err != nil {
		t.Fatal(err)
	}
	if err := template.Must(template.New("").Parse("{{.Public}}")).Execute(&out, holder); err != nil {
		t.Fatal(err)
	}

	if got := out.String(); strings.Contains(got, "secret") || strings.Contains(got, "736563726574") {
		t.Errorf("the text leaked: %s", got)
	}
	if text.Reveal() != "secret" {
		t.Errorf("Reveal gave %q", text.Reveal())
	}
}
