package words

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"unicode"

	"golang.org/x/text/unicode/norm"
	"pgregory.net/rapid"
)

func split(text string) (all []string) {
	Each(text, func(word []byte, _, _ int) bool {
		all = append(all, string(word))
		return true
	})
	return all
}

func TestEachFolds(t *testing.T) {
	for text, want := range map[string]string{
		"Hello,  WORLD! it's 42":       "hello world it s 42",
		"Ｆｕｌｌ ﬁne 𝐛𝐨𝐥𝐝 ⓐⓑ Go™":         "full fine bold ab go",
		"Straße CAFÉ cafe\u0301":       "strasse cafe cafe",
		"İSTANBUL ΟΔΌΣ οδός Привет":    "istanbul οδοσ οδοσ привет",
		"in\u200bvis\u00adible 👍🏽x":    "invisible x",
		"Go言語で ｶﾞｲﾄﾞ":                  "go 言 語 で ガ イ ド",
		"ที่นี่ok":                     "ที่ นี่ ok",
		"हिन्दी भाषा":                  "हिन्दी भाषा",
		norm.NFD.String("한국어 글"):       "한국어 글",
		"bad\xffbyte \u0301 مَرْحَبًا": "bad byte مرحبا",
	} {
		if got := strings.Join(split(text), " "); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestEachGivesRangesAndStops(t *testing.T) {
	const text = " Ünï, 語x more"
	var got []string
	Each(text, func(_ []byte, start, end int) bool {
		got = append(got, text[start:end])
		return len(got) < 3
	})
	if want := []string{"Ünï", "語", "x"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTermsPairSpacelessCharacters(t *testing.T) {
	got := strings.Join(Terms("Go言語入門、猫 and 東京"), " ")
	if want := "go 言語 語入 入門 猫 and 東京"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWordsIgnoreUnicodeForm(t *testing.T) {
	letters := rapid.RuneFrom([]rune(" .한글"), unicode.Latin, unicode.Cyrillic, unicode.Hiragana, unicode.Devanagari)
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(letters).Draw(t, "text")
		if composed, decomposed := split(norm.NFC.String(text)), split(norm.NFD.String(text)); !slices.Equal(composed, decomposed) {
			t.Fatalf("%q differs from %q", composed, decomposed)
		}
	})
}

func BenchmarkEach(b *testing.B) {
	for name, text := range map[string]string{
		"english":  "Thanks for the write-up, the second example finally made it click for me. ",
		"russian":  "Спасибо за статью, второй пример наконец всё объяснил. ",
		"japanese": "記事をありがとうございます。二つ目の例でようやく分かりました。",
	} {
		text = strings.Repeat(text, 4)
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				Each(text, func([]byte, int, int) bool { return true })
			}
		})
	}
}

func TestEveryTermOfAStretchIsFindable(t *testing.T) {
	const text = "Go语言很好, 我 喜欢猫 café ภาษาไทย"
	findable := map[string]bool{}
	EachFindable(text, func(term []byte) { findable[string(term)] = true })
	var bounds [][2]int
	Each(text, func(_ []byte, start, end int) bool { bounds = append(bounds, [2]int{start, end}); return true })
	asked := map[string]bool{}
	for i, first := range bounds {
		for _, last := range bounds[i:] {
			for _, term := range Terms(text[first[0]:last[1]]) {
				asked[term] = true
			}
		}
	}
	if !maps.Equal(findable, asked) {
		t.Errorf("findable: %v\nasked for: %v", findable, asked)
	}
}
