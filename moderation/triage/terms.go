package triage

import (
	"crypto/sha256"
	"encoding/base32"
	"strings"

	"postern/internal/words"
	"postern/moderation"
)

const (
	maxTextBytes    = 64 << 10 // of one submission, for any analysis
	maxRefusedBytes = 1200     // a refused text can be long, and costs its sender no quota
)

// searchedText is what a submission is found by: every field but its address.
func searchedText(s *moderation.Submission) string {
	var text strings.Builder
	for _, f := range s.Fields {
		if f.Name != moderation.FieldPage {
			text.WriteString(start(s, f.Value.Reveal()))
			text.WriteByte('\n')
		}
	}
	return text.String()
}

// comparedText is what a submission is grouped and ranked by.
func comparedText(s *moderation.Submission) string { return start(s, s.Text().Reveal()) }

func start(s *moderation.Submission, text string) string {
	limit := maxTextBytes
	if s.Refusal != "" {
		limit = maxRefusedBytes
	}
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "")
}

// termsFunc returns a text's search terms, with a space after each. A stored text
// also gets those that only a one-character query can ask for.
type termsFunc func(text string, stored bool) string

// hashedTerms makes each term a keyed hash of 50 bits, in lower-case letters and digits. The
// index thus holds no word or part of one, and no text can be taken for a database's query syntax.
func hashedTerms(secret []byte) termsFunc {
	key := sha256.Sum256(append([]byte("search terms "), secret...))
	alphabet := base32.NewEncoding("abcdefghijklmnopqrstuvwxyz234567").WithPadding(base32.NoPadding)
	return func(text string, stored bool) string {
		terms, input := make([]byte, 0, 2*len(text)), append(make([]byte, 0, 64), key[:16]...)
		add := func(term string) {
			sum := sha256.Sum256(append(input, term...))
			terms = alphabet.AppendEncode(terms, sum[:7])
			terms = append(terms[:len(terms)-2], ' ')
		}
		spaceless := false
		for _, term := range words.Terms(text) {
			add(term)
			spaceless = spaceless || words.Spaceless([]byte(term))
		}
		if stored && spaceless {
			words.Each(text, func(word []byte, _, _ int) bool { // one character can be a whole word
				if words.Spaceless(word) {
					add(string(word))
				}
				return true
			})
		}
		return string(terms)
	}
}
