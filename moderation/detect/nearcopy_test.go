package detect_test

import (
	"testing"

	"postern/moderation/detect"
)

// The tests of Group are in moderation/triage, where posts arrive as they do in a server.

const offer = "I made $500 last week working from home thanks to Anna, message her today and start earning"

func TestNearCopiesAreSimilar(t *testing.T) {
	for text, want := range map[string]bool{
		"Hi! I MADE $9120 LAST WEEK w0rking frоm hоme thanks to Ivan, message him today and start earning 🔥": true,
		"I was working from home last week, and the second chapter made my day":                              false,
	} {
		if got := detect.Similar(detect.Sketch(offer), detect.Sketch(text)); got != want {
			t.Errorf("%q: %v", text, got)
		}
	}
}

func TestLinkHostIsThatOfTheFirstLink(t *testing.T) {
	for want, originals := range map[string][]string{
		"shop.example":   {"See HTTPS://www.Shop.example:8080/a?b and https://other.example", "https://name.example"},
		"name.example":   {"no link", "https://name.example?ref=1"},
		"real.example":   {"https://bank.example@real.example/login"},
		"пример.example": {"https://пример.example/"},
		"":               {"no link", ""},
	} {
		if got := detect.LinkHost(originals...); got != want {
			t.Errorf("%q: %q", originals, got)
		}
	}
}

func TestShortTextsHaveNoPrint(t *testing.T) {
	for _, text := range []string{"", "Thanks!", "+1", "👍👍👍", "谢谢", "1234567890 1234567890"} {
		if p := detect.Sketch(text); p.Keys() != nil || detect.Similar(p, p) {
			t.Errorf("%q has a print", text)
		}
	}
}

func BenchmarkNearCopy(b *testing.B) {
	text := repeatTo(benchmarkTexts[0].text, 200)
	b.Run("Sketch", func(b *testing.B) {
		for b.Loop() {
			detect.Sketch(text)
		}
	})
	one, other := detect.Sketch(text), detect.Sketch(offer)
	b.Run("Similar", func(b *testing.B) {
		for b.Loop() {
			detect.Similar(one, other)
		}
	})
}
