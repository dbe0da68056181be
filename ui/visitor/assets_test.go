package visitor

import (
	"io/fs"
	"regexp"
	"slices"
	"testing"
	"time"

	"postern/internal/site"
	"postern/internal/web"
	"postern/moderation"
)

func TestEmbedStaysSmall(t *testing.T) {
	r := newRig(t, func(string) (moderation.Thread, error) { return moderation.Thread{}, nil })
	size := func(uri string) int { return len(r.get(uri, "Accept-Encoding", "gzip").body) }
	if loader := size("/embed.js"); loader > 2000 {
		t.Errorf("the loader has %d bytes gzipped", loader)
	}
	for tag := range languages() {
		uri := "/thread?page=/a&accent=c00&lang=" + tag
		total := size("/embed.js") + size(uri)
		files := regexp.MustCompile(`(?:href|src)="(/[^"]*)`).FindAllStringSubmatch(r.get(uri).body, -1)
		for _, file := range files {
			total += size(file[1])
		}
		if total > 10_000 || len(files) != 3 {
			t.Errorf("%s: %d bytes gzipped, with %d files", tag, total, len(files))
		}
	}
}

func TestTranslationsAreComplete(t *testing.T) {
	english, blank := languages()["en"].sentences(), regexp.MustCompile(`\{\w*\}`)
	blanks := func(s string) []string { return slices.Sorted(slices.Values(blank.FindAllString(s, -1))) }
	for tag, l := range languages() {
		if len(l.sentences()) != len(english) {
			t.Errorf("%s has %d sentences, English %d", tag, len(l.sentences()), len(english))
		}
		for key, original := range english {
			if sentence := l.sentences()[key]; sentence == "" || !slices.Equal(blanks(sentence), blanks(original)) {
				t.Errorf("%s: %s is %q", tag, key, sentence)
			}
		}
	}
	for _, file := range must(fs.Glob(templateFiles, "templates/*")) {
		for _, use := range regexp.MustCompile(`Say "(\w+)"`).FindAllSubmatch(must(templateFiles.ReadFile(file)), -1) {
			if english[string(use[1])] == "" {
				t.Errorf("%s uses %s, which is not translated", file, use[1])
			}
		}
	}
}

func TestChooseLanguage(t *testing.T) {
	for want, lists := range map[string][]string{
		"pt": {"PT_br", "de"}, "sk": {"", "tlh", "cs-CZ,cs;q=0.9, sk;q=0.8,en;q=0.5"}, "zh": {"zh-Hant-TW"}, "en": {"*", "../de"},
	} {
		if got := chooseLanguage(lists...).Tag; got != want {
			t.Errorf("%q gave %s, want %s", lists, got, want)
		}
	}
}

func TestWaitIsNeverUnderstated(t *testing.T) {
	for wait, want := range map[time.Duration]string{1500 * time.Millisecond: "2 s", time.Minute: "1 min", 61 * time.Second: "2 min"} {
		got := chooseLanguage().explain(web.ErrRateLimited.After(wait), site.Limits{})
		if got != "Too many requests have come from your network. Try again in "+want+"." {
			t.Errorf("%v: %s", wait, got)
		}
	}
}

// Forty pupils may share an address, and the one who is refused may have posted nothing.
func TestQuotaRefusalSpeaksOfTheNetwork(t *testing.T) {
	problem := web.ErrRateLimited.After(time.Hour)
	problem.Quota = 30
	const want = "Comments from your network in the last hour: 30. That is the limit, and other people may share your network. Try again in 60 min."
	if got := chooseLanguage().explain(problem, site.Limits{PostsPerHour: 3}); got != want {
		t.Error(got)
	}
}

func TestLookTakesOnlyColoursAndKnownFonts(t *testing.T) {
	r := newRig(t, nil)
	for query, want := range map[string]string{
		"accent=%23C00&font=Serif":                     ":root{--accent:#cc0000;--on-accent:#fff;--font:serif;}\n",
		"color=000000&background=fff":                  ":root{--text:#000000;--background:#ffffff;--inset:1rem;}\n",
		"accent=red&color=%2B12345&font=a}b&theme=x{y": "",
	} {
		if got := r.get("/look.css?" + query).body; got != want {
			t.Errorf("%s gave %q", query, got)
		}
	}
}
