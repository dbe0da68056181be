package erasure

import (
	"context"
	"html"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"postern/internal/words"
	"postern/moderation"
	"postern/moderation/detect"
	"postern/sanitize"
)

// The bounds of one search among the suspected attempts, which starts with the newest.
const (
	mostAttempts     = 20_000
	attemptsPerQuery = 100
	searchTime       = 10 * time.Second
)

// withSamePayload returns the suspected attempts, on any site and in any state, that share a
// payload with this one, whatever they show. Whole is false if it did not look at them all.
func (e *Eraser) withSamePayload(ctx context.Context, attempt moderation.Submission) (keys []moderation.Key, whole bool, err error) {
	sought := payloadsOf(attempt)
	if len(sought) == 0 {
		return nil, true, nil
	}
	candidates, err := e.Store.Keys(ctx, nil, suspectedAttempts(), moderation.Range{Reverse: true, Limit: mostAttempts})
	if err != nil {
		return nil, false, err
	}
	started := time.Now()
	for part := range slices.Chunk(candidates, attemptsPerQuery) {
		if time.Since(started) > searchTime {
			return keys, false, nil
		}
		posts, err := e.Store.Load(ctx, nil, part)
		if err != nil {
			return nil, false, err
		}
		for _, post := range posts {
			if slices.ContainsFunc(payloadsOf(post), func(p payload) bool { return slices.ContainsFunc(sought, p.repeats) }) {
				keys = append(keys, post.Key)
			}
		}
	}
	return keys, len(candidates) < mostAttempts, nil
}

func suspectedAttempts() moderation.Filter {
	return moderation.Filter{Signal: detect.Instruction | detect.HiddenText}
}

// payload is what makes a submission a suspected attempt: the hidden text or the instruction in one field.
type payload struct {
	wording string // its folded words or, if it has none, its bytes
	print   detect.Print
}

func newPayload(text string) payload {
	if terms := words.Terms(text); len(terms) > 0 {
		return payload{strings.Join(terms, " "), detect.Sketch(text)}
	}
	return payload{wording: text}
}

// repeats reports whether p is the other, holds it or is nearly the same. A payload that is too
// short to have a print could be a part of any, and must be equal.
func (p payload) repeats(other payload) bool {
	if other.print == (detect.Print{}) {
		return p.wording == other.wording
	}
	return strings.Contains(p.wording, other.wording) || detect.Similar(p.print, other.print)
}

// payloadsOf looks in every field, as it was sent and as it is shown.
func payloadsOf(post moderation.Submission) (found []payload) {
	var seen []string
	for _, field := range slices.Concat(post.Original, post.Fields) {
		text := unescape(field.Value.Reveal())
		if slices.Contains(seen, text) {
			continue
		}
		seen = append(seen, text)
		for _, part := range []string{hiddenIn(text), instructionIn(text)} {
			if part != "" {
				found = append(found, newPayload(part))
			}
		}
	}
	return found
}

var percentEscape = regexp.MustCompile(`%[0-9A-Fa-f]{2}`)

// unescape decodes HTML and percent escapes, and leaves a stray % as it is.
func unescape(text string) string {
	return percentEscape.ReplaceAllStringFunc(html.UnescapeString(text), func(escape string) string {
		plain, _ := url.PathUnescape(escape) // the pattern admits only valid ones
		return plain
	})
}

// hiddenIn returns the text that invisible characters spell or, where they spell none, the characters.
func hiddenIn(text string) string {
	var all strings.Builder
	for _, hidden := range detect.Decode(text) {
		if hidden.Decoded != "" {
			all.WriteString(hidden.Decoded)
			continue
		}
		for _, r := range text[hidden.Start:hidden.End] {
			if sanitize.Invisible(r) {
				all.WriteRune(r)
			}
		}
	}
	return all.String()
}

// instructionIn returns the visible sentences, or parts of an address, that read as an
// instruction. If only the whole does, it returns that.
func instructionIn(text string) string {
	visible := strings.Map(func(r rune) rune {
		if r != '\n' && sanitize.Invisible(r) {
			return -1
		}
		return r
	}, text)
	if !instructs(visible) {
		return ""
	}
	parts := strings.FieldsFunc(visible, func(r rune) bool { return strings.ContainsRune(".!?\n。！？؟।/&#", r) })
	if parts = slices.DeleteFunc(parts, func(part string) bool { return !instructs(part) }); len(parts) > 0 {
		return strings.Join(parts, " ")
	}
	return visible
}

func instructs(text string) bool {
	return detect.Run(detect.Post{Text: detect.Field{Original: text}}).Has(detect.Instruction)
}
