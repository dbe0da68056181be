package detect_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"postern/moderation/detect"
	"postern/sanitize"
)

// field cleans s as the form does; a refused text is inspected all the same.
func field(s string) detect.Field {
	cleaned, _ := sanitize.Clean(s, sanitize.DefaultLimits())
	return detect.Field{Original: s, Cleaned: cleaned}
}

func signalsOf(text string) detect.Signals { return detect.Run(detect.Post{Text: field(text)}) }

type row struct {
	Text, Group, Lang string
	Spam              bool
}

// corpus reads a file of the public corpus that POSTERN_CORPUS names.
func corpus(t testing.TB, name string) []row {
	t.Helper()
	dir := os.Getenv("POSTERN_CORPUS")
	if dir == "" {
		t.Skip("POSTERN_CORPUS is not set")
	}
	var rows []row
	for _, line := range lines(t, filepath.Join(dir, name+".jsonl")) {
		var r row
		if err := json.Unmarshal([]byte(line), &r); err != nil {
			t.Fatal(err)
		}
		rows = append(rows, r)
	}
	return rows
}

// examples reads a file of testdata whose lines are a language and a text.
func examples(t testing.TB, name string) []row {
	t.Helper()
	var rows []row
	for _, line := range lines(t, filepath.Join("testdata", name+".txt")) {
		if lang, text, _ := strings.Cut(line, " "); lang != "#" {
			rows = append(rows, row{Lang: lang, Text: strings.ReplaceAll(text, `\n`, "\n")})
		}
	}
	return rows
}

func lines(t testing.TB, path string) []string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSpace(string(data)), "\n")
}

func TestHonestCorpusRaisesFewAlarms(t *testing.T) {
	var rows []row
	for _, name := range []string{"prose", "joiners", "emoji", "not-links", "comments"} {
		rows = append(rows, corpus(t, name)...)
	}
	allowed := map[string]int{"instruction": 2, "hidden_text": 0, "disguised_link": 4, "encoded_blob": 20}
	raised, honest := map[string][]string{}, 0
	for _, r := range rows {
		if r.Spam {
			continue
		}
		honest++
		for _, name := range signalsOf(r.Text).Names() {
			raised[name] = append(raised[name], r.Text)
		}
	}
	for name, most := range allowed {
		t.Logf("%s: %d of %d", name, len(raised[name]), honest)
		if len(raised[name]) > most {
			t.Errorf("%s raised by %q", name, raised[name])
		}
	}
}
