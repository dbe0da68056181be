package search

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"postern/export/catalog"
)

func TestFind(t *testing.T) {
	x := New([]*catalog.Entry{
		{ID: "mention", Title: "Other things", Body: "A word on caching, in a café. Issue 12345."},
		{ID: "titled", Title: "Caching", Body: "How proxies keep pages. Issue 1234."},
		{ID: "tokyo", Body: "東京都の図書館"},
		{ID: "kyoto", Body: "京都で猫を見た"},
		{ID: "thai", Body: "ห้องสมุดเปิดทุกวัน"},
		{ID: "korean", Body: "도서관은 월요일에 쉽니다"},
	})
	for text, want := range map[string]string{
		"CACHING": "titled mention", "cach": "titled mention", "caching cafe": "mention", "caching absent": "", "1234": "titled",
		"東京": "tokyo", "京都 猫": "kyoto", "図書館": "tokyo", "館": "tokyo", "書図": "", "สมุด": "thai", "도서관": "korean",
	} {
		query, _ := Parse(text)
		best, total := x.Find(query, 10)
		var got []string
		for _, e := range best {
			got = append(got, e.ID)
		}
		if first, _ := x.Find(query, 1); strings.Join(got, " ") != want || total != len(got) || total > 0 && (len(first) != 1 || first[0] != best[0]) {
			t.Errorf("%s: got %v of %d, want %s", text, got, total, want)
		}
	}
}

func TestSnippetShowsTheMatch(t *testing.T) {
	for word, filler := range map[string]string{"Needles": "plain words\n", "図書館": "あいうえお"} {
		query, _ := Parse(strings.TrimSuffix(word, "s"))
		if got := query.Snippet(strings.Repeat(filler, 200) + word + " " + strings.Repeat(filler, 200)); !strings.Contains(got, word) || len([]rune(got)) > snippetLength+1 {
			t.Errorf("%s: %s", word, got)
		}
	}
}

// BenchmarkIndex uses 10,000 pages of 600 words, drawn from 50,000 by Zipf's law.
func BenchmarkIndex(b *testing.B) {
	zipf := rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.1, 1, 50_000)
	entries := make([]*catalog.Entry, 10_000)
	for i := range entries {
		var body []byte
		for range 600 {
			body = fmt.Appendf(body, "w%xz ", zipf.Uint64())
		}
		entries[i] = &catalog.Entry{Body: string(body)}
	}
	x := New(entries)
	b.Run("build", func(b *testing.B) {
		for b.Loop() {
			New(entries)
		}
	})
	b.Run("find", func(b *testing.B) {
		query, _ := Parse("w0z w1z w2z")
		for b.Loop() {
			x.Find(query, 10)
		}
	})
}
