package folder

import (
	"fmt"
	"strings"
	"testing"
)

func nested(open, inner, closing string, depth int) string {
	return strings.Repeat(open, depth) + inner + strings.Repeat(closing, depth)
}

// doublings is YAML in which each line holds the one before twice.
func doublings(format string) string {
	lines := "a0: &a0 {k: v}\n"
	for i := range 60 {
		lines += fmt.Sprintf("a%[1]d: &a%[1]d "+format+"\n", i+1, i)
	}
	return lines
}

func TestSettingsThatWouldInflateAreRefused(t *testing.T) {
	deepTOML := "a = " + nested("{a=", "1", "}", 20_000)
	for name, c := range map[string]struct{ file, text, want string }{
		"nested TOML":      {"a.md", "+++\ntitle = 'x'\n" + deepTOML + "\n+++", "a.md:3: invalid TOML: arrays and inline tables are nested more than"},
		"nested settings":  {"hugo.toml", deepTOML, "hugo.toml:1: invalid TOML: arrays and inline tables are nested more than"},
		"TOML keys":        {"hugo.toml", strings.Repeat("[[a]]\n", 20_000), "hugo.toml:10001: invalid TOML: there are more than 10,000 keys"},
		"nested YAML":      {"a.md", front("a: " + nested("[", "", "]", 101)), "nested more than 100 deep"},
		"circular YAML":    {"a.md", front("a: &a [*a]"), "nested more than 100 deep"},
		"aliases":          {"mkdocs.yml", doublings("[*a%[2]d, *a%[2]d]") + "site_name: x\nnav: *a60", "aliases written out"},
		"merges":           {"a.md", front(doublings("{<<: [*a%[2]d, *a%[2]d]}")), "aliases written out"},
		"nested JSON":      {"a.md", nested(`{"a":`, "1", "}", 20_000), "invalid JSON"},
		"long JSON":        {"a.md", `{"a":[` + strings.Repeat("0,", maxFrontMatter) + "0]}", "larger than 256 KiB"},
		"endless settings": {"mkdocs.yml", "site_name: x\na: [" + strings.Repeat("0,", maxSettings) + "]", "larger than 1 MiB"},
	} {
		if _, err := Read(files{c.file: c.text, "content/b.md": "", "docs/b.md": ""}.write(t), Options{Now: today}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %.200v, want %s", name, err, c.want)
		}
	}
}

func TestTOMLDatesHaveAZoneOnlyIfOneIsWritten(t *testing.T) {
	for written, want := range map[string]string{
		"2024-01-02T03:04:05+02:00": "2024-01-02T03:04:05+02:00",
		"2024-01-02 03:04:05.5Z":    "2024-01-02T03:04:05Z",
		"2024-01-02T03:04:05":       "2024-01-02 03:04:05",
		"2024-01-02":                "2024-01-02 00:00:00",
		"03:04:05":                  "0000-01-01 03:04:05",
	} {
		if got, fault := decode(".toml", "date = "+written); fault != nil || got.text("date") != want {
			t.Errorf("%s: got %v, %v", written, got, fault)
		}
	}
}

func TestMergedKeysYieldToOwnAndEarlierOnes(t *testing.T) {
	got, fault := decode(".yaml", "a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc: {<<: [*a, *b], x: 3}")
	if c := got.table("c"); fault != nil || c.text("x")+c.text("y")+c.text("z") != "312" {
		t.Errorf("got %v, %v", c, fault)
	}
}
