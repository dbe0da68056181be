package sanitize_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"postern/sanitize"
)

type sample struct{ Text, Link, Lang string }

// corpus reads one file of the folder that POSTERN_CORPUS names.
func corpus(t testing.TB, name string) (samples []sample) {
	t.Helper()
	dir := os.Getenv("POSTERN_CORPUS")
	if dir == "" {
		t.Skip("POSTERN_CORPUS is not set")
	}
	data, err := os.ReadFile(filepath.Join(dir, name+".jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(data)) {
		var s sample
		if err := json.Unmarshal([]byte(line), &s); err != nil {
			t.Fatal(err)
		}
		samples = append(samples, s)
	}
	if len(samples) == 0 {
		t.Fatalf("%s is empty", name)
	}
	return samples
}

func TestCorpusProseIsUnharmed(t *testing.T) {
	visible := func(s string) string {
		return norm.NFC.String(strings.Map(func(r rune) rune {
			if unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) || unicode.Is(unicode.Variation_Selector, r) {
				return -1
			}
			return r
		}, s))
	}
	for _, s := range corpus(t, "prose") {
		got, err := sanitize.Clean(s.Text, sanitize.DefaultLimits())
		if err != nil || visible(got.Text) != visible(s.Text) {
			t.Errorf("%s: %q became %q, %v", s.Lang, s.Text, got.Text, err)
		}
		checkPromises(t, s.Text)
	}
}

func TestCorpusJoinersSurvive(t *testing.T) {
	for _, s := range corpus(t, "joiners") {
		if got, err := sanitize.Clean(s.Text, sanitize.DefaultLimits()); err != nil || got.Text != norm.NFC.String(s.Text) {
			t.Errorf("%s: %+q became %+q, %v", s.Lang, s.Text, got.Text, err)
		}
	}
}

func TestCorpusEmojiAreOneUnchangedCharacter(t *testing.T) {
	for _, s := range corpus(t, "emoji") {
		if got, err := sanitize.Clean(s.Text, sanitize.DefaultLimits()); err != nil || got.Text != s.Text || got.Chars != 1 {
			t.Errorf("%+q became %+q, %d characters, %v", s.Text, got.Text, got.Chars, err)
		}
	}
}

func TestCorpusLinksGo(t *testing.T) {
	samples, missed := corpus(t, "links"), 0
	for _, s := range samples {
		host := s.Link
		if _, rest, ok := strings.Cut(host, "//"); ok {
			host = rest
		}
		host, _, _ = strings.Cut(host, "/")
		got, _ := sanitize.Clean(s.Text, sanitize.Limits{})
		if strings.Contains(got.Text, s.Link) || strings.Contains(got.Text, host) {
			missed++
			t.Logf("missed %q in %q", s.Link, got.Text)
		}
		checkPromises(t, s.Text)
	}
	t.Logf("missed %d of %d", missed, len(samples))
	if missed*100 > 3*len(samples) {
		t.Error("more than 3% of links stay")
	}
}

func TestCorpusDottedWordsStay(t *testing.T) {
	samples, cut := corpus(t, "not-links"), 0
	for _, s := range samples {
		if got, _ := sanitize.Clean(s.Text, sanitize.Limits{}); got.Links > 0 {
			cut++
			t.Logf("cut: %q", got.Text)
		}
	}
	t.Logf("cut %d of %d", cut, len(samples))
	if cut*100 > len(samples) {
		t.Error("more than 1% of honest comments are cut")
	}
}

func BenchmarkCorpus(b *testing.B) {
	for _, name := range []string{"prose", "comments", "not-links", "links"} {
		b.Run(name, func(b *testing.B) {
			samples := corpus(b, name)
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				_, _ = sanitize.Clean(samples[i%len(samples)].Text, sanitize.DefaultLimits())
			}
		})
	}
}
