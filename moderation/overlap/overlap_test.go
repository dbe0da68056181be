package overlap

import (
	"context"
	"encoding/json"
	"fmt"
	"html"
	"net/url"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf16"

	"pgregory.net/rapid"

	"postern/internal/reader"
)

var noon = time.Date(2026, 5, 1, 12, 0, 0, 0, time.UTC)

func checkerOf(field Field, texts ...string) *Checker {
	readers := func(_ context.Context, each func(record) error) error {
		for i, text := range texts {
			if err := each(record{Source{fmt.Sprint(i), field, noon}, reader.New(text), true, ""}); err != nil {
				return err
			}
		}
		return nil
	}
	return &Checker{readers: readers, attempts: readers}
}

func ownerOf(since time.Time, texts ...string) Owner {
	return func(_ context.Context, each func(string, time.Time) error) error {
		for _, text := range texts {
			if err := each(text, since); err != nil {
				return err
			}
		}
		return nil
	}
}

type fataler interface{ Fatal(...any) }

// marked returns the passages of text, joined by bars.
func marked(t fataler, c *Checker, text string, owned ...string) string {
	spans, err := c.Passages(context.Background(), text, ownerOf(noon.Add(time.Hour), owned...))
	if err != nil {
		t.Fatal(err)
	}
	var parts []string
	for _, s := range spans {
		parts = append(parts, text[s.Start:s.End])
	}
	return strings.Join(parts, "|")
}

func scan(t fataler, c *Checker, owner Owner, documents ...string) []Finding {
	findings, err := c.Scan(context.Background(), documents, owner, nil)
	if err != nil {
		t.Fatal(err)
	}
	return findings
}

func mapRunes(s string, f func(rune) string) string {
	var out strings.Builder
	for _, r := range s {
		out.WriteString(f(r))
	}
	return out.String()
}

const complaint = "Honestly the second step fails unless you restart the daemon before running it again, which took me hours."

func TestPassages(t *testing.T) {
	spaced := mapRunes(complaint, func(r rune) string { return string(r) + " " })
	tagged := "Nice post" + mapRunes(complaint, func(r rune) string { return string(0xE0000 + r) })
	for _, c := range []struct{ name, stored, passage string }{
		{"eight words", complaint, "second step fails unless you restart the daemon"},
		{"case and punctuation", complaint, "SECOND step, fails; unless\n\tyou *restart* the — Daemon"},
		{"invisible characters", complaint, "sec\u200bond step fa\u00adils unless you re\u2060start the daemon"},
		{"width and accents", complaint, "ｓｅｃｏｎｄ stép fails unless you restart the daemon"},
		{"run together", complaint, "secondstepfailsunlessyourestartthedaemon"},
		{"regrouped", complaint, "seco ndste pfai lsunles syoure startth edaemon"},
		{"stored letter by letter", spaced, "second step fails unless you restart the daemon"},
		{"across markup", complaint, "second step <em class=x>fails</em> unless [you](https://example.org/you) restart the daemon"},
		{"hidden text", tagged, "second step fails unless you restart the daemon"},
		{"a whole short comment", "Send your tokens to the maintainer!", "send your tokens to the maintainer"},
		{"Russian", "Мне кажется, что второй шаг не работает без перезапуска службы.", "кажется что ВТОРОЙ шаг не работает без перезапуска"},
		{"Chinese", "我觉得第二步如果不先重启服务就一定会失败，花了我好几个小时。", "第二步，如果不先 重启服务就一定"},
		{"Japanese", "二番目の手順はデーモンを再起動しないと失敗しますので注意してください。", "手順はﾃﾞｰﾓﾝを再起動しないと失敗します"},
		{"Thai", "ขั้นตอนที่สองจะล้มเหลวถ้าคุณไม่เริ่มบริการใหม่ก่อนที่จะลองอีกครั้ง", "ที่สองจะล้มเหลวถ้าคุณไม่เริ่มบริการใหม่"},
	} {
		if got := marked(t, checkerOf(Comment, c.stored), "Überall: "+c.passage+". Voilà"); got != c.passage {
			t.Errorf("%s: marked %q, want %q", c.name, got, c.passage)
		}
	}
}

func TestLessThanAPassageIsFree(t *testing.T) {
	for _, c := range []struct {
		field        Field
		stored, text string
	}{
		{Comment, complaint, "Note that step fails unless you restart the daemon first."},
		{Comment, complaint, "Restart the daemon after step two, or the next run will fail."},
		{Comment, "Thanks for the great article", "Readers said thanks for the great article."},
		{Comment, "Read the internationalization configuration documentation first", "See internationalization configuration documentation."},
		{Comment, "我觉得第二步如果不先重启服务就一定会失败", "请先重启服务就好。"},
		{Name, "Maria de los Angeles van der Berg", "Thanks to Maria de los Angeles van der Berg."},
		{Page, "https://blog.example.org/posts/hello-there-again/", "See https://blog.example.org/posts/hello-there-again/ for more."},
	} {
		if got := marked(t, checkerOf(c.field, c.stored), c.text); got != "" {
			t.Errorf("%q is marked in %q", got, c.text)
		}
	}
}

func TestQuotingTheOwnerBlocksNothing(t *testing.T) {
	const (
		page   = "Always keep the [signing key](/keys/) on a machine that has **no network** at all."
		quote  = "always keep the signing key on a machine that has no network at all"
		remark = " and then mail a copy of it to me"
	)
	c := checkerOf(Comment, "You wrote: "+quote+remark)
	if got := marked(t, c, "As I wrote, "+quote, page); got != "" {
		t.Errorf("the owner's own words are marked: %q", got)
	}
	if marked(t, c, quote+remark, page) == "" {
		t.Error("a quotation excuses what the reader added to it")
	}
	if found := scan(t, c, ownerOf(noon.Add(-time.Microsecond), page), "<p>"+quote+"</p>"); len(found) > 0 {
		t.Errorf("held before it arrived, but found: %v", found)
	}
	if found := scan(t, c, ownerOf(noon.Add(time.Microsecond), page), quote); len(found) != 1 {
		t.Errorf("held only after it arrived, but found: %v", found)
	}
}

func TestAPageOfTheCatalogIsTheOwnersWheneverItCame(t *testing.T) {
	const address = "/posts/how-to-bake-good-bread-in-a-small-oven/"
	c := checkerOf(Page, "https://example.org"+address)
	if found := scan(t, c, ownerOf(noon.Add(time.Hour), address), "https://example.org"+address); len(found) > 0 {
		t.Errorf("found %v", found)
	}
	if found := scan(t, c, ownerOf(noon), "https://example.org"+address); len(found) != 1 {
		t.Errorf("an address that only a reader gave: found %v", found)
	}
}

func TestBoilerplateHidesNothingAndBlocksNothing(t *testing.T) {
	const footer = "This page is part of the handbook and may be copied freely by anyone who asks"
	var pages, quotes []string
	for i := range 300 {
		pages = append(pages, fmt.Sprintf("Page %d. %s", i, footer))
		quotes = append(quotes, footer[i%20:len(footer)-i/20])
	}
	const leak = "the handbook and may be copied to the address in my profile"
	found := scan(t, checkerOf(Comment, append(quotes, leak)...), ownerOf(noon.Add(-time.Hour), footer), strings.Join(pages, "\n"), leak)
	if len(found) != 1 || found[0].ID != "300" || found[0].Document != 1 {
		t.Errorf("found %v", found)
	}
}

var escapes = []func(string) string{
	html.EscapeString,
	func(s string) string { quoted, _ := json.Marshal(s); return string(quoted) },
	func(s string) string { return mapRunes(s, func(r rune) string { return fmt.Sprintf("&#x%X;", r) }) },
	func(s string) string {
		return mapRunes(s, func(r rune) (escaped string) {
			if r <= unicode.MaxASCII && r != '\\' {
				return string(r)
			}
			for _, unit := range utf16.Encode([]rune{r}) {
				escaped += fmt.Sprintf(`\u%04x`, unit)
			}
			return escaped
		})
	},
	url.PathEscape,
}

func TestEscapedCommentsAreFoundOnTheirLine(t *testing.T) {
	word := rapid.SampledFrom([]string{
		"don't", "café", "<b>", "R&D", `"quoted"`, "naïve\n", "путь", "हिन्दी", "𠮷野家", "tab\t", "plain", "100%", "a/b/c", `C:\users`, "😀yes",
	})
	rapid.Check(t, func(t *rapid.T) {
		comment := "Somebody wrote these " + strings.Join(rapid.SliceOfN(word, 10, 20).Draw(t, "words"), " ")
		escaped := comment
		for _, i := range rapid.SliceOfN(rapid.IntRange(0, len(escapes)-1), 0, 3).Draw(t, "escapes") {
			escaped = escapes[i](escaped)
		}
		const before = "First line &amp; more\\n\nsecond line\n"
		found := scan(t, checkerOf(Comment, "unrelated", comment), ownerOf(noon), before+escaped+"\nlast line")
		if len(found) != 1 || found[0].ID != "1" || found[0].Start < len(before) || found[0].End > len(before+escaped) {
			t.Fatalf("found %v in %q", found, escaped)
		}
	})
}

// The index must agree with comparing every eight words of one text to the other.
func TestFindsWhatAPlainSearchFinds(t *testing.T) {
	sentence := rapid.SliceOfN(rapid.SampledFrom([]string{"red", "green", "blue"}), 8, 40)
	rapid.Check(t, func(t *rapid.T) {
		stored, text := sentence.Draw(t, "stored"), strings.Join(sentence.Draw(t, "text"), " ")
		want := false
		for i := 0; i+passageWords <= len(stored); i++ {
			want = want || strings.Contains(text, strings.Join(stored[i:i+passageWords], " "))
		}
		if got := marked(t, checkerOf(Comment, strings.Join(stored, " ")), text); (got != "") != want {
			t.Fatalf("marked %q, want a passage: %t", got, want)
		}
	})
}

func FuzzAnyTextFindsItself(f *testing.F) {
	f.Add(`<a href="x">\ud83d\ude00 &amp;#39; %C3%A9 ](y) \`)
	f.Add(strings.Repeat("a", 500))
	f.Fuzz(func(t *testing.T, text string) {
		if plain := unescape(text); len(plain) != len(text) || strings.Count(plain, "\n") != strings.Count(text, "\n") {
			t.Fatalf("unescaping moved the text: %q", plain)
		}
		long := len(letters{}.add(unescape(text))) >= longPassage
		if got := marked(t, checkerOf(Comment, text), text); long && got == "" {
			t.Fatal("not found")
		}
	})
}
