package triage

import (
	"crypto/sha256"
	"encoding/binary"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"

	"postern/internal/reader"
	"postern/internal/words"
	"postern/moderation"
	"postern/moderation/detect"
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

// LinkHost returns the host of the first link that was removed from a post's text or name, if there is one.
func LinkHost(s *moderation.Submission) reader.Text {
	if !s.Signals.Has(detect.LinksRemoved) {
		return reader.Text{}
	}
	sent := s.Sent()
	return reader.New(detect.LinkHost(start(s, sent.Get(moderation.FieldText).Reveal()), start(s, sent.Get(moderation.FieldName).Reveal())))
}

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
// gets every term that a query for some of its words could have.
type termsFunc func(text string, stored bool) string

// hashedTerms makes each term a seeded hash in ten lower-case letters and digits. The
// index thus holds no word or part of one, and no text can be taken for a database's query syntax.
func hashedTerms(secret []byte) termsFunc {
	sum := sha256.Sum256(append([]byte("search terms "), secret...))
	seed := binary.BigEndian.Uint64(sum[:])
	return func(text string, stored bool) string {
		terms := make([]byte, 0, 2*len(text))
		var hash xxhash.Digest
		add := func(term []byte) {
			hash.ResetWithSeed(seed)
			_, _ = hash.Write(term) // it cannot fail
			terms = append(strconv.AppendUint(terms, hash.Sum64()>>14|1<<49, 32), ' ')
		}
		if stored {
			words.EachFindable(text, add)
			return string(terms)
		}
		for _, term := range words.Terms(text) {
			add([]byte(term))
		}
		return string(terms)
	}
}
